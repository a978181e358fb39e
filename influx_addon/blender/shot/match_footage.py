"""The lens of real footage as keys on the rig, so that CG matches the shot."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Scene

from ...arrays import Floats, Ints, Size
from ...dataset.labels import Label, cameras_of, column
from ...errors import InfluxError
from ...formats.footage_lens import Take, same_aspect
from ...io.tables import frame_ranges
from ...optics.thin_lens import PINHOLE_F_NUMBER, lens_focal_length
from ..rig import controls
from ..rig.camera_rig import key_control, rigged_cameras, surfaces_for
from ..rig.readback import fitted_sensor, read_labels
from ..rig.twin_drivers import set_twin
from ..scene import keys
from ..scene.surfaces import EmptyScene
from ..scene.timeline import frame_size, pixel_aspect, time_step, update_depsgraph
from ..versions import HAS_CUSTOM_CAMERAS
from .lens_keys import key_near_and_far, set_sensor_width

# Blender's 32 bits hold a value to 1e-7, and a preset holds the pixel aspect to five decimals.
_TOLERANCE = 1e-5
# Past this, fy over fx tells of pixels of another shape, and no longer of a calibration's error.
_ANAMORPHIC = 0.05
_OFF_THE_RING = 0.1
_MAX_RANGES = 6
_FULL_FRAME_MM = 36.0


@dataclass(frozen=True)
class Match:
    """A take, and how it goes into a scene."""

    take: Take
    size: Size
    """Of the footage."""
    first_frame: int
    sensor_width_mm: float | None = None
    """None keeps the camera's."""
    size_guessed: bool = False
    notes: tuple[str, ...] = ()

    @property
    def frames(self) -> Ints:
        return self.first_frame + np.arange(len(self.take.intrinsics))

    @property
    def pixel_aspect(self) -> float:
        return float(np.median(self.take.intrinsics[:, 1] / self.take.intrinsics[:, 0]))

    def scaled(self, scene: Scene) -> Floats:
        """The intrinsics in the scene's pixels."""
        return self.take.intrinsics * [*np.tile(np.divide(frame_size(scene), self.size), 2), 1, 1, 1, 1]


def footage_size(scene: Scene, take: Take) -> Size | None:
    """What the file says or implies, or the size of which the scene is the whole, a half, a third or a quarter."""
    width, height = scene.render.resolution_x, scene.render.resolution_y
    return take.likely_size(frame_size(scene), *((width * times, height * times) for times in (1, 2, 3, 4)))


def scene_sensor(scene: Scene, width_mm: float, size: Size) -> tuple[Size, tuple[float, float]]:
    """The footage's size and its sensor in mm, for a log that names neither. The scene's stand in for a 0."""
    width, height = size if all(size) else frame_size(scene)
    width_mm = width_mm or (fitted_sensor(scene.camera.data, scene)[0] if scene.camera else _FULL_FRAME_MM)
    return (width, height), (width_mm, width_mm * height / (width * pixel_aspect(scene)))


def aspect_mismatch(scene: Scene, match: Match) -> str:
    """How the scene's picture differs in shape from the footage's, if it does."""
    (width, height), aspect = frame_size(scene), pixel_aspect(scene)
    squeeze = match.pixel_aspect / aspect
    if abs(squeeze - 1) <= _ANAMORPHIC and same_aspect(match.size, (width, height)):
        return ""
    if same_aspect((match.size[0] * squeeze, match.size[1]), (width, height)):
        return ""
    footage, own = (
        f"{size[0]} × {size[1]}" + f" with a pixel aspect of {ratio:.3g}" * (abs(ratio - 1) > 0.01)
        for size, ratio in ((match.size, match.pixel_aspect), ((width, height), aspect))
    )
    return f"The footage is {footage}, and the scene's {own} has another shape."


def match_lens(scene: Scene, match: Match) -> list[str]:
    """Replace the rig's lens by the take's, whose first and last values hold outside it. Returns notes.

    The scene's picture has the footage's shape: see `aspect_mismatch`.
    """
    cameras, notes = rigged_cameras(scene), [*take_notes(match), *_scene_notes(scene, match)]
    for camera in cameras:
        notes += _key_camera(scene, camera, match)
    update_depsgraph(scene)
    labels = [read_labels(scene, camera) for camera in cameras]
    for camera, own in zip(cameras, labels, strict=True):
        _check_camera(scene, camera, own, match)
    if folding := [own[index].scene_frame for own in labels for index in cameras_of(own).folding_frames()]:
        notes.append(
            f"The distortion folds the picture over itself at {_named(np.unique(folding))}, so it cannot be "
            "rendered. Load the file without distortion."
        )
    elif not all(map(_focuses_by_distance, cameras)):
        if any((column(own, "f_number") < PINHOLE_F_NUMBER).any() for own in labels):
            notes.append("Near and far stay, since focus follows them. Refresh them to measure the new view.")
    else:
        with suppress(EmptyScene):
            surfaces = surfaces_for(scene)
            for camera in cameras:
                key_near_and_far(scene, camera, surfaces)
        update_depsgraph(scene)
    return list(dict.fromkeys(notes))


def _key_camera(scene: Scene, camera: Any, match: Match) -> list[str]:
    data, take, values = camera.data, match.take, match.scaled(scene)
    (width, height), (own_mm, _, shift_unit) = frame_size(scene), fitted_sensor(data, scene)
    sensor_mm = match.sensor_width_mm or own_mm
    lfl = cfl = values[:, 0] * sensor_mm / width
    notes = []
    if take.focus_m is not None:
        # A thin lens that is focused at 2·LFL, the rig's nearest, has a CFL as long as that.
        focus = np.clip(take.focus_m - cfl / 1000, cfl / 1000, controls.CONTROLS["focus_m"].limits[1])
        lfl = lens_focal_length(cfl, focus)
        if (close := take.focus_m < 2 * cfl / 1000).any():
            notes.append(f"The rig cannot focus as near as the file at {_named(match.frames[close])}")
    low, high = controls.CONTROLS["lfl"].limits
    if (beyond := (lfl < low) | (lfl > high)).any():
        raise InfluxError(
            f"Frame {match.frames[beyond][0]} needs a lens of {lfl[beyond][0]:.4g} mm, and the rig has {low:g} "
            f"to {high:g}. Check the footage's size and the sensor's width."
        )

    def key(name: str, samples: Floats) -> None:
        keys.write_samples(data, controls.path(name), match.first_frame, samples, time_step(scene))

    set_twin(data, None)
    set_sensor_width(scene, data, sensor_mm)
    key("lfl", lfl)
    # The file's focal length has the lens's breathing in it. Where focus stays the artist's, it must add none.
    key_control(scene, camera, "breathing", float(take.focus_m is not None))
    if take.focus_m is not None:
        key("focus_m", focus)
        key_control(scene, camera, "manual_focus", 1)
        data.dof.focus_object = None
    controls.set_distortion(data, None)
    if not take.model.perspective:
        data[controls.MODEL] = take.model.name
    if values[:, 4:].any() or not take.model.perspective:
        for name, line in zip(controls.add_keyed_distortion(data), values.T[4:], strict=True):
            key(name, line)
    controls.free_shifts(data)
    for shift in controls.SHIFTS:
        keys.set_value(data, shift, 0)
    offsets_px = (values[:, 2:4] - [width / 2, height / 2]) * [-1, 1 / pixel_aspect(scene)]
    if (shifts := np.round(offsets_px / (shift_unit * width), 10)).any():
        # As the lens's decentring, which goes when another lens is drawn. The camera's own shift would stay.
        controls.decentre(data, np.abs(shifts).max(axis=0), np.zeros(2))
        for name, line in zip(controls.CENTRE, shifts.T, strict=True):
            key(name, line)
    return [*notes, *_ring_notes(take, lfl, sensor_mm)]


def _focuses_by_distance(camera: Any) -> bool:
    return camera.data["manual_focus"] == 1 and not keys.curves(camera.data, [controls.path("manual_focus")])


def _check_camera(scene: Scene, camera: Any, labels: list[Label], match: Match) -> None:
    """See that the evaluated camera obeys its new keys."""
    frames, lens = column(labels, "scene_frame").astype(int), cameras_of(labels)
    wanted = match.scaled(scene)[np.clip(frames - match.first_frame, 0, len(match.frames) - 1)]
    found = lens.K[:, (0, 0, 1), (0, 2, 2)]
    wrong = ~np.isclose(found, wanted[:, (0, 2, 3)], rtol=_TOLERANCE, atol=_TOLERANCE * lens.size[0]).all(
        axis=1
    )
    if wrong.any():
        raise InfluxError(
            f"{camera.name} does not follow the file at {_named(frames[wrong])}, since something else sets its "
            "lens, such as an edited driver. Detach the rig and load again."
        )


def take_notes(match: Match) -> Iterator[str]:
    """What is known before the scene is touched."""
    take, frames = match.take, match.frames
    yield from match.notes
    if match.size_guessed:
        yield "The file lacks the footage's size. By the scene's, it is taken to be {} × {}.".format(
            *match.size
        )
    if len(take.bridged):
        yield (
            f"Bridged {len(take.bridged):,} of {len(frames):,} frames that have no intrinsics: "
            f"{_named(frames[take.bridged])}"
        )
    if (take.intrinsics[:, 4:].any() or not take.model.perspective) and not HAS_CUSTOM_CAMERAS:
        yield "Rendering distortion needs Blender 4.5 or later. To render here, do without it."


def _scene_notes(scene: Scene, match: Match) -> Iterator[str]:
    take, frames, values = match.take, match.frames, match.scaled(scene)
    errors = np.abs(values[:, 0] * pixel_aspect(scene) / values[:, 1] - 1)
    if (worst := errors.max()) > _TOLERANCE:
        yield (
            f"The rig has one focal length, which follows fx. So fy is up to {100 * worst:.2g}% off the file's, "
            f"or {worst * frame_size(scene)[1] / 2:.2g} px at the top and bottom."
        )
    if not take.fixed and (frames[0], frames[-1]) != (scene.frame_start, scene.frame_end):
        yield (
            f"The footage covers frames {frames[0]} to {frames[-1]}, and the scene runs from "
            f"{scene.frame_start} to {scene.frame_end}"
        )


def _ring_notes(take: Take, lfl_mm: Floats, sensor_mm: float) -> Iterator[str]:
    """No file names the sensor, on which the depth of field depends. A logged zoom ring gives it away."""
    if take.ring_mm is not None and (logged := take.ring_mm > 0).any():
        ratio = float(np.median(take.ring_mm[logged] / lfl_mm[logged]))
        if abs(ratio - 1) > _OFF_THE_RING:
            yield (
                f"The logged zoom suggests a sensor about {sensor_mm * ratio:.0f} mm wide, not {sensor_mm:.4g}. "
                "K matches either way, but the depth of field needs the true width."
            )


def _named(frames: Ints) -> str:
    ranges = frame_ranges(frames).split(", ")
    more = f" and {len(ranges) - _MAX_RANGES:,} more stretches" * (len(ranges) > _MAX_RANGES)
    return f"frame{'s' * (len(frames) > 1)} {', '.join(ranges[:_MAX_RANGES])}{more}"
