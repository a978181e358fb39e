"""Frames per hour against plain Cycles at equal PSNR, one-off work included. `README.md` here has the method.

    python benchmarks/speed.py indoors nature mirror room.blend --size 320x180 --out speed
    python benchmarks/speed.py indoors indoors+pan --size 1280x720 --crop 128x72 --out crops

Each scene runs in a process of its own, with an empty bake cache. OUT keeps the frames and each finished
stage, so a second call goes on where the first stopped. Use a new OUT for other options or other code.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

import speed_crops
from speed_boxes import boxes_scene
from speed_mirror import HARDSHIPS, mirror_scene

from influx_addon.blender.changes import Changes
from influx_addon.blender.render import video
from influx_addon.blender.render.device import choose_device
from influx_addon.blender.render.renderer import Renderer
from influx_addon.blender.scene import opening
from influx_addon.blender.shot.setup import set_up_shot
from influx_addon.dataset import layout
from influx_addon.dataset.labels import Label, column
from influx_addon.dataset.record import read_record
from influx_addon.io.png import write_png
from influx_addon.preset.files import load_preset
from influx_addon.preset.schema import Preset
from influx_addon.progress import TerminalProgress

HEADER = """\
| Scene | Speed-up | Per frame | PSNR | Samples, ours and plain | One-off | Frame, ours and plain | Baked | \
Brightness, ours and plain | Peak memory | Growth over frames |
|---|---|---|---|---|---|---|---|---|---|---|"""
CLOCKS = {"wall": time.perf_counter, "cpu": time.process_time}
MAX_SAMPLES = 1024


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "scenes", nargs="+", help="files, built-in worlds, mirror or boxes; add +pan or +flicker"
    )
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--size", default="320x180")
    parser.add_argument("--crop", help="judge and time windows of this size, in CPU time and with no bake")
    parser.add_argument("--crops", type=int, default=4, help="how many, each in a frame of its own")
    parser.add_argument("--preset", default="influx-synth")
    parser.add_argument("--frames", type=int, default=240)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change the preset")
    parser.add_argument("--device", default="cpu", help="what both sides are timed on")
    parser.add_argument("--reference-device", help="what renders the converged frames; by default the same")
    parser.add_argument(
        "--reference-samples", type=int, help="by default 256, or for crops 4 times the video's"
    )
    parser.add_argument("--spread", type=int, help="time only this many frames, which then share no samples")
    parser.add_argument("--clock", choices=CLOCKS, default="wall")
    parser.add_argument("--threads", type=int, help="by default one for each core")
    parser.add_argument("--gpu-denoiser", action="store_true", help="plain Cycles denoises on the GPU too")
    parser.add_argument("--only", help=argparse.SUPPRESS)
    return parser.parse_args()


class Stopwatch(TerminalProgress):
    """Notes the time and the resident memory after each frame."""

    def __init__(self, clock: Callable[[], float]) -> None:
        super().__init__(sys.stderr)
        self.clock, self.started, self.ticks = clock, clock(), []

    def note(self, message: str) -> None:
        super().note(f"{self.clock() - self.started:7.1f} s  {message}")

    def count(self, task: str, done: int, total: int) -> None:
        if task == "Rendering":
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            self.ticks.append((self.clock(), pages * resource.getpagesize() / 1e9))
        super().count(task, done, total)


def judged_frames(labels: Sequence[Label]) -> list[int]:
    """The widest lens, the longest, and of the others the most defocused."""
    lfl, focus = column(labels, "LFL"), column(labels, "focus_distance")
    middle = 2 / (1 / column(labels, "near") + 1 / column(labels, "far"))
    blur = lfl**2 / column(labels, "f_number") * np.abs(1 / focus - 1 / middle)
    ends = [int(lfl.argmin()), int(lfl.argmax())]
    blur[ends] = -1
    return [*ends, int(blur.argmax())]


def spread(labels: Sequence[Label], count: int) -> list[int]:
    return sorted({int((n + 0.5) * len(labels) / count) for n in range(count)})


def frame_file(folder: Path, index: int) -> Path:
    return layout.frame_path(folder, layout.IMAGE, index + 1, ".png")


def pictures(paths: Sequence[Path]) -> np.ndarray:
    frames = []
    for path in paths:
        with Changes() as changes:
            image = changes.own(bpy.data.images.load(str(path)))
            pixels = np.empty((image.size[1], image.size[0], 4), np.float32)
            image.pixels.foreach_get(pixels.ravel())
        frames.append(np.round(255 * pixels[::-1, :, :3]))
    return np.array(frames)


def psnr(frames: np.ndarray, reference: np.ndarray) -> float:
    return float(10 * np.log10(255**2 / np.mean((frames - reference) ** 2)))


def stage(path: Path, work: Callable[[], Any]) -> Any:
    if not path.exists():
        path.write_text(json.dumps(work()))
    return json.loads(path.read_text())


def time_ours(scene: Any, preset: Preset, surfaces: Any, out: Path, options: argparse.Namespace) -> Any:
    folder = out / "video"
    for old in (folder, out / "cache"):
        shutil.rmtree(old, ignore_errors=True)
    os.environ["INFLUX_CACHE"] = str(out / "cache")
    labels = video.write_plan(scene, preset, folder)
    timed = spread(labels, options.spread or len(labels))
    rendered = sorted({0, *timed, *judged_frames(labels)})
    # A frame that has a file is passed over, as in a resumed video, and all one-off work is still done.
    frame_file(folder, 0).parent.mkdir(exist_ok=True)
    for index in set(range(len(labels))) - set(rendered):
        frame_file(folder, index).touch()
    watch = Stopwatch(CLOCKS[options.clock])
    video.render_video(scene, preset, folder, watch, surfaces)
    whole_s, (times, memory) = watch.clock() - watch.started, np.transpose(watch.ticks)
    # The first frame may include reading the scene.
    frame_s = np.diff(times)[[n for n, index in enumerate(rendered) if n and index in timed]].mean()
    record = read_record(folder)
    return {
        "whole_s": whole_s + frame_s * (len(labels) - len(rendered)),
        "frame_s": frame_s,
        "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
        "growth_gb": memory[-1] - memory[2],
        **{key: record[key] for key in ("samples", "exposure", "bake", "device")},
    }


class Plain:
    """A competent script: persistent data, Blender's default denoiser, and each PNG written in line."""

    def __init__(self, changes: Changes, renderer: Renderer, labels: Sequence[Label], options: Any) -> None:
        self.changes, self.renderer, self.labels, self.options = changes, renderer, labels, options

    def render(self, frames: Sequence[int], samples: int, folder: Path, device: str, seed: int = 0) -> float:
        """Seconds per frame, once the scene is read."""
        scene, clock = self.renderer.scene, CLOCKS[self.options.clock]
        choose_device(self.changes, scene, device, traced_lens=False)
        self.renderer.use_samples(samples)
        for name in ("prefilter", "quality", "input_passes"):
            scene.cycles.property_unset(f"denoising_{name}")
        scene.cycles.denoising_use_gpu = self.options.gpu_denoiser and device != "cpu"
        scene.cycles.seed, scene.cycles.samples = seed, 1
        settings = scene.render.image_settings
        settings.file_format, settings.color_mode, settings.color_depth = "PNG", "RGB", "8"
        scene.update_tag()
        self.renderer.shoot(self.labels[0])
        scene.cycles.samples, started = samples, clock()
        # With persistent data, Cycles misses a change to its own settings unless the scene is tagged.
        scene.update_tag()
        for index in frames:
            self.renderer.shoot(self.labels[index])
            bpy.data.images["Render Result"].save_render(str(frame_file(folder, index)), scene=scene)
        return (clock() - started) / len(frames)


def measure(source: str, options: argparse.Namespace) -> None:
    out = folder_of(source, options)
    out.mkdir(parents=True, exist_ok=True)
    width, height = options.size.split("x")
    chosen = [f"video.width={width}", f"video.height={height}", f"video.frames={options.frames}"]
    chosen += [f"video.seed={options.seed}", f"render.device={options.device}", *options.set]
    chosen += ["render.sharing=never"] if options.spread else []
    preset, watch = load_preset(options.preset, chosen), Stopwatch(CLOCKS[options.clock])
    if options.crop:
        work = stage(out.parent / "pixel-work.json", lambda: speed_crops.time_pixel_work(preset, out.parent))
    name, _, hardship = source.partition("+")
    made = {"mirror": lambda: mirror_scene(options.frames), "boxes": lambda: boxes_scene(options.seed)}
    scene = made[name]() if name in made else opening.open_scene(name, options.seed, preset)
    if options.threads:
        scene.render.threads_mode, scene.render.threads = "FIXED", options.threads
    surfaces = set_up_shot(scene, preset, watch)
    watch.note(f"{source} is open and planned, which counts for neither side")
    if hardship:
        HARDSHIPS[hardship](scene)
    if options.crop:

        def frames(labels: Sequence[Label]) -> list[int]:
            return [*judged_frames(labels)[1:], *spread(labels, options.crops - 2)]

        cells = speed_crops.measure(scene, preset, surfaces, watch, frames, work, options, out)
        (out / "row.md").write_text(f"| {' | '.join([Path(name).stem + source[len(name) :], *cells])} |")
        return
    ours = stage(out / "ours.json", lambda: time_ours(scene, preset, surfaces, out, options))

    changes = Changes()
    labels = video._final_labels(changes, scene, preset)
    renderer, judged = Renderer(changes, scene, preset.render, labels), judged_frames(labels)
    video._light(changes, renderer, preset, labels, lambda: surfaces, watch, None)
    scene.view_settings.exposure = ours["exposure"]
    plain = Plain(changes, renderer, labels, options)

    def run(name: str, frames: Sequence[int], samples: int, device: str, seed: int = 0) -> float:
        seconds = stage(out / f"{name}.json", lambda: plain.render(frames, samples, out / name, device, seed))
        watch.note(f"{name}: {seconds:.3f} s a frame")
        return seconds

    def seen(name: str) -> np.ndarray:
        return pictures([frame_file(out / name, index) for index in judged])

    run(
        "reference",
        judged,
        options.reference_samples or 256,
        options.reference_device or options.device,
        seed=1,
    )
    reference, mine = seen("reference"), seen("video")
    target, ladder = psnr(mine, reference), {}

    def rung(samples: int) -> float:
        if samples not in ladder:
            seconds = run(f"plain-{samples}", judged, samples, options.device)
            ladder[samples] = (psnr(seen(f"plain-{samples}"), reference), seconds)
            watch.note(f"{ladder[samples][0]:.2f} dB against our {target:.2f} dB")
        return ladder[samples][0]

    low = max(1, 2 ** int(np.log2(ours["samples"])) // 2)
    while low > 1 and rung(low) > target:
        low //= 2
    while rung(2 * low) < target and 2 * low < MAX_SAMPLES:
        low *= 2
    share = np.clip((target - rung(low)) / max(rung(2 * low) - rung(low), 1e-6), 0, 1)
    # The judged frames may be dearer or cheaper than the video's average.
    typical = run(f"spread-{low}", spread(labels, options.spread or 8), low, options.device)
    plain_s = typical * (ladder[2 * low][1] / ladder[low][1]) ** share
    columns = [reference, theirs := seen(f"plain-{low * 2 ** round(share)}"), mine]
    write_png(out / "side-by-side.png", np.vstack(np.concatenate(columns, axis=2)).astype(np.uint8))
    cells = [
        Path(source).stem,
        f"{plain_s * len(labels) / ours['whole_s']:.2f}×",
        f"{plain_s / ours['frame_s']:.2f}×",
        f"{target:.1f} dB",
        f"{ours['samples']}, {low * 2**share:.1f}",
        f"{ours['whole_s'] - len(labels) * ours['frame_s']:.0f} s",
        f"{ours['frame_s']:.2f} s, {plain_s:.2f} s",
        str(len(ours["bake"])),
        ", ".join(f"{frames.mean() / reference.mean() - 1:+.1%}" for frames in (mine, theirs)),
        f"{ours['peak_gb']:.1f} GB",
        f"{ours['growth_gb']:+.2f} GB",
    ]
    (out / "row.md").write_text(f"| {' | '.join(cells)} |")


def folder_of(source: str, options: argparse.Namespace) -> Path:
    return options.out.resolve() / f"{Path(source).name}-{options.device}-{options.size}-{options.seed}"


def main() -> None:
    options = parse_arguments()
    options.clock = "cpu" if options.crop else options.clock
    if options.only:
        try:
            measure(options.only, options)
        except Exception:
            sys.excepthook(*sys.exc_info())
            os._exit(1)
    else:
        print(f"{options.frames} frames at {options.size} on {options.device}, in {options.clock} time\n")
        print(speed_crops.HEADER if options.crop else HEADER, flush=True)
        for source in options.scenes:
            row = folder_of(source, options) / "row.md"
            if not row.exists():
                command = [sys.executable, *sys.argv, "--only", source]
                subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
            print(row.read_text() if row.exists() else f"| {source} | failed |", flush=True)
    # bpy 4.5 can hang as Python shuts down.
    os._exit(0)


if __name__ == "__main__":
    main()
