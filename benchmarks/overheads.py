"""What distortion, the aberrations, the sensor, a rolling shutter and the passes add to the CPU time of a frame.

python benchmarks/overheads.py [SCENE] [--set KEY=VALUE] [--rounds N] [--only WORD]
"""

import argparse
import tempfile
import time
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path

from influx_addon.blender.render.video import render_video
from influx_addon.blender.rig import controls
from influx_addon.blender.scene.opening import open_scene
from influx_addon.blender.shot.setup import set_up_shot
from influx_addon.cli.terminal import quiet_blender
from influx_addon.dataset.loader.sensor import sensor_preset
from influx_addon.dataset.record import read_record
from influx_addon.optics.lens_profile import LensProfile
from influx_addon.preset.files import load_preset
from influx_addon.progress import Progress

PASSES = {
    "Depth and normals": ("depth", "normal"),
    "Flow, instances and tracks": ("flow", "instance", "tracks"),
}
CASES = ("Plain", "Distortion", "Chromatic aberration and vignetting", "Rolling shutter", "Sensor", *PASSES)
# Too weak to change what is in view, which would change the time for another reason.
SLIGHT = LensProfile("", "", 32, 0, ((50, -0.02, 0.002, 1e-4, 1e-4),))


class Stopwatch(Progress):
    """Sums the CPU time of a frame. Images count from the second on, which leaves out reading the scene.

    Passes count whole, since flow and tracks render ahead.
    """

    def __init__(self) -> None:
        self.seconds, self._last = Counter(), 0.0

    def count(self, task: str, done: int, total: int) -> None:
        now = time.process_time()
        skipped = {"Rendering": 1, "Passes": 0}.get(task, total)
        if done > skipped:
            self.seconds[task] += (now - self._last) / (total - skipped)
        self._last = now


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", nargs="?", default="indoors")
    parser.add_argument("--set", action="append", default=[], dest="overrides")
    # The cases take turns and the best round counts, since a machine's speed drifts by more than they differ.
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="a word in the names of the cases to time")
    arguments = parser.parse_args()
    cases = [case for case in CASES if arguments.only.lower() in case.lower()]
    short = ["video={frames: 5, fps: 1, seed: 1000}", "zoom.min_mm=20"]
    preset, times = load_preset("influx-synth", [*short, *arguments.overrides]), {}
    with quiet_blender(), tempfile.TemporaryDirectory() as scratch:
        scene = open_scene(arguments.scene, preset.video.seed)
        set_up_shot(scene, preset, Progress())
        data = scene.camera.data
        for turn, case in product(range(arguments.rounds), dict.fromkeys(["Plain", *cases])):
            controls.set_distortion(data, SLIGHT if case == "Distortion" else None)
            data["chromatic_aberration"], data["vignetting"] = (
                (1e-3, 0.3) if "vignetting" in case else (0.0, 0.0)
            )
            watch, folder = Stopwatch(), Path(scratch, f"{case} {turn}")
            readout = (0.6 * (case == "Rolling shutter"),) * 2
            changed = preset.changed({"render.passes": PASSES.get(case, ()), "sensor.readout": readout})
            if case == "Sensor":
                changed = replace(changed, sensor=sensor_preset(True).sensor)
            render_video(scene, changed, folder, watch)
            times[case] = min(watch.seconds, times.get(case, watch.seconds), key=Counter.total)
            record = read_record(folder) or {}
            preset = preset.changed({"render.samples": record["samples"]})
    print(f"{record['device']}, {preset.video.width}×{preset.video.height}, {record['samples']} samples")
    print("| Frame | CPU seconds | Over plain | Passes over images |\n|---|---|---|---|")
    for case, seconds in times.items():
        more, share = seconds.total() / times["Plain"].total() - 1, seconds["Passes"] / seconds["Rendering"]
        print(f"| {case} | {seconds.total():.2f} | {more:+.0%} | {share:.0%} |", flush=True)


if __name__ == "__main__":
    main()
