"""The arithmetic of named camera moves. Arrays run over the move's frames."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats, length
from ..optics.cameras import Camera
from .curves import ease, fade_out

_ITERATIONS = 12


def progress(count: int) -> Floats:
    """From 0 to 1 over `count` frames, at rest at both ends."""
    return ease(np.linspace(0, 1, count))


def zoom_between(first_mm: float, last_mm: float, count: int) -> Floats:
    """Even in the logarithm of the focal length, which is how the picture grows."""
    return first_mm * (last_mm / first_mm) ** progress(count)


def joined(
    old: Floats, new: Floats, first: int, join: int, ease_back: int | None, *, at_rest: bool = True
) -> Floats:
    """The whole shot `old` with the move `new` from the index `first` on, and no jump in value or speed.

    The `join` frames before the move lead into it. After it, its end holds, or eases back into `old` over
    `ease_back` frames. A move that is not `at_rest` at its ends overshoots a little as it stops.
    """
    values, last = old.copy(), first + len(new) - 1
    leaving, arriving = (new[[1, -1]] - new[[0, -2]]) * (not at_rest)
    if lead := min(first, join):
        change = fade_out(new[0] - old[first], old[first] - old[first - 1] - leaving, join)
        values[first - lead : first + 1] += change[lead::-1]
    held = np.repeat(new[-1:], len(old) - last, axis=0)
    held[: join + 1] += fade_out(0 * arriving, arriving, join)[: len(held)]
    weight = ease(np.arange(len(held)) / (ease_back or np.inf)).reshape(-1, *[1] * (new.ndim - 1))
    values[first:last], values[last:] = new[:-1], held + (old[last:] - held) * weight
    return values


def dolly_points(start_m: Floats, lens: Camera, lfl_mm: Floats, breathing: Floats) -> Floats:
    """Where a subject in focus must be, in the camera's frame, to keep its first pixel and its first size.

    `lens` is focused at infinity. Depths are NaN where no distance gives that size.
    """
    lfl_m = lfl_mm / 1000
    start_depth, focused = lens.model.depth(start_m), replace(lens, K=lens.K.copy())
    depth = np.full(len(lfl_m), start_depth)
    # Only distortion needs more than one round: it ties the magnification to the ray, and so to the depth.
    for _ in range(_ITERATIONS):
        gain = 1 + breathing * lfl_m / (depth - lfl_m)
        focused.K[:, (0, 1), (0, 1)] = lens.focal_px * gain[:, None]
        rays = focused.unproject(focused[0].project(start_m))
        # Pixels along the side of a unit square at depth 1.
        scale = np.sqrt(length(np.cross(*focused.jacobian(rays).swapaxes(0, 1))) / length(rays))
        magnification = scale[0] / start_depth * lfl_m * gain / scale
        # CFL / depth = magnification is a quadratic in depth. Its far root is the one beyond the lens.
        total = 1 + magnification
        with np.errstate(invalid="ignore"):
            depth = lfl_m * (total + np.sqrt(total**2 - 4 * magnification * (1 - breathing)))
        depth /= 2 * magnification
    return rays * depth[:, None]
