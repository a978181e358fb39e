"""What the bake's own error costs: crops of finished frames, before and after, and the samples it is worth."""

from collections.abc import Sequence

import numpy as np

from ....arrays import Floats, Ints
from ....dataset.labels import Label
from ...changes import Changes
from ...versions import without_first_sample
from ..renderer import Renderer

SEEDS = 2
_CROP_PX = 40
_MIN_CROPS, _MAX_CROPS, _PIXEL_SHARE = 4, 12, 0.002
_DB_PER_DOUBLING = 1.7
_ERROR_OVER_VARIANCE = 1.5
"""A denoiser also blurs, which two seeds do alike."""
_ROUNDING = 1 / 12
_GOLDEN_STEPS = np.array([0.7549, 0.5698])


def crop_count(labels: Sequence[Label]) -> int:
    pixels = len(labels) * np.prod(labels[0].HW)
    return int(np.clip(_PIXEL_SHARE * pixels / _CROP_PX**2, _MIN_CROPS, _MAX_CROPS))


def crop_pixels(labels: Sequence[Label]) -> int:
    """Of all crops with one seed."""
    return crop_count(labels) * int(np.prod(np.minimum(labels[0].size, _CROP_PX)))


def crop_samples(samples: int) -> int:
    """With more than the video's, Cycles would have to read the scene again before the frames."""
    return max(samples - 1, 1)


def crop_windows(labels: Sequence[Label], count: int) -> list[tuple[Label, Ints]]:
    """Frames from all over the video, each with a crop's lower left and upper right corners, y up."""
    size = np.array(labels[0].size)
    side = np.minimum(size, _CROP_PX)
    corners = ((0.5 + np.arange(count)[:, None] * _GOLDEN_STEPS) % 1 * (size - side)).round().astype(int)
    return [
        (labels[int((n + 0.5) * len(labels) / count)], np.array([at, at + side]))
        for n, at in enumerate(corners)
    ]


def render_crop(renderer: Renderer, label: Label, window: Ints) -> Floats:
    """As displayed."""
    # Blender rounds a border down to whole pixels.
    (left, bottom), (right, top) = np.minimum((window + 0.25) / label.size, 1).tolist()
    with Changes() as changes:
        render = renderer.scene.render
        changes.set(render, use_border=True, use_crop_to_border=True)
        changes.set(render, border_min_x=left, border_max_x=right, border_min_y=bottom, border_max_y=top)
        renderer.shoot(label)
        return renderer.shown_pixels().astype(float)


def render_crops(renderer: Renderer, labels: Sequence[Label]) -> Floats:
    """(SEEDS, values) of all crops."""
    values = []
    with Changes() as changes:
        without_first_sample(changes, renderer.scene, crop_samples(renderer.samples))
        for seed in range(SEEDS):
            changes.set(renderer.scene.cycles, seed=seed)
            values += [
                render_crop(renderer, *crop).ravel() for crop in crop_windows(labels, crop_count(labels))
            ]
    return np.concatenate(values).reshape(SEEDS, -1)


def baked_sample_worth(plain: Floats, baked: Floats, more_samples: float) -> float:
    """The share of the video's samples with which plain Cycles would reach the PSNR of the baked frames.

    `more_samples` is how many times more samples the frames will seem to have than the crops had.
    """
    exponent = _DB_PER_DOUBLING / (10 * np.log10(2))
    # The two seeds' noise is independent, so the product keeps only what both differences share.
    bias = max(np.mean((baked[0] - plain[0]) * (baked[1] - plain[1])), 0)
    plain_error, baked_error = (
        _ERROR_OVER_VARIANCE * np.mean((first - second) ** 2) / 2 / more_samples**exponent + _ROUNDING
        for first, second in (plain, baked)
    )
    return float(min(plain_error / (baked_error + bias), 1) ** (1 / exponent))
