"""Where in a scene the camera may be: in the rooms of a building, over open ground, or around a model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, Ints, length, unit
from ..errors import InfluxError
from ..preset.sections.staging import CameraPath
from .geometry.backdrop import Cropped, Foreground, find_foreground
from .geometry.enclosure import ring, rooms_and_open_air, surroundings, within_walls
from .geometry.rays import UP, Surfaces, in_sight
from .people.peopled import Peopled
from .styles import Style
from .subject import Subject
from .view_filter import FINE_RAYS, ViewFilter

_LANDMARKS = 600
_TRIALS = 1200
_PROBED = 300
_WALLED_SHARE = 0.12
_ROOFED_SHARE = 0.03
_STEP_UP_M = 0.2
_MAX_SLOPE = 0.7
_MAX_CLIMB = 0.35
_AMONG_PEOPLE_M = 5.0
_MIN_WALKED_M = 9.0
_MAX_MODEL_M = 80.0
_MIN_TRIANGLES_PER_M2 = 0.3
_MIN_SHOWN = 0.04
_AROUND_SUBJECT = np.array([[-0.3, -0.3, 0.01], [0.3, 0.3, 0.3]])


@dataclass(frozen=True)
class FreeSpace:
    surfaces: Surfaces
    filmed: Surfaces
    """The surfaces that count as something to look at. The rest is as good as sky."""
    landmarks: Floats
    stations: Floats
    """Places where the camera may be at the first frame."""
    clearance_m: float
    margin_m: float
    """Routes keep this much further off, which leaves room for smoothing and shake."""
    height_m: tuple[float, float] | None
    """Over the floor, or None where the camera floats."""
    reaches_over: bool
    bounds: Floats
    """The low and high corner of a box that the camera stays in."""
    view_filter: ViewFilter
    indoors: bool = False
    subject: Floats | None = None
    """The low and high corner of a model that is filmed from outside."""
    watched: Subject | None = None
    """With one, only the places from which it is seen are free."""
    flies: bool = False
    """Whether it climbs and sinks gently towards `height_m`, whatever lies below."""

    @property
    def size_m(self) -> float:
        return float(length(np.ptp(np.percentile(self.stations, [5, 95], axis=0), axis=0)))

    def draw_starts(self, rng: np.random.Generator, count: int) -> Floats:
        """Stations for a path to begin at, most often among the people if there are any."""
        if not isinstance(self.surfaces, Peopled):
            return rng.choice(self.stations, count)
        gaps = length(self.stations[:, None] - self.surfaces.faces[:, 0]) / _AMONG_PEOPLE_M
        odds = (1 / (1 + gaps**4)).sum(axis=1) ** 2 + 1e-30
        return rng.choice(self.stations, count, p=odds / odds.sum())

    def unbound(self) -> "FreeSpace":
        """The same scene for a camera that goes where the user sends it."""
        return replace(self, height_m=None, indoors=False)

    def fits(self, points: Floats, frames: Ints | int, margin_m: float) -> Bools:
        """Whether points are in bounds and keep the clearance and a margin."""
        inside = ((points >= self.bounds[0]) & (points <= self.bounds[1])).all(axis=-1)
        free = inside & self.surfaces.clear(points, frames, self.clearance_m + margin_m)
        if self.watched:
            when = np.broadcast_to(frames, free.shape)[free]
            free[free] = self.watched.seen_from(self.surfaces, points[free], when)
        return free

    def within_walls(self, points: Floats, frames: Ints | int) -> Bools:
        """Whether points are inside the building, if there is one."""
        if not self.indoors:
            return np.ones(len(points), bool)
        return within_walls(self.filmed, points, frames)

    def outside_solids(self, points: Floats, frames: Ints | int) -> Bools:
        """Faces seen from behind mean a solid, unless they are those of a room that has stations."""
        good = ~surroundings(self.filmed, points, frames).behind_faces
        suspects, when = points[~good, None], np.broadcast_to(frames, len(points))[~good, None]
        nearest = np.argsort(length(suspects - self.stations), axis=1)[:, :16]
        good[~good] = in_sight(self.surfaces, suspects, self.stations[nearest], when).any(axis=1)
        return good

    def settle(self, points: Floats, previous: Floats, frames: Ints) -> tuple[Floats, Bools]:
        """Points moved to the height that `previous` has over its floor, and whether there is such a floor."""
        if self.height_m is None:
            return points, np.ones(len(points), bool)
        level = np.column_stack([points[:, :2], previous[:, 2]])
        before, after = self.surfaces.cast(np.stack([previous, level]), -UP, frames).distance
        low, high = self.height_m
        if self.flies:
            climb = _MAX_CLIMB * length(level - previous)
            wished = np.clip(points[:, 2] - previous[:, 2], low - after, high - after)
            level[:, 2] += np.clip(wished, -climb, climb)
            return level, np.isfinite(after)
        rise = np.clip(before, low, high) - after
        # Indoors a slope would lead onto a chair and from there onto the table.
        walkable = np.abs(rise) < _STEP_UP_M + (not self.indoors) * _MAX_SLOPE * length(level - previous)
        # Over furniture the camera keeps its level, and from there any floor in its range will do.
        over = self.reaches_over & (((rise > 0) & ~walkable) | (before < low - _STEP_UP_M)) & (after <= high)
        level[:, 2] += np.where(walkable & ~over, rise, 0)
        return level, walkable | over


def find_free_space(
    surfaces: Surfaces, path: CameraPath, style: Style, rng: np.random.Generator, name: str
) -> Iterator[FreeSpace]:
    """The ways to film the scene `name`, the best first: from its floor, and then from around it."""
    foreground = find_foreground(surfaces)
    landmarks = foreground.under_sky.landmarks(rng, _LANDMARKS)
    low, high = np.percentile(landmarks, [3, 97], axis=0)
    size, clearance = float(length(high - low)), path.clearance_m
    heights = path.height_m or tuple(min(h, max(h * size / 3, 2 * clearance)) for h in style.height_m)
    space = FreeSpace(
        surfaces=surfaces,
        filmed=foreground.under_sky,
        landmarks=landmarks,
        stations=landmarks,
        clearance_m=clearance,
        margin_m=0.0,
        height_m=(max(heights[0], 1.4 * clearance), max(heights[1], 1.4 * clearance)),
        reaches_over=style.reaches_over,
        bounds=np.sort(path.box, axis=0) if path.box else np.array([[-np.inf] * 3, [np.inf] * 3]),
        view_filter=view_filter(path),
    )
    if path.box:
        trials = rng.uniform(space.bounds[0], space.bounds[1], (_TRIALS, 3))
    else:
        spread = min(0.5 * size, 4.0) + 2 * clearance
        offsets = rng.normal(size=(_TRIALS, 3)) * rng.uniform(0.1, 0.7, (_TRIALS, 1)) * spread
        offsets[:, 2] = rng.uniform(0.05, 1.5, _TRIALS) * min(1, size / 3)
        # Most trials go where landmarks crowd, not to a backdrop of far hills.
        spacing = np.sort(length(landmarks[:, None] - landmarks), axis=1)[:, 24]
        crowding = np.maximum(spacing, max(2.0, float(np.percentile(spacing, 20)))) ** -4.0
        trials = rng.choice(landmarks, _TRIALS, p=crowding / crowding.sum()) + offsets
    standing = _standing(space, trials, rng)
    found = _choose(space, standing) if len(standing) >= 0.02 * _TRIALS else None
    if found and not (found.indoors or path.box or path.waypoints or path.height_m):
        found = _on_the_ground(found, foreground)
    if found:
        yield found
    if not (found and (found.indoors or path.box)) and (
        around := _choose(*_around(space, foreground, path, rng))
    ):
        yield replace(around, subject=None) if around.indoors else around
    elif not found:
        extent = " × ".join(f"{side:.3g}" for side in np.ptp(space.bounds if path.box else landmarks, axis=0))
        place = f"path.box in {name}" if path.box else name
        raise _no_room(clearance, f"{place} ({extent} m)")


def _on_the_ground(space: FreeSpace, foreground: Foreground) -> FreeSpace | None:
    """The space without its stations on roofs, or None for a model or a diorama, which is not walked in."""
    low, high = foreground.box
    sides = high - low
    size, floors = length(sides), space.stations[:, 2] - space.surfaces.cast(space.stations, -UP, 0).distance
    # A landscape's ground goes up its hills.
    grounded = floors - low[2] < 0.3 * max(sides[2], sides[:2].min() if size > _MAX_MODEL_M else 3)
    one_sided = length(unit((space.landmarks - space.stations[:, None])[..., :2]).mean(axis=1))
    among = (one_sided < 0.6) & (floors < high[2] - 0.1)
    # From the ground, a model of a few large faces shows only blank ones.
    triangles = space.filmed.loose_parts().triangles.sum()
    coarse = size < _MAX_MODEL_M and triangles < _MIN_TRIANGLES_PER_M2 * sides[0] * sides[1]
    if coarse or size < _MIN_WALKED_M or (grounded & among).mean() < 0.05:
        return None
    return replace(space, stations=space.stations[grounded])


def view_filter(path: CameraPath) -> ViewFilter:
    return ViewFilter(path.max_sky, path.max_flat, 1.7 * path.clearance_m)


def _no_room(clearance_m: float, place: str) -> InfluxError:
    return InfluxError(
        f"No path with {clearance_m:g} m clearance fits in {place}. "
        "Lower path.clearance_m, or correct scene.metres_per_unit."
    )


def _standing(space: FreeSpace, trials: Floats, rng: np.random.Generator) -> Floats:
    """The trials that have a floor below them, moved to the camera's height over it."""
    assert space.height_m is not None
    surfaces = space.surfaces
    below = surfaces.cast(trials, -UP, 0)
    level = np.abs(below.normal[:, 2]) > 0.7
    floors = (trials[level] - below.distance[level, None] * UP)[: 2 * _PROBED]
    headroom = surfaces.cast(floors + 1e-3 * UP, UP, 0).distance
    heights = np.minimum(rng.uniform(*space.height_m, len(floors)), headroom - 1.35 * space.clearance_m)
    heights = np.maximum(heights, np.minimum(headroom / 2, space.height_m[0]))
    points = floors + heights[:, None] * UP
    # A floor goes on all round, up to the walls. A table top, a roof's edge or the top of a model does not.
    spokes = ring(6)
    walls = surfaces.cast(points[:, None], spokes, 0).distance

    def gaps(reach_m: float, drop_m: float) -> Ints:
        beside = points[:, None] + spokes * np.minimum(0.8 * walls, reach_m)[..., None]
        return (surfaces.cast(beside, -UP, 0).distance > heights[:, None] + drop_m).sum(axis=1)

    on_floor = (gaps(1.2, 0.45) <= 1) & (gaps(3, 1.5) <= 3)
    upright = on_floor & (heights >= space.height_m[0])
    return points[upright if upright.sum() > 0.2 * on_floor.sum() else on_floor]


def _around(
    space: FreeSpace, foreground: Foreground, path: CameraPath, rng: np.random.Generator
) -> tuple[FreeSpace, Floats]:
    """The space and trial stations of a camera that floats."""
    space = replace(space, height_m=None)
    if path.box:
        return space, rng.uniform(space.bounds[0], space.bounds[1], (_TRIALS, 3))
    if foreground.has_backdrop:
        # The floor that it stands on stays out.
        filmed = Cropped(space.surfaces, foreground.box + np.ptp(foreground.box, axis=0) * _AROUND_SUBJECT)
        space = replace(space, filmed=filmed, landmarks=filmed.landmarks(rng, _LANDMARKS))
    low, high = foreground.box
    radius = float(length(high - low)) / 2
    reach = 0.6 * radius + 2.5 * space.clearance_m
    trials = rng.uniform(low - reach, high + reach, (_TRIALS, 3))
    trials[:, 2] = rng.uniform((low[2] + high[2]) / 2 - 0.2 * radius, high[2] + 0.6 * reach, _TRIALS)
    # A model cannot fill a view, least of all a slender or an airy one. It must show a part of what it can.
    eyes, targets = trials[:_PROBED], rng.uniform(low, high, (_PROBED, 3))
    solidity = space.filmed.cast(eyes, unit(targets - eyes), 0).found.mean()
    shown = _MIN_SHOWN * solidity * np.median(high - low) / (high - low).max()
    max_sky = max(path.max_sky, 1 - np.floor(shown * FINE_RAYS) / FINE_RAYS)
    views = replace(space.view_filter, max_sky=max_sky, pressed_m=1.1 * space.clearance_m)
    return replace(space, view_filter=views, subject=np.array([low, high])), trials


def _choose(space: FreeSpace, trials: Floats) -> FreeSpace | None:
    """The space with the trials that suit it as its stations, or None if the camera fits nowhere."""
    trials = trials[space.fits(trials, 0, -0.9 * space.clearance_m)][:_PROBED]
    if not len(trials):
        return None
    around = surroundings(space.filmed, trials, 0)
    rooms, free = rooms_and_open_air(
        space.filmed, trials, around, space.landmarks, 6 * min(space.clearance_m, 0.3)
    )
    rooms &= around.walled
    # A fenced yard has walls too, so rooms with no ceiling count only where nearly all have none.
    roofed = rooms & (around.open_sky == 0)
    if (roofed & space.fits(trials, 0, 0)).mean() > max(_ROOFED_SHARE, 0.15 * rooms.mean()):
        rooms, indoors = roofed, True
    else:
        indoors = bool(rooms.mean() > _WALLED_SHARE)
    suitable = rooms if indoors else free
    for margin in (0.3 * space.clearance_m, 0.05 * space.clearance_m):
        good = suitable & space.fits(trials, 0, margin)
        if good.sum() >= 3:
            pressed_m = min(space.view_filter.pressed_m, 0.7 * float(np.median(around.reach_m[good])))
            over_floor = space.surfaces.cast(trials[good], -UP, 0).distance
            return replace(
                space,
                stations=trials[good],
                margin_m=margin,
                height_m=space.height_m and (float(over_floor.min()), space.height_m[1]),
                indoors=indoors,
                view_filter=replace(space.view_filter, pressed_m=pressed_m),
            )
    # A doll's house is filmed from outside.
    if indoors and roofed.any():
        width = 2 * float(np.median(around.reach_m[rooms]))
        raise _no_room(space.clearance_m, f"a room about {width:.2g} m across")
    return None
