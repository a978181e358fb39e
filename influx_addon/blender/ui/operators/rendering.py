"""Operators that render, and that show the result."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
from bpy import props

from ....dataset import layout
from ....dataset.completeness import is_finished
from ....dataset.record import differing_setting, read_record
from ....errors import InfluxError
from ....preset.schema import Preset
from ....progress import TerminalProgress
from ...render.overrides import mattes
from ...rig.camera_rig import has_planned_path
from ...scene.timeline import active_camera, frame_rate
from ..background import job
from ..background.clip import render_clip
from ..lens_mount import distortion_obstacle
from ..settings import kept, output_folder, read_preset, unused_folder
from .base import BaseOperator, listed
from .presets import is_directed


def _recorded_preset(scene: Any, folder: Path) -> Preset:
    """The settings for `video.json`. Those of a camera that the artist moves say `keep`."""
    if obstacle := distortion_obstacle(scene):
        raise InfluxError(obstacle)
    own = not has_planned_path(active_camera(scene)) and is_directed(scene)
    preset = kept(read_preset(scene)) if own else read_preset(scene)
    if mattes(scene) and not _was_begun_with(folder, preset):
        return preset.changed({"render.image_format": "exr_alpha"})
    return preset


def _was_begun_with(folder: Path, preset: Preset) -> bool:
    """An unfinished clip goes on as it began."""
    with suppress(InfluxError, KeyError, TypeError):
        record = read_record(folder)
        return bool(record and not differing_setting(record, preset) and not is_finished(folder, record))
    return False


class _Renders:
    use_scripts: props.BoolProperty(
        name="Trust Scripts",
        description="Run the file's own scripts in the render that the window starts",
        options={"SKIP_SAVE", "HIDDEN"},
    )

    @classmethod
    def poll(cls, context: Any) -> bool:
        operator: Any = cls
        operator.poll_message_set("A clip is being rendered or solved")
        return not job.is_running()

    def start(self, scene: Any, folder: Path) -> str:
        trusted = self.use_scripts or job.is_trusted()
        job.watch(
            job.RenderJob(scene, _recorded_preset(scene, folder), folder, job.blender_command(), trusted)
        )
        painted = [image.name for image in bpy.data.images if image.is_dirty and image.source != "VIEWER"]
        return (
            f"Unsaved changes to {listed(painted)} are not rendered" if painted else f"Rendering to {folder}"
        )


class INFLUX_OT_render(_Renders, BaseOperator):
    """Render the camera as it is keyed, with labels for every frame. Frames that the folder has are kept"""

    bl_idname = "influx.render"
    bl_label = "Render Clip"

    directory: props.StringProperty(
        name="Folder",
        description="Where the video goes, in place of the panel's folder",
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        return self.attempt(
            lambda _: self.start(context.scene, output_folder(context.scene, self.directory)), context
        )

    def act(self, context: Any) -> str:
        scene, folder = context.scene, output_folder(context.scene, self.directory)
        rendered = render_clip(scene, _recorded_preset(scene, folder), folder, TerminalProgress(sys.stderr))
        return f"Rendered {rendered} frames: {folder}"


class INFLUX_OT_render_to_new_folder(_Renders, BaseOperator):
    """Leave the video in the folder as it is, and render to a numbered folder beside it"""

    bl_idname = "influx.render_to_new_folder"
    bl_label = "Render to New Folder"
    bl_options = {"UNDO", "INTERNAL"}

    def act(self, context: Any) -> str:
        settings, folder = context.scene.influx, unused_folder(output_folder(context.scene))
        relative = bpy.data.filepath and (not settings.folder or settings.folder.startswith("//"))
        settings.folder = str(folder)
        if relative:
            # Windows has no relative path to another drive, or from a mapped drive to its share.
            with suppress(ValueError):
                settings.folder = bpy.path.relpath(str(folder))
        return self.start(context.scene, folder)


class INFLUX_OT_cancel_render(BaseOperator):
    """Stop the job. A render's finished frames stay, and Resume goes on from them"""

    bl_idname = "influx.cancel_render"
    bl_label = "Cancel"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return job.is_running()

    def act(self, context: Any) -> str:
        job.latest().cancel()
        return f"Stopped the {job.latest().noun}"


class INFLUX_OT_play_clip(BaseOperator):
    """Play the rendered clip in Blender's player"""

    bl_idname = "influx.play_clip"
    bl_label = "Play"

    def act(self, context: Any) -> str:
        if not (movie := output_folder(context.scene) / layout.PREVIEW).is_file():
            raise InfluxError(f"{movie.parent} holds no finished clip. Render one first.")
        subprocess.Popen([bpy.app.binary_path, "-a", "-f", f"{frame_rate(context.scene):g}", "1", movie])
        return ""


CLASSES = (INFLUX_OT_render, INFLUX_OT_render_to_new_folder, INFLUX_OT_cancel_render, INFLUX_OT_play_clip)
