"""Replacing a stretch of a property's animation, and leaving the rest as it is."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from ...arrays import Floats
from ...motion.curves import Keys
from . import keys

_SPLITTABLE = ("BEZIER", "LINEAR", "CONSTANT")


def uses_nla(block: Any) -> bool:
    """Whether the NLA has a say in a datablock's values, beside its own keys."""
    animation = block.animation_data
    if not (animation and animation.use_nla):
        return False
    # A muted strip counts: Blender sets the properties that it names to their defaults.
    layered = any(track.is_solo or (track.strips and not track.mute) for track in animation.nla_tracks)
    return layered or animation.action_influence < 1 or animation.action_blend_type != "REPLACE"


def obeys_keys(block: Any, paths: Collection[str]) -> bool:
    """Whether keys alone decide these properties, with no driver, modifier or NLA strip on top."""
    if uses_nla(block):
        return False
    curves = keys.curves(block, paths)
    return not (keys.drivers(block, paths) or any(curve.mute or curve.modifiers for curve in curves))


def splice(block: Any, path: str, first: int, values: Floats, *, hold: bool = False, index: int = -1) -> None:
    """Give a property these values from frame `first` on. Every other frame keeps its value.

    With `hold`, later keys go, and the last value stays to the end.
    """
    frames = first + np.arange(len(values))
    found = [curve for curve in keys.curves(block, [path]) if curve.array_index == max(index, 0)]
    curve = found[0] if found and found[0].keyframe_points else keys.new_curve(block, path, index, first - 1)
    points = curve.keyframe_points
    _free_handles(points.values())
    _pin(curve, first - 1, -1)
    if not hold:
        _pin(curve, int(frames[-1]) + 1, 1)
    around = [curve.evaluate(first - 1)], values, [values[-1] if hold else curve.evaluate(frames[-1] + 1)]
    slopes = Keys.monotone(np.arange(len(values) + 2), np.concatenate(around)).slopes[1:-1]
    for point in reversed(points.values()):
        if first - 1 < point.co.x < (math.inf if hold else frames[-1] + 1):
            points.remove(point, fast=True)
    # A value that stands still needs keys only where it stops and starts.
    changes = np.diff(values.astype(np.float32)) != 0
    needed = np.append(changes, True) | np.append(True, changes)
    for frame, value, slope in zip(
        *(each[needed].tolist() for each in (frames, values, slopes)), strict=True
    ):
        _add_key(curve, frame, value, slope)
    # The handles that face the new keys were made for longer segments, and would overshoot between frames.
    for point in points:
        if point.co.x == first - 1:
            point.handle_right = (first - 2 / 3, (2 * point.co.y + values[0]) / 3)
        elif point.co.x == frames[-1] + 1:
            point.handle_left = (frames[-1] + 2 / 3, (2 * point.co.y + values[-1]) / 3)
    curve.update()
    block.update_tag()


def _free_handles(points: list[Any]) -> None:
    """Automatic handles would move when their neighbours change."""
    for point in points:
        point.handle_left_type = point.handle_right_type = "FREE"


def _pin(curve: Any, frame: int, outwards: int) -> None:
    """Put a key at `frame` that does not change the curve on its outer side."""
    points = curve.keyframe_points
    times = [point.co.x for point in points]
    if not times[0] <= frame <= times[-1]:
        value = curve.evaluate(frame)
        _add_key(curve, frame, value, (curve.evaluate(frame + outwards) - value) * outwards)
    elif frame not in times:
        after = int(np.searchsorted(times, frame))
        if points[after - 1].interpolation in _SPLITTABLE:
            # Blender splits a segment between free handles without changing its shape.
            _free_handles([points.insert(frame, curve.evaluate(frame))])
        else:
            # A bounce or another easing would start over in each part.
            between = range(math.floor(times[after - 1]) + 1, math.ceil(times[after]))
            for time, value in [(time, curve.evaluate(time)) for time in between]:
                _add_key(curve, time, value, 0).interpolation = "LINEAR"
    curve.update()


def _add_key(curve: Any, frame: int, value: float, slope: float) -> Any:
    points = curve.keyframe_points
    # `insert` would move the neighbours' handles. The curve's next update puts this key in its place.
    points.add(1)
    point = points[-1]
    _free_handles([point])
    point.co, point.interpolation = (frame, value), "BEZIER"
    point.handle_left, point.handle_right = ((frame + side, value + side * slope) for side in (-1 / 3, 1 / 3))
    return point
