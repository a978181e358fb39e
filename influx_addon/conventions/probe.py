"""Rays through the part of a scene that holds its detail. No step depends on the scene's scale."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Floats, length
from ..motion.geometry.enclosure import ring
from ..motion.geometry.rays import Hits, Surfaces

X, Y, Z = np.eye(3)
LEVEL = 0.95
"""The least |z| of a floor's normal."""
UPRIGHT = 0.3
"""The greatest |z| of a wall's normal."""
AFAR = 1.6
"""Beyond this many times the landmarks' extent, a surface is not one of their walls."""

_LANDMARKS = 1500
_MIN_CONTENTS = 8
_SPHERE_TRIALS = 300
_MAX_LAYERS = 12


@dataclass(frozen=True)
class Probe:
    surfaces: Surfaces
    landmarks: Floats
    """Without a sky dome or far strays."""
    rotation: Floats = field(default_factory=lambda: np.eye(3))
    """From the scene's axes to those in which the probe takes and gives everything."""

    @property
    def low(self) -> Floats:
        return self.landmarks.min(axis=0)

    @property
    def sides(self) -> Floats:
        return np.ptp(self.landmarks, axis=0)

    def turned(self, rotation: Floats) -> "Probe":
        return replace(self, landmarks=self.landmarks @ rotation.T, rotation=rotation @ self.rotation)

    def cast(self, origins: Floats, directions: Floats) -> Hits:
        hits = self.surfaces.cast(origins @ self.rotation, directions @ self.rotation, 0)
        return Hits(hits.distance, hits.normal @ self.rotation.T)

    def layers(self, origins: Floats, directions: Floats, far: float = np.inf) -> Hits:
        """Every surface along each ray up to `far`, nearest first: (rays, layers)."""
        origins, directions = np.broadcast_arrays(origins, directions)
        distance = np.full((len(origins), _MAX_LAYERS), np.inf)
        normal = np.zeros((*distance.shape, 3))
        rays, gone = np.arange(len(origins)), np.zeros(len(origins))
        for layer in range(_MAX_LAYERS):
            hits = self.cast(origins[rays] + gone[:, None] * directions[rays], directions[rays])
            gone = gone + hits.distance
            within = gone < far
            rays, gone = rays[within], gone[within]
            distance[rays, layer], normal[rays, layer] = gone, hits.normal[within]
            if not len(rays):
                break
            gone += 2e-4 * self.sides.max()
        return Hits(distance, normal)

    def grid(self, count: int, height: float) -> Floats:
        """`count` squared points over the footprint, at a share of the landmarks' height."""
        # Off centre, so that rays do not run along the seams of a regular mesh.
        x, y = np.meshgrid((np.arange(count) + 0.47) / count, (np.arange(count) + 0.56) / count)
        return self.low + np.column_stack([x.ravel(), y.ravel(), np.full(x.size, height)]) * self.sides

    def widened(self) -> "Probe | None":
        """The probe of what closes the landmarks in from afar, as a room does a statue with most of its triangles."""
        directions = np.concatenate([ring(24, rise) for rise in (-3, -1, -0.3, 0.1, 0.4, 1, 3)])
        start = self.low + self.sides * [0.5, 0.5, 1.05]
        hits = self.cast(start, directions)
        if hits.found.mean() < 0.5:
            return None
        wide = replace(self, landmarks=start + directions[hits.found] * hits.distance[hits.found, None])
        return wide if wide.sides.max() > AFAR * self.sides.max() else None


def probe_of(surfaces: Surfaces) -> Probe:
    # The seed is fixed, since all videos of one scene must agree on its size.
    rng = np.random.default_rng(0)
    points = _without_dome(surfaces.landmarks(rng, _LANDMARKS), rng)
    away = length(points - np.median(points, axis=0))
    return Probe(surfaces, points[away <= 5 * np.percentile(away, 65)])


def _without_dome(points: Floats, rng: np.random.Generator) -> Floats:
    """A sky dome may have most of a scene's triangles. RANSAC finds it as a sphere with a flat scene in it."""
    local = points - np.median(points, axis=0)
    local /= np.percentile(length(local), 90) or 1.0
    picks = rng.choice(local, (_SPHERE_TRIALS, 4))
    system = np.concatenate([2 * picks, np.ones((_SPHERE_TRIALS, 4, 1))], axis=2)
    centres = (np.linalg.pinv(system) @ (picks**2).sum(axis=2, keepdims=True))[:, :3, 0]
    radii = length(picks[:, 0] - centres) + 1e-12
    offsets = (local - centres[:, None]) / radii[:, None, None]
    shares = length(offsets)
    inliers = np.abs(shares - 1) < 0.03
    # Any small scene lies on some huge sphere, but only on one side of it.
    surrounds = length((offsets * inliers[..., None]).sum(axis=1)) < 0.75 * inliers.sum(axis=1)
    on_sphere = inliers.mean(axis=1) * surrounds
    best = on_sphere.argmax()
    inside = shares[best] < 0.6
    if on_sphere[best] < 0.25 or inside.sum() < _MIN_CONTENTS:
        return points
    # The walls of a room can pass for a part of a sphere, but then many landmarks lie near it and not on it.
    is_clean = (np.abs(shares[best] - 1) < 0.3).mean() < 1.3 * on_sphere[best]
    return points[inside] if is_clean and np.ptp(local[inside], axis=0).min() < 0.2 * radii[best] else points
