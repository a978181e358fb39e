"""The bake alone against plain Cycles, from crops of a video that would take too long to render whole.

    python benchmarks/speed_bake.py boxes --size 1280x720

Only the tiles that the crops show, and a sample of the others, are baked. Times are CPU seconds.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from speed_boxes import boxes_scene

from influx_addon.blender.changes import Changes
from influx_addon.blender.render import bake, video
from influx_addon.blender.render.bake import comparison, equal_psnr, tiles
from influx_addon.blender.render.bake.flat_subdivision import skip_flat_subdivision
from influx_addon.blender.render.bake.plan import BakeJob
from influx_addon.blender.render.bake.texel_density import DensitySurvey
from influx_addon.blender.render.renderer import Renderer
from influx_addon.blender.scene import opening
from influx_addon.blender.scene.timeline import metres_per_unit
from influx_addon.blender.shot.setup import set_up_shot
from influx_addon.dataset.labels import column
from influx_addon.preset.files import load_preset
from influx_addon.progress import Progress

clock = time.process_time


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scene", help="a file, or boxes")
    parser.add_argument("--size", default="1280x720")
    parser.add_argument("--frames", type=int, default=240)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--samples", type=int, default=32)
    parser.add_argument("--reference-samples", type=int, default=192)
    parser.add_argument("--crops", type=int, default=4)
    parser.add_argument("--one-tile-in", type=int, default=100, help="how many of the other tiles are timed")
    return parser.parse_args()


def say(text: str) -> None:
    print(f"{clock():6.0f} s  {text}", file=sys.stderr, flush=True)


def cut_down(jobs: Sequence[BakeJob], crops: Any, unit_m: float, step: int) -> list[BakeJob]:
    """The jobs with the finest tiles that the crops show directly, and every `step`th of the rest."""
    skins = list({job.skin.obj: job.skin for job in jobs}.values())
    survey, rays = DensitySurvey(skins, lambda _: (False,) * 3, unit_m), []
    for label, (low, high) in crops:
        x, y = np.mgrid[low[0] - 2 : high[0] + 3, low[1] - 2 : high[1] + 3].reshape(2, -1)
        rays.append(survey._rays(label, np.column_stack([x, label.size[1] - y]).astype(float)))
    hits, smaller = survey._cast(*map(np.concatenate, zip(*rays, strict=True))), []
    for job in jobs:
        skin, held = [each.obj for each in skins].index(job.skin.obj), job.detail.tiles
        mine = survey._part[hits.triangle] == survey.parts.index((skin, job.slot))
        uv, _ = survey._uv(skin, hits.triangle[mine], hits.point[mine])
        finest = np.full(len(uv), -1)
        for level in np.unique(held[:, 0]):
            codes = tiles._code(np.column_stack([np.full(len(uv), level), uv * 2**level]))
            found = np.isin(codes, tiles._code(held))
            finest[found] = codes[found]
        keep = np.isin(tiles._code(held), finest) | (np.arange(len(held)) % step == min(step, len(held)) // 2)
        smaller.append(replace(job, detail=replace(job.detail, tiles=held[keep])))
    return smaller


class TileClock(Progress):
    """Notes the time after each material's base, and after its finer tiles."""

    def __init__(self) -> None:
        self.times: list[float] = []

    def count(self, task: str, done: int, total: int) -> None:
        self.times.append(clock())

    def beyond(self, whole: Sequence[BakeJob], cut: Sequence[BakeJob]) -> float:
        """The time that the tiles which were left out would take."""
        spans, seconds = iter(np.diff(self.times)), 0.0
        for job, part in zip(whole, cut, strict=True):
            next(spans)
            if count := len(part.detail.tiles):
                seconds += next(spans) * (len(job.detail.tiles) / count - 1)
        return seconds


def main() -> None:
    options = parse_arguments()
    width, height = map(int, options.size.split("x"))
    chosen = [f"video.width={width}", f"video.height={height}", f"video.frames={options.frames}"]
    preset = load_preset("influx-synth", [*chosen, f"video.seed={options.seed}", "render.device=cpu"])
    scene = (
        boxes_scene(options.seed)
        if options.scene == "boxes"
        else opening.open_scene(options.scene, options.seed)
    )
    surfaces, changes, samples = set_up_shot(scene, preset, Progress()), Changes(), options.samples
    labels = video._final_labels(changes, scene, preset)
    renderer, unit_m = Renderer(changes, scene, preset.render, labels), metres_per_unit(scene)
    skip_flat_subdivision(changes, scene)
    crops, pixels = equal_psnr.crop_windows(labels, options.crops), width * height

    started, graphs, scratch_scene = clock(), bake.ShaderGraphs(), bake.ScratchScene(changes)
    planner = bake.BakePlanner(scene, graphs, labels, samples)
    jobs = planner.finds_costly_materials() and planner.jobs(
        scratch_scene, preset.render.bake_memory_mb * 2**20
    )
    if not jobs:
        return say("Nothing is worth baking")
    survey_s = clock() - started
    say(f"{len(jobs)} materials, {sum(job.tile_count for job in jobs)} tiles, surveyed in {survey_s:.0f} s")
    watch = TileClock()
    cut = cut_down(jobs, crops, unit_m, options.one_tile_in)
    store = bake.TileCache(Path(changes.enter_context(tempfile.TemporaryDirectory())))
    path = column(labels, "T")[:: 1 + len(labels) // 24, :3, 3] / unit_m
    started, baker = clock(), bake.Baker(scratch_scene, graphs, store, renderer, planner.texel_samples, path)
    baked = bake._bake(changes, baker, cut, watch)
    bake_s = clock() - started + watch.beyond(jobs, cut)
    say(
        f"{sum(job.tile_count for job in cut)} tiles baked in {clock() - started:.0f} s, so all in {bake_s:.0f} s"
    )

    def seconds(count: int, window: Any, denoise: bool = False) -> float:
        started = clock()
        with Changes() as trial:
            trial.set(scene.cycles, samples=count, use_denoising=denoise)
            equal_psnr.render_crop(renderer, *window)
        return clock() - started

    def sample_s() -> float:
        spread = equal_psnr.crop_windows(labels, 12)
        extra = sum(seconds(5, crop) - seconds(1, crop) for crop in spread)
        return extra / 4 * pixels / sum(np.prod(high - low) for _, (low, high) in spread)

    def pictures(count: int, seed: int = 0) -> np.ndarray:
        with Changes() as trial:
            trial.set(scene.cycles, samples=count, seed=seed)
            return np.array([equal_psnr.render_crop(renderer, *crop) for crop in crops])

    def psnr(frames: np.ndarray, name: str) -> float:
        value = 10 * np.log10(255**2 / np.mean((frames - reference) ** 2))
        say(f"{name}: {value:.2f} dB, brightness {frames.mean() / reference.mean() - 1:+.2%}")
        return value

    renderer.use_samples(samples)
    say(f"The scene is read in {(read_s := seconds(1, crops[0])):.0f} s")
    scene.view_settings.exposure = video._light(
        changes, renderer, preset, labels, lambda: surfaces, Progress(), None
    )
    say(f"A plain sample of a frame takes {(plain_s := sample_s()):.2f} s")
    reference, counts = pictures(options.reference_samples, seed=7), [samples // 2, samples]
    plain_db = [psnr(pictures(count), f"Plain, {count} samples") for count in counts]
    bake._install(changes, baked)
    say(f"The baked scene is read in {seconds(1, crops[0]):.0f} s")
    say(f"A baked sample of a frame takes {(baked_s := sample_s()):.2f} s")
    worth = 2 ** min((psnr(pictures(samples), "Baked") - plain_db[1]) / (plain_db[1] - plain_db[0]), 0)
    patch = (labels[0], np.array([[0, 0], np.minimum((width, height), (400, 225))]))
    denoise_s = (seconds(1, patch, denoise=True) - seconds(1, patch)) * pixels / np.prod(patch[1][1])
    tested = (
        len(comparison.view_frames(labels))
        + equal_psnr.SEEDS * samples * equal_psnr.crop_pixels(labels) / pixels
    )
    one_off_s = survey_s + bake_s + tested * (plain_s + baked_s) + 2 * read_s
    ours_s = one_off_s + len(labels) * (samples * baked_s + denoise_s)
    theirs_s = read_s + len(labels) * (worth * samples * plain_s + denoise_s)
    say(f"A baked sample is worth {worth:.2f} plain ones, and denoising takes {denoise_s:.1f} s a frame")
    say(f"One-off work is {one_off_s:.0f} s of {ours_s:.0f} s. Speed-up {theirs_s / ours_s:.2f}×")


if __name__ == "__main__":
    main()
    # bpy 4.5 can hang as Python shuts down.
    os._exit(0)
