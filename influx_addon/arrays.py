"""Array types, and the vector arithmetic that numpy has no name for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Size = tuple[int, int]
"""Width and height in pixels."""


def length(vectors: Floats) -> Floats:
    """Euclidean length along the last axis."""
    return np.sqrt(dot(vectors, vectors))


def dot(a: Floats, b: Floats) -> Floats:
    """Dot product along the last axis."""
    return np.einsum("...i,...i->...", a, b)


def nearest_rotation(matrices: Floats) -> Floats:
    """To each of (..., 3, 3) matrices."""
    left, _, right = np.linalg.svd(matrices)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


def unit(vectors: Floats) -> Floats:
    """Vectors scaled to length 1 along the last axis. A zero vector stays zero."""
    return vectors / np.maximum(length(vectors), 1e-30)[..., None]
