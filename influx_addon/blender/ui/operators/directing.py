"""Operators that direct a part of the shot: a stretch of frames, where the path goes, named moves and shake."""

from collections.abc import Collection, Sequence
from typing import Any

from bpy import props

from ....errors import InfluxError
from ....preset.schema import SETTINGS
from ...rig import controls
from ...scene.timeline import frame_rate
from ...shot import moves
from ...shot.move_keys import MAX_EASE_BACK_S
from ...shot.path_keys import plan_path, plan_rest
from ...shot.shake_layer import MAX_AMOUNT, add_shake, remove_shake
from .. import selection, shot
from ..settings import parsed, write_values
from .base import EditOperator
from .rigging import fresh_seed, seed_property

_SHAKE_STYLES: Any = SETTINGS["path.shake_style"].kind


def _selected(context: Any) -> list[Any]:
    """The selected objects but for the camera, with the active one last."""
    objects = context.view_layer.objects
    chosen = [obj for obj in objects.selected if obj != context.scene.camera]
    return sorted(chosen, key=lambda obj: obj == objects.active)


def _object(name: str, help: str) -> Any:
    return props.StringProperty(name=name, description=help, options={"SKIP_SAVE"})


def _end_zoom() -> Any:
    low, high = controls.CONTROLS["lfl"].limits
    help = "The focal length that the zoom ends at"
    return props.FloatProperty(
        name="Zoom To (mm)", description=help, default=85, min=low, max=high, soft_max=200
    )


class _FrameRangeOperator:
    """An edit of some frames, set up in a dialog. Objects come from the selection, frames from the playhead."""

    first_frame: props.IntProperty(name="First Frame", description="Where it starts", options={"SKIP_SAVE"})
    last_frame: props.IntProperty(name="Last Frame", description="Where it ends", options={"SKIP_SAVE"})

    seconds = 2.0
    parts: Collection[str] = ()
    objects: Sequence[str] = ()
    numbers: Sequence[str] = ()

    def move(self, scene: Any, frames: tuple[int, int], *objects: Any) -> Sequence[str]:
        """Make the edit, and return notes for the artist."""
        raise NotImplementedError

    def replaces(self, scene: Any) -> Collection[str]:
        return self.parts

    def fill_in(self: Any, context: Any) -> None:
        scene = context.scene
        span = max(round(self.seconds * frame_rate(scene)), 2)
        first = max(min(scene.frame_current, scene.frame_end - span), scene.frame_start)
        guesses = dict(zip(self.objects[::-1], (obj.name for obj in _selected(context)[::-1]), strict=False))
        for name, value in {"first_frame": first, **guesses}.items():
            if not self.properties.is_property_set(name):
                setattr(self, name, value)
        if not self.properties.is_property_set("last_frame"):
            self.last_frame = min(self.first_frame + span, scene.frame_end)

    def invoke(self: Any, context: Any, event: Any) -> set[Any]:
        self.fill_in(context)
        self.question = self.warning(context.scene)
        return context.window_manager.invoke_props_dialog(
            self, width=380, confirm_text="Replace" if self.question else "Add"
        )

    def draw(self: Any, context: Any) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        for name in self.objects:
            layout.prop_search(self, name, context.scene, "objects")
        for name in self.numbers:
            layout.prop(self, name)
        frames = layout.column(align=True)
        frames.prop(self, "first_frame")
        frames.prop(self, "last_frame")
        if hasattr(self, "ease_back_s"):
            layout.prop(self, "ease_back_s", text="Ease Back" if self.ease_back_s else "Ease Back (Holds)")
        if question := getattr(self, "question", ""):
            layout.label(text=question, icon="ERROR")

    def act(self: Any, context: Any) -> str:
        scene, self.question = context.scene, ""
        self.fill_in(context)
        for name in self.objects:
            if getattr(self, name) not in scene.objects:
                label = self.properties.bl_rna.properties[name].name
                raise InfluxError(
                    f"{self.bl_label} needs an object of this scene for {label}. Select or name one."
                )
        shot.ensure_rig(scene)
        objects = [scene.objects[getattr(self, name)] for name in self.objects]
        self.say("WARNING", *self.move(scene, (self.first_frame, self.last_frame), *objects))
        return f"{self.bl_label}: frames {self.first_frame} to {self.last_frame}"


class INFLUX_OT_replan_frames(_FrameRangeOperator, EditOperator):
    """Plan another way between two frames. The path before and after them stays"""

    bl_idname = "influx.replan_frames"
    bl_label = "Replan Frames"

    seed: seed_property()
    parts, numbers = ("path",), ("seed",)

    def fill_in(self, context: Any) -> None:
        super().fill_in(context)
        if not self.properties.is_property_set("seed"):
            self.seed = fresh_seed()

    def move(self, scene: Any, frames: tuple[int, int], *objects: Any) -> Sequence[str]:
        return plan_path(scene, shot.seeded(shot.ensure_rig(scene), self.seed), own_lens=True, frames=frames)


class INFLUX_OT_plan_rest(EditOperator):
    """Carry the planned path on over the frames that were added to the timeline since"""

    bl_idname = "influx.plan_rest"
    bl_label = "Plan the Rest"

    def act(self, context: Any) -> str:
        self.say("WARNING", *plan_rest(context.scene, shot.ensure_rig(context.scene)))
        return "Planned the rest of the path"


class _MoveOperator(_FrameRangeOperator):
    ease_back_s: props.FloatProperty(
        name="Ease Back",
        description="Time in which the shot returns to what it was. With 0, the move holds its end",
        min=0,
        max=MAX_EASE_BACK_S,
        soft_max=5,
        unit="TIME_ABSOLUTE",
    )


class INFLUX_OT_rack_focus(_MoveOperator, EditOperator):
    """Pull focus from one object to another: from the selected to the active one"""

    bl_idname = "influx.rack_focus"
    bl_label = "Rack Focus"

    first_object: _object("From", "What is in focus at the first frame")
    second_object: _object("To", "What is in focus at the last frame")
    seconds, parts, objects = 1.0, ("focus",), ("first_object", "second_object")

    def move(self, scene: Any, frames: tuple[int, int], *objects: Any) -> Sequence[str]:
        return moves.rack_focus(scene, objects[0], objects[1], frames, self.ease_back_s)


class INFLUX_OT_follow_focus(_MoveOperator, EditOperator):
    """Keep an object in focus as it or the camera moves"""

    bl_idname = "influx.follow_focus"
    bl_label = "Follow Focus"

    target: _object("Target", "What stays in focus")
    seconds, parts, objects = 1e5, ("focus",), ("target",)

    def move(self, scene: Any, frames: tuple[int, int], *objects: Any) -> Sequence[str]:
        return moves.follow_focus(scene, objects[0], frames, self.ease_back_s)


class INFLUX_OT_crash_zoom(_MoveOperator, EditOperator):
    """Zoom fast to a focal length, with the focus held"""

    bl_idname = "influx.crash_zoom"
    bl_label = "Crash Zoom"

    lfl_mm: _end_zoom()
    seconds, parts, numbers = 0.3, ("zoom",), ("lfl_mm",)

    def move(self, scene: Any, frames: tuple[int, int], *objects: Any) -> Sequence[str]:
        return moves.crash_zoom(scene, self.lfl_mm, frames, self.ease_back_s)


class INFLUX_OT_dolly_zoom(_MoveOperator, EditOperator):
    """Zoom and move together, so that a subject keeps its size and focus while the background stretches"""

    bl_idname = "influx.dolly_zoom"
    bl_label = "Dolly Zoom"

    subject: _object("Subject", "What keeps its size in the picture")
    lfl_mm: _end_zoom()
    parts, objects, numbers = ("path", "zoom", "focus"), ("subject",), ("lfl_mm",)

    def move(self, scene: Any, frames: tuple[int, int], *objects: Any) -> Sequence[str]:
        return moves.dolly_zoom(scene, objects[0], self.lfl_mm, frames, self.ease_back_s)


class INFLUX_OT_add_shake(EditOperator):
    """Shake the camera by a layer on top of its own motion. Its amount can be keyed, and the layer removed"""

    bl_idname = "influx.add_shake"
    bl_label = "Add Shake"

    style: props.EnumProperty(
        name="Style",
        description="What carries the camera",
        items=[(word, word.title(), does) for word, does in _SHAKE_STYLES.options.items()],
    )
    amount: props.FloatProperty(
        name="Amount", description="A multiple of the style's own shake", default=1, min=0, max=MAX_AMOUNT
    )
    seed: seed_property()

    def act(self, context: Any) -> str:
        add_shake(context.scene, self.style, self.amount, self.seed)
        return f"Added {self.style} shake"


class INFLUX_OT_remove_shake(EditOperator):
    """Take the shake layer off the camera, which leaves its own motion"""

    bl_idname = "influx.remove_shake"
    bl_label = "Remove Shake"

    def act(self, context: Any) -> str:
        return "Removed the shake" if remove_shake(context.scene) else "The camera has no shake layer"


class _Points:
    key: props.StringProperty(
        name="Setting", description="A setting that holds points", default="path.waypoints"
    )

    def kind(self) -> Any:
        if self.key not in SETTINGS or not hasattr(SETTINGS[self.key].kind, "count"):
            raise InfluxError(f"{self.key} holds no points. Name path.waypoints or path.box.")
        return SETTINGS[self.key].kind


class INFLUX_OT_take_points(_Points, EditOperator):
    """Take the points from the selected objects"""

    bl_idname = "influx.take_points"
    bl_label = "From Selection"
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        if properties.key == "path.box":
            return "Keep the next path inside the bounds of the selected objects, such as a cube empty"
        return "Lead the next path along the selected curve, or through the selected empties in order of name"

    def act(self, context: Any) -> str:
        kind = self.kind()
        points = (selection.box_of if kind.count == 2 else selection.waypoints_of)(
            context.scene, _selected(context)
        )
        write_values(context.scene, {self.key: parsed(self.key, points.tolist())})
        return f"Set {self.key}. Plan the path to use it."


class INFLUX_OT_clear_points(_Points, EditOperator):
    """Let the next path go anywhere again"""

    bl_idname = "influx.clear_points"
    bl_label = "Clear"
    bl_options = {"UNDO", "INTERNAL"}

    def act(self, context: Any) -> str:
        write_values(context.scene, {self.key: self.kind().parse([])})
        return ""


CLASSES = (
    INFLUX_OT_replan_frames,
    INFLUX_OT_plan_rest,
    INFLUX_OT_add_shake,
    INFLUX_OT_remove_shake,
    INFLUX_OT_rack_focus,
    INFLUX_OT_follow_focus,
    INFLUX_OT_crash_zoom,
    INFLUX_OT_dolly_zoom,
    INFLUX_OT_take_points,
    INFLUX_OT_clear_points,
)
