"""One camera that takes each fixed camera's place in turn."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import bpy
import cv2
import numpy as np
from mathutils import Matrix

from ...arrays import Floats
from ...dataset.labels import Label
from ...motion.people.floor import HEADROOM_M
from ...multicam.calibration_file import Layout, Sensor
from ...multicam.compositing.canvas import Pixels
from ...preset.sections.output import Render
from ..changes import Changes
from ..render.osl_camera import Mask
from ..render.renderer import Renderer
from ..rig import originals
from ..rig.readback import BLENDER_AXES, read_label
from ..scene.timeline import metres_per_unit, view_layer

_CLIP_M = (0.02, 2e4)


class FixedCamera(Renderer):
    """Sensors are in the dataset's world, whose floor is at `floor_z_m` in the scene. Labels are in the scene's."""

    def __init__(self, changes: Changes, scene: Any, settings: Render, floor_z_m: float) -> None:
        self.unit_m, self.floor_z_m = metres_per_unit(scene), floor_z_m
        self._data: Any = changes.own(bpy.data.cameras.new("InFlux tripod"))
        self._data.sensor_fit = "HORIZONTAL"
        self._data.clip_start, self._data.clip_end = (limit / self.unit_m for limit in _CLIP_M)
        self._camera = changes.own(bpy.data.objects.new("InFlux tripod", self._data))
        scene.collection.objects.link(self._camera)
        originals.unbind_markers(scene)
        changes.set(scene, camera=self._camera)
        super().__init__(changes, scene, settings, [])
        self._blank = read_label(scene, view_layer(scene).depsgraph)

    def in_scene(self, points_m: Floats) -> Floats:
        return (points_m + np.array([0, 0, self.floor_z_m])) / self.unit_m

    def labels(self, sensors: Sequence[Sensor]) -> list[Label]:
        labels = []
        for sensor in sensors:
            T = np.eye(4)
            T[:3, :3], T[:3, 3] = sensor.extrinsic[:, :3].T, self.in_scene(sensor.position_m) * self.unit_m
            labels.append(replace(self._blank, K=sensor.K, T=T, HW=sensor.size[::-1]))
        return labels

    def shoot(self, label: Label, mask: Mask | None = None) -> Label:
        """Render the label's field of view, at whatever size the scene has."""
        data, (height, width), K = self._data, label.HW, label.K
        data.lens = K[0, 0] / width * data.sensor_width
        data.shift_x, data.shift_y = 0.5 - K[0, 2] / width, (K[1, 2] - height / 2) / width
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = label.T[:3, :3] @ BLENDER_AXES, label.T[:3, 3] / self.unit_m
        self._camera.matrix_world = Matrix(matrix.tolist())
        return super().shoot(label, mask)

    def take(self, sensor: Sensor, scale: float = 1.0) -> None:
        """Render a sensor's view, with `scale` times as many pixels along each side."""
        with Changes() as changes:
            self._resize(changes, *(round(side * scale) for side in sensor.size))
            self.shoot(self.labels([sensor])[0])

    def map_of(self, layout: Layout) -> Pixels:
        """The floor from above, with all that is over people's heads cut away."""
        (width, height), T = layout.size, np.diag([1.0, -1.0, -1.0, 1.0])
        T[:3, 3] = *layout.to_floor(np.array(layout.size) / 2), self.floor_z_m + HEADROOM_M
        centred = np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]])
        with Changes() as changes:
            self._resize(changes, width, height)
            changes.set(self._data, type="ORTHO", ortho_scale=width / layout.pixels_per_metre / self.unit_m)
            self.shoot(replace(self._blank, K=centred, T=T, HW=(height, width)))
        return self.shown_pixels()

    def shown_colours(self, exposed: Floats) -> Floats:
        """Linear colours `(..., 3)` through the view transform, from 0 to 255 and finer than whole numbers."""
        png = self.shown_png(exposed.reshape(len(exposed), -1, 3) / self.gain)
        pixels: Any = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED)
        return (pixels[..., ::-1].astype(np.float32) / 257).reshape(exposed.shape)

    @property
    def gain(self) -> float:
        """What the exposure multiplies light by."""
        return float(2**self.scene.view_settings.exposure)

    def _resize(self, changes: Changes, width: int, height: int) -> None:
        changes.set(self.scene.render, resolution_x=width, resolution_y=height, resolution_percentage=100)
