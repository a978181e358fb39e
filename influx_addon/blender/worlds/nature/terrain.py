"""The lie of the land: a gentle middle with a trail and perhaps a lake, then hills, then mountains."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ....arrays import Floats, length, unit
from ..mesh import UP, Mesh, xyz
from ..paint import Finish, Paint, blend, rgb
from ..sampling import NoiseField, heading, smoothstep
from ..shapes import patches, sheet
from .biomes import Biome

_RADIUS_M = 3000.0
_SNOW = rgb("e6eaf0")


@dataclass(frozen=True)
class Terrain:
    """Its functions take (..., 3) points at z = 0. Water lies at z = 0, and only the lake's bed is lower."""

    biome: Biome
    swell: NoiseField
    hills: NoiseField
    peaks: NoiseField
    woods: NoiseField
    sward: NoiseField
    trail_axis: Floats
    trail_phase: float
    lake_centre: Floats
    lake_radius_m: float

    @classmethod
    def draw(cls, rng: Generator, biome: Biome) -> "Terrain":
        axis = heading(np.array(rng.uniform(0, 2 * np.pi)))
        radius_m = rng.uniform(11, 40) if rng.random() < 0.55 else 0.0
        return cls(
            biome,
            swell=NoiseField.draw(rng, 34, 2, 0.35),
            hills=NoiseField.draw(rng, 330, 3, 0.42),
            peaks=NoiseField.draw(rng, 2600, 4, 0.5),
            woods=NoiseField.draw(rng, 240, 4, 0.85),
            sward=NoiseField.draw(rng, 13, 2, 0.7),
            trail_axis=axis,
            trail_phase=rng.uniform(0, 2 * np.pi),
            lake_centre=axis * (radius_m + 9),
            lake_radius_m=radius_m,
        )

    def height(self, points: Floats) -> Floats:
        distance_m = length(points)
        land = 0.25 + np.logaddexp(0, 0.9 + 0.75 * self.swell(points))
        relief_m = 13 * smoothstep(distance_m, 22, 260) * (1 - 0.7 * self.valley(points))
        land += relief_m * np.logaddexp(0, 1.5 * self.hills(points))
        ridges = np.exp(-0.7 * np.hypot(self.peaks(points) - 1.2, 0.15))
        land += smoothstep(distance_m, 450, 2000) * self.biome.mountains_m * (0.25 + 0.75 * ridges)
        if not self.lake_radius_m:
            return land
        shore_m = length(points - self.lake_centre) - self.lake_radius_m + 1.2 * self.swell(points * 1.3)
        return (land + 0.6) * smoothstep(shore_m, -5, 13) - 0.6

    def valley(self, points: Floats) -> Floats:
        """1 on the lake's side, where the land stays low and open for a view of the mountains."""
        return smoothstep(unit(points) @ self.trail_axis, 0.1, 0.7)

    def normal(self, points: Floats) -> Floats:
        dx, dy = (self.height(points + step) - self.height(points - step) for step in 0.4 * np.eye(3)[:2])
        return unit(xyz(-dx, -dy, 0.8))

    def trail(self, ahead_m: Floats, aside_m: Floats) -> Floats:
        """Points beside the middle of the trail."""
        across = self._bend_m(ahead_m) + aside_m
        return np.outer(across, self.trail_axis) + np.outer(ahead_m, np.cross(UP, self.trail_axis))

    def _bend_m(self, ahead_m: Floats) -> Floats:
        return 3 * np.sin(ahead_m / 7 + self.trail_phase)

    def off_trail_m(self, points: Floats) -> Floats:
        across = points @ self.trail_axis
        ahead = np.cross(self.trail_axis, points)[..., 2]
        return np.abs(across - self._bend_m(ahead)) + length(points) / 90

    def wooded(self, points: Floats) -> Floats:
        """From 0 in the open to 1 in forest."""
        return smoothstep(self.woods(points) + 3 * (self.biome.woodland - 0.5), -0.4, 0.5)

    def grassy(self, points: Floats) -> Floats:
        """From 0 on bare ground to 1 in full grass."""
        turf = smoothstep(self.sward(points) + 4 * (self.biome.grassland - 0.5), -0.4, 0.4)
        return turf * smoothstep(self.off_trail_m(points), 0.7, 1.7)

    def ground(self) -> Mesh:
        """Rings that widen with distance, so that each triangle looks about as large from the middle."""
        radii_m = 9 * np.sinh(np.linspace(np.arcsinh(_RADIUS_M / 9), 0.001, 132))
        flat = radii_m[:, None, None] * heading(np.linspace(0, 2 * np.pi, 288, endpoint=False))
        points = xyz(flat[..., 0], flat[..., 1], self.height(flat))
        steepness = 1 - np.abs(unit(np.cross(*np.gradient(points, axis=(0, 1))))[..., 2])
        land = sheet(Paint(self.biome.ground, _SNOW), points, wrap=True)
        return replace(land, colours=self._colours(flat, points[..., 2], steepness).reshape(-1, 3))

    def water(self) -> Mesh:
        span_m = 2 * self.lake_radius_m + 24
        return patches(Paint.of(Finish.WATER, "1c3330"), (span_m, span_m, 0), self.lake_centre)

    def _colours(self, flat: Floats, height_m: Floats, steepness: Floats) -> Floats:
        biome, distance_m = self.biome, length(flat)
        far = smoothstep(distance_m, 25, 70)
        if biome.ground is Finish.SNOW:
            colours = blend(biome.earth[0], _SNOW, smoothstep(self.off_trail_m(flat), 0.4, 1))
        else:
            turf = blend(biome.grass[0], biome.grass[-1], smoothstep(self.hills(flat * 5), -1, 1.5))
            cover = np.maximum(0.75 * self.grassy(flat), far) * smoothstep(height_m, 0.02, 0.3)
            colours = blend(biome.earth[0], turf * (0.5 + 0.5 * far[..., None]), cover)
        forest = self.wooded(flat) * smoothstep(distance_m, 250, 600)
        colours = blend(colours, rgb("34482a"), 0.8 * forest)
        colours = blend(colours, biome.rock[0] * 0.7, smoothstep(steepness, 0.14, 0.3))
        snowline = smoothstep(height_m + 35 * self.woods(flat) - 200 * steepness, 400, 440)
        return blend(colours, _SNOW, snowline)
