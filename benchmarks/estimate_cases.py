"""The footage that `estimate.py` measures on. What is missing is rendered, and what is there is used again."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import av
import cv2
import numpy as np

from influx_addon.dataset import layout
from influx_addon.io.video import encode_video

FOUNTAIN = Path(__file__).parents[2] / "shared" / "data" / "photos" / "fountain-P11"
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
ZOOM = {
    "report": [
        ("indoors-handheld-100", PLAIN_LENS),
        ("indoors-walking-101", PLAIN_LENS),
        ("indoors-orbit-102", PLAIN_LENS),
        ("nature-handheld-103", PLAIN_LENS),
        ("nature-vehicle-104", PLAIN_LENS),
        ("nature-orbit-105", PLAIN_LENS),
        ("nature-walking-106", "training"),
    ],
    "tuning": [
        ("indoors-handheld-1", PLAIN_LENS),
        ("nature-walking-2", PLAIN_LENS),
        ("indoors-walking-3", PLAIN_LENS),
        ("indoors-dolly-5", PLAIN_LENS),
    ],
}
LONG = {"report": ZOOM["report"][3], "tuning": ZOOM["tuning"][1]}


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


def zoom_video(out: Path, name: str, preset: str) -> Path:
    """`video.mp4` in a folder with the labels. The name is the world, the style and the seed."""
    folder = out / name
    if not (folder / "video.mp4").exists():
        world, style, seed = name.split("-")
        render(
            folder,
            world,
            seed,
            f"video={{{SIZE}}}",
            f"path.style={style}",
            "render.samples=16",
            preset=preset,
        )
        shutil.copy(folder / layout.PREVIEW, folder / "video.mp4")
    return folder / "video.mp4"


def write_frames(video: Path, folder: Path, step: int) -> None:
    folder.mkdir(parents=True)
    with av.open(str(video)) as movie:
        for number, frame in enumerate(movie.decode(video=0)):
            if number % step == 0:
                frame.to_image().save(folder / f"{number:05}.png")


def there_and_back(video: Path, times: int, path: Path) -> Path:
    """The video played forwards and backwards in turn: one unbroken shot that is `times` as long."""
    if not path.exists():
        frames = path.with_suffix("")
        if not frames.exists():
            write_frames(video, frames, 1)
        images = sorted(frames.iterdir())
        encode_video([image for turn in range(times) for image in images[:: (-1) ** turn]], 24, path)
    return path
