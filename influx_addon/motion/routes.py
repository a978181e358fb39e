"""Where the camera goes: random trees (RRT) through free space, straight tracks, arcs and waypoints."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, Ints, length, unit
from ..errors import InfluxError
from .curves import smooth
from .free_space import FreeSpace
from .geometry.enclosure import ring
from .geometry.rays import UP, in_sight

_BATCH = 24
_ROUNDS_TO_EXPLORE = 10
_ROUNDS_TO_WAYPOINT = 150
_SPOTS = 5
_TRACKS = 40
_TRACK_POINTS = 24


@dataclass(frozen=True)
class Router:
    space: FreeSpace
    rng: np.random.Generator
    travelled: Floats
    """Metres that the camera is meant to have gone by each frame, which says when it meets what moves."""

    @property
    def step_m(self) -> float:
        return float(np.clip(self.space.size_m / 10, 0.3 * self.space.clearance_m, 2.5))

    def wander(self, doubles_back: bool, leg_m: float, begun: Floats | None = None) -> Floats:
        """A polyline from a random station, or on from the one `begun`, as long as the camera is meant to go."""
        line = self.space.draw_starts(self.rng, 1) if begun is None else begun
        while (left := self.travelled[-1] - (gone := arc_lengths(line)[-1])) > 0:
            nodes, parents, costs = self._grow(line[-1], gone, _ROUNDS_TO_EXPLORE, None)
            # One who can turn round changes course every few seconds, which keeps travel off the optical axis.
            stride = self.rng.uniform(0.5, 1) * max(leg_m, 2 * self.step_m) if doubles_back else left
            reach = stride - np.abs(length(nodes - line[-1]) - stride)
            if len(line) > 1:
                reach *= 1 - 0.6 * np.abs(unit(nodes - line[-1]) @ unit(line[-1] - line[-2]) - 0.6)
            end = int(np.argmax(reach * self.rng.uniform(0.75, 1, len(nodes)) - 0.1 * costs))
            if end == 0:
                break
            line = np.concatenate([line, self._shortened(_branch(nodes, parents, end), gone)[1:]])
            if not doubles_back:
                break
        return line

    def up_to_and_through(self, doorway: Floats) -> Floats:
        """The beginning of a route that passes a doorway, either way. `doorway` is its foot and the way through."""
        way, height = doorway[1] * self.rng.choice([-1, 1]), self.rng.choice(self.space.stations)[2]
        passage = np.append(doorway[0, :2], height) + np.outer([0.6, -0.7], way)
        run_up = replace(self, travelled=self.travelled * self.rng.uniform(0.4, 0.7))
        back = run_up.wander(False, 0, passage)
        return back[: max(2, int(np.searchsorted(arc_lengths(back), run_up.travelled[-1])))][::-1]

    def through(self, waypoints: Sequence[Floats], rounds: int, gone: float = 0.0) -> list[Floats]:
        """One polyline from each waypoint to the next, up to the first not reached in `rounds` of growth."""
        legs: list[Floats] = []
        for start, goal in itertools.pairwise(waypoints):
            leg = np.array([start, goal])
            if not self._passable(leg[:1], leg[1:], np.array([gone]))[0]:
                nodes, parents, _ = self._grow(start, gone, rounds, goal)
                if not np.array_equal(nodes[-1], goal):
                    break
                leg = self._shortened(_branch(nodes, parents, len(nodes) - 1), gone)
            legs.append(leg)
            gone += arc_lengths(leg)[-1]
        return legs

    def spot(self) -> Floats:
        """(1, 3): a station that nothing runs into, and more likely one with room around it."""
        spots = self.space.draw_starts(self.rng, _SPOTS)
        frames = np.unique(np.linspace(0, len(self.travelled) - 1, 60).astype(int))
        free = [self.space.fits(spots, int(frame), 0) for frame in frames]
        room = self.space.surfaces.cast(spots[:, None], ring(12), 0).distance
        merit = np.log(np.minimum(room, 20)).mean(axis=1) + 0.3 * self.rng.gumbel(size=_SPOTS)
        return spots[[np.argmax(merit + 10 * np.all(free, axis=0))]]

    def track(self) -> Floats:
        """One of the longest straight, level lines."""
        starts = self.space.draw_starts(self.rng, _TRACKS)
        along = unit(self.rng.normal(size=(_TRACKS, 3)) * [1, 1, 0])
        lines = starts[:, None] + along[:, None] * self._track_distances()[:, None]
        best, points = self._longest(lines)
        return lines[best, :points]

    def arc(self) -> tuple[Floats, Floats]:
        """One of the longest level arcs around a subject that the camera can see, and that subject."""
        starts = self.space.draw_starts(self.rng, _TRACKS)
        toward = self.rng.choice(self.space.landmarks, _TRACKS) - starts
        seen = np.minimum(self.space.surfaces.cast(starts, unit(toward), 0).distance, length(toward))
        subjects = starts + unit(toward) * seen[:, None]
        spoke = (starts - subjects) * [1, 1, 0]
        radius = np.maximum(length(spoke), 1e-6)
        turn = (self._track_distances() / (radius * self.rng.choice([-1, 1], _TRACKS))[:, None])[..., None]
        arcs = (starts - spoke)[:, None] + np.cos(turn) * spoke[:, None]
        arcs += np.sin(turn) * np.cross(UP, spoke)[:, None]
        steep = np.abs(unit(toward)[:, 2]) > 0.6
        best, points = self._longest(arcs, np.where(steep, 0.1, 1) * np.minimum(1, 6 / radius))
        line = np.column_stack(
            [
                np.interp(np.arange(0, points - 0.95, 0.1), range(points), axis)
                for axis in arcs[best, :points].T
            ]
        )
        # Points between the samples go back out onto the circle.
        line[:, :2] = subjects[best, :2] + unit(line[:, :2] - subjects[best, :2]) * radius[best]
        return line, subjects[best]

    def follow(self, line: Floats, progress: Floats, frames: Ints, sigma: float, pins: Floats) -> Floats:
        """Positions at `progress` metres along a polyline, as smooth as the clearance lets them be.

        They still pass through `pins`, which are places on the line given by their metres along it.
        """
        raw = _along(line, progress)
        rounded = smooth(raw, sigma, hold_ends=True)
        if len(pins) and len(frames) > 1:
            when = np.unique(np.abs(progress - pins[:, None]).argmin(axis=1), return_index=True)
            pull = np.exp(-0.5 * ((np.arange(len(raw))[:, None] - when[0]) / max(sigma, 1)) ** 2)
            miss = _along(line, pins[when[1]]) - rounded[when[0]]
            rounded = rounded + pull @ np.linalg.lstsq(pull[when[0]], miss, rcond=1e-4)[0]
        positions = rounded
        for narrower in (sigma / 2, sigma / 4, sigma / 8):
            tight = ~self.space.fits(positions, frames, self.space.margin_m / 2)
            if not tight.any():
                break
            weight = np.minimum(3 * smooth(smooth(tight * 1.0, narrower) ** 0.3, narrower), 1)[:, None]
            positions = positions + weight * (smooth(raw, narrower, hold_ends=True) - positions)
        return positions

    def without_shortcuts(self, line: Floats, progress: Floats, frames: Ints) -> Floats:
        """`progress`, held back where frames lie so far apart that the step between two would cut a corner."""
        kept = [progress[0]]
        for frame, step in zip(frames[1:], np.diff(progress), strict=True):
            metres = kept[-1] + step * np.linspace(1, 0, 9)
            places = _along(line, metres)
            free = in_sight(self.space.surfaces, places[-1], places[:-1], frame)
            free &= self.space.fits(places[:-1], frame, self.space.margin_m / 2)
            kept.append(metres[np.argmax(free) if free.any() else -2])
        return np.array(kept)

    def frames_at(self, metres: Floats) -> Ints:
        return np.minimum(np.searchsorted(self.travelled, metres), len(self.travelled) - 1)

    def _track_distances(self) -> Floats:
        reach = min(self.travelled[-1], 1.5 * self.space.size_m)
        return np.linspace(0, reach, _TRACK_POINTS)

    def _longest(self, lines: Floats, merit: Floats | float = 1.0) -> tuple[int, int]:
        """The index of a line that goes far before it is blocked, and how many of its points are free."""
        gone = np.tile(self._track_distances()[:-1], len(lines))
        starts, ends = lines[:, :-1].reshape(-1, 3), lines[:, 1:].reshape(-1, 3)
        free = self._passable(starts, ends, gone)
        if self.space.height_m:
            free &= self.space.surfaces.cast(ends, -UP, 0).distance < 2 * self.space.height_m[1]
        points = 1 + np.cumprod(free.reshape(len(lines), -1), axis=1).sum(axis=1)
        best = int(np.argmax(points * merit * self.rng.uniform(0.7, 1, len(lines))))
        fit = self.space.within_walls(lines[best, : points[best]], 0)
        return best, max(1, int(np.cumprod(fit).sum()))

    def _passable(self, starts: Floats, ends: Floats, gone: Floats) -> Bools:
        """Whether each straight edge keeps the clearance. `gone` is the metres travelled at its start."""
        spans = length(ends - starts)
        good = self.space.surfaces.cast(starts, unit(ends - starts), self.frames_at(gone)).distance > spans
        spacing = max(0.7 * self.space.clearance_m, self.step_m / 8)
        counts = np.where(good, np.ceil(spans / spacing), 0).astype(int)
        edge = np.repeat(np.arange(len(starts)), counts)
        share = (np.arange(len(edge)) - (np.cumsum(counts) - counts)[edge] + 1) / counts[edge]
        points = starts[edge] + (ends - starts)[edge] * share[:, None]
        frames = self.frames_at(gone[edge] + spans[edge] * share)
        good[edge[~self.space.fits(points, frames, self.space.margin_m)]] = False
        return good

    def _grow(
        self, root: Floats, gone: float, rounds: int, goal: Floats | None
    ) -> tuple[Floats, Ints, Floats]:
        """An RRT's nodes, their parents and their metres from the root. The last is `goal` once reached."""
        space, rng, step = self.space, self.rng, self.step_m
        nodes, parents, costs = root[None], np.array([0]), np.array([0.0])
        for turn in range(rounds):
            targets = rng.choice(space.stations, _BATCH) + rng.normal(size=(_BATCH, 3)) * step * [1, 1, 0.3]
            targets[::3] = rng.choice(nodes, _BATCH // 3) + rng.normal(size=(_BATCH // 3, 3)) * step
            if goal is not None:
                targets[1::6] = goal + rng.normal(size=(_BATCH // 6, 3)) * step * (1 + turn / 20)
            nearest = length(targets[:, None] - nodes).argmin(axis=1)
            starts = nodes[nearest]
            heading = targets - starts
            when = self.frames_at(gone + costs[nearest])
            ends, good = space.settle(
                starts + unit(heading) * np.minimum(length(heading), step)[:, None], starts, when
            )
            if space.height_m and space.reaches_over:
                ends[:, 2] += rng.normal(size=_BATCH) * 0.1 * min(step, 1)
            good[good] = self._passable(starts[good], ends[good], gone + costs[nearest][good])
            good[good] = space.within_walls(ends[good], when[good])
            added = len(nodes)
            nodes, parents = np.concatenate([nodes, ends[good]]), np.concatenate([parents, nearest[good]])
            costs = np.concatenate([costs, (costs[nearest] + length(ends - starts))[good]])
            if goal is not None and good.any():
                new = nodes[added:]
                links = self._passable(new, np.tile(goal, (len(new), 1)), gone + costs[added:])
                if links.any():
                    last = added + int(np.argmin(np.where(links, costs[added:] + length(new - goal), np.inf)))
                    return np.vstack([nodes, goal]), np.append(parents, last), costs
        return nodes, parents, costs

    def _shortened(self, line: Floats, gone: float) -> Floats:
        """The line without the corners that a few steps' worth of straight edge can cut."""
        kept, lengths = [0], arc_lengths(line)
        while (here := kept[-1]) < len(line) - 1:
            ahead = line[here + 1 : here + 5]
            starts = np.tile(line[here], (len(ahead), 1))
            free = self._passable(starts, ahead, np.full(len(ahead), gone + lengths[here]))
            kept.append(here + 1 + int(np.flatnonzero(free).max(initial=0)))
        return line[kept]


def through_waypoints(points: Floats, router: Router) -> tuple[Floats, Floats]:
    """A polyline through the points, and the metres along it at which each lies."""
    space, subject = replace(router.space, watched=None), router.space.watched
    if len(points) < 2:
        raise InfluxError("path.waypoints needs at least two points")
    usable = space.fits(points, 0, 0) & space.outside_solids(points, 0)
    if not usable.all():
        raise InfluxError(
            f"Waypoint {np.argmin(usable) + 1} is inside a solid, outside path.box or within "
            f"{space.clearance_m:g} m of a surface. Move it, or lower path.clearance_m."
        )
    if subject:
        # Whether it is seen depends on when the camera comes by.
        router = replace(
            router, travelled=router.travelled * arc_lengths(points)[-1] / max(router.travelled[-1], 1e-9)
        )
        when = router.frames_at(arc_lengths(points))
        if not (seen := subject.seen_from(space.surfaces, points, when)).all():
            raise InfluxError(
                f"{subject.name} is hidden from waypoint {np.argmin(seen) + 1}. "
                "Move that, or change path.look_at."
            )
    legs = router.through(list(points), _ROUNDS_TO_WAYPOINT)
    if len(legs) < len(points) - 1:
        sight = f" and {subject.name} in view" if subject else ""
        raise InfluxError(
            f"No way with {space.clearance_m:g} m clearance{sight} leads from waypoint {len(legs) + 1} to "
            f"waypoint {len(legs) + 2}. Add one between them, or lower path.clearance_m."
        )
    pins = np.cumsum([0, *(arc_lengths(leg)[-1] for leg in legs)])
    return np.concatenate([points[:1], *(leg[1:] for leg in legs)]), pins


def arc_lengths(line: Floats) -> Floats:
    """Metres along a polyline at each of its points."""
    return np.concatenate([[0], np.cumsum(length(np.diff(line, axis=0)))])


def _along(line: Floats, metres: Floats) -> Floats:
    lengths = arc_lengths(line)
    return np.column_stack([np.interp(metres, lengths, axis) for axis in line.T])


def _branch(nodes: Floats, parents: Ints, end: int) -> Floats:
    chain = [end]
    while chain[-1]:
        chain.append(int(parents[chain[-1]]))
    return nodes[chain[::-1]]
