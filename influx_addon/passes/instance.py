"""Instance masks, with ids in the order in which the video first shows their bodies, and what each id is."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InfluxError
from .bodies import Body, Geometry
from .colours import distinct
from .declaration import Array, Pass, Values
from .hits import Hits

MAX_ID = 65_535
MAX_COPIES = 10_000
"""More instances of one thing, such as tufts of grass, share an id."""
MAX_POSED_COPIES = 500
"""More instances of one thing get no poses if they move, since each would have one for every frame."""
_LAST_INSTANCE_ID = 55_000
_RIGID_TOLERANCE = 1e-4


class _History:
    """How every body moves, whether or not it is in view."""

    def __init__(self) -> None:
        self.frames, self.copies = 0, Counter[str]()
        self.first: Any = np.empty((0, 3, 4))
        self.content: Any = np.empty(0, np.int64)
        self.moves, self.deforms, self._known = (np.empty(0, bool) for _ in range(3))
        self._present: list[Any] = []
        self._moved: dict[int, dict[int, Floats]] = defaultdict(dict)

    def add(self, geometry: Geometry) -> None:
        body, more = geometry.body, len(geometry.bodies) - len(self._known)
        self.first, self.content, self.moves, self.deforms, self._known = (
            np.concatenate([old, np.zeros((more, *old.shape[1:]), old.dtype)])
            for old in (self.first, self.content, self.moves, self.deforms, self._known)
        )
        new = ~self._known[body]
        self.copies.update(geometry.bodies[index].name for index in body[new].tolist())
        self.first[body[new]], self.content[body[new]] = geometry.matrix[new], geometry.content[new]
        self._known[body] = True
        moved = (geometry.matrix != self.first[body]).any(axis=(1, 2))
        # Only turning keeps the lengths of a matrix's axes and their angles. Wind shears them.
        now, then = (
            np.swapaxes(axes, 1, 2) @ axes for axes in (geometry.matrix[..., :3], self.first[body, :, :3])
        )
        stretched = np.abs(now - then).max(axis=(1, 2)) > _RIGID_TOLERANCE * then.max(axis=(1, 2))
        self.deforms[body] |= stretched | (geometry.content != self.content[body])
        self.moves[body] |= moved | self.deforms[body]
        moved &= ~self.deforms[body]
        for index, matrix in zip(body[moved].tolist(), geometry.matrix[moved], strict=True):
            if self.copies[geometry.bodies[index].name] <= MAX_POSED_COPIES:
                self._moved[index][self.frames] = matrix.copy()
        self._present.append(np.packbits(geometry.rows_of(np.arange(len(self._known))) >= 0).tobytes())
        self.frames += 1

    def poses(self, index: int, body: Body) -> dict[str, Any]:
        """Nothing for a body that is not rigid."""
        if self.deforms[index] or (self.moves[index] and self.copies[body.name] > MAX_POSED_COPIES):
            return {}
        frames = range(self.frames if self.moves[index] else 1)
        matrices = np.array([self._moved[index].get(frame, self.first[index]) for frame in frames])
        rotations = _rotations(matrices[..., :3])
        scale = (rotations[0].T @ matrices[0, :, :3]).diagonal()
        poses = np.tile(np.eye(4), (len(frames), 1, 1))
        poses[:, :3, :3], poses[:, :3, 3] = rotations, matrices[..., 3]
        listed = (poses.round(7) + 0.0).tolist()
        if self.moves[index]:
            listed = [pose if self._has(frame, index) else None for frame, pose in enumerate(listed)]
        return {"poses": listed, "scale": [float(f"{side:.7g}") for side in scale]}

    def _has(self, frame: int, index: int) -> bool:
        return bool(int.from_bytes(self._present[frame][index // 8 : index // 8 + 1]) & (128 >> index % 8))


def _rotations(axes: Floats) -> Floats:
    """The nearest rotations. A mirrored body is taken to be mirrored along its x."""
    unmirrored = axes.copy()
    unmirrored[np.linalg.det(axes) < 0, :, 0] *= -1
    left, _, right = np.linalg.svd(unmirrored)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[:, None]
    return left @ right


class _Objects:
    def __init__(self, look: Callable[[int], Hits], frames: int) -> None:
        self._history, self._bodies = _History(), list[Body]()
        self._id_of: dict[int, int] = {-1: 0}
        self._ids: dict[tuple[str, int] | str, int] = {}
        """By a body's `whole`, or by the name of the instances that share one."""

    def add(self, hits: Hits) -> Values:
        self._history.add(hits.geometry)
        self._bodies += hits.geometry.bodies[len(self._bodies) :]
        shown, which = np.unique(hits.body.ravel(), return_inverse=True)
        ids: Ints = np.array([self._id(index) for index in shown.tolist()])
        return ids[which].reshape(hits.body.shape)

    def _id(self, index: int) -> int:
        if index not in self._id_of:
            body = self._bodies[index]
            copies = self._history.copies[body.name]
            shared = copies > (MAX_COPIES if len(self._ids) < _LAST_INSTANCE_ID else 1)
            self._id_of[index] = self._ids.setdefault(
                body.whole[0] if shared else body.whole, len(self._ids) + 1
            )
            if len(self._ids) > MAX_ID:
                raise InfluxError(
                    f"The video shows over {MAX_ID:,} objects, which 16-bit ids cannot tell apart. "
                    "Join some, or leave instance out of render.passes."
                )
        return self._id_of[index]

    def summary(self) -> dict[str, Any]:
        history, objects = self._history, {}
        categories = {number: self._bodies[index].category for index, number in self._id_of.items() if number}
        indices = {(body.name, body.instance): index for index, body in enumerate(self._bodies)}
        movers = [self._bodies[index].whole for index in np.flatnonzero(history.moves).tolist()]
        moving = {*movers, *(name for name, _ in movers)}
        for key, number in self._ids.items():
            name = (
                key
                if isinstance(key, str)
                else f"{key[0]}[{key[1]}]"
                if history.copies[key[0]] > 1
                else key[0]
            )
            entry = {
                "name": name,
                "class": categories[number],
                "moving": key in moving,
                "poses": None,
                "scale": None,
            }
            if isinstance(key, tuple) and key in indices:
                entry |= history.poses(indices[key], self._bodies[indices[key]])
            objects[str(number)] = entry
        return objects


PASS = Pass(
    "Instance masks, with each object's class and poses",
    lambda frame: distinct(frame.values) * (frame.values > 0)[..., None],
    folder="Instance",
    suffix=".png",
    arrays=Array(np.uint16),
    follows_surfaces=True,
    video_file="objects.json",
    recorder=_Objects,
    # Not every PyTorch has unsigned 16-bit tensors.
    resample=lambda clip, index: clip[index].warp.nearest(clip[index].values).astype(np.int32),
)
