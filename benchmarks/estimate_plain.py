"""Plain pycolmap, as its manual runs it: SIFT, matching and the incremental mapper, all at their defaults."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pycolmap
from estimate_cases import write_frames

ZOOM_STEP = 3


def kept(file: Path, method: Callable[[Path], Any], footage: Path) -> dict[str, Any]:
    """A method's `result`, `cpu_s` and `wall_s`, from the file if an earlier run has left it."""
    if not file.exists():
        cpu, wall = time.process_time(), time.perf_counter()
        run = {
            "result": method(footage),
            "cpu_s": time.process_time() - cpu,
            "wall_s": time.perf_counter() - wall,
        }
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(run))
    return json.loads(file.read_text())


def shared_focal(photos: Path) -> float | None:
    """With one camera for all photos. The map with the most photos counts."""
    maps = _maps(photos, pycolmap.CameraMode.SINGLE, pycolmap.match_exhaustive)
    return next(iter(maps[-1].cameras.values())).focal_length if maps else None


def zoom_focals(video: Path) -> dict[str, float]:
    """With a camera for each of every third frame, and sequential matching. Every map counts."""
    with TemporaryDirectory() as scratch:
        write_frames(video, Path(scratch) / "frames", ZOOM_STEP)
        maps = _maps(Path(scratch) / "frames", pycolmap.CameraMode.PER_IMAGE, pycolmap.match_sequential)
    images = (each.image(number) for each in maps for number in each.reg_image_ids())
    return {str(int(Path(image.name).stem)): image.camera.focal_length for image in images}


def _maps(
    photos: Path, mode: pycolmap.CameraMode, match: Callable[[Path], None]
) -> list[pycolmap.Reconstruction]:
    pycolmap.logging.minloglevel = int(pycolmap.logging.FATAL)
    pycolmap.set_random_seed(0)
    with TemporaryDirectory() as scratch:
        database = Path(scratch) / "database.db"
        pycolmap.extract_features(database, photos, camera_mode=mode)
        match(database)
        maps = pycolmap.incremental_mapping(database, photos, scratch, {"random_seed": 0})
    return sorted(maps.values(), key=lambda each: each.num_reg_images())
