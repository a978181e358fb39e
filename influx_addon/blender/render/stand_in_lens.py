"""Camera data of our own, which stands in for each camera's and is just what a label says."""

from typing import Any

import bpy

from ...dataset.labels import Label
from ..changes import Changes
from ..scene.timeline import metres_per_unit, shot_cameras


class StandInLens:
    """It has no animation, so it holds still while the shutter is open."""

    def __init__(self, changes: Changes, scene: Any) -> None:
        self._scene = scene
        self._originals = {camera: camera.data for camera in shot_cameras(scene)}
        self._data: Any = changes.own(bpy.data.cameras.new("InFlux lens"))
        self._data.dof.use_dof = True

    def mount(self, changes: Changes) -> None:
        for camera in self._originals:
            changes.set(camera, data=self._data)

    def aim(self, label: Label) -> None:
        """Become the lens that `label` describes."""
        data, original, unit_m = self._data, self._originals[self._scene.camera], metres_per_unit(self._scene)
        self._project_as(label)
        data.clip_start, data.clip_end = original.clip_start, original.clip_end
        dof = data.dof
        dof.focus_distance = label.focus_distance / unit_m
        dof.aperture_fstop = label.f_number * unit_m * data.lens / label.LFL
        dof.aperture_blades = label.iris_blades
        dof.aperture_rotation, dof.aperture_ratio = (
            original.dof.aperture_rotation,
            original.dof.aperture_ratio,
        )
        data.update_tag()

    def _project_as(self, label: Label) -> None:
        data, K, (width, height) = self._data, label.K, label.size
        data.lens, data.sensor_fit, data.sensor_width = label.CFL, "HORIZONTAL", label.sensor_mm[0]
        data.shift_x = 0.5 - K[0, 2] / width
        data.shift_y = (K[1, 2] - height / 2) / width * K[0, 0] / K[1, 1]
