"""Upholstery and chairs. Each has its back at y = 0, faces +y and is centred on x = 0."""

import numpy as np

from ..mesh import Mesh, join, xyz
from ..paint import Finish, Paint
from ..sampling import NoiseField, pick, smoothstep
from ..shapes import box, cushion, lathe, pillow, rod, rounded, sheet
from .decor import Decor


def legs(paint: Paint, width_m: float, depth_m: float, height_m: float, radius_m: float = 0.022) -> Mesh:
    """Four tapered, slightly splayed legs under a rectangle centred on the origin."""
    tops = xyz(np.array([-1, 1, 1, -1]) * width_m / 2, np.array([-1, -1, 1, 1]) * depth_m / 2, height_m)
    return join(
        rod(paint, top, top * [1, 1, 0] + np.sign(top) * [0.02, 0.02, 0], radius_m, 0.6) for top in tops
    )


def sofa(decor: Decor, seats: int) -> Mesh:
    """With one seat it is an armchair."""
    rng = decor.rng
    cover = decor.accent(Finish.FABRIC)
    seat_m, arm_m, arm_top_m, round_m = rng.uniform((0.58, 0.11, 0.4, 0.03), (0.68, 0.2, 0.52, 0.07))
    inner_m = seats * seat_m
    parts = [
        legs(decor.wood, inner_m + arm_m, 0.7, 0.15).at(y=0.45),
        cushion(cover, (inner_m + 0.04, 0.84, 0.16), (0, 0.45, 0.14), 0.025, 0),
        cushion(cover, (inner_m + arm_m, 0.16, 0.64), (0, 0.09, 0.14), round_m, 0.005),
    ]
    for side in (-1, 1):
        parts.append(
            cushion(
                cover, (arm_m, 0.88, arm_top_m), (side * (inner_m + arm_m) / 2, 0.45, 0.14), round_m, 0.008
            )
        )
    for x in (np.arange(seats) - (seats - 1) / 2) * seat_m:
        parts.append(cushion(cover, (seat_m - 0.012, 0.72, 0.14), (x, 0.54, 0.3), 0.045, 0.022))
        back = cushion(cover, (seat_m - 0.02, 0.15, 0.44), radius_m=0.06, puff_m=0.025)
        parts.append(back.turned(0.2, "x").at(x, 0.28, 0.44))
    for x in np.linspace(-1, 1, seats) * (inner_m - seat_m + 0.1 * (seats > 1)) / 2:
        parts.append(_scatter_cushion(decor).at(x, 0.42, 0.64))
    return join(parts)


def chair(decor: Decor, frame: Paint, seat: Paint) -> Mesh:
    spindles = (rod(frame, (x, 0.08, 0.44), (1.1 * x, 0.02, 0.8), 0.009) for x in np.linspace(-0.17, 0.17, 6))
    return join(
        [
            legs(frame, 0.34, 0.34, 0.43, 0.018).at(y=0.26),
            box(frame, (0.42, 0.43, 0.028), (0, 0.26, 0.42), 0.008),
            cushion(seat, (0.37, 0.35, 0.03), (0, 0.285, 0.448), 0.014, 0.008),
            box(frame, (0.44, 0.026, 0.085), (0, 0.018, 0.78), 0.008),
            *spindles,
        ]
    )


def pouf(decor: Decor) -> Mesh:
    return lathe(decor.cloth(), rounded([(0, 0), (0.26, 0), (0.3, 0.2), (0.26, 0.39), (0, 0.38)], 3), 32).at(
        y=0.3
    )


def bed(decor: Decor) -> Mesh:
    rng = decor.rng
    width_m = pick(rng, (1.4, 1.6, 1.8))
    linen, padding = Paint.of(Finish.FABRIC, "e6e2da"), decor.accent(Finish.FABRIC)
    panel_m = (width_m + 0.1) / 6
    parts = [
        legs(decor.wood, width_m - 0.1, 1.85, 0.16, 0.03).at(y=1.1),
        box(decor.wood, (width_m + 0.04, 2.04, 0.15), (0, 1.1, 0.15), 0.01),
        box(decor.wood, (width_m + 0.18, 0.04, 1.2), (0, 0.02, 0), 0.008),
        *(
            cushion(padding, (panel_m, 0.06, 0.8), (x, 0.07, 0.35), 0.025)
            for x in (np.arange(6) - 2.5) * panel_m
        ),
        cushion(linen, (width_m, 2.0, 0.22), (0, 1.1, 0.3), 0.06, 0),
    ]
    wrinkles = NoiseField.draw(rng, 0.55, 3, 0.55)
    for paint, span_m, lift_m in (
        (decor.cloth(), (0.75, 2.14), 0.04),
        (linen, (0.68, 0.98), 0.06),
        (decor.cloth(), (1.5, 2.0), 0.06),
    ):
        parts.append(_drape(paint, width_m, span_m, lift_m, wrinkles))
    for x in (-width_m / 4, width_m / 4):
        parts.append(pillow(linen, 0.66, 0.44, 0.18).turned(-0.75, "x").at(x, 0.29, 0.68))
        parts.append(_scatter_cushion(decor).at(0.85 * x, 0.5, 0.7))
    return join(parts)


def _scatter_cushion(decor: Decor) -> Mesh:
    rng = decor.rng
    soft = pillow(decor.cloth(), 0.43, 0.41, 0.15).turned(rng.normal(0, 0.07))
    return soft.turned(-1.15, "x").turned(rng.normal(0, 0.12))


def _drape(
    paint: Paint, width_m: float, span_m: tuple[float, float], lift_m: float, wrinkles: NoiseField
) -> Mesh:
    """Cloth across the mattress that hangs down both sides. Layers share wrinkles, so they do not cross."""
    half, top = width_m / 2 + lift_m, 0.52 + lift_m
    corners = [
        (-half, 0.24),
        (-half, 0.4),
        (-half, top),
        *((x, top) for x in np.linspace(-0.8, 0.8, 9) * half),
    ]
    section = rounded([*corners, (half, top), (half, 0.4), (half, 0.24)])
    y = np.linspace(*span_m, int((span_m[1] - span_m[0]) / 0.025))[:, None]
    points = xyz(section[:, 0], y, section[:, 1])
    hanging = smoothstep(points[..., 2], top, 0.3)
    ridges = 0.018 * (1 - np.abs(wrinkles(points * [1, 1, 0])).clip(0, 2))
    hem = smoothstep(np.minimum(y - span_m[0], span_m[1] - y), 0.04, 0)
    folds = np.sign(section[:, 0]) * hanging * 0.014 * (1 + np.sin(y * 23))
    return sheet(paint, points + xyz(folds, 0, (ridges - 0.8 * lift_m * hem**2) * (1 - hanging)))
