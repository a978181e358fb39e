"""What the render operator makes: the video's folder, with a movie to watch."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy

from ....dataset import layout
from ....errors import InfluxError
from ....io.atomic import atomic_write
from ....io.h264 import BLENDER_PREVIEW_CRF
from ....io.signatures import sign
from ....preset.schema import Preset
from ....progress import Progress
from ...changes import Changes
from ...render.video import render_video
from ...rig import controls
from ...rig.camera_rig import attach_rig, detach_rig, surfaces_for
from ...scene.conventions import size_warning
from ...scene.surfaces import EmptyScene
from ...scene.timeline import shot_cameras
from ...versions import choose_movie_format, new_image_strip


def render_clip(scene: Any, preset: Preset, folder: Path, progress: Progress) -> int:
    """Render the camera as it is keyed, and leave the scene as it was. Returns the frames rendered."""
    with Changes() as changes:
        surfaces = None
        with suppress(EmptyScene):
            surfaces = surfaces_for(scene)
            if warning := size_warning(scene, preset, surfaces):
                progress.note(warning)
        if not any(controls.has_controls(camera.data) for camera in shot_cameras(scene)):
            # Near and far are the rig's, so a plain camera wears one for the while.
            attach_rig(scene, surfaces)
            changes.callback(detach_rig, scene)
        rendered = render_video(scene, preset, folder, progress, surfaces)
    if bpy.app.build_options.codec_ffmpeg and not (folder / layout.PREVIEW).exists():
        _write_preview(scene, preset, folder)
    return rendered


def _write_preview(source: Any, preset: Preset, folder: Path) -> None:
    """Encode with Blender's own sequencer, since its Python has no PyAV."""
    video = preset.video
    first, *rest = (layout.frame_path(folder, layout.IMAGE, n + 1, ".png") for n in range(video.frames))
    with Changes() as changes:
        scene: Any = changes.own(bpy.data.scenes.new("InFlux preview"))
        render = scene.render
        # H.264 needs even sides, and Blender makes no movie under 16 pixels. Stretching would leave a black edge.
        render.resolution_x, render.resolution_y = (
            max(side - side % 2, 16) for side in (video.width, video.height)
        )
        render.fps, render.fps_base, render.dither_intensity = source.render.fps, source.render.fps_base, 0
        scene.frame_end, scene.view_settings.view_transform = video.frames, "Standard"
        strip = new_image_strip(scene, first)
        strip.transform.filter = "NEAREST"
        for image in rest:
            strip.elements.append(image.name)
        choose_movie_format(render.image_settings)
        render.ffmpeg.format, render.ffmpeg.codec = "MPEG4", "H264"
        render.ffmpeg.constant_rate_factor = BLENDER_PREVIEW_CRF
        # Not in the video's folder, in whose name Blender would expand templates.
        movie = Path(changes.enter_context(tempfile.TemporaryDirectory(prefix="influx-")), layout.PREVIEW)
        render.filepath = str(movie)
        try:
            bpy.ops.render.render(animation=True, scene=scene.name)
        except RuntimeError as error:
            raise InfluxError(
                f"The frames are in {folder}, but no movie of them: {str(error).strip()}"
            ) from error
        with atomic_write(folder / layout.PREVIEW) as partial:
            shutil.copyfile(movie, partial)
            sign(partial, "render")
