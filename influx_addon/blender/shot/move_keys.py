"""A named move as keys: joined to the shot before it, and held or eased back after it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Scene
from mathutils import Matrix, Quaternion

from ...arrays import Floats, dot
from ...dataset.labels import Label, column
from ...errors import InfluxError
from ...motion.focus import near_and_far
from ...motion.geometry.rays import Surfaces
from ...motion.moves import joined
from ..rig import authorship, controls, originals
from ..rig.camera_rig import MOTION_VALUES, OWN_PATH, STAMPS, cast_view_rays, has_planned_path, rigged_cameras
from ..rig.readback import BLENDER_AXES, read_labels
from ..scene import keys
from ..scene.splicing import obeys_keys, splice
from ..scene.timeline import frame_numbers, frame_rate, metres_per_unit, time_step, update_depsgraph
from .lens_keys import at_infinity
from .path_keys import key_poses
from .subjects import evaluated_over

Notes = tuple[str, ...]

ZOOM = [controls.path("lfl")]
FOCUS = [controls.path("focus_m"), controls.path("manual_focus")]
MAX_EASE_BACK_S = 600.0
_JOIN_S = 0.5
_MIN_EASE_FRAMES = 4


@dataclass(frozen=True)
class Move:
    """A move's frames, and the camera as it was before it. `labels` run over all of the scene's frames."""

    scene: Scene
    camera: Any
    first: int
    last: int
    ease_back: int | None
    """In frames, or None to hold."""
    labels: list[Label]

    def span(self) -> slice:
        return slice(self.first - self.scene.frame_start, self.last - self.scene.frame_start + 1)

    def during(self, name: str) -> Floats:
        return column(self.labels[self.span()], name)

    def refuse(self, where: Any, reason: str) -> None:
        """Raise at the first of the move's frames that `where` marks. `reason` has `{}` for its number."""
        if where.any():
            raise InfluxError(reason.replace("{}", str(self.first + int(np.argmax(where)))))

    def key_zoom(self, lfl_mm: Floats) -> Notes:
        old = np.log(column(self.labels, "LFL"))
        notes, values = self._replaced("zoom", old), self._joined(old, np.log(lfl_mm))
        self._splice(self.camera.data, ZOOM[0], np.exp(values), self._changed(old, values))
        update_depsgraph(self.scene)
        return notes

    def key_focus(self, focus_m: Floats, *, at_rest: bool = True) -> Notes:
        # Read again, since focus may follow a near and a far that the move has changed.
        old = 1 / column(read_labels(self.scene, self.camera), "focus_distance")
        notes = self._replaced("focus", 1 / column(self.labels, "focus_distance"))
        values = self._joined(old, 1 / focus_m, at_rest=at_rest)
        changed = self._changed(old, values)
        self._splice(self.camera.data, FOCUS[0], 1 / np.maximum(values, 1e-6), changed)
        self._splice(self.camera.data, FOCUS[1], np.ones(len(values)), changed)
        update_depsgraph(self.scene)
        return notes

    def key_near_and_far(self, moved: list[Label], surfaces: Surfaces) -> None:
        """Measure them for the views that the move has changed, which `moved` labels."""
        fade = min(self.ease_back or self._join, self._join)
        end = self.span().stop + self.ease_back - fade if self.ease_back else len(moved)
        views = at_infinity(moved[self.span().start : end])
        depth = cast_view_rays(self.scene, self.camera, views, surfaces).depth
        for name, new in zip(("near", "far"), near_and_far(depth, frame_rate(self.scene)), strict=True):
            old = np.log(column(self.labels, name))
            values = joined(old, np.log(new), self.span().start, self._join, fade, at_rest=False)
            self._splice(self.camera.data, controls.path(name), np.exp(values), self._changed(old, values))

    def key_pose(self, positions_m: Floats, rotation: Floats, *, at_rest: bool) -> Notes:
        """Joined in the world, so that the camera also holds still on a parent that moves."""
        scene, camera, T = self.scene, self.camera, column(self.labels, "T")
        turns = np.array([Matrix(each.tolist()).to_quaternion() for each in (*T[:, :3, :3], rotation)])
        turns[1:-1] *= np.cumprod(np.where(dot(turns[1:-1], turns[:-2]) < 0, -1, 1))[:, None]
        turns[-1] *= np.copysign(1, turns[-1] @ turns[self.span().start])
        old = np.column_stack([T[:, :3, 3], turns[:-1]])
        new = np.column_stack([positions_m, np.tile(turns[-1], (len(positions_m), 1))])
        values = self._joined(old, new, at_rest=at_rest)
        notes, changed = (*self._replaced("path", old), *self._free_camera()), self._changed(old, values)
        turn = "rotation_quaternion" if camera.rotation_mode == "QUATERNION" else "rotation_euler"
        own = evaluated_over(
            scene, camera, lambda obj: [*obj.location, *getattr(obj, turn)], frame_numbers(scene)
        )
        world = np.tile(np.eye(4), (len(values), 1, 1))
        world[:, :3, :3] = (
            np.array([Quaternion(each).normalized().to_matrix() for each in values[:, 3:].tolist()])
            @ BLENDER_AXES
        )
        world[:, :3, 3] = values[:, :3] / metres_per_unit(scene)
        before = getattr(camera, turn).copy()
        before[:] = own[changed.start, 3:]
        for index, local in list(enumerate(np.linalg.inv(self._parent_spaces()) @ world))[changed]:
            basis = Matrix(local[:3, :3].tolist()).normalized()
            if turn == "rotation_euler":
                before = basis.to_euler(camera.rotation_mode, before)
            else:
                turned: Any = basis.to_quaternion()
                before = turned if turned.dot(before) >= 0 else -turned
            own[index] = [*local[:3, 3], *before]
        for path, part in (("location", slice(3)), (turn, slice(3, None))):
            for index, channel in enumerate(own[:, part].T):
                self._splice(camera, path, channel, changed, index)
        return notes

    @property
    def _join(self) -> int:
        return max(round(_JOIN_S * frame_rate(self.scene)), _MIN_EASE_FRAMES)

    def _joined(self, old: Floats, new: Floats, *, at_rest: bool = True) -> Floats:
        return joined(old, new, self.span().start, self._join, self.ease_back, at_rest=at_rest)

    def _changed(self, old: Floats, values: Floats) -> slice:
        """The indices that get keys. A shot that already leads into the move keeps its keys before it."""
        start = self.span().start
        leads = np.allclose(old[:start], values[:start], rtol=1e-6, atol=1e-6)
        end = min(self.span().stop + (self.ease_back or len(old)), len(old))
        return slice(start if leads else max(start - self._join, 0), end)

    def _splice(self, block: Any, path: str, values: Floats, changed: slice, index: int = -1) -> None:
        first, to_the_end = self.scene.frame_start + changed.start, changed.stop == len(values)
        splice(block, path, first, values[changed], hold=to_the_end, index=index)

    def _replaced(self, part: str, old: Floats) -> Notes:
        """A note if holding takes the place of animation that the artist made."""
        later = old[self.span().stop - 1 :]
        if (
            self.ease_back
            or np.allclose(later, later[0], atol=1e-6)
            or not authorship.is_hand_edited(self.camera, part)
        ):
            return ()
        return (
            f"The {part} holds after frame {self.last}, in place of its later animation. Set Ease Back to keep that.",
        )

    def _free_camera(self) -> Notes:
        """See that keys on the camera's location and rotation can give it any pose."""
        camera, planned = self.camera, has_planned_path(self.camera)
        originals.remember(camera)
        notes: Notes = ()
        if not self._takes_poses():
            T = column(self.labels, "T")
            muted = key_poses(self.scene, camera, T[:, :3, 3], T[:, :3, :3])
            notes = muted or (f"{camera.name}'s motion became plain keys. Detaching the rig gives it back.",)
        if not planned:
            camera[STAMPS] = {**camera.get(STAMPS, {}), OWN_PATH: True}
        return notes

    def _parent_spaces(self) -> Floats:
        def space(obj: Any) -> Floats:
            return np.array(obj.matrix_world) @ np.linalg.inv(obj.matrix_basis)

        return evaluated_over(self.scene, self.camera, space, frame_numbers(self.scene))

    def _takes_poses(self) -> bool:
        camera = self.camera
        deltas = [path for path in MOTION_VALUES if path.startswith("delta_")]
        offset = any(
            (*camera.delta_location, *camera.delta_rotation_euler, *camera.delta_rotation_quaternion[1:])
        )
        if (
            offset
            or keys.curves(camera, deltas)
            or camera.rotation_mode == "AXIS_ANGLE"
            or min(camera.scale) <= 0
        ):
            return False
        if any(constraint.enabled for constraint in camera.constraints) or not obeys_keys(
            camera, MOTION_VALUES
        ):
            return False
        scales = np.linalg.svd(self._parent_spaces()[:, :3, :3], compute_uv=False)
        return np.allclose(scales[:, 0], scales[:, 2], rtol=1e-5, atol=0)


def begin_move(scene: Scene, frames: tuple[int, int], ease_back_s: float, paths: Collection[str]) -> Move:
    camera, (first, last) = rigged_cameras(scene)[0], frames
    if not scene.frame_start <= first < last <= scene.frame_end:
        raise InfluxError(f"Choose two or more frames from {scene.frame_start} to {scene.frame_end}")
    if time_step(scene) != 1:
        raise InfluxError("A move needs a key on each frame. Make Old and New equal under Time Stretching.")
    if not obeys_keys(camera.data, paths):
        raise InfluxError(
            f"A driver, an NLA strip or a muted or modified curve overrides {camera.name}'s keys. Remove it first."
        )
    if not 0 <= ease_back_s <= MAX_EASE_BACK_S:
        raise InfluxError(
            f"A move eases back within {MAX_EASE_BACK_S:g} s, or holds with 0, not {ease_back_s:g}"
        )
    ease_back = max(round(ease_back_s * frame_rate(scene)), _MIN_EASE_FRAMES) if ease_back_s else None
    return Move(scene, camera, first, last, ease_back, read_labels(scene, camera))
