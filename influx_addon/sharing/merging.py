"""A frame's samples and its neighbours', averaged as far as they agree within their noise.

The same tests of agreement stop a mover, its shadow, a reflection, a changing light and a cut.
"""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, dot
from .blocks import BLOCK, block_means, dilated, repeated, smoothed
from .buffers import LIGHT_AND_GUIDES, TONE, Buffers, by_part
from .reprojection import Reprojection, reproject

_UNSEEN = 0.004
"""A difference in tone that counts as none."""
_UNSEEN_BY_PART = 3 * np.square(np.array([2, 4, 1], np.float32) * _UNSEEN)
# Each is a ratio of what is found to what noise explains, above which weights fall.
_PIXEL_LIMIT, _PATCH_LIMIT, _SCATTER_LIMIT, _CREEP_LIMIT = 1.5, 4.0, 1.0, 1.5
_PATCH_REACHES = (1, 4)
_MAX_THREADS = 8
_BAND_ROWS = 4 * BLOCK


@dataclass(frozen=True)
class Merged:
    """Sums over each pixel's samples."""

    sums: Floats
    """(rows, columns, 9): colour, albedo and normal."""
    samples: Floats
    offsets: Floats
    """(2, 2, rows, columns): the offsets from the pixel's centre and their squares, across and down."""
    noise: Floats
    """The variance of one sample's tone, by block and summed over the colours."""

    def add(self, channels: Floats, samples: Floats) -> None:
        """More of the frame's own, as their mean and their number at each pixel."""
        self.sums[:] += channels * samples[..., None]
        self.samples[:] += samples

    def mean(self) -> Floats:
        return self.sums / self.samples[..., None]

    def centred(self, denoised: Floats) -> Floats:
        """Without the slight shift and blur that came of taking whole pixels."""
        shift, spread = (self.offsets / (2 * self.samples))[..., None]
        wide = np.pad(denoised, [(1, 1), (1, 1), (0, 0)], "edge")
        result, sides = (
            denoised.copy(),
            [(wide[1:-1, :-2], wide[1:-1, 2:]), (wide[:-2, 1:-1], wide[2:, 1:-1])],
        )
        for axis, (before, after) in enumerate(sides):
            result -= shift[axis] * (after - before) + spread[axis] * (before + after - 2 * denoised)
        # Beside a lamp, the correction would leave a dark ring.
        return np.maximum(result, -dilated(-denoised))


@dataclass(frozen=True)
class _Neighbour:
    """The arrays are over the own frame's blocks."""

    apart: int
    buffers: Buffers
    reprojection: Reprojection
    weight: Floats
    change: Floats
    """Its tone, less the frame's own."""
    noise: Floats


def merge(own: Buffers, others: Mapping[int, Buffers], threads: int = 1) -> Merged:
    """`others` are keyed by how many frames later they are. The result is the same with any number of threads."""
    (rows, columns), rounding = own.shape, _rounding_noise(own)
    sums, count = own.channels.copy(), np.ones(own.channels.shape[:2], np.float32)
    offsets = np.zeros((2, 2, *count.shape), np.float32)

    def accumulate(band: slice) -> None:
        for each, by_block in zip(neighbours, weights, strict=True):
            weight = (
                repeated(by_block[band.start // BLOCK : band.stop // BLOCK]) * each.reprojection.taken[band]
            )
            sums[band] += np.einsum("ijc,ij->ijc", _gather(each.buffers, each.reprojection, band), weight)
            count[band] += weight
            moment = weight * each.reprojection.offset_px[:, band]
            offsets[0, :, band] += moment
            offsets[1, :, band] += moment * each.reprojection.offset_px[:, band]

    with ThreadPoolExecutor(min(threads, _MAX_THREADS)) as pool:
        neighbours = list(
            pool.map(lambda apart: _compare(own, others[apart], apart, rounding), sorted(others))
        )
        total = 1 + sum(each.weight for each in neighbours)
        noise = (own.noise[..., 2] + sum(each.weight * each.noise for each in neighbours)) / total
        unrest = _unrest(neighbours, noise)
        weights = [each.weight / (1 + unrest * abs(each.apart)) ** 2 for each in neighbours]
        list(pool.map(accumulate, _bands(own)))
    # Cycles puts a pixel's first sample at its very centre, so few samples are sharper than many.
    offsets[1] -= count * (own.view.filter_px2 / own.samples)
    parts = (
        sums[:rows, :columns, LIGHT_AND_GUIDES],
        count[:rows, :columns],
        offsets[..., :rows, :columns],
        noise,
    )
    return Merged(*(own.samples * part for part in parts))


def _bands(own: Buffers) -> list[slice]:
    """A band's arrays stay in the processor's cache."""
    return [slice(top, top + _BAND_ROWS) for top in range(0, len(own.channels), _BAND_ROWS)]


def _gather(other: Buffers, reprojection: Reprojection, band: slice) -> Floats:
    return other.channels.reshape(-1, other.channels.shape[2]).take(reprojection.source[band], axis=0)


def _rounding_noise(own: Buffers) -> Floats:
    """The variance that rounding to a whole pixel adds to each part."""
    squares = np.zeros_like(own.channels)
    squares[1:] = np.square(np.diff(own.channels, axis=0))
    squares[:, 1:] += np.square(np.diff(own.channels, axis=1))
    return np.maximum(by_part(block_means(squares)) - 4 * own.noise, 0) / 12


def _compare(own: Buffers, other: Buffers, apart: int, rounding: Floats) -> _Neighbour:
    reprojection, changes, energies = reproject(own, other), [], []
    for band in _bands(own):
        difference = _gather(other, reprojection, band)
        difference -= own.channels[band]
        changes.append(block_means(difference)[..., TONE])
        energies.append(block_means(np.square(difference, out=difference)))
    change, energy = np.concatenate(changes), by_part(np.concatenate(energies))
    trust = reprojection.trust * (block_means(reprojection.taken.view(np.uint8)) > 0)
    noise = other.noise.reshape(-1, 3).take(reprojection.block, axis=0)
    expected, counted = own.noise + noise + 2 * rounding + _UNSEEN_BY_PART, trust[..., None] + 1e-6
    ratio = smoothed(energy * counted) / smoothed(expected * counted)
    doubt = 2 * np.maximum(np.maximum.reduce(np.moveaxis(ratio, -1, 0)) - _PIXEL_LIMIT, 0)
    for reach in _PATCH_REACHES:
        explained = smoothed(expected[..., 2] * trust**2, reach) / (BLOCK * (2 * reach + 1)) ** 2
        explained += np.square(_UNSEEN * smoothed(counted[..., 0], reach))
        drift = smoothed(change * counted, reach)
        doubt += np.maximum(dot(drift, drift) / explained - _PATCH_LIMIT, 0) / 2
    clean = smoothed(own.noise[..., 2] + noise[..., 2]) / 2 + _UNSEEN**2
    weight = trust * clean / (clean + smoothed(rounding[..., 2])) / (1 + doubt) ** 2
    return _Neighbour(apart, other, reprojection, weight, change, noise[..., 2])


def _unrest(neighbours: list[_Neighbour], noise: Floats) -> Floats:
    """How much more the blocks vary over all the frames than noise and a broad, steady drift explain.

    This finds a faint reflection or shadow that moves, which no single pair of frames would show.
    """
    weights = np.array([np.ones_like(noise), *(each.weight for each in neighbours)])
    tones = np.zeros((3, *weights.shape), np.float32)
    for index, each in enumerate(neighbours, 1):
        tones[:, index] = np.moveaxis(each.change, -1, 0)
    times, total = (
        np.array([0, *(each.apart for each in neighbours)], np.float32)[:, None, None],
        weights.sum(0),
    )
    times = times - (weights * times).sum(axis=0) / total
    tones -= (weights * tones).sum(axis=1, keepdims=True) / total
    leverage = (weights * times**2).sum(axis=0) + 1e-3
    slope = (weights * times * tones).sum(axis=1) / leverage
    tones -= times * slope[:, None]
    block_noise = noise / BLOCK**2 + 3 * _UNSEEN**2
    freedom = np.maximum(total - 2 * np.square(weights).sum(axis=0) / total, 0.5)
    scatter = smoothed((weights * tones**2).sum(axis=(0, 1)), 2) / smoothed(freedom * block_noise, 2)
    # An edge that creeps through a block is a steady drift too, but not one that the blocks around it have.
    creep = smoothed(sum(np.square(each - smoothed(each)) for each in slope) * leverage) / smoothed(
        block_noise
    )
    return np.maximum(scatter - _SCATTER_LIMIT, 0) + dilated(np.maximum(creep - _CREEP_LIMIT, 0))
