"""Shadow maps: how much of one lamp a walker hides, for any camera to look up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import cv2
import numpy as np

from ...arrays import Floats, Ints, length, unit
from ...motion.geometry.rays import UP
from ...motion.people import skeleton
from ...optics.cameras import intrinsic_matrix
from .bodies import Body
from .plates import Light

_TEXEL_M = (0.014, 0.05)
_LONGEST_M = 15.0
_MAX_BLUR_M = 0.6
# A shadow softens with the distance from what casts it, so the capsules are blurred in layers, by their height.
_LAYER_HEIGHTS_M = np.array([0.06, 0.3, 0.8, 1.35])
_LAYERS = np.abs(skeleton.CAPSULE_ENDS_M[..., 2].mean(axis=1)[:, None] - _LAYER_HEIGHTS_M).argmin(axis=1)
_CORNERS = np.array(list(product((0, 1), repeat=3)))


@dataclass(frozen=True)
class ShadowMap:
    body: Body
    towards: Floats
    """From the body's centre to the lamp, of length 1."""
    nearness: float
    """One over the lamp's distance in metres."""
    radius_rad: float
    strength: float = 1.0

    @cached_property
    def blurs_m(self) -> Floats:
        throws = np.minimum(_LAYER_HEIGHTS_M / max(self.towards[2], 1e-3), 3 * _LAYER_HEIGHTS_M + 0.5)
        return np.minimum(throws * self.radius_rad / 2, _MAX_BLUR_M)

    @cached_property
    def hull(self) -> Floats:
        """Points around all that lies in this shadow, down to the floor."""
        ends = self.body.capsules.reshape(-1, 3)
        reach = 0.12 + 2 * self.blurs_m[-1]
        box = np.array([ends.min(axis=0) - reach, ends.max(axis=0) + reach])
        corners = box[_CORNERS, range(3)]
        corners[:, 2] = np.maximum(corners[:, 2], 0)
        away = unit((corners - self.body.centre) * self.nearness - self.towards)
        throws = np.minimum(corners[:, 2] / np.maximum(-away[:, 2], 1e-6), _LONGEST_M)
        return np.concatenate([corners, corners + away * throws[:, None]])

    def on(self, points: Floats) -> Any:
        """The share of the lamp that the body hides from each of (rows, columns, 3) points."""
        shadow, matrix = self._shadow
        hidden = cv2.remap(shadow, cv2.perspectiveTransform(points, matrix), _NO_MAP, cv2.INTER_LINEAR)
        # The image has no depth, so what lies on the lamp's side of the body is taken out by its place.
        level = unit(self.towards * [1, 1, 0])
        ahead = cv2.transform(points, np.append(level, -level @ self.body.centre)[None])
        hidden[points[..., 2] > np.where(ahead > 0.3, 0.12, np.where(ahead > -0.3, 1.9, np.inf))] = 0
        return hidden

    @cached_property
    def _shadow(self) -> tuple[Floats, Floats]:
        """The image, and the projection from the world to its texels."""
        across = unit(np.cross(UP + 1e-6, self.towards))
        axes = np.array([across, np.cross(self.towards, across), -self.nearness * self.towards])
        matrix = np.column_stack([axes, UP - axes @ self.body.centre])
        texel = float(np.clip(self.blurs_m[1] / 1.5, *_TEXEL_M))
        image = self.body.capsules @ axes.T + matrix[:, 3]
        # A lamp within arm's length would blow a limb up without bound.
        sizes = 1 / np.maximum(image[..., 2:], 0.4) / texel
        ends = image[..., :2] * sizes
        radii = self.body.scale * skeleton.CAPSULE_RADII_M * sizes.mean(axis=(1, 2))
        low = (ends.min(axis=1) - radii[:, None]).min(axis=0) - 1
        shape = np.ceil((ends.max(axis=1) + radii[:, None]).max(axis=0) + 2 - low).astype(int)
        covers = _capsule_coverage(ends - low, radii, shape)
        margin = int(2.5 * self.blurs_m[-1] / texel) + 1
        shadow, covered = np.zeros(shape[::-1] + 2 * margin, np.float32), np.zeros(shape[::-1], np.float32)
        for layer, blur_m in enumerate(self.blurs_m):
            union = np.maximum(covered, covers[layer == _LAYERS].max(axis=0))
            added = cv2.copyMakeBorder(union - covered, margin, margin, margin, margin, cv2.BORDER_CONSTANT)
            shadow += cv2.GaussianBlur(added, (0, 0), blur_m / texel + 1e-3, borderType=cv2.BORDER_CONSTANT)
            covered = union
        x, y = margin - low
        return self.strength * np.minimum(shadow, 1), intrinsic_matrix(1 / texel, 1 / texel, x, y) @ matrix


_NO_MAP: Any = None


def shadow_maps_of(bodies: Sequence[Body], light: Light) -> list[list[ShadowMap]]:
    """For each lamp, and last for the glow, everyone's shadow. Each is drawn only once a camera needs it."""
    shadows = []
    for *place, finite, radius in light.lamps:
        offsets = np.array([np.array(place) - finite * body.centre for body in bodies])
        reaches = np.maximum(length(offsets), 0.3)
        shadows.append(list(map(ShadowMap, bodies, unit(offsets), finite / reaches, radius / reaches)))
    return [*shadows, [_in_the_glow(body, light.at(light.glow, body.centre)) for body in bodies]]


def _in_the_glow(body: Body, lean: Floats) -> ShadowMap:
    """The glow taken as an even sky and one large, far lamp. The sky alone would lean half way up."""
    offset = lean - UP / 2
    # The lamp's part solves |offset + part·UP/2| = part.
    part = min(float(2 * offset[2] + np.sqrt(4 * offset[2] ** 2 + 12 * offset @ offset)) / 3, 1)
    towards = unit(offset + (part / 2 + 1e-6) * UP)
    on_floor = part * max(towards[2], 0.3)
    strength = on_floor / (on_floor + (1 - part) / 2) * np.interp(part, (0.15, 0.35), (0, 1))
    return ShadowMap(
        body, towards, 0, 0.3 - 0.25 * part, float(strength * np.interp(towards[2], (-0.1, 0.1), (0, 1)))
    )


def _capsule_coverage(ends: Floats, radii: Floats, size: Ints) -> Floats:
    """(capsules, rows, columns): how much of each texel each capsule covers. Lengths are in texels."""
    (x0, y0), (x1, y1) = np.moveaxis(ends, 0, -1).astype(np.float32)[..., None, None]
    x, y = np.arange(size[0], dtype=np.float32) - x0, np.arange(size[1], dtype=np.float32)[:, None] - y0
    dx, dy = x1 - x0, y1 - y0
    square = dx * dx + dy * dy + 1e-6
    along = np.clip(x * (dx / square) + y * (dy / square), 0, 1)
    distances = np.sqrt((x - along * dx) ** 2 + (y - along * dy) ** 2)
    return np.clip(radii.astype(np.float32)[:, None, None] + 0.5 - distances, 0, 1)
