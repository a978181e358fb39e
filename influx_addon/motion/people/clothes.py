"""Clothes and shoes. A garment is the body's own surface, hung loosely and cut along its hems."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ...arrays import Floats, length, unit
from ..curves import ease, smooth
from ..geometry.rays import UP
from . import skeleton as bones
from .appearance import TROUSERS, Appearance
from .body_model import Body
from .patches import Patch, ball, nearest, tube

_TURNS = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_SPOKES = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])
_SLICE_M = 0.015
_WAIST_M = 1.04
_WHITE = np.array([0.7, 0.69, 0.65])
_NEUTRALS = np.array(
    [_WHITE, _WHITE, (0.02, 0.02, 0.023), (0.2, 0.2, 0.21), (0.02, 0.03, 0.07), (0.3, 0.4, 0.55)]
)
_COATS = np.array([*TROUSERS, (0.09, 0.04, 0.02), (0.06, 0.06, 0.065)])
# Each row is a ring of a shoe: its height, its back, its front, and its half width.
_SOLE = [(0, -0.06, 0.19, 0.045), (0.004, -0.066, 0.196, 0.049), (0.022, -0.066, 0.196, 0.049)]
_UPPER = [
    (0.022, -0.063, 0.192, 0.046),
    (0.038, -0.066, 0.19, 0.046),
    (0.052, -0.066, 0.174, 0.044),
    (0.062, -0.065, 0.135, 0.042),
    (0.08, -0.061, 0.09, 0.04),
    (0.1, -0.057, 0.062, 0.04),
    (0.104, -0.052, 0.056, 0.036),
    (0.085, -0.01, 0.01, 0.01),
]


def dress(body: Body, look: Appearance, male: bool, rng: Generator) -> list[Patch]:
    """The clothes, and what is left to see of the skin."""
    skin = body.skin
    kind = rng.choice(["shirt", "tee"] if look.cuff_m > 1 else ["shirt", "jumper", "jacket", "jacket"])
    skirted = not male and rng.random() < 0.3
    tucked = skirted or (kind == "shirt" and rng.random() < 0.6)
    hem = _WAIST_M - 0.03 if tucked else 0.92 + 0.4 * (look.hem_m - 0.92)
    scoop = rng.uniform(0.01, 0.05) if kind in ("tee", "jumper") and not male else 0.0
    cloth = _cloth(skin)
    legs = _hang_legs(cloth, rng.uniform(0.1, 0.2) if male else rng.uniform(0.12, 0.4))
    top = _hang_top(legs, rng.uniform(0.03, 0.18) if male else rng.uniform(0.12, 0.35))
    if tucked:
        top = top.moved(
            legs.points
            + (top.points - legs.points) * _rise(top, _WAIST_M - 0.02, 0.08)
            - 0.004 * legs.normals() * (1 - _rise(top, _WAIST_M, 0.03))
        )
    leg_end = 0.72 if skirted else 0.57 if look.shorts else 0.092
    cuff = max(look.cuff_m, 0.915)

    def in_top(patch: Patch) -> Floats:
        return np.minimum(_above(patch, hem, cuff), _below_neck(patch, scoop))

    def in_trousers(patch: Patch) -> Floats:
        height = patch.chart[:, 2]
        return np.minimum(height - leg_end, _WAIST_M - height) - _arms(patch)

    colour = look.top + rng.uniform(0.2, 0.7) * (look.top.mean() - look.top)
    colour = rng.choice(_NEUTRALS) if rng.random() < 0.35 else colour
    fabric = "knit" if kind == "jumper" else "plain"
    if look.band is not None and kind != "jumper":
        fabric = "check" if kind == "shirt" else "stripes"
    shirt = top.cut(in_top(top)).painted(fabric, colour)
    covered_m = np.minimum(_above(skin, leg_end, cuff), _below_neck(skin, scoop))
    parts = [skin.cut(0.012 - covered_m)]
    if skirted:
        parts += _skirt(legs, rng.uniform(0.5, 0.62), rng.choice([look.trousers, 0.6 * look.top[::-1]]), rng)
    else:
        jeans = look.trousers[2] > 1.5 * look.trousers[0]
        trousers = legs.cut(in_trousers(legs)).painted("denim" if jeans else "plain", look.trousers)
        if not tucked:
            trousers = trousers.where((trousers.chart[trousers.triangles, 2] < hem + 0.03).any(axis=1))
        parts += _hemmed(trousers)
    if tucked and not skirted:
        belt = legs.cut(_WAIST_M - legs.chart[:, 2] - _arms(legs))
        belt = belt.cut(belt.chart[:, 2] - _WAIST_M + 0.032)
        parts += _hemmed(_inflated(belt, 0.008).painted("leather", (0.03, 0.016, 0.01)))
    if kind == "jacket":
        parts += _jacket(top, shirt, cuff, rng.choice([*_COATS, 0.5 * look.top]), rng)
    else:
        parts += _hemmed(shirt)
    if kind == "shirt":
        parts += [_collar(shirt, 0.004), _buttons(shirt, hem)]
    return [*parts, *(side for piece in _shoe(look.shoes, rng) for side in (piece, piece.mirrored()))]


def _arms(patch: Patch) -> Floats:
    return patch.share(*bones.ARM, *bones.FOREARM)


def _rise(patch: Patch, from_m: float, over_m: float) -> Floats:
    return ease((patch.chart[:, 2:] - from_m) / over_m)


def _above(patch: Patch, hem_m: float, cuff_m: float) -> Floats:
    return patch.chart[:, 2] - np.where(_arms(patch) > 0.5, cuff_m, hem_m)


def _below_neck(patch: Patch, scoop_m: float) -> Floats:
    x, y, z = patch.chart.T
    line = 1.5 - 0.42 * x - scoop_m * ease((x + 0.04) / 0.1)
    return line - z + 12 * np.maximum(np.abs(y) - 0.05, 0) ** 2 * ease((1.53 - z) / 0.03)


def _inflated(patch: Patch, by_m: Floats | float) -> Patch:
    return patch.moved(patch.points + patch.normals() * np.reshape(by_m, (-1, 1)))


def _cloth(skin: Patch) -> Patch:
    """The surface from the neck to the wrists, without the detail that cloth hides."""
    inside = np.minimum(_above(skin, 0, 0.88), 1.56 - skin.chart[:, 2])
    cloth = skin.where((inside[skin.triangles] > 0).all(axis=1))
    trunk = (1 - _arms(cloth)) * (_rise(cloth, 0.78, 0.06) - _rise(cloth, 1.33, 0.08))[:, 0]
    cloth = cloth.relaxed(30, trunk * (cloth.chart[:, 0] > 0)).relaxed(10, shrink=False)
    return _inflated(cloth.relaxed(2, 0.6), 0.006)


def _outline(points: Floats, heights: Floats, axis: Floats, taper: float) -> Floats:
    """(heights, spokes) reach of a convex sleeve around the points, which narrows downwards by `taper` at most."""
    reach = np.einsum("pi,si->ps", points[:, :2] - axis, _SPOKES)
    table = np.full((len(heights), len(_SPOKES)), -1.0)
    np.maximum.at(table, np.searchsorted(heights, points[:, 2]).clip(0, len(heights) - 1), reach)
    fall = taper * heights[:, None]
    table = np.maximum.accumulate((table - fall)[::-1])[::-1] + fall
    table = np.mean([np.roll(table, turn, axis=1) for turn in range(-2, 3)], axis=0)
    return smooth(np.maximum(table, 0.01), 1.8, hold_ends=True)


def _on_outline(table: Floats, heights: Floats, at_m: Floats, outwards: Floats) -> Floats:
    """How far the outline lies along each direction, at each height."""
    reach = np.column_stack([np.interp(at_m, heights, column) for column in table.T])
    return (reach / np.maximum(np.einsum("pi,si->ps", outwards, _SPOKES), 1e-3)).min(axis=1)


def _hung(patch: Patch, part: Floats, pull: Floats, taper: float, ease_m: float) -> Patch:
    """Vertices drawn by `pull` onto the outline of the vertices that are mostly `part`."""
    own = patch.points[part > 0.5]
    heights = np.arange(own[:, 2].min(), own[:, 2].max(), _SLICE_M)
    lower = own[own[:, 2] < np.median(own[:, 2]), :2]
    axis = (lower.min(axis=0) + lower.max(axis=0)) / 2
    points, on = patch.points.copy(), pull > 0
    outwards = points[on, :2] - axis
    reach = _on_outline(_outline(own, heights, axis, taper), heights, points[on, 2], unit(outwards)) + ease_m
    points[on, :2] += unit(outwards) * ((reach - length(outwards)) * pull[on])[:, None]
    return patch.moved(points)


def _hang_legs(cloth: Patch, taper: float) -> Patch:
    height, trunk = cloth.chart[:, 2], _arms(cloth) < 0.5
    for side in bones.SIDES:
        leg = 1.0 * trunk * (side * cloth.chart[:, 1] > 0) * (height < 0.82)
        cloth = _hung(cloth, leg, leg * ease((0.8 - height) / 0.15), taper / 3, 0.003)
    seat = 1.0 * trunk * (height > 0.84) * (height < 1.12)
    return _hung(
        cloth, seat, seat * ease((height - 0.85) / 0.07) * ease((1.12 - height) / 0.05), 0.7, 0
    ).relaxed(2, 0.5)


def _hang_top(cloth: Patch, taper: float) -> Patch:
    height, arms = cloth.chart[:, 2], _arms(cloth)
    trunk = ease(1 - 2 * arms) * (height > 0.86) * (height < 1.46)
    cloth = _hung(cloth, trunk, trunk * ease((1.42 - height) / 0.1), taper, 0.009)
    for n in range(2):
        arm = cloth.share(bones.ARM[n], bones.FOREARM[n]) * (height < 1.33)
        cloth = _hung(cloth, arm, (arm > 0.5) * ease((1.33 - height) / 0.1), 0.15, 0.003)
    return cloth.relaxed(5, ease((1.42 - height) / 0.08) * ease((height - 1.1) / 0.1)).relaxed(
        3, shrink=False
    )


def _hemmed(garment: Patch) -> list[Patch]:
    """With its open edges turned in, which gives it a thickness and shuts the gap to the body."""
    return [garment, garment.flap([garment.points - 0.014 * garment.normals()])]


def _collar(garment: Patch, gap_m: float, size: float = 1.0) -> Patch:
    x, y, z = garment.chart.T
    outwards = unit(garment.chart * [1, 1, 0] - [0.022, 0, 0])
    front = ease((x - 0.02) / 0.05)[:, None]
    apart = np.sign(y)[:, None] * front * [0, 1, 0]
    fold = garment.points + size * (0.024 - 0.016 * front) * [0, 0, 1] + 0.002 * outwards
    edge = garment.points + size * (
        (0.016 + 0.016 * front) * outwards - 0.026 * front * [0, 0, 1] + 0.014 * apart
    )
    rows = [fold, fold + 0.005 * outwards, edge + 0.004 * UP]
    collar = garment.flap(rows, (z > 1.43) & (np.abs(y) < 0.1) & ((np.abs(y) > gap_m) | (x < 0)))
    return replace(collar, hem_m=np.ones_like(collar.hem_m))


def _buttons(shirt: Patch, hem_m: float) -> Patch:
    middle = (np.abs(shirt.chart[:, 1]) < 0.003) & (shirt.chart[:, 0] > 0.02)
    line = shirt.points[middle][np.argsort(shirt.points[middle, 2])]
    heights = np.arange(line[-1, 2] - 0.03, hem_m + 0.06, -0.08)
    places = np.column_stack([np.interp(heights, line[:, 2], axis) for axis in line.T])
    buttons = ball(places[:, None, None], (0.004, 0.006, 0.006), bones.CHEST, np.array([0, 1.0, 2]), 8)
    weights = shirt.weights[nearest(buttons.points, shirt.points)]
    return replace(buttons, weights=weights).painted("leather", 0.6 * _WHITE)


def _jacket(top: Patch, shirt: Patch, cuff_m: float, colour: Floats, rng: Generator) -> list[Patch]:
    """Open down the front, over what shows of the shirt."""
    width = rng.uniform(0.015, 0.04)

    def beside_opening(patch: Patch) -> Floats:
        x, y, z = patch.chart.T
        return np.abs(y) - width - 0.02 * ease((z - 1.2) / 0.25) + 2 * np.maximum(0.03 - x, 0)

    jacket = _inflated(top, 0.008).cut(np.minimum(_above(top, 0.9, cuff_m), _below_neck(top, 0)))
    jacket = jacket.cut(beside_opening(jacket)).painted(
        rng.choice(["plain", "plain", "denim", "leather"]), colour
    )
    shown = shirt.where(beside_opening(shirt)[shirt.triangles].min(axis=1) < 0.03)
    return [*_hemmed(jacket), _collar(jacket, 0, 1.2), *_hemmed(shown)]


def _skirt(legs: Patch, end_m: float, colour: Floats, rng: Generator) -> list[Patch]:
    """It follows the thighs more and more towards its hem, so that they stay under it."""
    own = legs.points[(_arms(legs) < 0.5) & (legs.chart[:, 2] < _WAIST_M + 0.03)]
    waist = legs.points[np.abs(legs.chart[:, 2] - _WAIST_M) < 0.02, 2].mean() - 0.01
    slices, heights = np.arange(end_m - 0.1, waist + 0.02, _SLICE_M), np.linspace(end_m, waist, 16)
    table = _outline(own[own[:, 2] > slices[0]], slices, np.zeros(2), -rng.uniform(0.03, 0.12))
    z, outwards = heights.repeat(len(_SPOKES)), np.tile(_SPOKES, (len(heights), 1))
    drop = ease((0.98 - z) / 0.25)
    pleats = np.tile(np.sin(12 * _TURNS + np.sin(3 * _TURNS + rng.uniform(0, 6))), len(heights))
    reach = (
        _on_outline(table, slices, z, outwards)
        + 0.002
        + drop * (0.012 + 0.05 * (waist - z) * (1 + 0.5 * pleats))
    )
    points = np.column_stack([outwards * reach[:, None], z])
    skirt = Patch.of_grids(points.reshape(len(heights), -1, 3), bones.PELVIS, closed=True)
    left = ease(0.5 + points[:, 1] / 0.16)
    skirt.weights[:, [bones.PELVIS, *bones.THIGH]] = np.column_stack(
        [1 - drop, drop * left, drop * (1 - left)]
    )
    return _hemmed(
        replace(skirt, hem_m=np.minimum(z - end_m, (waist - z) / 2)).painted(
            rng.choice(["plain", "check"]), colour
        )
    )


def _shoe(colour: Floats, rng: Generator) -> list[Patch]:
    """The left one. Its sole is flat between the ends that the gait rolls over."""
    turn = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    along, across = (np.sign(f(turn)) * np.abs(f(turn)) ** 0.8 for f in (np.cos, np.sin))

    def rings(table: list[tuple[float, ...]]) -> Patch:
        z, back, front, width = np.array(table).T[..., None]
        x = (back + front) / 2 + along * (front - back) / 2
        y = bones.HIP_Y_M + across * width * np.interp(x, (-0.06, 0.11, 0.19), (0.85, 1.05, 0.9))
        return Patch.of_grids(np.stack(np.broadcast_arrays(x, y, z), axis=-1), bones.FOOT[0], closed=True)

    trainer = colour[0] > 0.1 or rng.random() < 0.4
    colour = colour if trainer else colour * rng.choice([(1, 1, 1), (2.5, 1.1, 0.5)])
    height, _, front, _ = np.array(_UPPER[:6]).T
    z, y = np.meshgrid(np.linspace(0.066, 0.098, 5), [-0.016, -0.007, 0.007, 0.016], indexing="ij")
    laces = np.stack([np.interp(z, height, front) + 0.002 - 30 * y**2, bones.HIP_Y_M + y, z + 0.001], axis=-1)
    under = rings([(0, 0.06, 0.06, 0), _SOLE[0]])
    edge = rings([*_SOLE, _UPPER[0]])
    sole = _WHITE if trainer else 0.015
    return [
        under.painted("leather", 0.03),
        edge.painted("leather", sole),
        rings([*_UPPER]).painted("plain" if trainer else "leather", colour),
        tube(laces, 0.002, bones.FOOT[0], 4).painted("plain", sole),
    ]
