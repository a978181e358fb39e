"""What all operators share: errors as reports, warnings in the panel, and a question before an artist's keys go."""

from collections.abc import Collection, Iterable
from typing import Any

import bpy
from bpy import props
from bpy.types import Operator

from ....errors import InfluxError
from ...rig import controls
from ...rig.camera_rig import key_focus_object, refuse_nla
from ..settings import in_panel_words
from ..shot import artist_parts
from ..watching import own_changes


def explain(error: InfluxError | OSError) -> str:
    return (
        f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
    )


def listed(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


class BaseOperator(Operator):
    """An operator whose `act` does the work and says what was done."""

    def act(self, context: Any) -> str:
        raise NotImplementedError

    def execute(self, context: Any) -> set[Any]:
        return self.attempt(self.act, context)

    def attempt(self, work: Any, context: Any) -> set[Any]:
        try:
            with own_changes(context.scene):
                self.say("INFO", work(context))
        except (InfluxError, OSError) as error:
            self.say("ERROR", explain(error))
            # Only a finished operator gets an undo step, and the work may have got halfway.
            return {"FINISHED" if "UNDO" in self.bl_options else "CANCELLED"}
        return {"FINISHED"}

    def browse(self, context: Any) -> set[Any]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def say(self, level: Any, *messages: str) -> None:
        for message in filter(None, messages):
            self.report({level}, message if bpy.app.background else in_panel_words(message))
            if level == "WARNING" and message not in (
                shown := bpy.context.scene.influx.warnings.splitlines()
            ):
                bpy.context.scene.influx.warnings = "\n".join([*shown, message])


class FileOperator:
    """An operator on a file, which the artist picks in the browser unless the caller names it."""

    filepath: props.StringProperty(name="File", subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"})

    def path(self) -> str:
        if not self.filepath:
            raise InfluxError("No file was named. Pass filepath.")
        return bpy.path.abspath(self.filepath)

    def invoke(self: Any, context: Any, event: Any) -> set[Any]:
        return self.execute(context) if self.filepath else self.browse(context)


class EditOperator(BaseOperator):
    """An operator that changes the scene."""

    bl_options = {"REGISTER", "UNDO"}

    def replaces(self, scene: Any) -> Collection[str]:
        """The parts of the shot whose keys it replaces."""
        return ()

    def execute(self, context: Any) -> set[Any]:
        context.scene.influx.warnings = ""
        return self.attempt(self._edit, context)

    def _edit(self, context: Any) -> str:
        scene = context.scene
        followed = controls.is_rigged(scene.camera) and scene.camera.data.dof.focus_object
        if not (followed and "focus" in self.replaces(scene)):
            return self.act(context)
        # Frames that the edit leaves alone go on following the object, as keys.
        refuse_nla(scene)
        camera = scene.camera
        key_focus_object(scene, camera)
        try:
            done = self.act(context)
        except InfluxError:
            camera.data.dof.focus_object = followed
            raise
        if controls.is_rigged(camera):
            self.say("WARNING", f"Focus no longer follows {followed.name}")
        return done

    def warning(self, scene: Any) -> str:
        parts = artist_parts(scene, self.replaces(scene))
        return f"This replaces your own animation of the {listed(parts)}." if parts else ""

    @classmethod
    def poll(cls, context: Any) -> bool:
        # Edit and paint modes have undo stacks of their own, which know nothing of cameras.
        cls.poll_message_set("Switch to Object Mode first")
        return bpy.app.background or context.mode in ("OBJECT", "POSE")

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if warning := self.warning(context.scene):
            return context.window_manager.invoke_confirm(
                self, event, message=warning, confirm_text="Replace", icon="WARNING"
            )
        return self.execute(context)
