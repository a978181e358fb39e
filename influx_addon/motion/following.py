"""Routes from which a subject is seen: the one that the style wishes for, bent where something is in the way."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints, length, unit
from ..optics.cameras import Camera
from ..preset.sections.staging import CameraPath
from .curves import smooth, smooth_noise
from .geometry.enclosure import ring
from .geometry.rays import UP
from .routes import Router, arc_lengths
from .subject import Subject

_VANTAGES = 240
_WISHES = 16
_ACROSS = {"centre": 1 / 2, "left": 1 / 3, "right": 2 / 3}
_KNOT_SPACING_S = 0.5
_DEFAULT_SIZE = 0.55
_POINT_DISTANCE_M = 3.0
_MAX_TURN_RAD_S = 0.5
_MAX_ACCELERATION_M_S2 = 4.0
_MAX_SEARCHES = 40
_BEARINGS = 20
_RADII = np.array([0.25, 0.4, 0.6, 0.8, 1, 1.3])
_TRAIL_S = np.array([0.6, 1, 1.5, 2, 3])


@dataclass(frozen=True)
class Follower:
    router: Router
    """Its space is watching the subject."""
    subject: Subject
    path: CameraPath
    camera: Camera
    """At each frame of the video."""
    fps: float

    @property
    def half_view(self) -> Floats:
        """(frames, 2) slopes to the picture's side and top."""
        return np.divide(self.camera.size, 2) / self.camera.focal_px

    def gaze(self, positions: Floats, frames: Ints) -> Floats:
        """(frames, 2) yaw and pitch that frame the subject."""
        framing, order = self.path.framing, np.argsort(frames)
        if framing == "thirds":
            framing = "left" if self.subject.heads_right(positions[order], frames[order]) else "right"
        spots = self.camera[frames].unproject(np.multiply(self.camera.size, [_ACROSS[framing], 0.5]))
        return self.subject.aim(positions, frames, spots, self.half_view[frames], self.fps)

    def sizes(self, positions: Floats) -> Floats:
        """The share of the picture that the subject fills at each frame of the video."""
        spans, setback = self.subject.spans(self.half_view)
        return spans / np.maximum(length(positions - self.subject.centres) - setback, 1e-6)

    def route(self, frames: Ints, modesty: float, begun: Floats | None = None) -> Floats | None:
        """A position for each of a run of frames, or None. With more `modesty` the camera travels less.

        `begun` is the position a frame before the run, and at its first frame.
        """
        count, start = len(frames), None if begun is None else begun[1]
        knots = np.unique(np.linspace(0, count - 1, 2 + int(count / self.fps / _KNOT_SPACING_S)).astype(int))
        pivots = smooth(self.subject.centres[frames], 0.6 * self.fps, hold_ends=True)
        distances = self._distances()[frames]
        anchor = 0 if start is not None else int(self.router.rng.choice(knots))
        vantages = self._vantages(frames[anchor], distances[anchor]) if start is None else [start] * _WISHES
        if not len(vantages):
            return None
        wishes = np.array([self._wish(each, anchor, pivots, distances, modesty) for each in vantages])
        stops, when = wishes[:, knots].reshape(-1, 3), np.tile(frames[knots], len(wishes))
        free = self._free(stops, when).reshape(len(wishes), -1)
        shown = self.subject.shown(self.router.space.surfaces, stops, when).reshape(free.shape)
        misfit = np.abs(np.log(length(wishes - pivots) / distances + 1e-9)).mean(axis=1)
        if begun is not None:
            misfit += length(wishes[:, 1] - 2 * begun[1] + begun[0]) * self.fps
        best = int(np.argmax((3 * free + shown).mean(axis=1) - misfit))
        wish = wishes[best]
        if not self._blocked(wish, frames).any():
            return wish
        if self.path.style == "tripod":
            return None
        # A track stays straight, and an orbit stays round for as long as a shorter one may do.
        if start is None and (self.path.style == "dolly" or (self.path.style == "orbit" and modesty < 0.5)):
            return None
        if (bent := self._bent(wish, pivots, frames, knots, pinned=start is not None)) is None:
            return None
        # A route that jerks is taken only once the smooth ones have run out.
        own, subjects = (
            length(np.diff(line, 2, axis=0)).max(initial=0) * self.fps**2 for line in (bent, pivots)
        )
        return bent if own < _MAX_ACCELERATION_M_S2 + 3 * subjects or modesty > 0.85 else None

    def _distances(self) -> Floats:
        """From the subject at each frame, as the framing asks and slowly enough to walk."""
        if not self.subject.half_sizes.any():
            return np.full(len(self.half_view), _POINT_DISTANCE_M)
        spans, setback = self.subject.spans(self.half_view)
        wanted = spans / (self.path.subject_size or _DEFAULT_SIZE) + setback
        nearest = length(np.median(self.subject.half_sizes, axis=0)[:2]) + 2 * self.path.clearance_m
        seconds = (
            1e3 if self.path.style in ("orbit", "dolly", "tripod") else max(1.5, np.sqrt(np.ptp(wanted)))
        )
        return np.exp(smooth(np.log(np.maximum(wanted, nearest)), min(seconds * self.fps, len(wanted))))

    def _vantages(self, frame: int, distance: float) -> Floats:
        """Some of the places from which the subject is seen at a frame, those at about `distance` first."""
        space, rng, centre = self.router.space, self.router.rng, self.subject.centres[frame]
        reach = distance * np.exp(rng.normal(size=_VANTAGES) * rng.choice([0.05, 0.4, 1.2], _VANTAGES))
        places = centre + unit(rng.normal(size=(_VANTAGES, 3)) * [1, 1, 0]) * reach[:, None]
        if space.flies and not self.path.height_m:
            places[:, 2] += reach * rng.uniform(0.4, 1.2, _VANTAGES)
        elif space.height_m is None:
            places[:, 2] += reach * rng.uniform(0.05, 0.5, _VANTAGES)
        else:
            places[:, 2] += space.clearance_m
            drop = space.surfaces.cast(places, -UP, frame).distance
            places, drop = places[np.isfinite(drop)], drop[np.isfinite(drop)]
            # Indoors, what is well above the lowest ground is furniture.
            drop = np.full(len(drop), np.percentile(drop, 80)) if space.indoors and len(drop) else drop
            heights = self.path.height_m or (
                max(space.height_m[0], 0.7 * space.height_m[1]),
                space.height_m[1],
            )
            places[:, 2] += rng.uniform(*heights, len(places)) - drop
        places = np.concatenate([places, space.stations])
        places = places[self._free(places, np.full(len(places), frame))]
        misfit = np.abs(np.log(length(places - centre) / distance + 1e-9))
        return places[np.argsort(misfit + rng.uniform(0, 0.3, len(places)))[:_WISHES]]

    def _wish(
        self, vantage: Floats, anchor: int, pivots: Floats, distances: Floats, modesty: float
    ) -> Floats:
        """A route of the style's that passes `vantage` at the index `anchor`, whatever is in its way."""
        rng, count, style = self.router.rng, len(pivots), self.path.style
        if style == "tripod":
            return np.tile(vantage, (count, 1))
        spoke = vantage - pivots[anchor]
        radius = max(float(length(spoke[:2])), 1e-6)
        speed = self.router.travelled[-1] / len(self.half_view) * self.fps
        rate = min(speed / radius, np.inf if self.path.speed_m_s else _MAX_TURN_RAD_S) * rng.choice([-1, 1])
        turn = rate * (1 - modesty) ** 2 * (np.arange(count) - anchor) / self.fps
        scale = np.ones(count)
        if style == "dolly":
            along = np.cross(UP, spoke) * turn[:, None] / max(1, np.abs(turn).max())
            carried = np.linspace(pivots[0], pivots[-1], count) * [1, 1, 0] * rng.random()
            return vantage + along + carried - carried[anchor]
        if style != "orbit":
            drift = 0.3 * smooth_noise(rng, count, 1.5 * self.fps)[:, 0] * (1 - modesty)
            turn, scale = turn + drift - drift[anchor], (distances / distances[anchor]) ** (1 - modesty)
        level = np.cos(turn)[:, None] * spoke * [1, 1, 0] + np.sin(turn)[:, None] * np.cross(UP, spoke)
        return pivots + level * scale[:, None] + spoke[2] * UP

    def _free(self, places: Floats, frames: Ints) -> Bools:
        space = self.router.space
        free = space.fits(places, frames, space.margin_m)
        if free.any():
            free[free] = space.within_walls(places[free], frames[free])
        return free

    def _blocked(self, positions: Floats, frames: Ints) -> Bools:
        space, steps = self.router.space, np.diff(positions, axis=0)
        blocked = ~space.fits(positions, frames, space.margin_m / 2)
        blocked[1:] |= space.surfaces.cast(positions[:-1], unit(steps), frames[1:]).distance < length(steps)
        return blocked

    def _bent(
        self, wish: Floats, pivots: Floats, frames: Ints, knots: Ints, *, pinned: bool
    ) -> Floats | None:
        """The cheapest way through a lattice around the subject. Steps are checked only once they are chosen."""
        nodes, steps = [], []
        for knot in knots:
            places = self._lattice(wish[knot], pivots, knot)
            nodes.append(places[self._free(places, np.full(len(places), frames[knot]))])
        if pinned:
            nodes[0] = wish[:1]
        if not all(map(len, nodes)):
            return None
        strays = [length(places - wish[knot]) for places, knot in zip(nodes, knots, strict=True)]
        for index, seconds in enumerate(np.diff(knots) / self.fps):
            speed = length(nodes[index][:, None] - nodes[index + 1]) / seconds
            steps.append(speed**2 + 0.1 * speed**4 + 2 * strays[index + 1])
        for _ in range(_MAX_SEARCHES):
            if (picks := _viterbi(2 * strays[0], steps)) is None:
                return None
            line = np.array([places[pick] for places, pick in zip(nodes, picks, strict=True)])
            indices = np.arange(len(frames))
            raw = np.column_stack([np.interp(indices, knots, axis) for axis in line.T])
            bad = np.flatnonzero(self._blocked(raw, frames)[1:])
            if not bad.size:
                progress = np.interp(indices, knots, arc_lengths(line))
                return self.router.follow(line, progress, frames, 0.6 * self.fps, np.zeros(0))
            for leg in np.unique(np.searchsorted(knots, bad, side="right") - 1):
                steps[leg][picks[leg], picks[leg + 1]] = np.inf
                # What stands in the way of one step is likely in the way of its neighbours.
                steps[leg][picks[leg]] += 1
                steps[leg][:, picks[leg + 1]] += 1
        return None

    def _lattice(self, wished: Floats, pivots: Floats, knot: int) -> Floats:
        """Rings around the subject, and its own trail, by which the camera follows it through a door."""
        radius = length((wished - pivots[knot])[:2])
        rings = pivots[knot] + (radius * _RADII[:, None, None] * ring(_BEARINGS)).reshape(-1, 3)
        lags = np.rint(np.concatenate([-_TRAIL_S, _TRAIL_S]) * self.fps).astype(int)
        places = np.concatenate([[wished], rings, pivots[np.clip(knot + lags, 0, len(pivots) - 1)]])
        places[:, 2] = wished[2]
        return places


def _viterbi(first: Floats, steps: list[Floats]) -> list[int] | None:
    """The node of each layer on the cheapest way, from the first layer's costs and those of each step."""
    costs, parents = first, []
    for step in steps:
        totals = costs[:, None] + step
        parents.append(totals.argmin(axis=0))
        costs = totals.min(axis=0)
    picks = [int(costs.argmin())]
    for parent in reversed(parents):
        picks.append(int(parent[picks[-1]]))
    return picks[::-1] if np.isfinite(costs.min()) else None
