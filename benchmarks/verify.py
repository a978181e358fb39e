"""How `verify` grows with the number of frames, in CPU seconds: `python benchmarks/verify.py`.

It fails if a frame of the long video costs over 1.25 times as much as one of the short.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from influx_addon.dataset import layout
from influx_addon.dataset.inventory import take_inventory
from influx_addon.dataset.sidecars import as_label, checksum
from influx_addon.dataset.verify.videos import verify_video

COUNTS = (1000, 10_000)
ROUNDS = 2
MAX_RATIO = 1.25


def write_video(folder: Path, frames: int, width: int, height: int, *, depth: bool) -> None:
    """A camera that slides along a floor."""
    rng = np.random.default_rng(0)
    png = cv2.imencode(".png", cv2.resize(rng.integers(0, 256, (36, 64, 3), np.uint8), (width, height)))[1]
    kinds = [layout.IMAGE, *("DepthSharp", "Depth") * depth]
    for kind in (layout.CAMVIEW, *kinds):
        (folder / kind).mkdir(parents=True)
    K = np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]])
    labels = {
        "K": K,
        "HW": (height, width),
        "distortion": np.zeros(4),
        "sensor_mm": (32, 32 * height / width),
    }
    labels |= {"LFL": 32, "CFL": 32, "breathing": 0, "f_number": 4, "focus_distance": 3}
    labels |= {"near": 1, "far": 5, "alpha": 0.5, "T": np.eye(4)}
    floor = np.tile(1 / (1 + (np.arange(height)[:, None] + 0.5 - height / 2) / width), width).astype(
        np.float32
    )
    checksums = []
    for number in range(1, frames + 1):
        labels["scene_frame"], labels["T"][0, 3] = number, 0.01 * number
        np.savez(layout.frame_path(folder, layout.CAMVIEW, number, ".npz"), **labels)
        checksums.append(checksum(as_label(labels)))
        for kind in kinds:
            layout.frame_path(folder, kind, number, ".png").write_bytes(png.tobytes())
            if kind != layout.IMAGE:
                np.save(layout.frame_path(folder, kind, number, ".npy"), floor)
    preset = {"render": {"passes": ["depth"] * depth}}
    record = {"format": 1, "frames": frames, "preset": preset, "scene": {}, "checksums": checksums}
    (folder / layout.RECORD).write_text(json.dumps(record))


def seconds(folder: Path) -> float:
    started = time.process_time()
    findings = verify_video(take_inventory(folder))
    assert findings.sound, findings
    return time.process_time() - started


def main(scratch: Path) -> int:
    cv2.setNumThreads(1)
    for name, depth in (("1280×720", False), ("1280×720 with depth", True)):
        write_video(scratch / name, 24, 1280, 720, depth=depth)
        print(f"{name}: {1000 * seconds(scratch / name) / 24:.1f} ms per frame")
    short, long = COUNTS
    for count in COUNTS:
        write_video(scratch / str(count), count, 64, 36, depth=False)
    # Equal work in turns, so that both meet the same load on the machine.
    spent = dict.fromkeys(COUNTS, 0.0)
    half = [short] * (long // short // 2)
    for count in [*half, long, *half] * ROUNDS:
        spent[count] += seconds(scratch / str(count))
    for count in COUNTS:
        print(f"64×36, {count:,} frames: {1000 * spent[count] / (long * ROUNDS):.2f} ms per frame")
    print(f"Long over short: {spent[long] / spent[short]:.2f} (at most {MAX_RATIO})")
    return int(spent[long] / spent[short] > MAX_RATIO)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
