"""The arithmetic of named camera moves. Arrays run over the move's frames."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats, length
from ..optics.cameras import Camera
from .curves import ease

_ITERATIONS = 12


def progress(count: int) -> Floats:
    """From 0 to 1 over `count` frames, at rest at both ends."""
    return ease(np.linspace(0, 1, count))


def zoom_between(first_mm: float, last_mm: float, count: int) -> Floats:
    """Even in the logarithm of the focal length, which is how the picture grows."""
    return first_mm * (last_mm / first_mm) ** progress(count)


def joined(old: Floats, new: Floats, lead: int, tail: int) -> Floats:
    """`new`, with `lead` frames before it that ease out of `old` and `tail` frames that ease back into it.

    `old` covers all of these frames.
    """
    before, after = progress(lead + 2)[1:-1], 1 - progress(tail + 2)[1:-1]
    weight = np.concatenate([before, np.ones(len(new)), after]).reshape(-1, *[1] * (new.ndim - 1))
    held = np.concatenate([np.repeat(new[:1], lead, axis=0), new, np.repeat(new[-1:], tail, axis=0)])
    return old + (held - old) * weight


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
