"""Writing keys, and telling the product's own from the artist's."""

import hashlib
from collections.abc import Collection
from typing import Any

import numpy as np

from ...arrays import Floats
from ...motion.curves import Keys
from ..changes import Changes
from ..versions import fcurves

# The numbers of these enum items, which `foreach_set` needs.
_BEZIER, _ALIGNED = 2, 3
_COASTED, _HELD = 0.96, 0.98


def curves(block: Any, paths: Collection[str]) -> list[Any]:
    return [curve for curve in fcurves(block) if curve.data_path in paths]


def drivers(block: Any, paths: Collection[str]) -> list[Any]:
    animation = block.animation_data
    return [curve for curve in animation.drivers if curve.data_path.rstrip(".") in paths] if animation else []


def ordered(path: str) -> str:
    """The path to give a driver, so that an ID property does not lag by a frame about once in a thousand.

    From 4.5, Blender writes each driven value back to itself before the drivers run. Those of ID properties,
    which it tells by the path's ending, do not wait for that. With a final dot they do.
    """
    return f"{path}." if path.endswith('"]') else path


def order_drivers(changes: Changes, block: Any) -> None:
    """Give the artist's own drivers `ordered` paths."""
    for curve in block.animation_data.drivers if block.animation_data else ():
        changes.set(curve, data_path=ordered(curve.data_path))


def clear(block: Any, paths: Collection[str]) -> None:
    """Remove the keys and drivers of some properties."""
    for curve in curves(block, paths):
        fcurves(block).remove(curve)
    for curve in drivers(block, paths):
        block.animation_data.drivers.remove(curve)


def mute(changes: Changes, block: Any, path: str) -> None:
    """Keep keys and drivers from setting a property, so that a value given to it holds at every frame."""
    for curve in (*curves(block, [path]), *drivers(block, [path])):
        changes.set(curve, mute=True)


def set_value(block: Any, path: str, value: float) -> None:
    """Set a property, such as `["lfl"]` or `dof.focus_distance`, and take its keys away."""
    clear(block, [path])
    if path.startswith("["):
        block[path[2:-2]] = float(value)
    else:
        parent, _, name = path.rpartition(".")
        setattr(block.path_resolve(parent) if parent else block, name, value)
    block.update_tag()


def write_keys(block: Any, path: str, first_frame: int, keys: Keys, step: float = 1) -> None:
    """Replace a property's animation with Bézier keys. `step` is the scene's `time_step`."""
    # Blender leaves a 64-bit property alone while its curve agrees to 32 bits, which would show in a label.
    set_value(block, path, keys.values[0] if len(keys.times) == 1 else float(np.float32(keys.values[0])))
    if len(keys.times) > 1:
        _fill(new_curve(block, path, -1), (first_frame + keys.times) * step, keys.values, keys.slopes / step)


def write_samples(block: Any, path: str, first_frame: int, values: Floats, step: float = 1) -> None:
    """Replace a property's animation with its value at each frame. Only frames of change get a key."""
    changes = np.diff(values.astype(np.float32)) != 0
    times = np.flatnonzero(np.append(changes, False) | np.append(False, changes))
    keys = Keys.monotone(times, values[times]) if times.size else _held(values[0])
    write_keys(block, path, first_frame, keys, step)


def write_vectors(block: Any, path: str, first_frame: int, vectors: Floats, step: float) -> None:
    """Replace a vector's animation with a key at each frame. Frames before and after them hold its ends.

    Motion blur needs the pace to go on past both ends, which it does for just under a frame.
    """
    clear(block, [path])
    times = np.arange(len(vectors))
    frames = first_frame + np.concatenate(
        [[-_HELD, -_COASTED], times, times[-1] + np.array([_COASTED, _HELD])]
    )
    for axis, values in enumerate(vectors.T):
        slopes = Keys.flowing(times, values).slopes
        before, after = values[0] - _COASTED * slopes[0], values[-1] + _COASTED * slopes[-1]
        padded = np.concatenate([[values[0], before], values, [after, values[-1]]])
        _fill(
            new_curve(block, path, axis), frames * step, padded, np.pad(np.pad(slopes, 1, "edge"), 1) / step
        )


def digest(block: Any, paths: Collection[str]) -> str:
    """A hash of the keys of some properties, or of their values where they have none."""
    content = hashlib.sha1()
    for path in paths:
        found = curves(block, [path])
        if not found:
            content.update(np.float32(block.path_resolve(path)).tobytes())
        for curve in found:
            content.update(bytes([curve.mute, len(curve.modifiers)]))
            for name, width in (("co", 2), ("handle_left", 2), ("handle_right", 2), ("interpolation", 1)):
                values = np.empty(len(curve.keyframe_points) * width, np.float32 if width == 2 else np.int32)
                curve.keyframe_points.foreach_get(name, values)
                content.update(np.round(values, 4).tobytes())
    return content.hexdigest()


def _held(value: float) -> Keys:
    return Keys.eased(np.array([0]), np.array([value]))


def new_curve(block: Any, path: str, index: int, frame: int = 0) -> Any:
    block.keyframe_insert(path, index=index, frame=frame, group="InFlux Rig")
    return fcurves(block).find(path, index=max(index, 0))


def _fill(curve: Any, frames: Floats, values: Floats, slopes: Floats) -> None:
    points = curve.keyframe_points
    points.clear()
    points.add(len(frames))
    thirds = np.diff(frames) / 3 if len(frames) > 1 else np.ones(1)
    before, after = np.append(thirds[0], thirds)[: len(frames)], np.append(thirds, thirds[-1])[: len(frames)]
    for name, reach in (("co", 0), ("handle_left", -before), ("handle_right", after)):
        points.foreach_set(
            name, np.column_stack([frames + reach, values + reach * slopes]).astype(np.float32).ravel()
        )
    points.foreach_set("interpolation", [_BEZIER] * len(frames))
    for side in ("handle_left_type", "handle_right_type"):
        points.foreach_set(side, [_ALIGNED] * len(frames))
    curve.update()
