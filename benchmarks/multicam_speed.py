"""`multicam render` against plain Cycles rendering every frame, in CPU time and at equal PSNR.

python benchmarks/multicam_speed.py [SCENE] [--frames 330] [--set KEY=VALUE] --out DIR

It plans the whole dataset and traces every plate, but films only the first frames, which DIR then holds as a
dataset. Quality is measured on the part of the first camera's last frame that shows most of the walkers.
"""

import argparse
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from influx_addon.blender.changes import Changes
from influx_addon.blender.multicam import job
from influx_addon.blender.multicam.fixed_camera import FixedCamera
from influx_addon.blender.multicam.matte import Crowd
from influx_addon.blender.scene.opening import open_scene
from influx_addon.cli.terminal import quiet_blender
from influx_addon.io.png import write_png
from influx_addon.multicam import files, video_segments
from influx_addon.multicam.calibration_file import Sensor
from influx_addon.multicam.compositing.bodies import bodies_at
from influx_addon.preset.files import load_preset
from influx_addon.progress import Progress

LADDER = (2, 4, 8, 16, 32)
seconds: dict[str, float] = {}


@contextmanager
def timed(name: str) -> Iterator[None]:
    started = time.process_time()
    yield
    seconds[name] = time.process_time() - started


def near_people(boxes: Any, size: tuple[int, int]) -> Any:
    """Each box, widened by a quarter of its height."""
    near = np.zeros(size[::-1], bool)
    for left, top, right, bottom in boxes[~np.isnan(boxes[:, 0])]:
        margin = (bottom - top) / 4
        x0, y0, x1, y1 = np.maximum([left - margin, top - margin, right + margin, bottom + margin], 0).astype(
            int
        )
        near[y0:y1, x0:x1] = True
    return near


def busiest_part(sensor: Sensor, near: Any, size: tuple[int, int]) -> tuple[Sensor, tuple[slice, slice]]:
    width, height = np.minimum(size, sensor.size).tolist()
    corners = [
        (x, y)
        for x in range(0, sensor.size[0] - width + 1, 40)
        for y in range(0, sensor.size[1] - height + 1, 40)
    ]
    x, y = max(corners, key=lambda at: near[at[1] : at[1] + height, at[0] : at[0] + width].sum())
    K = sensor.K - [[0, 0, x], [0, 0, y], [0, 0, 0]]
    return replace(sensor, K=K, size=(width, height)), (slice(y, y + height), slice(x, x + width))


def plain(tripod: FixedCamera, sensor: Sensor, samples: int, seed: int = 1) -> Any:
    """Persistent data and Blender's default denoiser."""
    tripod.use_samples(samples)
    with Changes() as changes:
        changes.set(tripod.scene.cycles, denoising_prefilter="ACCURATE", denoising_quality="HIGH", seed=seed)
        tripod.take(sensor)
    return tripod.shown_pixels()


def psnr(picture: Any, reference: Any, where: Any = ...) -> float:
    return float(10 * np.log10(255**2 / np.mean((picture[where] - reference[where].astype(float)) ** 2)))


def measure(arguments: argparse.Namespace, progress: Progress) -> None:
    preset, out = load_preset("multicam", arguments.overrides), arguments.out
    scene, changes, work = open_scene(arguments.scene, preset.video.seed), Changes(), out / "work"
    with timed("planning"):
        plan = job.plan_scene(scene, preset, progress)
    with timed("tracing"):
        tripod = job.light_scene(changes, scene, preset, plan, {}, progress)
        painters, light = job.trace_plates(tripod, plan, work, progress)
        job.trace_map(tripod, plan, out / files.LAYOUT_IMAGE)
    start = replace(plan, frames=min(arguments.frames, plan.frames))
    with timed("filming"):
        video_segments.render_segments(start, painters, light, work, progress)
        video_segments.assemble(start, work, out)
    pictures = plan.frames * len(plan.sensors)
    each_s = seconds["filming"] / start.frames / len(plan.sensors)
    ours_s = seconds["planning"] + seconds["tracing"] + each_s * pictures
    progress.note(
        f"Planning {seconds['planning']:.0f} s, tracing {seconds['tracing']:.0f} s, {each_s:.3f} s a picture"
    )

    last, sensor = start.frames - 1, plan.sensors[0]
    (ours, *_), boxes = next(video_segments.frames_of(plan, painters, light, [last]))
    near = near_people(boxes[:, 0], sensor.size)
    part, window = busiest_part(sensor, near, arguments.part)
    ours, near = ours[window], near[window]
    Crowd(changes, tripod, plan.figures).pose(
        next(bodies_at(plan.figures, plan.walks, light, np.array([last / plan.fps])))
    )
    reference = plain(tripod, part, arguments.converged, seed=2)
    write_png(out / "ours-and-converged.png", np.vstack([ours, reference]))
    ours_db = np.array([psnr(ours, reference), psnr(ours, reference, near)])
    progress.note(f"Ours: {ours_db[0]:.1f} dB, {ours_db[1]:.1f} dB near people")
    matched = LADDER[0]
    for samples in LADDER:
        picture = plain(tripod, part, samples)
        plain_db = np.array([psnr(picture, reference), psnr(picture, reference, near)])
        progress.note(f"Plain, {samples} samples: {plain_db[0]:.1f} dB, {plain_db[1]:.1f} dB near people")
        if (plain_db > ours_db).any():
            break
        matched = samples
    with timed("plain"):
        plain(tripod, sensor, matched)
    progress.note(f"Plain, {matched} samples: {seconds['plain']:.1f} s a picture")
    progress.note(
        f"{pictures:,} pictures: {3600 * pictures / ours_s:,.0f} a CPU hour against {3600 / seconds['plain']:,.0f}, "
        f"or {seconds['plain'] * pictures / ours_s:.0f} times as many"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", nargs="?", default="warehouse")
    parser.add_argument("--frames", type=int, default=330)
    parser.add_argument("--converged", type=int, default=128, help="samples of the reference")
    parser.add_argument(
        "--part", type=int, nargs=2, default=(800, 450), help="width and height of the reference"
    )
    parser.add_argument("--set", action="append", default=[], dest="overrides")
    parser.add_argument("--out", type=Path, required=True)
    if (given := parser.parse_args()).out.exists():
        parser.error("--out must be a new folder, or the timings would leave out what it already holds")
    with quiet_blender() as terminal:
        measure(given, terminal)
    os._exit(0)
