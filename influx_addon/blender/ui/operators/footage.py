"""Operators that load the lens of real footage: a file browser, and then a dialog that knows the file."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import bpy
from bpy import props

from ....errors import InfluxError
from ....formats.footage_lens import chosen_video, logged_lens, read_videos, take_of
from ....formats.influx_benchmark import Truth
from ....formats.lens_log import LensLog
from ...rig.camera_rig import refuse_nla
from ...scene.timeline import set_scene_values
from ...shot.match_footage import Match, aspect_mismatch, footage_size, match_lens, scene_sensor, take_notes
from .. import shot
from ..background.solving import CLIP_SUFFIXES, is_clip
from ..layouts import paragraph
from ..settings import parsed, read_preset
from .base import BaseOperator, EditOperator, explain

_DIALOG_PX = 420
_LAST_FRAME = 1_048_574


@lru_cache(maxsize=1)
def _read(path: Path, extrapolated: bool, version: tuple[int, int]) -> Mapping[str, Truth | LensLog]:
    """The dialog asks at every redraw, and a benchmark's file takes seconds to read."""
    return read_videos(path, extrapolated=extrapolated)


def _videos(filepath: str, extrapolated: bool = False) -> Mapping[str, Truth | LensLog]:
    if not filepath:
        raise InfluxError("No file was named. Pass filepath.")
    path = Path(bpy.path.abspath(filepath))
    return _read(path, extrapolated, (path.stat().st_mtime_ns, path.stat().st_size))


def call_solve(how: str, **options: Any) -> str:
    """Call Solve Footage from another operator, which then reports its error."""
    operators: Any = bpy.ops
    try:
        operators.influx.solve_footage(how, **options)
    except RuntimeError as error:
        raise InfluxError(str(error).strip().removeprefix("Error: ")) from None
    return ""


def _video_names(options: Any, context: Any, typed: str) -> list[str]:
    return list(_videos(options.filepath, options.extrapolated))


def _switch(name: str, help: str, *, default: bool = False) -> Any:
    return props.BoolProperty(name=name, description=help, default=default, options={"SKIP_SAVE"})


class INFLUX_OT_load_intrinsics(EditOperator):
    """Key the rig with the lens of real footage, from an estimate or a lens log. The path stays"""

    bl_idname = "influx.load_intrinsics"
    bl_label = "Match Footage"
    bl_options = {"UNDO"}

    filepath: props.StringProperty(name="File", subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"})
    video: props.StringProperty(
        name="Video",
        description="Which of the file's videos to load",
        search=_video_names,
        search_options={"SORT"},
        options={"SKIP_SAVE"},
    )
    first_frame: props.IntProperty(
        name="First Frame",
        description="The scene's frame on which the footage starts",
        min=-_LAST_FRAME,
        max=_LAST_FRAME,
        options={"SKIP_SAVE"},
    )
    image_size: props.IntVectorProperty(
        name="Footage Size",
        description="Width and height of the frames that the file describes. 0 takes them from cx and cy, or the scene",
        size=2,
        min=0,
        subtype="XYZ",
        options={"SKIP_SAVE"},
    )
    sensor_width_mm: props.FloatProperty(
        name="Sensor Width (mm)",
        description="Of the real camera, for its depth of field and a camera's own log. 0 keeps this camera's",
        min=0,
        max=300,
        options={"SKIP_SAVE"},
    )
    use_focus: _switch("Focus", "Key the logged focus. Without it, focus stays as it is", default=True)
    use_distortion: _switch(
        "Distortion", "Key the distortion. Leave it out for undistorted plates", default=True
    )
    extrapolated: _switch("Extrapolated Values", "Use them where the log leaves its LUT, and bridge less")
    set_resolution: _switch("Resolution", "Give the scene the footage's resolution and pixel aspect")
    set_frame_range: _switch("Frame Range", "Give the scene the footage's frames")

    def videos(self) -> Mapping[str, Truth | LensLog]:
        return _videos(self.filepath, self.extrapolated)

    def match(self, scene: Any) -> Match:
        (name, video), sensor_mm, notes = chosen_video(self.videos(), self.video), self.sensor_width_mm, []
        if isinstance(video, LensLog):
            if video.sensor_mm:
                sensor_mm = video.sensor_mm[0]
            assumed, sensor = scene_sensor(scene, sensor_mm, self.image_size)
            if not sensor_mm:
                notes.append(
                    f"The log names no sensor, so it is taken to be {sensor[0]:.4g} mm wide, as this camera's. "
                    "The field of view is right only with the true Sensor Width (sensor_width_mm)."
                )
            video = logged_lens(video, assumed, sensor)
        take = take_of(name, video).part(focus=self.use_focus, distortion=self.use_distortion)
        given = take.size or (all(self.image_size) and tuple(self.image_size))
        size = given or footage_size(scene, take)
        if not size:
            raise InfluxError(
                "The file lacks the footage's size. By cx and cy it is about {} × {}, unlike the scene. "
                "Give it as Footage Size (image_size).".format(*take.twice_centre)
            )
        first = self.first_frame if self.properties.is_property_set("first_frame") else scene.frame_start
        guessed = not given and size != take.twice_centre
        match = Match(take, (size[0], size[1]), first, sensor_mm or None, guessed, tuple(notes))
        if not self.set_resolution and (differs := aspect_mismatch(scene, match)):
            raise InfluxError(f"{differs} Change it, or turn on Set Scene's Resolution (set_resolution).")
        if self.set_frame_range and not 0 <= first <= match.frames[-1] <= _LAST_FRAME:
            raise InfluxError(f"A scene's frames lie from 0 to {_LAST_FRAME:,}. Choose another first frame.")
        return match

    def replaces(self, scene: Any) -> Collection[str]:
        logged = next(iter(self.videos().values())).focus_mm is not None
        return ("zoom", *["focus"] * (logged and self.use_focus), *shot.CALIBRATION)

    def execute(self, context: Any) -> set[Any]:
        return self.solve("EXEC_DEFAULT") if is_clip(self.filepath) else super().execute(context)

    def solve(self, how: str) -> set[Any]:
        return self.attempt(lambda _: call_solve(how, filepath=self.filepath), bpy.context)

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if is_clip(self.filepath):
            return self.solve("INVOKE_DEFAULT")
        if not self.filepath:
            operators: Any = bpy.ops
            operators.influx.browse_intrinsics("INVOKE_DEFAULT")
            return {"CANCELLED"}
        try:
            self.video = self.video or next(iter(self.videos()))
        except (InfluxError, OSError) as error:
            self.say("ERROR", explain(error))
            return {"CANCELLED"}
        if not self.properties.is_property_set("first_frame"):
            self.first_frame = context.scene.frame_start
        verb = "Replace" if self.warning(context.scene) else "Load"
        return context.window_manager.invoke_props_dialog(self, width=_DIALOG_PX, confirm_text=verb)

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        lines = []
        try:
            self.draw_options(layout, self.videos())
            match = self.match(context.scene)
            lines += [(text, "INFO") for text in (_summary(match), *take_notes(match))]
            if question := self.warning(context.scene):
                lines.append((question, "ERROR"))
        except (InfluxError, OSError) as error:
            lines.append((explain(error), "CANCEL"))
        for text, icon in lines:
            paragraph(layout, context, text, icon, alert=icon == "CANCEL", width_px=_DIALOG_PX)

    def draw_options(self, layout: Any, videos: Mapping[str, Truth | LensLog]) -> None:
        first = next(iter(videos.values()))
        logged = first.focus_mm is not None
        fixed, size = (
            (False, first.pinhole and first.pinhole.size)
            if isinstance(first, LensLog)
            else (first.fixed, first.size)
        )
        if len(videos) > 1:
            layout.prop(self, "video")
        if not fixed:
            layout.prop(self, "first_frame")
        if not size:
            layout.prop(self, "image_size")
        layout.prop(self, "sensor_width_mm")
        for heading, names in {
            "Load": ["use_distortion", *["use_focus", "extrapolated"] * logged],
            "Set Scene's": ["set_resolution", *["set_frame_range"] * (not fixed)],
        }.items():
            column = layout.column(heading=heading)
            for name in names:
                column.prop(self, name)

    def act(self, context: Any) -> str:
        scene = context.scene
        match = self.match(scene)
        refuse_nla(scene)
        fit_scene(scene, match, resolution=self.set_resolution, frame_range=self.set_frame_range)
        shot.ensure_rig(scene)
        notes = match_lens(scene, match)
        _read.cache_clear()
        self.say("WARNING", *notes)
        # The status bar shows only the last report.
        return f"Loaded {_summary(match)}" + " See the warnings in the Rig panel." * bool(notes)


def fit_scene(scene: Any, match: Match, *, resolution: bool, frame_range: bool, fps: float = 0) -> None:
    values: dict[str, float] = {"video.fps": fps} if fps else {}
    if resolution:
        values |= dict(zip(("video.width", "video.height"), match.size, strict=True))
        values["video.pixel_aspect"] = round(match.pixel_aspect, 5)
    if ranged := frame_range and not match.take.fixed:
        values["video.frames"] = len(match.frames)
    preset = read_preset(scene).changed({key: parsed(key, value) for key, value in values.items()})
    if ranged:
        scene.frame_start = match.first_frame
    set_scene_values(scene, preset)


def _summary(match: Match) -> str:
    size = "{} × {}".format(*match.size)
    if match.take.fixed:
        return f"one fixed lens for {size} px."
    return f"{len(match.frames):,} frames of {size} px, from frame {match.first_frame}."


class INFLUX_OT_browse_intrinsics(BaseOperator):
    """Match the lens of real footage: key the rig from an estimate or a lens log. The path stays"""

    bl_idname = "influx.browse_intrinsics"
    bl_label = "Open Intrinsics"
    bl_options = {"INTERNAL"}

    filepath: props.StringProperty(name="File", subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"})
    filter_glob: props.StringProperty(
        default=";*".join(("*.json", ".jsonl", ".otio", ".csv", ".tsv", ".txt", *CLIP_SUFFIXES)),
        options={"HIDDEN"},
    )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        return self.browse(context)

    def act(self, context: Any) -> str:
        # Blender runs an operator as soon as its browser closes, before anything could be asked about the file.
        if is_clip(self.filepath):
            return call_solve("INVOKE_DEFAULT", filepath=self.filepath)
        operators: Any = bpy.ops
        _videos(self.filepath)
        operators.influx.load_intrinsics("INVOKE_DEFAULT", filepath=self.filepath)
        return ""


CLASSES = (INFLUX_OT_load_intrinsics, INFLUX_OT_browse_intrinsics)
