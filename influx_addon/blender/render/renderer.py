"""Cycles, set up so that its pixels are those that the labels describe."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats
from ...dataset.labels import Label
from ...errors import InfluxError
from ...interrupts import deferred_interrupt
from ...io.atomic import BackgroundWriter, atomic_write, check_disk_space
from ...io.exr import read_channels
from ...io.png import read_targa, write_png
from ...io.render_stamps import strip_timings
from ...optics.aberrations import apply_aberrations
from ...optics.models import OPENCV
from ...preset.sections.output import Render
from ..changes import Changes
from ..rig.readback import is_sheared, pose
from ..scene.keys import order_drivers
from ..scene.timeline import frame_size, metres_per_unit, set_frame, shot_cameras, view_layer
from ..versions import choose_file_format, without_pixel_jitter
from . import osl_camera
from .developing import Develop
from .device import choose_device
from .overrides import disable_unlabelled_effects
from .rolling_shutter import RollingShutter
from .shutter_curve import own_shutter_curve
from .stand_in_lens import StandInLens

Window = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""
_QUICK_DENOISER_BELOW = 8


def remove_camera_shear(changes: Changes, scene: Any) -> None:
    """Take out the shear that an unevenly scaled parent gives a camera, which no rigid pose describes."""
    for camera in shot_cameras(scene):
        if camera.parent or camera.constraints:
            sheared = False
            changes.keep_frame(scene)
            for frame in range(scene.frame_start, scene.frame_end + 1):
                scene.frame_set(frame)
                sheared |= is_sheared(camera.evaluated_get(view_layer(scene).depsgraph))
            if sheared:
                # With no limit set, this constraint only makes the axes orthogonal.
                changes.callback(camera.constraints.remove, camera.constraints.new("LIMIT_ROTATION"))


class Renderer:
    """Renders the scene's frames by their labels. All that it sets goes through `changes`."""

    def __init__(self, changes: Changes, scene: Any, settings: Render, labels: Sequence[Label]) -> None:
        import _cycles

        self.scene, self.layer = scene, view_layer(scene)
        traced = not all(label.camera.is_pinhole for label in labels)
        rolls = any(label.readout for label in labels)
        self._scratch = Path(changes.enter_context(tempfile.TemporaryDirectory(prefix="influx-")))
        if traced:
            osl_camera.check_support()
        render, cycles = scene.render, scene.cycles
        changes.keep_frame(scene)
        for camera in shot_cameras(scene):
            order_drivers(changes, camera.data)
        changes.set(render, engine="CYCLES", use_persistent_data=True)
        self._alpha = settings.image_format == "exr_alpha"
        self.notes = disable_unlabelled_effects(
            changes, scene, with_drawings=not (traced or rolls or settings.passes), with_alpha=self._alpha
        )
        changes.set(
            render, use_motion_blur=any(label.shutter for label in labels), motion_blur_position="CENTER"
        )
        changes.callback(setattr, render, "motion_blur_shutter", render.motion_blur_shutter)
        self.device = choose_device(changes, scene, settings.device, traced_lens=traced)
        self.denoises = settings.denoise and _cycles.with_openimagedenoise
        self.samples, self.writer = 1, BackgroundWriter()
        self._changes = changes
        self._blurred: bool | None = None
        self._max_samples = 0
        changes.set(cycles, use_adaptive_sampling=False, time_limit=0, use_animated_seed=True)
        changes.set(
            cycles, use_denoising=self.denoises, use_layer_samples="IGNORE", rolling_shutter_type="NONE"
        )
        if self.denoises:
            changes.set(cycles, denoiser="OPENIMAGEDENOISE")
            changes.set(self.layer.cycles, use_denoising=True)
        without_pixel_jitter(changes, scene)
        changes.set(render.image_settings, color_management="FOLLOW_SCENE")
        self._lens: StandInLens | None = None
        if traced:
            self._lens = osl_camera.OslCamera(changes, scene, labels[0].model)
        elif rolls:
            # Cycles would zoom from row to row, and a frame has one K.
            self._lens = StandInLens(changes, scene)
        if self._lens:
            self._lens.mount(changes)
        if rolls or render.use_motion_blur:
            own_shutter_curve(changes, scene)
        self._shutter = RollingShutter(changes, scene) if rolls else None

    def use_samples(self, samples: int) -> None:
        """With few samples the denoiser would take most of the time, and its quick setting does as well."""
        self.samples, cycles = samples, self.scene.cycles
        if 1 < samples < self._max_samples:
            # Cycles keeps its samples laid out for the most that it has taken, so a probe would change the noise.
            self._start_anew()
        quick = samples < _QUICK_DENOISER_BELOW and cycles.device == "CPU"
        self._changes.set(cycles, samples=samples, denoising_input_passes="RGB_ALBEDO_NORMAL")
        self._changes.set(cycles, denoising_prefilter="FAST" if quick else "ACCURATE")
        self._changes.set(cycles, denoising_quality="BALANCED" if quick else "HIGH")

    def _start_anew(self) -> None:
        """Have Cycles forget all that it holds."""
        self._max_samples = 0
        with Changes() as changes:
            changes.set(self.scene.render, use_persistent_data=False)

    def crop(self, changes: Changes, window: Window) -> None:
        """Render only this part of the frame."""
        # Blender rounds a border down to whole pixels.
        (width, height), (left, top, right, bottom) = frame_size(self.scene), window
        render = self.scene.render
        changes.set(render, use_border=True, use_crop_to_border=True)
        changes.set(render, border_min_x=(left + 0.25) / width, border_max_x=min((right + 0.25) / width, 1))
        changes.set(
            render, border_min_y=1 - (bottom - 0.25) / height, border_max_y=min(1 - (top - 0.25) / height, 1)
        )

    @cached_property
    def _masking_lens(self) -> osl_camera.OslCamera:
        """For a pinhole, whose own camera is the quicker wherever all of a frame is traced."""
        return osl_camera.OslCamera(self._changes, self.scene, OPENCV.name)

    def shoot(self, label: Label, mask: osl_camera.Mask | None = None) -> Label:
        """Render a frame. Returns its label with the pose that the render itself evaluated."""
        scene = self.scene
        poses: list[Floats] = []
        set_frame(scene, label.scene_frame)
        if self._lens:
            self._lens.aim(label)
        if self._blurred != scene.render.use_motion_blur and not self._shutter:
            # Cycles 4.5 keeps stale attributes when motion blur is switched, and may crash.
            self._blurred = scene.render.use_motion_blur
            self._start_anew()
        self._max_samples = max(self._max_samples, scene.cycles.samples)
        if scene.render.use_motion_blur:
            scene.render.motion_blur_shutter = label.shutter

        # A curve or a mesh that carries the camera may be finer in a render than in the viewport.
        def note_pose(_: Any, depsgraph: Any) -> None:
            if depsgraph.mode == "RENDER" and not poses:
                poses.append(pose(scene.camera.evaluated_get(depsgraph), metres_per_unit(scene)))

        try:
            with Changes() as changes, deferred_interrupt():
                if isinstance(self._lens, osl_camera.OslCamera):
                    self._lens.limit_to(mask, label.size)
                elif mask:
                    self._masking_lens.limit_to(mask, label.size)
                    self._masking_lens.aim(label)
                    self._masking_lens.mount(changes)
                if self._shutter:
                    self._shutter.expose(changes, label)
                changes.listen("frame_change_post", note_pose)
                changes.listen("render_pre", self.writer.begin)
                changes.listen("render_post", self.writer.settle)
                if bpy.ops.render.render(scene=scene.name) != {"FINISHED"}:
                    raise KeyboardInterrupt
        except RuntimeError as error:
            raise InfluxError(f"Cycles failed at frame {label.scene_frame}: {str(error).strip()}") from error
        return label if self._shutter else replace(label, T=poses[0])

    def passes(self) -> dict[str, Floats]:
        """The channels of the last render."""
        path = self._scratch / "passes.exr"
        self._save(_result(), path, "OPEN_EXR_MULTILAYER", color_depth="32", exr_codec="NONE")
        return read_channels(path)

    def linear_pixels(self, names: str = "RGB") -> Floats:
        channels = self.passes()
        return np.stack([channels[f"Combined.{name}"] for name in names], axis=-1)

    def save_frame(
        self,
        label: Label,
        sidecar: Path,
        png: Path,
        exr: Path | None = None,
        *,
        pixels: Floats | None = None,
        sensor: Develop | None = None,
    ) -> None:
        """Write linear `pixels`, by default the last render's, through the lens's aberrations and the sensor.

        The EXR holds the light that reaches the sensor. The PNG comes last, while the next frame renders.
        """
        aberrations = label.chromatic_aberration, label.vignetting
        if pixels is None and (sensor or any(aberrations)):
            pixels = self.linear_pixels("RGBA" if self._alpha else "RGB")
        if pixels is not None and any(aberrations):
            pixels = np.dstack([apply_aberrations(pixels[..., :3], label.K, *aberrations), pixels[..., 3:]])
        with Changes() as changes:
            image = cache(lambda: _result() if pixels is None else _linear_image(changes, pixels))
            if sensor and pixels is not None:
                shown, capture = sensor(
                    pixels[..., :3],
                    self.scene.view_settings.exposure,
                    lambda linear: self.shown_pixels(_linear_image(changes, linear)),
                )
                label.save(sidecar, **capture.arrays())
            else:
                shown = self.shown_pixels(image())
                label.save(sidecar)
            if exr:
                with atomic_write(exr) as partial:
                    mode = "RGBA" if self._alpha else "RGB"
                    self._save(
                        image(), partial, "OPEN_EXR", color_mode=mode, color_depth="32", exr_codec="ZIP"
                    )
                    strip_timings(partial)
            self.writer.write(write_png, png, shown)

    def shown_pixels(self, image: Any = None) -> NDArray[np.uint8]:
        """An image, by default the last render, through the scene's exposure and view transform."""
        self._save(image or _result(), self._scratch / "frame.tga", "TARGA_RAW", color_mode="RGB")
        return read_targa(self._scratch / "frame.tga")

    def shown_png(self, linear: Floats) -> bytes:
        """Linear pixels through the scene's exposure and view transform, as a 16-bit PNG with no dither."""
        path = self._scratch / "shown.png"
        with Changes() as changes:
            changes.set(self.scene.render, dither_intensity=0)
            image = _linear_image(changes, linear)
            self._save(image, path, "PNG", color_mode="RGB", color_depth="16", compression=0)
        return path.read_bytes()

    def _save(self, image: Any, path: Path, file_format: str, **options: Any) -> None:
        with Changes() as changes:
            choose_file_format(changes, self.scene.render.image_settings, file_format)
            changes.set(self.scene.render.image_settings, **options)
            try:
                image.save_render(str(path), scene=self.scene)
                check_disk_space(path)
            except RuntimeError as error:
                raise InfluxError(f"Cannot write to {path.parent}. Is the disk full?") from error


def _linear_image(changes: Changes, pixels: Floats) -> Any:
    height, width, channels = pixels.shape
    image: Any = changes.own(
        bpy.data.images.new("InFlux frame", width, height, alpha=channels == 4, float_buffer=True)
    )
    rgba = np.ones((height, width, 4), np.float32)
    rgba[..., :channels] = pixels[::-1]
    image.pixels.foreach_set(rgba.ravel())
    return image


def _result() -> Any:
    return next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
