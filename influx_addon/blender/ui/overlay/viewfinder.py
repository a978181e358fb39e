"""What the overlay shows through the camera, and where texts go so that none covers another."""

from collections.abc import Sequence

from ....dataset.labels import Label
from ..readout import is_pinhole, metres, sharp_range_m

Box = tuple[float, float, float, float]
"""Left, bottom, width and height in pixels."""


def viewfinder_texts(label: Label) -> dict[str, str]:
    """The readout's parts, each by the name of the guide whose colour it takes."""
    if is_pinhole(label.f_number):
        return {"path": f"{label.LFL:.1f} mm", "sharp": "All sharp"}
    return {
        "path": f"{label.LFL:.1f} mm   f/{label.f_number:.1f}",
        "focus": f"Focus {metres(label.focus_distance)}",
        "sharp": "Sharp " + " – ".join(map(metres, sharp_range_m(label))),
    }


def spread(boxes: Sequence[Box]) -> list[Box]:
    """The boxes, each raised as far as it must be to clear those before it."""
    placed: list[Box] = []
    for left, bottom, width, height in boxes:
        for x, y, w, h in sorted(placed, key=lambda box: box[1]):
            if x < left + width and left < x + w and y < bottom + height and bottom < y + h:
                bottom = y + h
        placed.append((left, bottom, width, height))
    return placed
