"""Long point tracks in the form of TAP-Vid: surface points, followed through the whole video."""

from collections.abc import Callable, Sequence

import numpy as np

from ..arrays import Floats, Ints
from .bodies import SurfacePoints
from .colours import distinct
from .declaration import Array, Frame, Pass, Values
from .hits import Hits
from .sampling import in_frame

COUNT = 1024
_QUERY_SPACING = 12
_MAX_QUERY_FRAMES = 16
_TAIL_FRAMES = 8


class _Tracks:
    def __init__(self, look: Callable[[int], Hits], frames: int) -> None:
        """Points are drawn in frames all along the video, so that what comes into view later has some too."""
        count = min(1 + -(-(frames - 1) // _QUERY_SPACING), _MAX_QUERY_FRAMES)
        drawn = []
        for number in np.linspace(1, frames, count).round().astype(int).tolist():
            if ((hits := look(number)).body >= 0).any():
                pixels = _draw(hits, np.random.default_rng(number))
                y, x = np.divmod(pixels, hits.camera.size[0])
                queries = np.column_stack([np.full(COUNT, number - 1), y + 0.5, x + 0.5])
                drawn.append((hits.points(pixels), queries))
        self._points: list[SurfacePoints] = []
        self._queries, self._body = np.full((COUNT, 3), np.nan), np.full(COUNT, -1)
        for (points, queries), share in zip(
            drawn, np.array_split(range(COUNT), len(drawn) or 1), strict=False
        ):
            self._points.append(points[share])
            self._queries[share], self._body[share] = queries[share], points.body[share]
        self._frames: list[Values] = []

    def add(self, hits: Hits) -> None:
        carried = [points.at(hits.geometry, hits.camera) for points in self._points]
        world = np.concatenate(carried) if carried else np.full((COUNT, 3), np.nan)
        pixels, visible = hits.observe(world, self._body)
        self._frames.append(
            {"points": pixels / hits.camera.size, "occluded": ~visible, "points_world": world}
        )

    def summary(self) -> Values:
        tracks = {key: np.stack([frame[key] for frame in self._frames], axis=1) for key in self._frames[0]}
        return tracks | {"query_points": self._queries}


def _draw(hits: Hits, rng: np.random.Generator) -> Ints:
    """Each named thing gets points by the root of its area, so that walls and ground leave some for people."""
    solid = np.flatnonzero(hits.body >= 0)
    shown, which = np.unique(hits.body.ravel()[solid], return_inverse=True)
    thing = np.unique([hits.geometry.bodies[index].name for index in shown], return_inverse=True)[1][which]
    weight = 1 / np.sqrt(np.bincount(thing)[thing])
    return rng.permutation(rng.choice(solid, COUNT, replace=len(solid) < COUNT, p=weight / weight.sum()))


def _resample(clip: Sequence[Frame], index: int) -> Values:
    frame = clip[index]
    points, occluded, world = (
        frame.values[key][:, frame.number - 1] for key in ("points", "occluded", "points_world")
    )
    pixels = frame.warp.move(points * frame.size)
    hidden = occluded | ~in_frame(pixels, frame.warp.camera.size)
    return {"points": pixels.astype(np.float32), "occluded": hidden, "points_world": world.copy()}


def _preview(frame: Frame) -> Floats:
    """A dot for each visible point, with a tail of where it has just been."""
    width, height = frame.size
    shown = np.flatnonzero(~frame.values["occluded"][:, frame.number - 1])
    paths = frame.values["points"][shown, max(frame.number - 1 - _TAIL_FRAMES, 0) : frame.number] * frame.size
    picture, colours = np.zeros((height, width, 3)), distinct(shown)

    def paint(pixels: Floats, brightness: float) -> None:
        track, _ = inside = np.nonzero(in_frame(pixels, (width - 1, height - 1)))
        x, y = pixels[inside].astype(int).T
        picture[y, x] = brightness * colours[track]

    for along in np.linspace(0, 1, 32):
        paint(paths[:, :-1] + along * np.diff(paths, axis=1), 0.5)
    radius = round(width / 500)
    paint(paths[:, -1:] + np.mgrid[-radius : radius + 1, -radius : radius + 1].reshape(2, -1).T, 1)
    return picture


def _fault(values: Values) -> str | None:
    visible = values["points"][~values["occluded"]]
    return None if in_frame(visible, (1, 1)).all() else "it holds visible points that lie outside the frame"


PASS = Pass(
    "Long point tracks, in the image and in the world",
    _preview,
    arrays={
        "points": Array(shape=(COUNT, "frames", 2)),
        "occluded": Array(np.bool_, (COUNT, "frames")),
        "points_world": Array(shape=(COUNT, "frames", 3)),
        "query_points": Array(shape=(COUNT, 3)),
    },
    follows_surfaces=True,
    video_file="tracks.npz",
    recorder=_Tracks,
    fault=_fault,
    resample=_resample,
)
