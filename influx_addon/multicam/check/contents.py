"""All that can be read of a dataset. What is missing or unreadable is reported here, and is then None."""

import re
import struct
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...arrays import Floats, Size
from ...dataset.frame_files import checked_png_bytes
from ...errors import InfluxError, name_list
from ...io.image_sequence import IMAGE_SUFFIXES
from .. import files
from ..calibration_file import MAX_CAMERAS, Calibration, Layout, Sensor, in_order, parse_calibration
from ..folder import WORK
from ..lens_models import Distortion
from ..rules import FRAME_SIZE
from ..truth_file import GroundTruth
from .findings import Report
from .video_probe import Clip, read_clip

_VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".avi", ".webm", ".ts", ".mts", ".mpg", ".wmv")


@dataclass
class Contents:
    video_count: int = 0
    clips: dict[int, Clip] = field(default_factory=dict)
    """The readable videos, by their place in the order."""
    distortions: dict[int, Distortion] = field(default_factory=dict)
    map_size: Size | None = None
    pixels_per_metre: float | None = None
    origin_m: tuple[float, float] | None = None
    alignment: Floats | None = None
    calibration: Calibration | None = None
    truth: GroundTruth | None = None

    @classmethod
    def of_plan(cls, labels: files.Labels) -> "Contents":
        sensors, times_s = labels.sensors, np.arange(labels.truth.frame_count) / labels.fps
        clips = [Clip(f"{sensor.id}.mp4", sensor.size, times_s, labels.fps) for sensor in sensors]
        return cls(
            len(sensors),
            dict(enumerate(clips)),
            dict(enumerate(labels.distortions)),
            labels.layout.size,
            labels.layout.pixels_per_metre,
            labels.layout.origin_m,
            labels.alignment,
            Calibration(sensors),
            labels.truth,
        )

    @property
    def sensors(self) -> tuple[Sensor, ...]:
        return in_order(self.calibration.sensors) if self.calibration else ()

    @property
    def camera_count(self) -> int:
        """0 if no file tells."""
        return self.video_count or len(self.sensors)

    @property
    def layout(self) -> Layout | None:
        if self.pixels_per_metre and self.origin_m and self.map_size:
            return Layout(self.pixels_per_metre, self.origin_m, self.map_size)
        return None

    def frame_size(self, index: int) -> Size:
        if index in self.clips:
            return self.clips[index].size
        return self.sensors[index].size if index < len(self.sensors) else FRAME_SIZE


def read_folder(folder: Path, report: Report) -> Contents:
    if (folder / WORK).is_dir() and not (folder / files.TRUTH_ZIP).exists():
        raise InfluxError(
            f"{folder} is not finished. Let `multicam render` end, or run the same command again."
        )
    videos, contents = _find_videos(folder, report), read_truth_files(folder, report)
    contents.video_count = len(videos)
    for index, video in enumerate(videos):
        with report.reading("video-format"):
            contents.clips[index] = read_clip(video)
            report.passes("video-format", "Every video is a whole MP4.")
    for index in range(contents.camera_count):
        if path := files.find_distortion(folder, index):
            with report.reading("distortion"):
                try:
                    contents.distortions[index] = files.read_distortion(path)
                except InfluxError as error:
                    raise InfluxError(f"{files.camera_name(index)}: {error}") from None
    with_map(contents, folder, report)
    with report.reading("alignment"):
        if not (folder / files.ALIGNMENT).exists():
            raise InfluxError(
                f"There is no {files.ALIGNMENT}. Pick points on the floor, and on the floor map."
            )
        contents.alignment = files.read_alignment(folder / files.ALIGNMENT)
    return contents


def with_map(contents: Contents, folder: Path, report: Report) -> Contents:
    with report.reading("layout"):
        contents.map_size = _map_size(folder / files.LAYOUT_IMAGE)
    if (folder / files.LAYOUT_SCALE).exists():
        with report.reading("layout-scale"):
            contents.pixels_per_metre, contents.origin_m = files.read_layout_scale(
                folder / files.LAYOUT_SCALE
            )
    return contents


def read_truth_files(path: Path, report: Report) -> Contents:
    """The ground truth in a folder, in a ZIP, or in a `calibration.json` alone."""
    cameras, people = files.find_truth(path, files.CALIBRATION), files.find_truth(path, files.TRUTH)
    if path.is_dir() and (cameras or people) and cameras != path / files.TRUTH_ZIP:
        report.advises(
            "ground-truth", f"To upload them, zip {files.CALIBRATION} and {files.TRUTH} as {files.TRUTH_ZIP}."
        )
    contents = Contents()
    if cameras:
        with report.reading("ground-truth"):
            content = files.read_member(cameras, files.CALIBRATION)
            with report.reading("calibration"):
                contents.calibration = parse_calibration(*content)
                contents.pixels_per_metre = contents.calibration.pixels_per_metre
    if people:
        with report.reading("ground-truth"):
            contents.truth = files.read_truth(people)
    return contents


def _find_videos(folder: Path, report: Report) -> list[Path]:
    """In the order of their names. Where none is named as it should be, they are tested all the same."""
    found = sorted(p for p in folder.iterdir() if p.suffix.lower() in _VIDEO_SUFFIXES and p.name[0] != ".")
    videos = [path for path in found if re.fullmatch(r"cam[_-]?\d+", path.stem, re.IGNORECASE)] or found
    wanted = [files.video_path(folder, index).name for index in range(len(videos))]
    if not videos:
        report.breaks("video-names", "There are no videos. Add cam_00.mp4, cam_01.mp4 and so on.")
    elif wrong := [f"{v.name} (as {name})" for v, name in zip(videos, wanted, strict=True) if v.name != name]:
        report.breaks(
            "video-names",
            f"Videos are numbered from cam_00.mp4, with no gap. Rename {name_list(wrong)}, or add what is missing.",
        )
    if others := [path.name for path in found if path not in videos]:
        report.advises(
            "video-names", f"Not named as a camera, so left out: {name_list(others)}. Rename or move it."
        )
    if videos:
        report.passes("video-names", " to ".join(dict.fromkeys([wanted[0], wanted[-1]])) + ".")
    return videos[:MAX_CAMERAS]


def _map_size(path: Path) -> Size:
    if not path.is_file():
        named = sorted(set(path.parent.glob(f"{path.stem}.*")) - {path})
        if others := [found.name for found in named if found.suffix.lower() in IMAGE_SUFFIXES]:
            raise InfluxError(f"There is no {path.name}. Export {others[0]} as a PNG of that name.")
        raise InfluxError(f"There is no {path.name}. Add a map of the floor from above, as a PNG.")
    with path.open("rb") as file:
        width, height = struct.unpack_from(">2I", file.read(24).ljust(24), 16)
    try:
        if not (0 < width < 2**16 and 0 < height < 2**16):
            raise ValueError("it is not a PNG")
        checked_png_bytes(path, (width, height))
    except ValueError as error:
        raise InfluxError(
            f"Cannot read {path.name}: {error}. Export the floor map again, as a PNG."
        ) from None
    return width, height
