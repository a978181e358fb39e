"""Hair, beards and hats. Hair is a cap on the scalp, under locks that are combed over it and then fall."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ...arrays import Floats, dot, length, unit
from ..curves import ease
from . import skeleton as bones
from .body_model import Body
from .face import beard_area
from .patches import Patch, ball, nearest, tube

STYLES = ("cropped", "short", "parted", "curly", "balding", "bob", "long", "ponytail", "bun")
_LENGTHS_M = {"short": 0.035, "parted": 0.075, "balding": 0.025, "bob": 0.19, "long": 0.36}
_CENTRE = np.array([0.05, 0, 1.65])
# The hairline's height, by the angle from straight ahead.
_HAIRLINE = (
    (0, 0.55, 0.8, 1.05, 1.25, 1.38, 1.5, 1.85, 2.2, np.pi),
    (*(1.702, 1.702, 1.688, 1.662, 1.622, 1.622, 1.65, 1.645, 1.585, 1.565),),
)
_DOWN = np.array([0, 0, -1.0])


def _bearing(chart: Floats) -> Floats:
    return np.abs(np.arctan2(chart[:, 1], chart[:, 0] - _CENTRE[0]))


def _head(body: Body) -> Patch:
    skin = body.skin
    return skin.where(((skin.chart[:, 2] > 1.49) & (body.masks["ears"] < 0.3))[skin.triangles].min(axis=1))


def _scattered(patch: Patch, count: int, rng: Generator) -> tuple[Floats, Floats, Floats]:
    """Points spread evenly over a patch, with their normals and their places on the mean body."""
    a, b, c = np.moveaxis(patch.points[patch.triangles], 1, 0)
    areas = length(np.cross(b - a, c - a))
    corners = patch.triangles[rng.choice(len(areas), count, p=areas / areas.sum())]
    shares = rng.dirichlet(np.ones(3), count)
    points, normals, chart = (
        np.einsum("pc,pci->pi", shares, values[corners])
        for values in (patch.points, patch.normals(), patch.chart)
    )
    return points, unit(normals), chart


def _locks(lines: Floats, normals: Floats, width_m: float, colour: Floats, rng: Generator) -> Patch:
    """Ribbons along (locks, points, 3) lines, which face along the normals and end in a tip."""
    across = unit(np.cross(np.gradient(lines, axis=1), normals + rng.normal(0, 0.2, (len(lines), 1, 3))))
    half = (
        across
        * width_m
        / 2
        * np.interp(np.linspace(0, 1, lines.shape[1]), (0, 0.2, 0.7, 1), (0.5, 1, 0.9, 0.15))[:, None]
    )
    locks = Patch.of_grids(np.stack([lines - half, lines + half], axis=2), bones.HEAD)
    # The chart is the same all along an edge, so that the material's noise makes strands of it.
    chart = np.broadcast_to(lines[:, :1, None] + np.array([[0], [width_m]]), (*lines.shape[:2], 2, 3))
    shades = rng.uniform(0.7, 1.3, len(lines)).repeat(2 * lines.shape[1])
    on_chest = 0.8 * ease((1.56 - locks.points[:, 2]) / 0.12) * (width_m > 0.004)
    locks.weights[:, [bones.HEAD, bones.CHEST]] = np.column_stack([1 - on_chest, on_chest])
    return replace(locks, chart=chart.reshape(-1, 3)).painted("hair", colour * shades[:, None])


def hairstyle(body: Body, style: str, colour: Floats, hatted: bool, rng: Generator) -> list[Patch]:
    head = _head(body)
    inside = head.chart[:, 2] - np.interp(_bearing(head.chart), *_HAIRLINE)
    if style == "balding":
        inside = np.minimum(inside, 1.7 - 0.35 * head.chart[:, 0] - head.chart[:, 2])
    scalp = head.cut(inside)
    depth = ease(scalp.hem_m / 0.025)[:, None]
    bulk = rng.uniform(0.012, 0.03) if style == "curly" and not hatted else 0.002
    cap = scalp.moved(scalp.points + scalp.normals() * (0.0006 + bulk * depth))
    # The skin shows through at the hairline.
    edge = 0.35 * (1 - ease(scalp.hem_m / 0.008))[:, None]
    parts = [cap.painted("hair", 0.7 * colour * (1 - edge) + scalp.colours * edge)]
    rooted = cap.cut(-_under_hat(cap.chart) + 0.005) if hatted else cap
    if style in ("cropped", "curly"):
        return [*parts, _tufts(rooted, 2200, 0.009 if style == "curly" else 0.005, colour, rng, 0.0035)]
    gathered = style in ("ponytail", "bun")
    knot = head.points[
        nearest(np.array([(-0.05, 0, 1.63 if hatted else rng.uniform(1.64, 1.71))]), head.chart)[0]
    ]
    parts.append(_combed(body, rooted, style, knot if gathered else None, colour, rng))
    return [*parts, *(_gathered(knot, style, colour, rng) if gathered else [])]


def _tufts(patch: Patch, count: int, size_m: float, colour: Floats, rng: Generator, width_m: float) -> Patch:
    roots, normals, _ = _scattered(patch, count, rng)
    lean = unit(np.cross(normals, np.cross(rng.normal(size=roots.shape) + _DOWN, normals)))
    lines = np.stack([roots, roots + size_m * (lean + 0.35 * normals)], axis=1)
    return _locks(lines, normals[:, None], width_m, colour, rng)


def _combed(
    body: Body, scalp: Patch, style: str, knot: Floats | None, colour: Floats, rng: Generator
) -> Patch:
    length_m = _LENGTHS_M.get(style, 0.2) * rng.uniform(0.9, 1.15)
    loose = knot is None and length_m > 0.1
    count, steps = (1500, 3) if length_m < 0.1 else (650, 9 if loose else 6)
    at, normal, chart = _scattered(scalp, count, rng)
    skin = body.skin
    solid = np.flatnonzero(
        (skin.chart[:, 2] > 1.25) & (body.masks["ears"] < 0.3) & (skin.chart[:, 0] < 0.11)
        | (skin.chart[:, 2] > 1.665)
    )
    solid = solid[np.unique(np.rint(skin.points[solid] / 0.012), axis=0, return_index=True)[1]]
    # Clothes lie over the shoulders.
    normals = skin.normals()[solid]
    surface = skin.points[solid] + 0.02 * normals * ease((1.52 - skin.chart[solid, 2:]) / 0.04)
    parting = rng.choice([-0.03, 0.03, 0.0 if loose else 0.035])
    side, front = np.sign(chart[:, 1:2] - parting), ease((chart[:, :1] - 0.03) / 0.08)
    lift = rng.uniform(0.002, 0.014 if loose else 0.005 if knot is not None else 0.011, (count, 1))
    step = np.full((count, 1), length_m / steps) * rng.uniform(0.85, 1.1, (count, 1))
    if knot is not None:
        step = 1.2 * length(knot - at)[:, None] / steps
    elif loose:
        step = np.maximum(step - 0.85 * (1.74 - chart[:, 2:]) / steps, 0.004)
    else:
        step *= np.interp(chart[:, 2:], (1.6, 1.71), (0.35, 1))
    stray = rng.normal(0, 0.05 if length_m > 0.1 else 0.15, (count, 3))
    line, facing = [at], [normal]
    for number in range(1, steps + 1):
        high = ease((at[:, 2:] - body.eye[2] + 0.01) / 0.07)
        if knot is not None:
            comb = unit(knot - at)
        elif style == "short":
            comb = unit(at - scalp.points[np.argmax(scalp.chart @ (-0.6, 0.1, 1))]) + 0.3 * _DOWN
        else:
            before_ears = ease((at[:, :1] - body.eye[0] + 0.075) / 0.05)
            comb = (
                0.6 * _DOWN + high * side * (0.3 + front) * (0, 1, 0) - (0.1 + 0.65 * before_ears) * (1, 0, 0)
            )
        # On a shoulder it slides to the back, and not out along the arm.
        low = loose * ease((1.62 - at[:, 2:]) / 0.04)
        comb = comb + stray - 0.5 * low * (1, 0, 0) * ease((at[:, :1] + 0.05) / 0.04)
        hugging = np.maximum(high, not loose)
        inwards = dot(comb, normal)[:, None]
        at = at + step * unit(comb - normal * np.where(inwards < 0, 1, hugging) * inwards)
        below = nearest(at, surface)
        normal = normals[below]
        gap = lift * min(1, 2 * number / steps) + 0.003 - dot(at - surface[below], normal)[:, None]
        at = at + normal * np.where(gap > 0, 1, hugging) * gap
        at = at - low * (0, 1, 0) * (at - line[-1] * 0.97)
        line.append(at)
        facing.append(
            unit(normal * hugging + (1 - hugging) * unit((at - body.eye + (0.08, 0.03, 0)) * (1, 1, 0)))
        )
    return _locks(
        np.stack(line, axis=1), np.stack(facing, axis=1), 0.009 if length_m > 0.1 else 0.004, colour, rng
    )


def _gathered(knot: Floats, style: str, colour: Floats, rng: Generator) -> list[Patch]:
    """A bun or a ponytail."""
    along, turn = np.linspace(0, 1, 8)[:, None], rng.uniform(0, 2 * np.pi, (140, 1, 1))
    if style == "bun":
        turn, polar = turn + 1.5 * along, np.pi * (0.9 - 0.85 * along)
        out = np.cos(polar) * (-1, 0, 0) + np.sin(polar) * (
            np.cos(turn) * (0, 1, 0) + np.sin(turn) * (0, 0, 1)
        )
        centre = knot - (0.022, 0, 0)
        core = ball(centre, 0.031, bones.HEAD, np.linspace(0, np.pi, 7), 10)
        lines = centre + out * rng.uniform(0.032, 0.038, (len(turn), 1, 1))
    else:
        spine = knot + 0.06 * np.sqrt(along) * (-1, 0, 0) + rng.uniform(0.18, 0.28) * along**1.6 * _DOWN
        radius = np.interp(along, (0, 0.15, 0.45, 1), (0.014, 0.014, 0.027, 0.008))
        across = np.cross(unit(np.gradient(spine, axis=0)), (0, 1, 0))
        out = np.cos(turn) * across + np.sin(turn) * (0, 1, 0)
        core = tube(spine, 0.6 * radius, bones.HEAD)
        lines = spine + out * radius * rng.uniform(0.7, 1.15, (len(turn), 1, 1))
    locks = _locks(lines, out, 0.008, colour, rng)
    return [
        core.painted("hair", 0.6 * colour),
        replace(locks, weights=np.eye(bones.BONES)[[bones.HEAD] * len(locks.points)]),
    ]


def beard(body: Body, colour: Floats, rng: Generator) -> Patch:
    skin = body.skin
    return _tufts(
        skin.cut(beard_area(skin.chart) - 0.6 - 2 * body.masks["lips"]), 2600, 0.0045, colour, rng, 0.0018
    )


def _under_hat(chart: Floats) -> Floats:
    return chart[:, 2] - 1.652 - 0.24 * chart[:, 0]


def hat(body: Body, colour: Floats, rng: Generator) -> list[Patch]:
    """A peaked cap or a woollen one."""
    head, woollen = _head(body), rng.random() < 0.5
    crown = head.moved(head.points + 0.011 * head.normals()).cut(_under_hat(head.chart))
    crown = crown.moved(crown.points + 0.15 * woollen * crown.hem_m[:, None] * -_DOWN)
    outwards = unit((crown.chart - _CENTRE) * (1, 1, 0))
    if woollen:
        crown = crown.painted("knit", colour)
        rows = [crown.points + 0.006 * outwards, crown.points + 0.002 * outwards - 0.035 * _DOWN]
        return [
            crown,
            crown.flap([*rows, rows[1] - 0.01 * outwards]),
            crown.flap([crown.points - 0.012 * outwards]),
        ]
    crown = crown.painted("plain", colour)
    reach = np.sqrt(np.maximum(np.cos(np.minimum(1.4 * _bearing(crown.chart), 2)), 0))[:, None]
    peak = crown.points + reach * ((0.06, 0, -0.012) + 0.01 * outwards)
    return [crown, crown.flap([peak, peak + 0.003 * _DOWN, crown.points - 0.012 * outwards + 0.003 * _DOWN])]
