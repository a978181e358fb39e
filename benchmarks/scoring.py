"""Scoring the InFlux test set's 558,653 frames, and labelling a million log rows.

    python benchmarks/scoring.py [--share 0.1]

Every frame has a setting of its own. Each command is timed in CPU seconds beside a yardstick from the same
run: `json.loads` of the same two files for `score`, and `json.dumps` of the same frames for `lut label`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from influx_addon.formats.lut import write_lut
from influx_addon.optics.lut import INTRINSICS, Lut, Vertex

SCORED, LABELLED, VIDEOS = 558_653, 1_000_000, 500


def made_up_lut() -> Lut:
    vertices = []
    for column, zoom in enumerate(np.geomspace(17, 120, 8).tolist()):
        for row, focus in enumerate(np.geomspace(850, 13500, 10).tolist()):
            f = 121.2 * zoom * (1 + zoom / focus)
            values = (f, f * 1.0001, 1712 + zoom / 9, 1101 - focus / 4e3, 0.1 - 4 / zoom, 0.05, 4e-4, -3e-4)
            vertices.append(Vertex(column, row, zoom, focus, values))
    return Lut("Made up", (3424, 2202), (28.25, 18.17), tuple(vertices))


def write_log(path: Path, rows: int, videos: int, rng: np.random.Generator) -> np.ndarray:
    settings = np.exp(rng.uniform(np.log([17, 0.85]), np.log([120, 16]), (rows, 2)))
    length = -(-rows // videos)
    with path.open("w") as file:
        file.write("video,frame,focal_length_mm,focus_distance_m\n")
        file.writelines(f"v{n // length},{n % length},{z:.3f},{f:.4f}\n" for n, (z, f) in enumerate(settings))
    return settings


def write_submission(path: Path, zooms: np.ndarray, rng: np.random.Generator) -> None:
    typical = np.tile([121.2, 121.2, 1712, 1101, -0.05, 0.02, 1e-4, 1e-4], (len(zooms), 1))
    typical[:, :2] *= zooms[:, None]
    values, length = typical * rng.lognormal(0, 0.05, typical.shape), -(-len(zooms) // VIDEOS)
    with path.open("w") as file:
        file.write('{"submission_metadata": {"method_name": "Noise", "intrinsics_type": "rad-tan"}')
        for video, first in enumerate(range(0, len(values), length)):
            rows = (
                dict(zip(INTRINSICS, row, strict=True)) for row in values[first : first + length].tolist()
            )
            file.write(f', "v{video}": {json.dumps(dict(enumerate(rows)))}')
        file.write("}")


def run(*words: object) -> tuple[float, float]:
    """The command's CPU seconds and peak memory in GB."""
    command = [sys.executable, "-m", "influx_addon", *map(str, words)]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=1, help="of the full sizes")
    share, rng = parser.parse_args().share, np.random.default_rng(0)
    scored, labelled = round(SCORED * share), round(LABELLED * share)
    with tempfile.TemporaryDirectory() as scratch:
        lut, log, truth, guess = (Path(scratch, name) for name in ("l.json", "l.csv", "t.json", "g.json"))
        write_lut(made_up_lut(), lut)
        write_log(log, labelled, 1, rng)
        label_s, label_gb = run("lut", "label", lut, log, "--out", truth)
        write_submission(guess, write_log(log, scored, VIDEOS, rng)[:, 0], rng)
        run("lut", "label", lut, log, "--out", truth)
        options = "--lut", lut, "--extrapolated", "--by", "video", "--by", "focal-length", "--json"
        score_s, score_gb = run("score", truth, guess, *options)
        started = time.process_time()
        json.loads(guess.read_bytes())
        video = json.loads(truth.read_bytes())["v0"]
        parse_s, started = time.process_time() - started, time.process_time()
        for _ in range(20):
            json.dumps(video)
        dump_s = (time.process_time() - started) * labelled / (20 * len(video))
    print(
        f"score      {scored:9,} frames {score_s:5.1f} s {score_gb:.2f} GB  {score_s / parse_s:.2f}× json.loads"
    )
    print(
        f"lut label  {labelled:9,} rows   {label_s:5.1f} s {label_gb:.2f} GB  {label_s / dump_s:.2f}× json.dumps"
    )
    if share == 1 and (score_s > 60 or score_gb > 4 or label_s > 10):
        raise SystemExit("Over the targets: 60 s and 4 GB for score, and 10 s for lut label")


if __name__ == "__main__":
    main()
