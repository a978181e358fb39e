"""Operators that attach the rig, draw its path and lens, and take it off."""

from collections.abc import Collection
from typing import Any

import numpy as np
from bpy import props

from ....errors import InfluxError
from ...rig import controls
from ...rig.camera_rig import bake_rig, detach_rig
from ...scene.timeline import metres_per_unit
from ...shot.lens_keys import LENS_PARTS, key_lens, refresh_near_and_far
from .. import shot
from ..lens_mount import add_depth_of_field
from ..settings import read_preset, write_values
from .base import BaseOperator, EditOperator, listed

_UNEXPORTED = (controls.DISTORTION, *controls.KEYED_DISTORTION, controls.TWIN)


def fresh_seed() -> int:
    return int(np.random.default_rng().integers(100_000))


def seed_property() -> Any:
    return props.IntProperty(name="Seed", description="Fixes this draw", min=0, options={"SKIP_SAVE"})


class INFLUX_OT_attach_rig(EditOperator):
    """Give the scene's camera a lens with zoom and focus rings. The picture and its animation stay as they are"""

    bl_idname = "influx.attach_rig"
    bl_label = "Attach Rig"

    def act(self, context: Any) -> str:
        shot.ensure_rig(context.scene)
        return f"Rigged {context.scene.camera.name}"


class INFLUX_OT_random_shot(EditOperator):
    """Draw a path, a zoom and a focus from the settings. What you dialled in stays. Click again for the next seed"""

    bl_idname = "influx.random_shot"
    bl_label = "Random Shot"

    def replaces(self, scene: Any) -> Collection[str]:
        return shot.drawn_parts(scene)

    def act(self, context: Any) -> str:
        if not shot.drawn_parts(context.scene):
            raise InfluxError("path.style and lens.animation are both keep, which leaves nothing to draw")
        self.say("WARNING", *shot.random_shot(context.scene))
        scene = context.scene
        return f"Drew the shot of seed {scene.influx.video.seed}, at f/{scene.camera.data['f_number']:.1f}"


class INFLUX_OT_plan_path(EditOperator):
    """Plan a path that keeps clear of surfaces and has something in view"""

    bl_idname = "influx.plan_path"
    bl_label = "Plan Path"

    own_lens: props.BoolProperty(
        name="Fit the Present Lens",
        description="Plan for the rig's zoom as it is keyed now, and not for the one that the settings draw",
        options={"SKIP_SAVE"},
    )

    def replaces(self, scene: Any) -> Collection[str]:
        return [part for part in shot.drawn_parts(scene) if part not in LENS_PARTS]

    def act(self, context: Any) -> str:
        own_lens = self.own_lens if self.properties.is_property_set("own_lens") else None
        self.say("WARNING", *shot.plan(context.scene, own_lens))
        style = read_preset(context.scene).draw("path.style")
        return "path.style is keep, so the path stays" if style == "keep" else f"Planned the {style} path"


class INFLUX_OT_look_at_cursor(EditOperator):
    """Have the next path look at the point where the 3D cursor is now"""

    bl_idname = "influx.look_at_cursor"
    bl_label = "Look at 3D Cursor"
    bl_options = {"UNDO", "INTERNAL"}

    clear: props.BoolProperty(name="Clear", options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return "Let the next path look around again" if properties.clear else ""

    def act(self, context: Any) -> str:
        scene = context.scene
        point = tuple(round(value * metres_per_unit(scene), 3) for value in scene.cursor.location)
        write_values(scene, {"path.look_at": None if self.clear else point})
        return "" if self.clear else "Plan the path to look at that point"


class INFLUX_OT_key_lens(EditOperator):
    """Draw the lens from the settings, and key a random zoom and focus"""

    bl_idname = "influx.key_lens"
    bl_label = "Key Lens"

    parts: props.EnumProperty(
        name="Parts",
        items=[
            ("glass", "Glass", "The sensor, the f-number, distortion and aberrations"),
            ("zoom", "Zoom", "The keys of the zoom (LFL)"),
            ("focus", "Focus", "The keys of the focus (α)"),
        ],
        default=set(LENS_PARTS),
        options={"ENUM_FLAG", "SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        glass = "Give the camera the lens that these settings describe. Zoom and focus keep their keys"
        return glass if properties.parts == {"glass"} else ""

    def replaces(self, scene: Any) -> Collection[str]:
        return [part for part in shot.drawn_parts(scene) if part in self.parts]

    def act(self, context: Any) -> str:
        preset = shot.ensure_rig(context.scene)
        if not (parts := self.replaces(context.scene)):
            return "lens.animation is keep, so the lens stays" if self.parts else ""
        key_lens(context.scene, preset, parts=parts)
        return f"Drew the {listed(parts)}"


class INFLUX_OT_reroll(EditOperator):
    """Draw one part of the shot again with a fresh seed"""

    bl_idname = "influx.reroll"
    bl_label = "Reroll"

    part: props.EnumProperty(
        name="Part",
        items=[(part, part.title(), "") for part in ("path", "zoom", "focus")],
        options={"HIDDEN"},
    )
    seed: seed_property()

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return f"Draw another {properties.part} with a fresh seed. The rest of the shot keeps its keys"

    def replaces(self, scene: Any) -> Collection[str]:
        return ("path", "camera switches") if self.part == "path" else (self.part,)

    def act(self, context: Any) -> str:
        scene = context.scene
        if not self.properties.is_property_set("seed"):
            self.seed = fresh_seed()
        if self.part != "path":
            key_lens(scene, shot.seeded(shot.ensure_rig(scene), self.seed), parts=[self.part])
        elif scene.influx.path.style == "keep":
            raise InfluxError("path.style is keep. Choose another to draw a path.")
        else:
            self.say("WARNING", *shot.plan(scene, own_lens=True, seed=self.seed))
        return f"Drew another {self.part}"


class INFLUX_OT_refresh_near_and_far(EditOperator):
    """Measure near and far again, after a change to the path, the zoom or the scene"""

    bl_idname = "influx.refresh_near_and_far"
    bl_label = "Refresh Near and Far"

    def act(self, context: Any) -> str:
        refresh_near_and_far(context.scene)
        return "Measured near and far"


class INFLUX_OT_add_depth_of_field(EditOperator):
    """Open the aperture, so that what is out of focus blurs"""

    bl_idname = "influx.add_depth_of_field"
    bl_label = "Add Depth of Field"

    def replaces(self, scene: Any) -> Collection[str]:
        return ("aperture",)

    def act(self, context: Any) -> str:
        return add_depth_of_field(context.scene)


class INFLUX_OT_bake_rig(EditOperator):
    """Turn the rig into plain keys on the camera, which survive USD and Alembic export"""

    bl_idname = "influx.bake_rig"
    bl_label = "Bake Rig"

    def act(self, context: Any) -> str:
        bake_rig(context.scene)
        lost = any(name in context.scene.camera.data for name in _UNEXPORTED)
        self.say("WARNING", "Exported cameras carry no distortion" if lost else "")
        return "Baked the rig to keys"


class INFLUX_OT_detach_rig(EditOperator):
    """Give the camera back the lens, the path and the animation that it had before the rig"""

    bl_idname = "influx.detach_rig"
    bl_label = "Detach Rig"

    def replaces(self, scene: Any) -> Collection[str]:
        return ("path", *LENS_PARTS)

    def warning(self, scene: Any) -> str:
        return (
            super().warning(scene) and "Keys made since the rig was attached go, and the earlier ones return."
        )

    def act(self, context: Any) -> str:
        detach_rig(context.scene)
        return f"{context.scene.camera.name} is as it was before the rig"


class INFLUX_OT_dismiss_warnings(BaseOperator):
    """Take these warnings out of the panel"""

    bl_idname = "influx.dismiss_warnings"
    bl_label = "Dismiss"
    bl_options = {"INTERNAL"}

    def act(self, context: Any) -> str:
        context.scene.influx.warnings = ""
        return ""


CLASSES: tuple[type[BaseOperator], ...] = (
    INFLUX_OT_attach_rig,
    INFLUX_OT_random_shot,
    INFLUX_OT_plan_path,
    INFLUX_OT_look_at_cursor,
    INFLUX_OT_key_lens,
    INFLUX_OT_reroll,
    INFLUX_OT_refresh_near_and_far,
    INFLUX_OT_add_depth_of_field,
    INFLUX_OT_bake_rig,
    INFLUX_OT_detach_rig,
    INFLUX_OT_dismiss_warnings,
)
