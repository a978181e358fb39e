"""JSON from strangers, as checked numbers."""

from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import InfluxError

# Far beyond any pixel or metre, and small enough that products of a few stay finite.
_LARGEST = 1e15


def numbers(value: Any, shape: tuple[int, ...], fault: str) -> Floats:
    """`value` as finite numbers in `shape`, where −1 is any length. Anything else raises `fault`."""
    try:
        array = np.array(value)
    except ValueError:
        raise InfluxError(fault) from None
    fits = array.ndim == len(shape) and all(
        wanted in (-1, found) for wanted, found in zip(shape, array.shape, strict=True)
    )
    if fits and array.dtype.kind == "U":
        raise InfluxError(f"{fault} Write each as a number, without quotes.")
    if not (fits and array.dtype.kind in "iuf" and (np.abs(array) < _LARGEST).all()):
        raise InfluxError(fault)
    return array.astype(float)
