"""A detailed figure's complexion, eyes, brows, lashes and glasses."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ...arrays import Floats, length
from ..curves import ease
from . import skeleton as bones
from .body_model import Body
from .patches import Patch, ball, nearest, tube

_IRISES = np.array([(0.05, 0.02, 0.008), (0.1, 0.05, 0.015), (0.08, 0.13, 0.18), (0.08, 0.1, 0.05)])
_EYE_RINGS_RAD = np.array([0, 0.13, 0.16, 0.33, 0.4, 0.44, 0.7, 1.0, 1.4, 2.0])


def beard_area(chart: Floats) -> Floats:
    """From 0 to 1, for places on the mean body."""
    x, y, z = chart.T
    cheek = np.interp(np.abs(y), (0.018, 0.03, 0.055, 0.07), (1.586, 1.578, 1.582, 1.61))
    return ease((cheek - z) / 0.008) * ease((z - 1.5) / 0.015) * ease((x - 0.062) / 0.015)


def complexion(body: Body, tone: Floats, lips: Floats, stubble: float) -> Body:
    """The body with its skin coloured."""
    chart, masks = body.skin.chart * [1, 1, 1], body.masks
    chart[:, 1] = np.abs(chart[:, 1])

    def around(place: tuple[float, float, float], radius_m: float) -> Floats:
        return np.exp(-((length(chart - place) / radius_m) ** 2))

    flush = around((0.14, 0.045, 1.603), 0.025) + 0.7 * around((0.168, 0, 1.6), 0.016) + 0.7 * masks["ears"]
    colours = np.tile(tone, (len(chart), 1))
    for share, tint in (
        (flush, (0.98, 0.8, 0.8)),
        (around((0.138, 0.028, 1.636), 0.018), (0.72, 0.66, 0.7)),
        (stubble * beard_area(chart) * (1 - masks["lips"]), (0.4, 0.46, 0.52)),
        (masks["lips"], lips),
        (masks["nails"], (1.15, 1.1, 1.25)),
    ):
        colours *= 1 + np.minimum(share, 1)[:, None] * (np.array(tint) - 1)
    return replace(body, skin=body.skin.painted("skin", colours))


def eyes(body: Body, hair: Floats, fair: bool, brow_m: float, rng: Generator) -> list[Patch]:
    """With brows and lashes."""
    iris, white = rng.choice(_IRISES[: 4 if fair else 2]), np.array([0.62, 0.58, 0.55])
    rings = [0.003 + 0 * iris] * 2 + [
        1.3 * iris,
        iris,
        0.3 * iris,
        white,
        white,
        *[white * [0.9, 0.7, 0.7]] * 3,
    ]
    eye = ball(body.eye, body.eye_radius_m, bones.HEAD, _EYE_RINGS_RAD).painted(
        "gloss", np.repeat(rings, 16, 0)
    )
    left = [
        eye,
        _brow(body.skin, brow_m, rng).painted("hair", 0.6 * hair),
        _lashes(body).painted("hair", 0.008),
    ]
    return [*left, *(patch.mirrored() for patch in left)]


def _brow(skin: Patch, thickness_m: float, rng: Generator) -> Patch:
    ahead = np.flatnonzero(length(skin.chart - (0.15, 0.03, 1.66)) < 0.045)
    ahead = ahead[
        (skin.chart[ahead, 2] > 1.645) & (skin.normals()[ahead, 0] > 0.2) & (skin.chart[ahead, 1] > -0.001)
    ]
    ahead = ahead[length(skin.chart[ahead] - (0.125, 0.031, 1.636)) > 0.02]
    along = rng.random(130)
    spread = rng.uniform(-0.5, 0.5, len(along)) * thickness_m * (1 - 0.7 * along**2)
    roots = np.column_stack([0.011 + 0.042 * along, 1.6505 + 0.006 * np.sin(2.7 * along) + spread])
    heading = 0.9 - 1.5 * along**0.6 + rng.normal(0, 0.12, len(along))
    hair = 0.007 * np.column_stack([np.cos(heading), np.sin(heading)])
    width = 0.055 * hair[:, ::-1] * [1, -1]
    flat = np.stack(
        [roots - width, roots + width, roots + hair - width / 3, roots + hair + width / 3], axis=1
    )

    def terms(places: Floats) -> Floats:
        y, z = np.moveaxis((places - (0.03, 1.66)) * 50, -1, 0)
        return np.stack([y**i * z**j for i in range(5) for j in range(4 - max(i - 1, 0))], axis=-1)

    # A polynomial carries places on the mean face over to this one.
    fit = np.linalg.lstsq(terms(skin.chart[ahead, 1:]), skin.points[ahead], rcond=None)[0]
    return Patch.of_grids((terms(flat) @ fit + (0.0012, 0.0003, 0)).reshape(-1, 2, 2, 3), bones.HEAD)


def _lashes(body: Body) -> Patch:
    """A fringe along the upper lid's edge."""
    offsets = body.skin.points - body.eye
    lid = (body.masks["eyelids"] > 0.3) & (offsets[:, 1] > -0.02) & (offsets[:, 2] > 0) & (offsets[:, 0] > 0)
    lid &= length(offsets) > body.eye_radius_m + 0.001
    across = np.linspace(-0.009, 0.012, 9)
    gaps = np.abs(offsets[lid, 1] - across[:, None]) + 1.5 * offsets[lid, 2]
    edge = body.skin.points[lid][gaps.argmin(axis=1)]
    reach = np.sin(np.linspace(0.3, 2.7, len(across)))[:, None]
    return Patch.of_grids(
        np.stack([edge - (0, 0, 0.0007), edge + reach * (0.0045, 0.001, 0.0008)]), bones.HEAD
    )


def glasses(body: Body, rng: Generator) -> list[Patch]:
    """A frame with no lenses, which would bend what the labels see."""
    turn = np.linspace(0, 2 * np.pi, 21)
    y, z = (np.sign(f(turn)) * np.abs(f(turn)) ** rng.uniform(0.6, 0.9) for f in (np.cos, np.sin))
    rim = body.eye + np.column_stack([0.03 - 0.004 * y, 0.002 + 0.024 * y, 0.017 * z - 0.002])
    temple, ear = body.skin.points[
        nearest(np.array([(0.1, 0.072, 1.642), (0.045, 0.075, 1.645)]), body.skin.chart)
    ]
    arm = np.array(
        [rim[1], rim[1] + (-0.006, 0.009, 0), np.add(temple, (0, 0.005, 0)), np.add(ear, (0, 0.003, 0))]
    )
    bridge = np.array([rim[9], rim[9] * (1, 0, 1) + (0.002, 0, 0.002)])
    radius, colour = rng.uniform(0.001, 0.002), rng.choice([(0.01, 0.01, 0.01), (0.08, 0.03, 0.01)])
    left = [tube(line, radius, bones.HEAD).painted("gloss", colour) for line in (rim, arm, bridge)]
    return [*left, *(patch.mirrored() for patch in left)]
