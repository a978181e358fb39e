"""A bump as a texture: its mean tilt, the spread about that, and how both change with a ray's footprint.

Cycles takes a bump's slope from heights a share of the footprint apart, so grain is rougher, and its surface
darker, for a long lens than for a wide one or a bounced ray. A tilt by θ is a vector of length 2·sin(θ/2):
its mean square is linear in cos θ, so averaging it loses none of the light that a rough surface loses.
"""

from typing import Any

import numpy as np

from ....arrays import Floats, Ints, dot
from .ladder import rung_of

STEPS_PER_RUNG = 4
_MAX_GAIN = 16


def tilts(mean_normal: Floats, flat: Floats) -> Floats:
    """The mean tilt from `flat`, and as a fourth value the variance about it."""
    cosine = dot(mean_normal, flat)[..., None]
    square = np.clip(2 - 2 * cosine, 0, 2)
    mean = (mean_normal - flat * cosine) / np.sqrt(1 - square / 4)
    return np.concatenate([mean, np.maximum(square - dot(mean, mean)[..., None] - 1e-6, 0)], axis=-1)


def gains(held: Ints, texels: Any, mean_square: Floats) -> Floats:
    """(levels, steps, 2): the factors on a tile's mean tilt and on its spread that give each step's roughness.

    The spread takes up the change, since it is the finest grain that a wider footprint misses first.
    """
    rungs = np.arange(len(mean_square))
    steps = np.interp(np.arange(STEPS_PER_RUNG * rungs[-1] + 1) / STEPS_PER_RUNG, rungs, mean_square)
    table = np.ones((held[:, 0].max() + 1, len(steps), 2))
    for level in np.unique(held[:, 0]):
        mine = texels[held[:, 0] == level].astype(np.float32)
        pattern, spread = dot(mine[..., :3], mine[..., :3]).mean() + 1e-9, mine[..., 3].mean() + 1e-9
        own = min(rung_of(level), rungs[-1])
        wanted = (pattern + spread) * (steps + 1e-6) / (mean_square[own] + 1e-6)
        table[level, :, 0] = np.minimum(wanted / pattern, 1)
        table[level, :, 1] = np.clip((wanted - pattern) / spread, 0, _MAX_GAIN**2)
    return np.sqrt(table)
