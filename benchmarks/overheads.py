"""What distortion, the aberrations and the passes add to the CPU time of a frame.

python benchmarks/overheads.py [SCENE] [--set KEY=VALUE]
"""

import argparse
import tempfile
import time
from itertools import product
from pathlib import Path

from influx_addon.blender.render.video import render_video
from influx_addon.blender.rig import controls
from influx_addon.blender.scene.opening import open_scene
from influx_addon.blender.shot.setup import set_up_shot
from influx_addon.cli.terminal import quiet_blender
from influx_addon.dataset.record import read_record
from influx_addon.optics.lens_profile import LensProfile
from influx_addon.preset.files import load_preset
from influx_addon.progress import Progress

PASSES = {
    "Depth and normals": ("depth", "normal"),
    "Flow, instances and tracks": ("flow", "instance", "tracks"),
}
CASES = ("Plain", "Distortion", "Chromatic aberration and vignetting", *PASSES)
# The cases take turns and the best round counts, since a machine's speed drifts by more than they differ.
ROUNDS = 3
# Too weak to change what is in view, which would change the time for another reason.
SLIGHT = LensProfile("", "", 32, 0, ((50, -0.02, 0.002, 1e-4, 1e-4),))


class Stopwatch(Progress):
    """Sums each task's CPU time from its first finished frame on, which leaves out reading the scene."""

    def __init__(self) -> None:
        self.seconds, self._last = 0.0, 0.0

    def count(self, task: str, done: int, total: int) -> None:
        now = time.process_time()
        if done > 1 and task in ("Rendering", "Passes"):
            self.seconds += (now - self._last) / (total - 1)
        self._last = now


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", nargs="?", default="indoors")
    parser.add_argument("--set", action="append", default=[], dest="overrides")
    arguments = parser.parse_args()
    short = ["video={frames: 5, fps: 1, seed: 1000}", "zoom.min_mm=20"]
    preset, times = load_preset("influx-synth", [*short, *arguments.overrides]), {}
    with quiet_blender(), tempfile.TemporaryDirectory() as scratch:
        scene = open_scene(arguments.scene, preset.video.seed)
        set_up_shot(scene, preset, Progress())
        data = scene.camera.data
        for turn, case in product(range(ROUNDS), CASES):
            controls.set_distortion(data, SLIGHT if case == "Distortion" else None)
            data["chromatic_aberration"], data["vignetting"] = (
                (1e-3, 0.3) if "vignetting" in case else (0.0, 0.0)
            )
            watch, folder = Stopwatch(), Path(scratch, f"{case} {turn}")
            render_video(scene, preset.changed({"render.passes": PASSES.get(case, ())}), folder, watch)
            times[case] = min(watch.seconds, times.get(case, watch.seconds))
            record = read_record(folder) or {}
            preset = preset.changed({"render.samples": record["samples"]})
    print(f"{record['device']}, {preset.video.width}×{preset.video.height}, {record['samples']} samples")
    print("| Frame | CPU seconds | Over plain |\n|---|---|---|")
    for case, seconds in times.items():
        print(f"| {case} | {seconds:.2f} | {seconds / times['Plain'] - 1:+.0%} |", flush=True)


if __name__ == "__main__":
    main()
