"""Cycles' rolling shutter, which gives each row of pixels its own time, held to the labels' poses.

Cycles samples the scene at three times: as the first row opens, at the frame, and as the last row closes. Left
alone, the camera would cut the corner between the labelled poses under motion blur, and would be half a row late.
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
        changes.own(self._carrier.animation_data.action)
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
        span = label.readout + blur
        changes.set(scene.render, use_motion_blur=True, motion_blur_shutter=span)
        changes.set(scene.cycles, rolling_shutter_duration=blur / span)
        # What is parented to the camera keeps its size.
        self._carrier.scale = scene.camera.evaluated_get(view_layer(scene).depsgraph).matrix_world.to_scale()
        frames = (label.scene_frame + span * np.array([-1, -0.25, 0.25])) * time_step(scene)
        values = [
            [*T[:3, 3] / metres_per_unit(scene), *Matrix((T[:3, :3] @ BLENDER_AXES).tolist()).to_quaternion()]
            for T in _sampled_poses(label, span)
        ]
        for curve, channel in zip(self._curves, np.transpose(values), strict=True):
            curve.keyframe_points.foreach_set(
                "co", np.column_stack([frames, channel]).astype(np.float32).ravel()
            )
            curve.update()
        self._carrier.animation_data.action.update_tag()
        changes.set(self._constraints[scene.camera], influence=1)


def cycles_lag(label: Label) -> float:
    """The phase of half a row. Cycles takes each row's time from its lower edge, and not from its centre."""
    return 1 / label.HW[0]


def _sampled_poses(label: Label, span: float) -> Floats:
    """The poses to give Cycles at its three times."""
    camera, reach, late = label.camera, span / label.readout, cycles_lag(label)
    assert camera.T_edges is not None
    motion = ReadoutMotion.between(label.T, camera.T_edges)
    first, above, below, last = motion.matrix(np.array([-reach - late, -late / 2, late / 2, reach - late]))
    # The two halves meet half a row from where Cycles' do, so the middle sample lies between what each would have.
    return label.T @ np.array([first, above @ np.linalg.inv(below), last])
