"""Parsers of argument values: sizes of the form WxH, numbers in a range, and the names of figures."""

import math
import re
from argparse import ArgumentTypeError
from pathlib import Path

PAGES_MM = {
    "a4": (210, 297),
    "a3": (297, 420),
    "a2": (420, 594),
    "a1": (594, 841),
    "a0": (841, 1189),
    "letter": (215.9, 279.4),
    "tabloid": (279.4, 431.8),
}


def size_mm(text: str) -> tuple[float, float]:
    sides = re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?[x×] ?(\d{1,5}(?:\.\d+)?)", text.strip().lower())
    if not sides or not min(map(float, sides.groups())):
        raise ArgumentTypeError(f"{text!r} is not a width and a height, such as 36x24")
    return float(sides[1]), float(sides[2])


def size_px(text: str) -> tuple[int, int]:
    width, height = size_mm(text)
    if not (width.is_integer() and height.is_integer()):
        raise ArgumentTypeError(f"{text!r} is not a size in whole pixels, such as 3424x2202")
    return int(width), int(height)


def figure_path(text: str) -> Path:
    if Path(text).suffix.lower() not in (".png", ".jpg", ".svg", ".pdf"):
        raise ArgumentTypeError(f"{text!r} does not end in .png, .jpg, .svg or .pdf")
    return Path(text)


def positive(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number <= 1e6:
        raise ArgumentTypeError(f"{text!r} is not a number above 0 and up to a million")
    return number


def focal_px(text: str) -> float:
    try:
        return positive(text)
    except ArgumentTypeError:
        raise ArgumentTypeError(f"{text!r} is not a focal length in pixels, such as 1400") from None


def focus_m(text: str) -> float:
    """Infinity is -1, as in InFlux's files, since JSON has no number for it."""
    return -1 if text.lower() in ("inf", "infinity", "∞") else positive(text)


def page_mm(text: str) -> tuple[float, float]:
    return PAGES_MM.get(text.lower()) or size_mm(text)


def worker_count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1024:
        raise ArgumentTypeError(f"{text!r} is not a whole number from 1 to 1024")
    return int(text)
