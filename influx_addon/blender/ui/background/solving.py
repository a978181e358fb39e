"""Solving a clip, here or in a Blender of its own. Only that one then loads OpenCV and PyAV."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from ....calibration.matchmove.result import Matchmove
from ....errors import InfluxError
from ....progress import Progress

CLIP_SUFFIXES = (
    ".mp4",
    ".mov",
    ".m4v",
    ".mkv",
    ".webm",
    ".avi",
    ".mxf",
    ".mts",
    ".m2ts",
    ".mpg",
    ".wmv",
    ".3gp",
    ".ts",
    ".ogv",
)
_NO_SOLVER = (
    "Solve Footage needs OpenCV and PyAV, and this zip has none that run here. "
    "Install the one for this platform, which `python build.py` makes on it."
)


def is_clip(filepath: str) -> bool:
    return Path(filepath).suffix.lower() in CLIP_SUFFIXES


@dataclass(frozen=True)
class SolveRequest:
    clip: str
    mask: str
    camera_height_m: float

    def check(self) -> None:
        if not all(map(find_spec, ("cv2", "av"))):
            raise InfluxError(_NO_SOLVER)
        for path in filter(None, (self.clip, self.mask)):
            Path(path).stat()
            if not is_clip(path):
                raise InfluxError(f"{Path(path).name} is not a video. Give one, such as an .mp4 or a .mov.")

    def solve(self, folder: Path, progress: Progress) -> Matchmove:
        try:
            from ....calibration.matchmove.solving import solve_clip
        except ImportError as error:
            raise InfluxError(f"{_NO_SOLVER} ({str(error).splitlines()[0]})") from error
        mask = Path(self.mask) if self.mask else None
        return solve_clip(Path(self.clip), folder, progress, mask=mask, camera_height_m=self.camera_height_m)
