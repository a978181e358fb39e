"""Plans many seeds in each scene and checks every frame again, with the final lens and a finer grid of rays.

python benchmarks/planning.py [--seeds 50] [--first 1000] [--set KEY=VALUE] [SCENE ...]
"""

import argparse
import time
from pathlib import Path

import numpy as np

from influx_addon.blender.rig.readback import read_labels
from influx_addon.blender.scene.opening import open_scene
from influx_addon.blender.shot.setup import set_up_shot
from influx_addon.cli.terminal import quiet_blender
from influx_addon.dataset.labels import Label, cameras_of, column
from influx_addon.errors import InfluxError
from influx_addon.motion.free_space import view_filter
from influx_addon.motion.geometry.rays import Surfaces, cast_views
from influx_addon.preset.files import load_preset
from influx_addon.preset.schema import Preset
from influx_addon.progress import Progress

SHARED = Path(__file__).parents[2] / "shared" / "data" / "scenes"
RAYS = 336


def measure(labels: list[Label], surfaces: Surfaces, preset: Preset) -> dict[str, float]:
    T, frames = column(labels, "T"), np.arange(len(labels))
    positions, rays = T[:, :3, 3], cameras_of(labels).ray_grid(RAYS)
    sight = cast_views(surfaces, positions, T[:, :3, :3], rays, frames)
    lfl, cfl, focus, f_number = (
        column(labels, key)[:, None] for key in ("LFL", "CFL", "focus_distance", "f_number")
    )
    blur_mm = lfl / f_number * cfl / 1000 * np.abs(1 / sight.depth - 1 / focus)
    sharp = (blur_mm * 1280 / labels[0].sensor_mm[0] < 3) & sight.hits.found
    turns = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    level = np.column_stack([np.cos(turns), np.sin(turns), 0 * turns])
    walls = surfaces.cast(positions[::8, None], level, frames[::8, None])
    upright = walls.found & (np.abs(walls.normal[..., 2]) < 0.1)
    enclosed = ((walls.distance < 15).mean(axis=1) >= 0.7) & (upright.mean(axis=1) >= 0.4)
    return {
        "inside": bool(enclosed.all()),
        "travel": float(np.linalg.norm(np.ptp(positions, axis=0))),
        "too close": int((~surfaces.clear(positions, frames, preset.path.clearance_m)).sum()),
        "bad views": int(view_filter(preset.path).excess(sight).any(axis=1).sum()),
        "sharp": 100 * float((sharp.mean(axis=1) >= 0.1).mean()),
        "jump": float(np.abs(np.diff(np.log(focus[:, 0]))).max(initial=0)),
    }


def row(scene_name: str, seeds: range, overrides: list[str], progress: Progress) -> str:
    results = []
    for seed in seeds:
        preset = load_preset("influx-synth", [*overrides, f"video.seed={seed}"])
        scene = open_scene(scene_name, seed, preset)
        started = time.process_time()
        try:
            surfaces = set_up_shot(scene, preset, Progress())
        except InfluxError as error:
            progress.note(f"seed {seed}: {error}")
            continue
        seconds = time.process_time() - started
        results.append({"seconds": seconds, **measure(read_labels(scene), surfaces, preset)})
        progress.note(
            f"seed {seed}: " + ", ".join(f"{key} {value:.3g}" for key, value in results[-1].items())
        )
    of = {key: np.array([result[key] for result in results]) for key in results[0]}
    return (
        f"| {Path(scene_name).stem} | {len(results)} of {len(seeds)} | {of['inside'].sum()} "
        f"| {np.median(of['travel']):.1f} ({of['travel'].min():.1f}) | {of['too close'].sum()} "
        f"| {of['bad views'].sum()} | {of['sharp'].mean():.0f} ({of['sharp'].min():.0f}) "
        f"| {np.median(of['seconds']):.1f} ({of['seconds'].max():.1f}) |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "scenes", nargs="*", default=["indoors", "nature", *map(str, sorted(SHARED.glob("*.glb")))]
    )
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--first", type=int, default=1000, help="seeds under 1000 are for tuning")
    parser.add_argument("--set", action="append", default=[], dest="overrides")
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.seeds)
    with quiet_blender() as progress:
        rows = [row(name, seeds, arguments.overrides, progress) for name in arguments.scenes]
    print(
        "| Scene | Plans | Within walls | Travel in m, median (least) | Frames too close | Bad views "
        "| % of frames a tenth sharp, mean (least) | CPU seconds, median (most) |\n" + "|---" * 8 + "|"
    )
    print("\n".join(rows), flush=True)


if __name__ == "__main__":
    main()
