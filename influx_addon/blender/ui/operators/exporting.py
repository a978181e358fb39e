"""Operators that hand a shot to a compositor."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bpy import props

from ....dataset import layout
from ....dataset.export.formats import export
from ....errors import InfluxError
from ....progress import Progress
from ...shot.camera_export import SUFFIXES, TITLES, export_camera
from ...versions import RELATIVE_PATH_OPTIONS
from ..settings import output_folder, read_value
from .base import BaseOperator, FileOperator

_FORMATS = [(name, title, "") for name, title in TITLES.items()]
_RENDER_AGAIN = "turn on For Compositing and render the clip again."


class _Exports:
    overwrite: props.BoolProperty(
        name="Overwrite",
        description="Also replace files that are not an earlier export's",
        options={"SKIP_SAVE"},
    )


@contextmanager
def _naming_the_checkbox() -> Iterator[None]:
    try:
        yield
    except InfluxError as error:
        raise InfluxError(str(error).replace("give --overwrite", "turn on Overwrite")) from error


class INFLUX_OT_export_camera(_Exports, FileOperator, BaseOperator):
    """Write the camera as it is keyed, with its zoom and focus, for a compositor or another 3D program"""

    bl_idname = "influx.export_camera"
    bl_label = "Export Camera"

    format: props.EnumProperty(
        name="Format", description="Sets the suffix of the file's name", items=_FORMATS
    )
    shown_format: props.StringProperty(options={"HIDDEN", "SKIP_SAVE"})

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if self.filepath:
            return self.execute(context)
        self.filepath = str(output_folder(context.scene))
        self.shown_format = self.format
        self.check(context)
        return self.browse(context)

    def check(self, context: Any) -> bool:
        """In the file browser the menu and the suffix follow each other."""
        before, path = (self.filepath, self.format), Path(self.filepath)
        typed = SUFFIXES.get(path.suffix.lower())
        if typed and self.format == self.shown_format:
            self.format = typed
        elif typed != self.format and path.name:
            suffix = next(suffix for suffix, name in SUFFIXES.items() if name == self.format)
            self.filepath = str(path.with_suffix(suffix)) if typed else self.filepath + suffix
        self.shown_format = self.format
        return before != (self.filepath, self.format)

    def act(self, context: Any) -> str:
        path = output_folder(context.scene, self.path())
        context.scene.influx.warnings = ""
        readout = max(read_value(context.scene, "sensor.readout"))
        with _naming_the_checkbox():
            self.say(
                "WARNING", *export_camera(context.scene, path, readout=readout, overwrite=self.overwrite)
            )
        return f"Exported the camera: {path}"


class _Warnings(Progress):
    def __init__(self, operator: BaseOperator) -> None:
        self._operator = operator

    def note(self, message: str) -> None:
        self._operator.say("WARNING", re.sub(r"render it with .*\brender\.\w+.*", _RENDER_AGAIN, message))


class INFLUX_OT_export_frames(_Exports, BaseOperator):
    """Write the rendered clip as one sequence of multilayer EXRs, numbered as the scene's frames"""

    bl_idname = "influx.export_frames"
    bl_label = "Export Frames"

    directory: props.StringProperty(
        subtype="DIR_PATH", options={"SKIP_SAVE", "HIDDEN", *RELATIVE_PATH_OPTIONS}
    )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if self.directory or not _is_rendered(output_folder(context.scene)):
            return self.execute(context)
        self.directory = str(output_folder(context.scene).parent)
        return self.browse(context)

    def act(self, context: Any) -> str:
        if not _is_rendered(clip := output_folder(context.scene)):
            raise InfluxError(f"{clip} holds no clip. Render one first.")
        out = output_folder(context.scene, self.directory or f"{clip}_frames")
        context.scene.influx.warnings = ""
        with _naming_the_checkbox():
            export(clip, "frames", out, _Warnings(self), overwrite=self.overwrite)
        return f"Exported the frames: {out / clip.name}.####.exr"


def _is_rendered(folder: Path) -> bool:
    return (folder / layout.IMAGE).is_dir()


CLASSES = (INFLUX_OT_export_camera, INFLUX_OT_export_frames)
