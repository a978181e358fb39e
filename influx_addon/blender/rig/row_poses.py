"""A rolling shutter's labels: the camera's poses between frames, as Blender evaluates them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...arrays import Floats
from ...dataset.labels import Label
from ..changes import Changes
from ..scene.timeline import active_camera, metres_per_unit, view_layer
from .readback import pose, reading_cameras

_LOPSIDED = 4
_INSTANT = 1 / 16


def with_rolling_shutter(scene: Any, labels: Sequence[Label], readout: float) -> list[Label]:
    """The labels of a sensor whose rows take `readout` frames, centred on each frame's own instant."""
    if not readout:
        return list(labels)
    with Changes() as changes:
        reading_cameras(changes, scene)
        return [_with_edges(scene, label, readout) for label in labels]


def _with_edges(scene: Any, label: Label, readout: float) -> Label:
    scene.frame_set(label.scene_frame)
    # Markers would switch to another camera within the frame of a cut.
    camera = active_camera(scene)

    def pose_at(phase: float) -> Floats:
        time = label.scene_frame + phase * readout / 2
        scene.frame_set(math.floor(time), subframe=time % 1)
        return pose(camera.evaluated_get(view_layer(scene).depsgraph), metres_per_unit(scene))

    edges = np.array([pose_at(-1), pose_at(1)])
    top, bottom = np.abs(edges - label.T).max(axis=(1, 2))
    # A constant key makes the camera jump just as the frame begins. That is a cut, and no motion.
    if top > _LOPSIDED * bottom and np.abs(pose_at(-_INSTANT) - label.T).max() > top / 2:
        edges[0] = label.T @ np.linalg.inv(edges[1]) @ label.T
    return replace(label, readout=readout, T_top=edges[0], T_bottom=edges[1])
