"""The loader's samples per second against the paper's way, at 1280×720 on one core. The target is 2×.

    python benchmarks/loader.py [VIDEO]

Both sides read the sidecar, decode the PNG, draw a lens and distort the picture. The paper's way then is
`cv2.undistortPoints` on every pixel and `cv2.remap`. It leaves black borders and makes no rays, while the
loader crops the borders away and is timed with and without rays, and with every effect of the
sensor. Files come from the system's cache.
Without VIDEO, the frames are smooth noise with grain, whose PNG is about the size of InFlux++ Synth's.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from influx_addon.dataset import layout
from influx_addon.dataset.loader import Augmentation, VideoDataset
from influx_addon.optics.cameras import Camera, intrinsic_matrix
from influx_addon.optics.paper_distortion import draw_shifts

WIDTH, HEIGHT, FRAMES, ROUNDS, TARGET = 1280, 720, 12, 5, 2.0


def write_video(video: Path, rng: np.random.Generator) -> None:
    for kind in (layout.IMAGE, layout.CAMVIEW):
        (video / kind).mkdir()
    for number, lfl_mm in enumerate(np.geomspace(8, 100, FRAMES), start=1):
        picture = cv2.resize(
            rng.uniform(20, 235, (18, 32, 3)), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC
        )
        picture = (picture + rng.normal(0, 1.5, picture.shape)).clip(0, 255).astype(np.uint8)
        cv2.imwrite(str(layout.frame_path(video, layout.IMAGE, number, ".png")), picture)
        K = intrinsic_matrix(40 * lfl_mm, 40 * lfl_mm, WIDTH / 2, HEIGHT / 2)
        sidecar = layout.frame_path(video, layout.CAMVIEW, number, ".npz")
        np.savez(sidecar, K=K, HW=[HEIGHT, WIDTH], LFL=lfl_mm, focus_distance=3.0)


def decode(video: Path, index: int) -> np.ndarray:
    return cv2.imread(str(layout.frame_path(video, layout.IMAGE, index + 1, ".png")), cv2.IMREAD_COLOR_RGB)


def papers_way(video: Path, index: int, rng: np.random.Generator) -> np.ndarray:
    with np.load(layout.frame_path(video, layout.CAMVIEW, index + 1, ".npz")) as sidecar:
        K = sidecar["K"]
    image = decode(video, index)
    height, width, _ = image.shape
    camera = Camera(K, np.zeros(4), (width, height))
    coefficients = draw_shifts(rng, camera).coefficients(camera)
    pixels = np.stack(np.meshgrid(np.arange(width) + 0.5, np.arange(height) + 0.5), axis=-1)
    lookup = cv2.undistortPoints(pixels.reshape(-1, 1, 2), K, coefficients, P=K)
    return cv2.remap(image, lookup.reshape(height, width, 2).astype(np.float32) - 0.5, None, cv2.INTER_LINEAR)


def measure(video: Path, rng: np.random.Generator) -> bool:
    distort = Augmentation(distort=True)
    with_rays, without = (
        VideoDataset(video, augment=distort, passes=(), rays=rays) for rays in (True, False)
    )
    filmed = VideoDataset(video, augment=Augmentation(distort=True, sensor=True), passes=())
    ways: dict[str, Callable[[int], object]] = {
        "paper's way": lambda index: papers_way(video, index, rng),
        "loader": with_rays.__getitem__,
        "loader, no rays": without.__getitem__,
        "loader, sensor": filmed.__getitem__,
        "PNG decoding alone": lambda index: decode(video, index),
    }
    count = min(len(with_rays), FRAMES)
    rates: dict[str, list[float]] = {name: [] for name in ways}
    for epoch in range(ROUNDS):
        for dataset in (with_rays, without, filmed):
            dataset.set_epoch(epoch)
        for name, load in ways.items():
            start = time.process_time()
            for index in range(count):
                load(index)
            rates[name].append(count / (time.process_time() - start))
    rate = {name: float(np.median(values)) for name, values in rates.items()}
    ratio = {name: value / rate["paper's way"] for name, value in rate.items()}
    for name in ways:
        print(f"{name:20}{rate[name]:6.1f} samples/s{ratio[name]:6.1f}×")
    return min(ratio["loader"], ratio["loader, sensor"]) >= TARGET


def main() -> int:
    cv2.setNumThreads(1)
    rng = np.random.default_rng(0)
    if len(sys.argv) > 1:
        return not measure(Path(sys.argv[1]), rng)
    with tempfile.TemporaryDirectory() as folder:
        write_video(Path(folder), rng)
        return not measure(Path(folder), rng)


if __name__ == "__main__":
    sys.exit(main())
