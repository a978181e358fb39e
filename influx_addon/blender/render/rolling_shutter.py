"""Cycles' rolling shutter, which gives each row of pixels its own time, held to the labels' poses.

Cycles samples the scene at three times: as the first row opens, at the frame, and as the last row closes. Left
alone, the camera would cut the corner between the labelled poses under motion blur.

Cycles also takes a row's time from its lower edge, which is half a row late. So a sharp frame is exposed for one
row's time by a shutter that is open only at its very start, and a blurred frame's camera is set back instead.
"""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...arrays import Floats
from ...dataset.labels import Label
from ...optics.rolling_shutter import ReadoutMotion
from ..changes import Changes
from ..rig.readback import BLENDER_AXES
from ..scene import keys
from ..scene.timeline import metres_per_unit, shot_cameras, time_step, view_layer
from .shutter_curve import hold_open

_CHANNELS = [("location", axis) for axis in range(3)] + [("rotation_quaternion", axis) for axis in range(4)]


class RollingShutter:
    """While a frame renders, an empty with three keys carries the camera."""

    def __init__(self, changes: Changes, scene: Any) -> None:
        self._scene = scene
        changes.set(scene.cycles, rolling_shutter_type="TOP")
        changes.set(view_layer(scene), use_motion_blur=True)
        # Passes follow movers by the same three samples.
        for obj in bpy.data.objects:
            changes.set(obj.cycles, use_motion_blur=True, use_deform_motion=True, motion_steps=1)
        self._carrier: Any = changes.own(bpy.data.objects.new("InFlux rolling shutter", None))
        self._carrier.rotation_mode = "QUATERNION"
        self._curves = [keys.new_curve(self._carrier, path, axis) for path, axis in _CHANNELS]
        self._action: Any = changes.own(self._curves[0].id_data)
        for curve in self._curves:
            curve.keyframe_points.add(2)
            for point in curve.keyframe_points:
                point.interpolation = "CONSTANT"
        self._constraints = {}
        for camera in shot_cameras(scene):
            constraint: Any = camera.constraints.new("COPY_TRANSFORMS")
            changes.callback(camera.constraints.remove, constraint)
            constraint.target, constraint.influence = self._carrier, 0
            self._constraints[camera] = constraint

    def expose(self, changes: Changes, label: Label) -> None:
        """Set the present frame's render up until `changes` are undone. It blurs if the scene's motion blur is on."""
        scene = self._scene
        blur = label.shutter if scene.render.use_motion_blur else 0.0
        span = label.readout + blur if blur else label.readout * sharp_reach(label)
        hold_open(scene, throughout=bool(blur))
        changes.set(scene.render, use_motion_blur=True, motion_blur_shutter=span)
        changes.set(scene.cycles, rolling_shutter_duration=1 - label.readout / span)
        # What is parented to the camera keeps its size.
        self._carrier.scale = scene.camera.evaluated_get(view_layer(scene).depsgraph).matrix_world.to_scale()
        frames = (label.scene_frame + span * np.array([-1, -0.25, 0.25])) * time_step(scene)
        values = [
            [
                *T[:3, 3] / metres_per_unit(scene),
                *Matrix((T[:3, :3] @ BLENDER_AXES).tolist()).to_quaternion()[:],
            ]
            for T in _sampled_poses(label, blur)
        ]
        for curve, channel in zip(self._curves, np.transpose(values), strict=True):
            curve.keyframe_points.foreach_set(
                "co", np.column_stack([frames, channel]).astype(np.float32).ravel()
            )
        # Updating a curve would merge keys that a short readout puts close together.
        self._action.update_tag()
        changes.set(self._constraints[scene.camera], influence=1)


def sharp_reach(label: Label) -> float:
    """The phase of Cycles' last sample in a frame with no motion blur. That of its first is the negative."""
    return 1 + 1 / label.HW[0]


def _sampled_poses(label: Label, blur: float) -> Floats:
    """The poses to give Cycles at its three times."""
    motion = ReadoutMotion.between(label.T, np.array([label.T_top, label.T_bottom]))
    reach, late = sharp_reach(label), 0.0
    if blur:
        reach, late = 1 + blur / label.readout, 1 / label.HW[0]
    first, above, below, last = motion.matrix(np.array([-reach - late, -late / 2, late / 2, reach - late]))
    # Off the middle row, the two halves' motions lie apart, so that sample is between them.
    return label.T @ np.array([first, above @ np.linalg.inv(below), last])
