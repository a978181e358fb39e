"""Nuke's .chan and .nk. Y is up, the camera looks along −Z, and rotations apply in the order Z, X, Y."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...arrays import Floats
from ...optics.cameras import Camera
from .track import CameraTrack, euler_degrees

_Y_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
_LOOKING_BACK = np.diag([1.0, -1.0, -1.0])
# Nuke runs a file's name as Tcl, and takes # and % for the frame's number.
_SPECIAL = re.compile(r'[\[\]{}$\\"#%\x00-\x1f\x7f\ud800-\udfff]')


@dataclass(frozen=True)
class STMaps:
    folder: Path
    """Beside the script, with `undistort/undistort.####.exr` and `redistort/redistort.####.exr`."""
    undistorted: Camera
    """The pinhole cameras of the undistorted plate, with its overscan."""


def stmap_folder(script: Path) -> Path:
    return script.with_name(f"{_SPECIAL.sub('_', script.stem)}_stmaps")


def chan_text(track: CameraTrack) -> str:
    vertical_fov = np.degrees(2 * np.arctan(track.sensor_mm[:, 1] / 2 / track.cfl_mm))
    rows = np.column_stack([track.frames, *_pose(track), vertical_fov])
    return "\n".join("\t".join(f"{value:.10g}" for value in row) for row in rows)


def chan_notes(track: CameraTrack) -> list[str]:
    width, height = track.sensor_mm[0]
    return [
        *track.losses("A .chan", ("principal point", "distortion")),
        f"A .chan holds no sensor or focus. Before importing it, set the camera's aperture to "
        f"{width:.6g} × {height:.6g} mm and its rotation order to ZXY.",
    ]


def nuke_script(track: CameraTrack, stmaps: STMaps | None = None) -> str:
    name, frames = "Camera_" + re.sub(r"\W", "_", track.name, flags=re.ASCII), track.frames
    nodes = [
        "# Nuke script by InFlux Rig\n",
        _node("Root", first_frame=frames[0], last_frame=frames[-1], fps=track.fps, format=_format(track)),
        _camera(track, name, 0),
        _node("Constant", format=_format(track), name="Frame_format", xpos=0, ypos=150),
    ]
    if stmaps:
        wide = track.with_cameras(stmaps.undistorted)
        nodes += [
            _camera(wide, f"{name}_overscan", 150),
            _node("Constant", format=_format(wide), name="Overscan_format", xpos=150, ypos=150),
            *_stmap(stmaps.folder, "undistort", wide, "Plate", 350),
            *_stmap(stmaps.folder, "redistort", track, "Undistorted_with_overscan", 650),
        ]
    return "".join(nodes)


def _pose(track: CameraTrack) -> tuple[Floats, Floats]:
    return track.position_m @ _Y_UP.T, euler_degrees(_Y_UP @ track.rotation @ _LOOKING_BACK, "YXZ")


def _camera(track: CameraTrack, name: str, xpos: int) -> str:
    translate, rotate = _pose(track)
    curves = {
        "translate": translate,
        "rotate": rotate,
        "focal": track.cfl_mm,
        "haperture": track.sensor_mm[:, 0],
        "vaperture": track.sensor_mm[:, 1],
        # Both of its numbers are in half sensor widths.
        "win_translate": 2 * track.shift,
        "focal_point": track.focus_m,
        "fstop": track.f_number,
    }
    knobs = {
        key: _curves(values, track.frames[0]) for key, values in curves.items() if np.isfinite(values).all()
    }
    return _node("Camera2", 0, rot_order="ZXY", **knobs, near=0.01, name=name, xpos=xpos, ypos=0)


def _curves(values: Floats, first_frame: int) -> str:
    columns = (" ".join(f"{value:.10g}" for value in column) for column in values.reshape(len(values), -1).T)
    return "{" + " ".join(f"{{curve x{first_frame} {column}}}" for column in columns) + "}"


def _stmap(folder: Path, kind: str, result: CameraTrack, source: str, xpos: int) -> list[str]:
    """The last node on Nuke's stack is input 0, which is an STMap's source."""
    first, last, parent = result.frames[0], result.frames[-1], folder.parent.absolute().as_posix()
    if _SPECIAL.search(parent):
        parent = r"\[file dirname \[value root.name]]"
    file = f'"{parent}/{folder.name}/{kind}/{kind}.####.exr"'
    frames = {"first": first, "last": last, "origfirst": first, "origlast": last}
    return [
        _node(
            "Read",
            file=file,
            format=_format(result),
            **frames,
            raw="true",
            name=f"{kind}_map",
            xpos=xpos,
            ypos=0,
        ),
        _node("NoOp", name=source, xpos=xpos + 120, ypos=30),
        _node("STMap", 2, channels="all", uv="rgb", name=kind.title(), xpos=xpos + 120, ypos=150),
    ]


def _format(track: CameraTrack) -> str:
    width, height = track.cameras.size
    return f'"{width} {height} 0 0 {width} {height} {track.pixel_aspect:.8g} "'


def _node(kind: str, inputs: int = 0, /, **knobs: object) -> str:
    return (
        f"{kind} {{\n inputs {inputs}\n"
        + "".join(f" {key} {value}\n" for key, value in knobs.items())
        + "}\n"
    )
