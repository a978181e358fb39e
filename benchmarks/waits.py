"""Times all that users wait for apart from rendering, for a 240-frame video.

python benchmarks/waits.py [SCENE ...]
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from planning import SHARED

import influx_addon
from influx_addon.blender.scene.fingerprint import fingerprint
from influx_addon.blender.scene.opening import check_assets, open_scene
from influx_addon.cli.terminal import quiet_blender


def seconds(job: Callable[[], Any]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def start_up(*arguments: str) -> float:
    command = [sys.executable, "-m", "influx_addon", *arguments]
    return min(seconds(lambda: subprocess.run(command, capture_output=True, check=True)) for _ in range(5))


def waits(source: str) -> dict[str, float]:
    times = {"Open or build": seconds(partial(open_scene, source, 1000))}
    scene, operators = bpy.context.scene, bpy.ops.influx
    operators.load_preset(filepath=str(Path(__file__).parents[1] / "presets" / "influx-synth.yaml"))
    times["Check textures and fingerprint"] = seconds(lambda: (check_assets(scene), fingerprint(scene)))
    times["Attach Rig"] = seconds(operators.attach_rig)
    times["Random Shot"] = seconds(operators.random_shot)
    times["Plan Path"] = seconds(operators.plan_path)
    times["Key zoom and focus"] = seconds(operators.key_lens)
    times["Refresh Near and Far"] = seconds(operators.refresh_near_and_far)
    span = {"first_frame": 60, "last_frame": 120}
    times["Replan 60 frames"] = seconds(partial(operators.replan_frames, **span))
    scene.frame_set(60)
    subject = bpy.data.objects.new("Subject", None)
    subject.location = scene.camera.matrix_world.translation - 3 * scene.camera.matrix_world.col[2].xyz
    scene.collection.objects.link(subject)
    span = {"first_frame": 60, "last_frame": 72}
    times["Follow Focus"] = seconds(partial(operators.follow_focus, target="Subject", **span))
    times["Crash Zoom"] = seconds(partial(operators.crash_zoom, lfl_mm=60, **span))
    times["Bake Rig"] = seconds(operators.bake_rig)
    times["Detach Rig"] = seconds(operators.detach_rig)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "scenes", nargs="*", default=[*map(str, sorted(SHARED.glob("*.glb"))), "indoors", "nature"]
    )
    scenes = parser.parse_args().scenes
    print(f"--help: {start_up('--help'):.2f} s, presets: {start_up('presets'):.2f} s\n")
    influx_addon.register()
    with quiet_blender():
        columns = [waits(source) for source in scenes]
    print(
        f"| Seconds | {' | '.join(Path(source).stem for source in scenes)} |\n{'|---' * (len(scenes) + 1)}|"
    )
    for step in columns[0]:
        print(f"| {step} | {' | '.join(f'{times[step]:.1f}' for times in columns)} |", flush=True)


if __name__ == "__main__":
    main()
