"""Numbers as text, a whole column at a time. Python's own formatting is five times as slow.

A column is (rows, bytes), and zero bytes are padding.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats

Text = NDArray[np.uint8]

_GROUP = 10_000
_LARGEST = 1e15


def _groups(texts: Iterable[str]) -> NDArray[np.uint32]:
    return np.array([text.encode() for text in texts], "S4").view(np.uint32)


# Each group of four digits in full, and then as it is written at the number's start or its end.
_FULL = [f"{group:04}" for group in range(_GROUP)]
_LEADING = _groups([*_FULL, *(text.lstrip("0") for text in _FULL)])
_TRAILING = _groups([*_FULL, *(text.rstrip("0") for text in _FULL)])
_MINUS, _ZERO, _POINT, _POINT_ZERO, _NAN = _groups(["-", "0", ".", ".0", "NaN"])


def decimal_column(values: Floats, places: int) -> Text:
    """As JSON spells them, rounded to 0, 4, 8 or 12 places, with no needless zeros."""
    known = ~np.isnan(values)
    size = np.where(known, np.minimum(np.abs(values), _LARGEST), 0)
    whole = size.astype(np.int64)
    carry, fraction = np.divmod(np.rint((size - whole) * 10**places).astype(np.int64), 10**places)
    whole += carry
    words, rest = [], whole
    while rest.any():
        rest, group = np.divmod(rest, _GROUP)
        words.append(_LEADING[group + _GROUP * (rest == 0)])
    words = [np.where(known, _MINUS * (values < 0), _NAN), _ZERO * (known & (whole == 0)), *reversed(words)]
    if places:
        words.append(np.where(fraction > 0, _POINT, _POINT_ZERO * known))
    for power in reversed(range(places // 4)):
        group, fraction = np.divmod(fraction, _GROUP**power)
        words.append(_TRAILING[group + _GROUP * (fraction == 0)])
    return np.column_stack([word for word in words if word.any()]).astype(np.uint32).view(np.uint8)


def joined(parts: Iterable[Text | str], rows: int) -> Text:
    """Columns side by side. A string is the same in every row."""
    columns = (np.frombuffer(part.encode(), np.uint8) if isinstance(part, str) else part for part in parts)
    return np.hstack([np.broadcast_to(column, (rows, column.shape[-1])) for column in columns])


def as_bytes(text: Text) -> bytes:
    """Row after row."""
    return text.tobytes().translate(None, b"\0")
