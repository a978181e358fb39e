"""Reverse calibration: the screen stands still, and the camera is swept at four places in front of it.

The screen's centre is the origin, Z is up, and the screen faces -Y. The places and the sweep are ours.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from ...arrays import Floats, unit
from ...optics.cameras import Camera, bearings, rotations
from ...preset.files import BundledLayer, build_preset, override_entries, preset_layers
from ...preset.schema import Preset

# Nothing is lit, so samples serve only to smooth edges. The camera jumps between places, which would smear.
_SETTINGS = (
    "video.frames=24",
    "render={samples: 8, denoise: no, exposure: 0, bake: never}",
    "lens.motion_blur=0",
    "sensor.readout=0",
    "path.style=keep",
)
# Floor left, floor right, balcony right and balcony left: degrees to the right of the screen's axis, and above.
_PLACES = np.radians([[-32, -14], [32, -14], [28, 26], [-28, 26]])
_SHARE_OF_FRAME = 0.8
_REACH = 0.3
_ROLL = np.radians(20)


def sweep_preset(name: str, overrides: Sequence[str]) -> Preset:
    """A preset's camera, with the length and the sampling of a sweep unless `overrides` say otherwise."""
    return build_preset(
        [*preset_layers(name), BundledLayer(override_entries(_SETTINGS)), override_entries(overrides)]
    ).drawn()


def viewing_distance_m(camera: Camera, screen_m: tuple[float, float]) -> float:
    """Where the screen, seen square on, spans most of the frame."""
    focal = camera.focal_px[0] / camera.size
    return float((focal * screen_m).max() / _SHARE_OF_FRAME)


def sweep_poses(camera: Camera, distance_m: float) -> tuple[Floats, Floats]:
    """Each frame's position and camera-to-world rotation. At each place the screen goes once around the frame."""
    frames = len(camera.K)
    place, along = np.divmod(np.arange(frames) * len(_PLACES) / frames, 1)
    right, up = _PLACES[place.astype(int)].T
    outwards = np.column_stack([np.sin(right) * np.cos(up), -np.cos(right) * np.cos(up), np.sin(up)])
    # Each place starts at another corner, so that even four frames reach them all.
    turn = 2 * np.pi * (along + (place + 0.5) / len(_PLACES))
    loop = np.tanh(2 * np.column_stack([np.cos(turn), np.sin(turn)]))
    rays = camera.rays((0.5 + _REACH * loop) * camera.size)
    axes = unit(np.cross(rays, [0, 0, 1])) * np.arccos(rays[:, 2:])
    centred = rotations(np.column_stack([bearings(-outwards), _ROLL * np.sin(4 * np.pi * along + place)]))
    return distance_m * outwards, centred @ np.array([cv2.Rodrigues(axis)[0] for axis in axes])
