"""The footage that `estimate.py` measures on. What is missing is rendered, and what is there is used again."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from itertools import cycle, islice, product
from pathlib import Path

import av
import cv2
import numpy as np

from influx_addon.dataset import layout
from influx_addon.io.atomic import atomic_write
from influx_addon.io.video import encoder

DATA = Path(__file__).parents[2] / "shared" / "data"
FOUNTAIN, FOOTAGE = DATA / "photos" / "fountain-P11", DATA / "footage"
SIZE = "width: 640, height: 360"
# Seeds under 100 were tuned on, and those from 100 were not.
HARD = {
    "report": [
        (world, focal, 100 + number)
        for number, (focal, world, _) in enumerate(
            product((0.25, 0.4, 3, 5), ("indoors", "nature"), range(2))
        )
    ],
    "tuning": [
        ("nature", 5, 4),
        ("nature", 3, 5),
        ("indoors", 0.25, 7),
        ("indoors", 0.4, 6),
        ("indoors", 3, 8),
    ],
}
PLAIN_LENS = "influx-synth"
WILD = {
    name: [("indoors" if seed % 5 else "street", seed) for seed in seeds]
    for name, seeds in (("report", range(100, 120)), ("tuning", range(1, 5)))
}
# Small and short, since they are rendered on a CPU. The low frame rate leaves the camera time to move.
SMALL = "video={frames: 24, fps: 10, width: 320, height: 180}", "render.samples=2", "render.passes=[]"
ROOMS = {"report": [("indoors", 100), ("indoors", 101)], "tuning": [("indoors", 1)]}
# With the true fx, where it is published.
FIXED_LENSES = [
    *((FOOTAGE / f"{name}.mp4", None) for name in ("dog", "handheld-1", "handheld-3", "handheld-9")),
    (FOOTAGE / "kitti.mp4", 707.09),
    (FOOTAGE / "tum", 535.4),
    (DATA / "faults" / "videos" / "fisheye.mp4", 233.1),
]
CUT_FRAMES = 240


def _eased(time: np.ndarray, start: float, end: float) -> np.ndarray:
    share = np.clip((time - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)


# The zoom over a time from 0 to 1.
PROFILES = {
    "ramp": lambda time: 1.8 ** _eased(time, 0.3, 0.6),
    "slow": lambda time: 1.5**time,
    "in-out": lambda time: 2 ** (_eased(time, 0.15, 0.3) - 0.7 * _eased(time, 0.6, 0.85)),
    "wave": lambda time: 1.6 ** (0.5 + 0.5 * np.cos(7 * time)),
    "snap": lambda time: 1.7 ** (1 - _eased(time, 0.45, 0.53)),
    "steps": lambda time: 1.3 ** (_eased(time, 0.1, 0.25) + _eased(time, 0.4, 0.5) + _eased(time, 0.7, 0.95)),
    "out": lambda time: 2.2 ** (1 - np.clip(1.4 * time - 0.2, 0, 1)),
}
# A clip, its first frame and a profile.
CUTS = {
    "tuning": [
        ("dog", 0, "ramp"),
        ("dog", 0, "slow"),
        ("handheld-1", 0, "slow"),
        ("handheld-3", 0, "in-out"),
        ("handheld-9", 0, "wave"),
        ("kitti", 0, "ramp"),
    ],
    "report": [
        ("dog", 0, "snap"),
        ("dog", 0, "out"),
        ("handheld-1", 300, "steps"),
        ("handheld-3", 0, "out"),
        ("handheld-9", 330, "snap"),
        ("kitti", 0, "steps"),
    ],
}


def render(folder: Path, world: str, seed: int | str, *settings: str, preset: str = PLAIN_LENS) -> None:
    command = [sys.executable, "-m", "influx_addon", "render", world, "--preset", preset, "--seed", str(seed)]
    subprocess.run([*command, *(f"--set={each}" for each in settings), "--out", str(folder)], check=True)


def fountain_sets(out: Path) -> Iterator[tuple[str, Path, float]]:
    """A name, a folder and the true fx: the photos as they are, with barrel distortion, and cropped by half."""
    K = np.array(json.loads((FOUNTAIN / "truth.json").read_text())["K"])
    yield "As they are", FOUNTAIN, K[0, 0]
    opencv_K = K - [[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]]
    pixels = np.mgrid[:683, :1024][::-1].reshape(2, -1).T[:, None].astype(np.float32)
    sources = cv2.undistortPoints(pixels, opencv_K, np.array([-0.11, 0, 0, 0]), P=opencv_K).reshape(
        683, 1024, 2
    )
    for name, folder, change in (
        # The margin is where the barrel would show black.
        (
            "k1 = −0.11",
            "barrel",
            lambda photo: cv2.remap(photo, sources, None, cv2.INTER_CUBIC)[20:-20, 30:-30],
        ),
        ("Cropped by half", "crop", lambda photo: photo[171:512, 256:768]),
    ):
        (out / folder).mkdir(parents=True, exist_ok=True)
        for photo in sorted(FOUNTAIN.glob("*.jpg")):
            cv2.imwrite(str(out / folder / f"{photo.stem}.png"), change(cv2.imread(str(photo))))
        yield name, out / folder, K[0, 0]


def hard_set(out: Path, world: str, focal_of_width: float, seed: int) -> Path:
    """Five sharp views, a second apart, through a fixed lens."""
    folder, mm = out / f"{world}-{focal_of_width}-{seed}", round(32 * focal_of_width, 3)
    if not (folder / layout.PREVIEW).exists():
        lens = f"zoom={{min_mm: {mm}, max_mm: {mm}}}", "focus.distance_m=5", "lens.f_number=32"
        style = f"path.style={'handheld' if seed % 2 else 'orbit'}"
        render(folder, world, seed, f"video={{frames: 5, fps: 1, {SIZE}}}", *lens, style, "render.samples=2")
    return folder


def small_video(out: Path, world: str, seed: int, preset: str) -> Path:
    """`video.mp4` in a folder with the labels."""
    folder = out / f"{preset}-{world}-{seed}"
    if not (folder / "video.mp4").exists():
        movers = ["scene.people=[2, 4]"] * (preset == "wild")
        render(folder, world, seed, *SMALL, *movers, preset=preset)
        shutil.copy(folder / layout.PREVIEW, folder / "video.mp4")
    return folder / "video.mp4"


def _frames(video: Path) -> Iterator[np.ndarray]:
    with av.open(str(video)) as movie:
        yield from (frame.to_ndarray(format="rgb24") for frame in movie.decode(video=0))


def _encode(frames: Iterable[np.ndarray], path: Path) -> Path:
    if not path.exists():
        with atomic_write(path) as partial, encoder(partial, 30) as add:
            for frame in frames:
                add(frame)
    return path


def cut_zoom(out: Path, clip: str, first: int, profile: str) -> tuple[Path, np.ndarray]:
    """A real clip with a zoom cut from its middle, and each frame's zoom."""
    frames = list(islice(_frames(FOOTAGE / f"{clip}.mp4"), first, first + CUT_FRAMES))
    zooms, size = PROFILES[profile](np.linspace(0, 1, len(frames))), frames[0].shape[1::-1]
    middle = (size[0] - 1) / 2, (size[1] - 1) / 2
    zoomed = (
        cv2.warpAffine(frame, cv2.getRotationMatrix2D(middle, 0, zoom), size, flags=cv2.INTER_CUBIC)
        for frame, zoom in zip(frames, zooms, strict=True)
    )
    return _encode(zoomed, out / f"{clip}-{first}-{profile}.mp4"), zooms


def write_frames(video: Path, folder: Path, step: int) -> None:
    folder.mkdir(parents=True)
    with av.open(str(video)) as movie:
        for number, frame in enumerate(movie.decode(video=0)):
            if number % step == 0:
                frame.to_image().save(folder / f"{number:05}.png")


def there_and_back(video: Path, count: int, path: Path) -> Path:
    """The video played forwards and backwards in turn: one unbroken shot of `count` frames."""
    frames = list(_frames(video))
    return _encode(islice(cycle(frames + frames[-2:0:-1]), count), path)
