"""Plans the default dataset for many seeds, and puts each plan through `multicam check`.

python benchmarks/multicam_plans.py [SCENE] [--seeds 20] [--set KEY=VALUE]

Nothing is rendered. A camera counts as seeing a walker while a ray reaches their waist, which is stricter
than a box: that needs only one pixel of them.
"""

import argparse
import os
import time

import numpy as np

from influx_addon.blender.multicam.planning import plan_scene
from influx_addon.blender.scene.opening import open_scene
from influx_addon.cli.terminal import quiet_blender
from influx_addon.motion.people.floor import on_floor
from influx_addon.multicam import rules
from influx_addon.multicam.check import check_plan
from influx_addon.multicam.plan import Plan
from influx_addon.preset.files import load_preset
from influx_addon.progress import Progress

RAY_EVERY = 5
PIXEL = np.array([-0.5, -0.5, 0.5, 0.5])


def boxes_by_rays(plan: Plan) -> np.ndarray:
    waists, boxes = on_floor(plan.locations_m(), 1.0), []
    for sensor in plan.sensors:
        unhidden = plan.floor.scene.sees(sensor.position_m, waists[::RAY_EVERY]).repeat(RAY_EVERY, axis=0)
        seen = rules.floor_in_view(sensor, waists) & unhidden[: plan.frames]
        boxes.append(np.where(seen[..., None], np.tile(sensor.project(waists), 2) + PIXEL, np.nan))
    return np.stack(boxes, axis=2)


def row(plan: Plan) -> tuple[list[str], list[float]]:
    report, places = check_plan(plan.labels(boxes_by_rays(plan))), plan.locations_m()
    first, second = np.triu_indices(len(plan.walks), 1)
    return report.broken, [
        100 * plan.overlaps.min(initial=1),
        min(report.measures["people"]),
        min(report.measures["matched_tracklets"], default=0),
        np.linalg.norm(places[:, first] - places[:, second], axis=-1).min(initial=np.inf),
        plan.floor.room_m[plan.floor.cells(places)].min(),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", nargs="?", default="warehouse")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--set", action="append", default=[], dest="overrides")
    arguments, rows, failures = parser.parse_args(), [], 0
    with quiet_blender() as progress:
        progress.note(
            "Seed, seconds, and the least: overlap %, people, matched tracklets, m to a walker, m to the room"
        )
        for seed in range(arguments.seeds):
            preset = load_preset("multicam", [*arguments.overrides, f"video.seed={seed}"])
            scene, started = open_scene(arguments.scene, seed), time.process_time()
            plan = plan_scene(scene, preset, Progress())
            took, (broken, least) = time.process_time() - started, row(plan)
            rows.append(least)
            failures += bool(broken)
            progress.note(
                f"{seed:3} {took:5.1f} "
                + " ".join(f"{value:6.3g}" for value in least)
                + f"  {' '.join(broken)}"
            )
        progress.note(
            f"{arguments.seeds - failures} of {arguments.seeds} pass. The least of all: {np.min(rows, axis=0).round(2)}"
        )
    os._exit(bool(failures))
