"""Adds movers to many seeds of each scene, checks their meshes, and times frames with and without motion.

python benchmarks/movers.py [--seeds 50] [--first 1000] [--timed 3] [--set KEY=VALUE] [SCENE ...]
"""

import argparse
import time
from typing import Any

import numpy as np

from influx_addon.arrays import Floats, length, unit
from influx_addon.blender.changes import Changes
from influx_addon.blender.render.renderer import Renderer
from influx_addon.blender.rig.readback import read_labels
from influx_addon.blender.scene.opening import open_scene
from influx_addon.blender.scene.stand_ins import added_people
from influx_addon.blender.scene.timeline import metres_per_unit, view_layer
from influx_addon.blender.shot.setup import set_up_shot
from influx_addon.blender.shot.subjects import find_subject
from influx_addon.blender.world_names import WORLDS
from influx_addon.blender.worlds.wind import hold_at_rest
from influx_addon.cli.terminal import quiet_blender
from influx_addon.dataset.labels import Label, cameras_of, column
from influx_addon.errors import InfluxError
from influx_addon.motion.geometry.rays import UP, in_sight
from influx_addon.preset.files import load_preset
from influx_addon.preset.schema import Preset
from influx_addon.progress import Progress

MOVERS = ("scene.people=8", "scene.vehicles=12", "scene.wind=4")
EVERY = 8
ON_GROUND_M = 0.001
# Toes and heels may brush the ground, or a pebble on it.
SHOES_M = 0.25


def vertices(scene: Any, frame: int) -> list[Floats]:
    """Of each person's own mesh, and not of the stand-ins that planning sees."""
    scene.frame_set(frame)
    found = []
    for person in added_people(scene):
        posed = person.evaluated_get(view_layer(scene).depsgraph)
        points = np.empty((len(posed.data.vertices), 3), np.float32)
        posed.data.attributes["position"].data.foreach_get("vector", points.ravel())
        matrix = np.array(posed.matrix_world)
        found.append((points @ matrix[:3, :3].T + matrix[:3, 3]) * metres_per_unit(scene))
    return found


def measure(scene: Any, labels: list[Label], surfaces: Any) -> dict[str, float]:
    solid, T = surfaces.place.without_low_foliage(), column(labels, "T")
    soles = [
        np.flatnonzero([vertex.co.z == 0 for vertex in person.data.vertices])
        for person in added_people(scene)
    ]
    nearest, apart, slides, in_walls, afloat = np.inf, np.inf, [0.0], 0, 0.0
    for index in range(0, len(labels) - 1, EVERY):
        now, then = (vertices(scene, labels[index + step].scene_frame) for step in (0, 1))
        middles = np.array([points.mean(axis=0) for points in now])
        gaps = length(middles[:, None, :2] - middles[:, :2]) + np.diag([np.inf] * len(now))
        apart = min(apart, gaps.min())
        for points, later, sole, middle in zip(now, then, soles, middles, strict=True):
            nearest = min(nearest, length(points - T[index, :3, 3]).min())
            some = points[::97][points[::97, 2] > points[:, 2].min() + SHOES_M]
            in_walls += not in_sight(solid, middle, some, index).all()
            over = solid.cast(np.stack([points[sole], later[sole]]) + 0.2 * UP, -UP, index).distance - 0.2
            afloat = max(afloat, over[0].min())
            planted = (over < ON_GROUND_M).all(axis=0)
            # A foot that rolls over its heel or its toe has one line at rest.
            if planted.any():
                slides.append(length((later - points)[sole][planted, :2]).min())
    local = np.einsum("fji,pfj->pfi", T[:, :3, :3], surfaces.faces - T[:, :3, 3])
    edge = np.abs(cameras_of(labels).ray_grid(64)[..., :2]).max(axis=1)
    shown = (np.abs(local[..., :2]) < edge * local[..., 2:] + (0.2, 1)).all(axis=-1) & (local[..., 2] > 0)
    before = surfaces.faces + 0.3 * unit(T[:, :3, 3] - surfaces.faces)
    shown &= in_sight(solid, T[:, :3, 3], before, np.arange(len(T)))
    subject, sharp = find_subject(scene, Preset(), surfaces), np.nan
    if subject:
        lfl, cfl, focus, f_number = (
            column(labels, key) for key in ("LFL", "CFL", "focus_distance", "f_number")
        )
        blur_mm = (
            lfl / f_number * cfl / 1000 * np.abs(1 / subject.depths(surfaces, cameras_of(labels)) - 1 / focus)
        )
        sharp = 100 * np.mean(blur_mm * 1280 / labels[0].sensor_mm[0] < 3)
    return {
        "followed sharp %": sharp,
        "people": len(soles),
        "camera m": nearest,
        "too close": (~surfaces.clear(T[:, :3, 3], np.arange(len(T)), Preset().path.clearance_m)).sum(),
        "apart m": apart,
        "in walls": in_walls,
        "slide mm": 1000 * max(slides),
        "afloat mm": 1000 * afloat,
        "in view %": 100 * shown.any(axis=0).mean(),
    }


def cost_ratio(scene: Any, preset: Preset, labels: list[Label]) -> float:
    """CPU time of frames with all movers, over that of the same frames with only the camera moving."""
    seconds, first = [0.0, 0.0], len(labels) // 2
    for frozen in (False, True):
        with Changes() as changes:
            scene.frame_set(labels[first + 1].scene_frame)
            if frozen:
                hold_at_rest(changes)
                for obj in set(scene.objects) - {scene.camera}:
                    obj.animation_data_clear()
            renderer = Renderer(changes, scene, preset.render, labels)
            renderer.use_samples(preset.render.samples or 4)
            renderer.shoot(labels[first])
            started = time.process_time()
            for label in labels[first + 1 : first + 3]:
                renderer.shoot(label)
            seconds[frozen] = (time.process_time() - started) / 2
    return seconds[0] / seconds[1]


def row(name: str, seeds: range, timed: int, overrides: list[str], progress: Progress) -> str:
    results, ratios = [], []
    for seed in seeds:
        preset = load_preset("influx-synth", [*MOVERS, *overrides, f"video.seed={seed}"])
        scene, started = open_scene(name, seed, preset), time.process_time()
        try:
            surfaces = set_up_shot(scene, preset, Progress())
        except InfluxError as error:
            progress.note(f"seed {seed}: {error}")
            continue
        seconds, labels = time.process_time() - started, read_labels(scene)
        results.append({"seconds": seconds, **measure(scene, labels, surfaces)})
        progress.note(
            f"seed {seed}: " + ", ".join(f"{key} {value:.3g}" for key, value in results[-1].items())
        )
        if len(ratios) < timed:
            ratios.append(cost_ratio(scene, preset, labels))
    if not results:
        return f"| {name} | 0 of {len(seeds)} |"
    of = {key: np.array([result[key] for result in results]) for key in results[0]}
    return (
        f"| {name} | {len(results)} of {len(seeds)} | {of['people'].mean():.1f} | {of['in view %'].mean():.0f} "
        f"| {np.isfinite(of['followed sharp %']).sum()} "
        f"| {of['camera m'].min():.2f} | {of['too close'].sum()} | {of['apart m'].min():.2f} | {of['in walls'].sum()} "
        f"| {of['slide mm'].max():.1f} | {np.median(of['seconds']):.1f} | {max(ratios, default=np.nan):.2f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", default=list(WORLDS))
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--first", type=int, default=1000, help="seeds under 1000 are for tuning")
    parser.add_argument("--timed", type=int, default=3, help="seeds of each scene whose frames are timed")
    parser.add_argument("--set", action="append", default=[], dest="overrides")
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.seeds)
    with quiet_blender() as progress:
        rows = [row(name, seeds, arguments.timed, arguments.overrides, progress) for name in arguments.scenes]
    print(
        "| Scene | Plans | People | Frames with one in view, % | Followed "
        "| Nearest to the camera, m | Frames too close to anything | Nearest to another, m "
        "| In a wall | Slide, mm a frame | Planning, CPU s | Cost over frozen |"
    )
    print("|---" * 12 + "|", *rows, sep="\n")


if __name__ == "__main__":
    main()
