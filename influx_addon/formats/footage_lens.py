"""The lens of real footage, frame by frame, from an estimate or a lens log."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..arrays import Floats, Ints, Size
from ..errors import InfluxError
from ..optics.models import OPENCV, CameraModel
from ..optics.thin_lens import focused_cfl
from .image_size import is_centred_in
from .influx_benchmark import Prediction, Truth, read_intrinsics
from .lens_log import LensLog, is_lens_log, read_lens_log

_MAX_FRAMES = 100_000
_MAX_VALUE = 1e12
_MAX_NAMED = 8


@dataclass(frozen=True)
class Take:
    """One video, with a value at every frame. A `fixed` lens has one row, which holds throughout."""

    intrinsics: Floats
    """(frames, 8), in the footage's pixels."""
    bridged: Ints
    """The frames that the file has no camera for, counted from 0."""
    size: Size | None = None
    focus_m: Floats | None = None
    """From the sensor."""
    ring_mm: Floats | None = None
    """What the zoom ring read, and NaN where it was not logged."""
    fixed: bool = False
    model: CameraModel = OPENCV

    def part(self, *, focus: bool, distortion: bool) -> "Take":
        """The same, with its focus and its distortion only if they are wanted."""
        intrinsics = np.where((np.arange(8) < 4) | distortion, self.intrinsics, 0)
        model = self.model if distortion else OPENCV
        return replace(self, intrinsics=intrinsics, focus_m=self.focus_m if focus else None, model=model)

    @property
    def twice_centre(self) -> Size:
        width, height = np.round(2 * np.median(self.intrinsics[:, 2:4], axis=0)).tolist()
        return int(width), int(height)

    def likely_size(self, *sizes: Size) -> Size | None:
        """The footage's size: the file's, that of an exactly centred lens, or the one of `sizes` that fits."""
        if self.size:
            return self.size
        own = self.twice_centre
        centred = min(own) > 0 and np.allclose(2 * self.intrinsics[:, 2:4], own, rtol=0, atol=1e-3)
        nearest = min(sizes, key=lambda size: np.abs(np.subtract(size, own)).max())
        fits = is_centred_in(np.divide(own, 2), nearest)
        # A lens that is off centre by whole pixels looks centred too, but in a frame of another shape.
        if centred and (same_aspect(own, nearest) or not fits):
            return own
        return nearest if fits else None


def same_aspect(first: tuple[float, float], second: tuple[float, float]) -> bool:
    """Whether two sizes are one image's, but for the rounding of the smaller to whole pixels."""
    small, large = np.array(sorted((first, second)), float)
    return bool(((small - 1) / large).max() < ((small + 1) / large).min())


def read_videos(path: Path, *, extrapolated: bool = False) -> Mapping[str, Truth | LensLog]:
    """The videos of an estimate, an InFlux submission, InFlux ground truth, a CSV or a camera's lens log."""
    if is_lens_log(path):
        return {log.video: log for log in read_lens_log(path, path.stem)}
    found = read_intrinsics(path, extrapolated=extrapolated)
    if not isinstance(found, Prediction):
        return found
    if found.doubt:
        raise found.doubt
    if found.mei:
        raise InfluxError(f"{path.name} has Mei's lens model, which the rig cannot hold. Give it rad-tan.")
    videos = {}
    for name, (frames, values) in found.videos.items():
        frames, unlogged = frames - frames[0] * found.from_table, np.full(len(frames), np.nan)
        size, model = found.sizes.get(name), found.model_of(name)
        videos[name] = Truth(frames, values, unlogged, unlogged, size, found.fixed, model)
    return videos


def chosen_video(videos: Mapping[str, Truth | LensLog], name: str = "") -> tuple[str, Truth | LensLog]:
    """The named video, or the only one."""
    if name not in videos and (name or len(videos) > 1):
        names = ", ".join(list(videos)[:_MAX_NAMED]) + ", …" * (len(videos) > _MAX_NAMED)
        cause = f"no video named {name}" if name else f"{len(videos)} videos"
        raise InfluxError(f"The file has {cause}. Choose a video from {names}.")
    name = name or next(iter(videos))
    return name, videos[name]


def logged_lens(log: LensLog, size: Size, sensor_mm: tuple[float, float]) -> Truth:
    """A log's own pinhole where it has one, or else a centred thin lens. The arguments are for what it lacks."""
    frames, known = np.arange(len(log.zoom_mm)), ~np.isnan(log.focus_mm)
    # The zoom still counts on a frame that lacks its focus.
    dioptres = np.interp(frames, frames[known], 1 / log.focus_mm[known]) if known.any() else 0
    with np.errstate(divide="ignore"):
        cfl_mm = focused_cfl(log.zoom_mm, np.divide(1, dioptres))
    sensors: Floats = np.array(sensor_mm)
    offsets: Floats = np.zeros(2)
    distortion: Floats = np.zeros((len(frames), 4))
    if own := log.pinhole:
        cfl_mm, size = np.where(np.isnan(own.cfl_mm), cfl_mm, own.cfl_mm), own.size or size
        assumed = [sensor_mm[0], sensor_mm[0] * size[1] / size[0]] if own.size else sensor_mm
        sensors, offsets = (
            np.where(np.isnan(own.sensor_mm), log.sensor_mm or assumed, own.sensor_mm),
            own.offset_mm,
        )
        distortion = own.distortion
    centres = np.broadcast_to((0.5 + offsets / sensors) * size, (len(frames), 2))
    intrinsics = np.hstack([cfl_mm[:, None] / sensors * size, centres, distortion])
    return Truth(frames, intrinsics, log.zoom_mm, log.focus_mm, size)


def take_of(name: str, video: Truth) -> Take:
    """With its gaps bridged."""
    if (count := int(video.frames[-1]) + 1) > _MAX_FRAMES:
        raise InfluxError(f"{name} runs over {count:,} frames. Cut it to {_MAX_FRAMES:,} or fewer.")
    good = (np.abs(video.intrinsics) < _MAX_VALUE).all(axis=1) & (video.intrinsics[:, :2] > 0).all(axis=1)
    has_ring = not np.isnan(video.zoom_mm).all()
    if not good.any():
        way_out = "Try the extrapolated values." if has_ring else "Estimate or log it again."
        raise InfluxError(f"No frame of {name} has intrinsics. {way_out}")
    frames, known, rows = np.arange(count), video.frames[good], video.intrinsics[good]
    # A zoom changes the focal length by a steady factor, and a pull changes focus by steady dioptres.
    focals = [np.exp(np.interp(frames, known, np.log(line))) for line in rows.T[:2]]
    intrinsics = np.column_stack([*focals, *(np.interp(frames, known, line) for line in rows.T[2:])])
    intrinsics[known] = rows
    focus_m = ring_mm = None
    if (logged := video.focus_mm > 0).any():
        with np.errstate(divide="ignore"):
            focus_m = 1 / np.interp(frames, video.frames[logged], 1000 / video.focus_mm[logged])
    if has_ring:
        ring_mm = np.full(count, np.nan)
        ring_mm[known] = video.zoom_mm[good]
    return Take(
        intrinsics, np.setdiff1d(frames, known), video.size, focus_m, ring_mm, video.fixed, video.model
    )
