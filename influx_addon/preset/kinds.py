"""The kinds of value that a setting can hold.

Each kind parses what a person typed (text, lists and mappings of text) or a program passed, raising
`ValueError` with the rest of a sentence that starts with the setting's name. `dump` gives plain YAML data.
"""

import math
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from ..optics.lens_profile import PROJECTIONS, RECTILINEAR, LensProfile
from ..optics.lut import Lut, Vertex

RealLens = LensProfile | Lut
COEFFICIENTS = ("k1", "k2", "p1", "p2", "k3", "k4")
MAX_POINTS = 1000
MAX_DRAWN_FROM = 100
_UNSET = ("auto", "none", "null", "~", "")


def _word(value: Any) -> str | None:
    """The value as a lower-case word, or None if it is a list or a mapping."""
    return None if isinstance(value, list | tuple | Mapping | RealLens) else str(value).strip().lower()


def _wrong(value: Any, wanted: str) -> ValueError:
    return ValueError(f"is {reprlib.repr(value)}, but must be {wanted}")


@dataclass(frozen=True)
class Kind:
    """With `optional`, the word `auto` leaves the value to the product, and is held as None."""

    optional: bool = False

    def parse(self, value: Any) -> Any:
        return None if self.optional and _word(value) in _UNSET else self._parse(value)

    def dump(self, value: Any) -> Any:
        return "auto" if value is None else self._dump(value)

    def _parse(self, value: Any) -> Any:
        raise NotImplementedError

    def _dump(self, value: Any) -> Any:
        return value

    def describe(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Number(Kind):
    low: float
    high: float
    unit: str = ""
    whole: bool = False

    def _parse(self, value: Any) -> Any:
        try:
            number = float(_word(value) or "")
        except ValueError:
            number = math.nan
        if not self.low <= number <= self.high or (self.whole and not number.is_integer()):
            raise _wrong(number if math.isfinite(number) and "." in str(value) else value, self.describe())
        return int(number) if self.whole else number

    def describe(self) -> str:
        kind = "a whole number" if self.whole else "a number"
        return f"{kind} from {self.low:.10g} to {self.high:.10g} {self.unit}".strip()


@dataclass(frozen=True, kw_only=True)
class Span(Number):
    """A number, or a pair to draw between. It is held as a pair either way."""

    def _parse(self, value: Any) -> Any:
        ends = list(value) if isinstance(value, list | tuple) else [value, value]
        if len(ends) != 2:
            raise _wrong(value, self.describe())
        low, high = (Number._parse(self, end) for end in ends)
        if low > high:
            raise ValueError(f"is [{low:g}, {high:g}], but the lower end must come first")
        return low, high

    def _dump(self, value: Any) -> Any:
        return value[0] if value[0] == value[1] else list(value)

    def describe(self) -> str:
        return f"{super().describe()}, or a pair of them"


@dataclass(frozen=True, kw_only=True)
class DrawnNumber(Number):
    """A number, which is held as one, or a tuple: of two to draw between, or of more to draw from."""

    def _parse(self, value: Any) -> Any:
        listed = value if isinstance(value, list | tuple) else [value]
        if not 0 < len(listed) <= MAX_DRAWN_FROM:
            raise _wrong(value, self.describe())
        numbers = tuple(Number._parse(self, number) for number in listed)
        if len(numbers) == 2:
            Span(low=self.low, high=self.high).parse(numbers)
        return numbers[0] if len(set(numbers)) == 1 else numbers

    def _dump(self, value: Any) -> Any:
        return list(value) if isinstance(value, tuple) else value

    def describe(self) -> str:
        return f"{super().describe()}, a pair to draw between, or a longer list to draw from"


@dataclass(frozen=True, kw_only=True)
class Choice(Kind):
    options: Mapping[str, str]
    """Each word, and what it does."""

    def _parse(self, value: Any) -> Any:
        if _word(value) not in self.options:
            raise _wrong(value, self.describe())
        return _word(value)

    def describe(self) -> str:
        return f"one of {', '.join(self.options)}"


@dataclass(frozen=True, kw_only=True)
class Choices(Choice):
    def _parse(self, value: Any) -> Any:
        if _word(value) in _UNSET:
            return ()
        words = value if isinstance(value, list | tuple) else str(value).split(",")
        chosen = {Choice._parse(self, word) for word in words}
        return tuple(option for option in self.options if option in chosen)

    def _dump(self, value: Any) -> Any:
        return list(value)

    def describe(self) -> str:
        return f"a list of {', '.join(self.options)}"


@dataclass(frozen=True, kw_only=True)
class DrawnChoice(Choice):
    """A word, or a list to draw one from, which is held as a tuple. A word listed twice is twice as likely."""

    def _parse(self, value: Any) -> Any:
        listed = value if isinstance(value, list | tuple) else str(value).split(",")
        if not 0 < len(listed) <= MAX_DRAWN_FROM or isinstance(value, Mapping):
            raise _wrong(value, self.describe())
        order = list(self.options)
        words = sorted((Choice._parse(self, word) for word in listed), key=order.index)
        return words[0] if len(set(words)) == 1 else tuple(words)

    def _dump(self, value: Any) -> Any:
        return value if isinstance(value, str) else list(value)

    def describe(self) -> str:
        return f"{super().describe()}, or a list of up to {MAX_DRAWN_FROM} to draw from"


@dataclass(frozen=True, kw_only=True)
class DrawnStyle(DrawnChoice):
    """Most often one word. `keep` leaves nothing to draw, so it is never one of a list."""

    def _parse(self, value: Any) -> Any:
        words = super()._parse(value)
        if isinstance(words, tuple) and "keep" in words:
            raise ValueError("lists keep, which cannot be drawn. Give it alone, or leave it out.")
        return words


@dataclass(frozen=True)
class Flag(Kind):
    def _parse(self, value: Any) -> Any:
        if _word(value) not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
            raise _wrong(value, self.describe())
        return _word(value) in ("true", "yes", "on", "1")

    def describe(self) -> str:
        return "true or false"


_ANY = Number(low=-1e9, high=1e9)


def _rows(value: Any, columns: int, wanted: str) -> tuple[tuple[float, ...], ...]:
    rows = isinstance(value, list | tuple) and all(isinstance(row, list | tuple) for row in value)
    if not rows or len(value) > MAX_POINTS or any(len(row) != columns for row in value):
        raise _wrong(value, wanted)
    return tuple(tuple(_ANY.parse(cell) for cell in row) for row in value)


@dataclass(frozen=True, kw_only=True)
class Points(Kind):
    """Places in the world, in metres. With `count`, either that many or none."""

    count: int = 0

    def _parse(self, value: Any) -> Any:
        points = () if _word(value) in _UNSET else _rows(value, 3, self.describe())
        if self.count and len(points) not in (0, self.count):
            raise _wrong(value, self.describe())
        return points

    def _dump(self, value: Any) -> Any:
        return [list(point) for point in value]

    def describe(self) -> str:
        return f"a list of {self.count or f'up to {MAX_POINTS}'} points [x, y, z] in m"


@dataclass(frozen=True)
class Target(Kind):
    """Held as an object's name, or as a place in the world in metres."""

    def _parse(self, value: Any) -> Any:
        if isinstance(value, list | tuple) and len(value) == 3:
            return tuple(map(_ANY.parse, value))
        if _word(value) is None:
            raise _wrong(value, self.describe())
        return str(value)

    def _dump(self, value: Any) -> Any:
        return value if isinstance(value, str) else list(value)

    def describe(self) -> str:
        return "an object's name, or a point [x, y, z] in m"


@dataclass(frozen=True)
class Distortion(Kind):
    """Held as `none`, `sampled`, or the tuple (k1, k2, p1, p2), which k3 and k4 follow if either is set."""

    coefficient = Number(low=-1000, high=1000)

    def _parse(self, value: Any) -> Any:
        if _word(value) in _UNSET:
            return "none"
        if _word(value) == "sampled":
            return "sampled"
        if not isinstance(value, Mapping) or {_word(key) for key in value} - set(COEFFICIENTS):
            raise _wrong(value, self.describe())
        given = {_word(key): self.coefficient.parse(number) for key, number in value.items()}
        held = tuple(given.get(name, 0.0) for name in COEFFICIENTS)
        return held if any(held[4:]) else held[:4]

    def _dump(self, value: Any) -> Any:
        return value if isinstance(value, str) else dict(zip(COEFFICIENTS, value, strict=False))

    def describe(self) -> str:
        return "none, sampled, or a mapping of k1, k2, p1, p2, k3, k4"


def coefficients_for(distortion: str | tuple[float, ...], names: Sequence[str]) -> list[float]:
    """These coefficients of a held `Distortion`, and zeros if it is not constant."""
    held = {} if isinstance(distortion, str) else dict(zip(COEFFICIENTS, distortion, strict=False))
    return [held.get(name, 0.0) for name in names]


def names_lut(value: Any) -> bool:
    """Whether a typed `lens.profile` is a file, and not a lens's name."""
    return isinstance(value, str) and value.strip().lower().endswith(".json")


def _lut_data(lut: Lut) -> dict[str, Any]:
    return {
        "name": lut.name,
        "sizes": [list(lut.image_px), list(lut.sensor_mm)],
        "vertices": [
            [v.column, v.row, int(v.loose), v.zoom_mm, v.focus_mm, *v.intrinsics] for v in lut.vertices
        ],
        "triangles": [list(corners) for corners in lut.triangles],
    }


def _parse_lut(value: Mapping[str, Any]) -> Lut:
    sizes = _rows(value.get("sizes"), 2, "the image's and the sensor's sizes")
    rows = _rows(value["vertices"], 13, f"up to {MAX_POINTS} vertices of a LUT")
    triangles = _rows(value.get("triangles", []), 3, f"up to {MAX_POINTS} triangles of a LUT")
    try:
        (width, height), (width_mm, height_mm) = sizes
        return Lut(
            name=str(value.get("name", "Measured lens")),
            image_px=(int(width), int(height)),
            sensor_mm=(Number(low=1, high=300, unit="mm").parse(width_mm), height_mm),
            vertices=tuple(Vertex(int(r[0]), int(r[1]), r[3], r[4], r[5:], bool(r[2])) for r in rows),
            triangles=tuple(tuple(map(int, corners)) for corners in triangles),
        )
    except ValueError as error:
        raise ValueError(f"is not a usable LUT: {error}") from None


@dataclass(frozen=True)
class Profile(Kind):
    """Held as `thin` or a `RealLens`. A name or a file is read at once, so that a saved preset stands alone."""

    def _parse(self, value: Any) -> Any:
        if isinstance(value, RealLens):
            return value
        if names_lut(value):
            from ..formats.lut import lut_from_json, read_json

            if not (path := Path(value.strip()).expanduser()).is_file():
                raise ValueError(f"names {path}, which is not a file")
            value = _lut_data(lut_from_json(read_json(path), path))
        if isinstance(value, Mapping) and "vertices" in value:
            return _parse_lut(value)
        if _word(value) in ("thin", *_UNSET):
            return "thin"
        if isinstance(value, str):
            from ..formats.lensfun import lensfun_profile

            return lensfun_profile(value)
        if not isinstance(value, Mapping) or not {"name", "sensor_width_mm", "rows"} <= set(value):
            raise _wrong(value, self.describe())
        rows: Any = _rows(value["rows"], 5, "rows of [lfl_mm, k1, k2, p1, p2]")
        if not rows or rows[0][0] < 1 or any(a[0] >= b[0] for a, b in pairwise(rows)):
            raise ValueError("needs rows in rising order of focal length, from 1 mm up")
        scales = value.get("focal_scales", ())
        if not isinstance(scales, list | tuple) or len(scales) not in (0, len(rows)):
            raise ValueError("needs one of focal_scales for each row")
        profile = LensProfile(
            name=str(value["name"]),
            credit=str(value.get("credit", "")),
            sensor_width_mm=Number(low=1, high=300, unit="mm").parse(value["sensor_width_mm"]),
            fit_error=_ANY.parse(value.get("fit_error", 0)),
            rows=rows,
            focal_scales=tuple(map(Number(low=0.25, high=4).parse, scales)),
            projection=Choice(options=PROJECTIONS).parse(value.get("projection", RECTILINEAR)),
        )
        if unknown := set(value) - set(asdict(profile)):
            raise ValueError(f"has the unknown key {min(unknown)}")
        return profile

    def _dump(self, value: Any) -> Any:
        if isinstance(value, str):
            return value
        if isinstance(value, Lut):
            return _lut_data(value)
        rows, scales = [list(row) for row in value.rows], list(value.focal_scales)
        return {
            key: item
            for key, item in asdict(replace(value, rows=rows, focal_scales=scales)).items()
            if item != [] and (key, item) != ("projection", RECTILINEAR)
        }

    def describe(self) -> str:
        return "thin, a Lensfun lens name, a LUT's .json file, or a mapping of name, sensor_width_mm and rows"
