"""The shutter's curve, by which motion blur is centred on the labelled instant whatever the scene's own is."""

from typing import Any

from ..changes import Changes

# Cycles' table of times lacks its last entry, which makes a flat curve's mean early by 1/512 of the exposure:
# a quarter of a pixel in a streak of 128. This slope takes that back.
_START = (0, 252 / 258)
_OPEN, _SHUT_AT_ONCE = (1, 1), (0.002, 0)


def own_shutter_curve(changes: Changes, scene: Any) -> None:
    """Leave the shutter open throughout, by a curve of two points."""
    mapping = scene.render.motion_blur_shutter_curve
    points = mapping.curves[0].points

    def draw(places: list[tuple[Any, str]]) -> None:
        while len(points) > 2:
            points.remove(points[1])
        points[0].location, points[1].location = places[0][0], places[-1][0]
        for location, _ in places[1:-1]:
            points.new(*location)
        for point, (_, handle) in zip(points, places, strict=True):
            point.handle_type = handle
        mapping.update()

    changes.callback(draw, [(point.location[:], point.handle_type) for point in points])
    changes.set(mapping, extend="HORIZONTAL")
    draw([(_START, "VECTOR"), (_OPEN, "VECTOR")])


def hold_open(scene: Any, throughout: bool) -> None:
    """Otherwise the shutter is open only at the exposure's very start. The curve must be our own."""
    mapping = scene.render.motion_blur_shutter_curve
    mapping.curves[0].points[1].location = _OPEN if throughout else _SHUT_AT_ONCE
    mapping.update()
