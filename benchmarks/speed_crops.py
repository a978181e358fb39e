"""The speed benchmark on windows of full-size frames, for videos that would take hours. Nothing is baked.

Tracing is timed in the windows and scaled by their area. What costs the same for any picture (merging, denoising
and files) is timed on whole frames of an empty scene.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from influx_addon.blender.changes import Changes
from influx_addon.blender.render import osl_camera, sharing, video
from influx_addon.blender.render.quality import sample_count
from influx_addon.blender.render.renderer import Renderer, Window, _linear_image
from influx_addon.blender.rig.readback import read_labels
from influx_addon.blender.scene.timeline import set_scene_values
from influx_addon.dataset.labels import Label
from influx_addon.io.png import write_png
from influx_addon.preset.schema import Preset
from influx_addon.sharing.allocation import TILE
from influx_addon.sharing.merging import merge

HEADER = """\
| Scene | Speed-up | PSNR, ours and alone | Samples: ours, plain at our PSNR, alone | One-off | Frame, ours and plain |
|---|---|---|---|---|---|"""
_GOLDEN_STEPS = np.array([0.7549, 0.5698])
_MARGIN_PX, _RIM_PX = 2, 4
_SHRINK = 2
clock = time.process_time


@dataclass
class Calls:
    """Notes each render's time, samples per pixel and mask."""

    renderer: Renderer
    made: list[tuple[float, float, bool]] = field(default_factory=list)

    def __post_init__(self) -> None:
        shoot = self.renderer.shoot

        def timed(label: Label, mask: osl_camera.Mask | None = None) -> Label:
            started, cycles = clock(), self.renderer.scene.cycles
            rendered = shoot(label, mask)
            samples = cycles.sample_subset_length * (mask.tiles.mean() if mask else 1)
            self.made.append((clock() - started, samples, mask is not None))
            return rendered

        self.renderer.shoot = timed  # type: ignore[method-assign]


class Windowed(sharing.SharedRenderer):
    """Renders one window of a frame, and of its neighbours only what that window shows."""

    def crop(self, index: int, window: Window) -> Any:
        self._windows, self._held = {index: window}, {}
        own = self._held[index] = self._first_samples(index)
        self._points_m = own[1].points_m[0].reshape(-1, 3)
        return self.frame(index)[1]

    def window(self, index: int) -> Window:
        if index in self._windows:
            return self._windows[index]
        label = self._labels[index]
        seen = np.nan_to_num(label.camera.from_world(self._points_m)[0])
        size = np.array(label.size)
        low = np.clip(np.quantile(seen, 0.01, axis=0) - 2 - _MARGIN_PX, 0, size - TILE)
        high = np.clip(np.quantile(seen, 0.99, axis=0) + 3 + _MARGIN_PX, low + TILE, size)
        return *low.astype(int).tolist(), *high.astype(int).tolist()


def default_denoiser(scene: Any) -> None:
    for name in ("prefilter", "quality", "input_passes"):
        scene.cycles.property_unset(f"denoising_{name}")
    scene.update_tag()


def time_pixel_work(preset: Preset, out: Path) -> dict[str, float]:
    """Seconds a frame for all but tracing: plain, ours with no neighbours, each neighbour, and each further render."""
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    scene: Any = bpy.context.scene
    bpy.data.objects.remove(scene.objects["Cube"])
    size = {"video.width": preset.video.width // _SHRINK, "video.height": preset.video.height // _SHRINK}
    set_scene_values(scene, preset.changed({**size, "video.frames": 1}))
    labels, seconds = read_labels(scene), {}
    with Changes() as changes:
        renderer = Renderer(changes, scene, preset.render, labels)
        renderer.use_samples(1)
        default_denoiser(scene)
        for name, denoising in (("warm", False), ("bare", False), ("plain", True)):
            changes.set(scene.cycles, use_denoising=denoising)
            started = clock()
            renderer.shoot(labels[0])
            seconds[name] = clock() - started
        started = clock()
        bpy.data.images["Render Result"].save_render(str(out / "empty.png"), scene=scene)
        seconds["plain"] += clock() - started - seconds["bare"]
        shared, calls = (
            sharing.SharedRenderer(changes, renderer, labels, "standard", 2, 0, 0),
            Calls(renderer),
        )
        started = clock()
        with Changes() as showing:
            write_png(out / "empty.png", renderer.shown_pixels(_linear_image(showing, shared.frame(0)[1])))
        seconds["ours"] = clock() - started - sum(call[0] for call in calls.made)
        own, times = shared._held[0][1], [clock()]
        for count in (0, 4):
            merge(own, dict.fromkeys(range(1, count + 1), own))
            times.append(clock())
        seconds["neighbour"] = float(np.diff(times, 2)[0]) / 4
        started = clock()
        sharing._light_and_guides(renderer.passes(), labels[0])
        seconds["further"] = 2 * (clock() - started)
    return {name: _SHRINK**2 * seconds[name] for name in ("plain", "ours", "neighbour", "further")}


def measure(
    scene: Any, preset: Preset, surfaces: Any, watch: Any, frames_of: Any, work: Any, options: Any, out: Path
) -> list[str]:
    """The cells of a row."""
    changes, started = Changes(), clock()
    labels = video._final_labels(changes, scene, preset)
    renderer = Renderer(changes, scene, preset.render, labels)
    scene.view_settings.exposure = stops = video._light(
        changes, renderer, preset, labels, lambda: surfaces, watch, None
    )
    alone = sample_count(renderer, labels, preset.render)
    if not (reach := sharing.plan_reach(renderer, labels, preset.render, alone)):
        return ["shares nothing"]
    size, crop = np.array(labels[0].size), np.array(options.crop.split("x"), int)
    frames, scale = frames_of(labels), size.prod() / crop.prod()
    corners = (
        (0.5 + (options.seed + np.arange(len(frames)))[:, None] * _GOLDEN_STEPS) % 1 * (size - crop)
    ).astype(int)
    windows = [(*corner.tolist(), *(corner + crop).tolist()) for corner in corners]
    mine, further = [], []
    with Changes() as sharing_changes:
        shared = Windowed(sharing_changes, renderer, labels, preset.render.quality, alone, reach, stops)
        one_off_s, calls, first = clock() - started, Calls(renderer), shared._target.levels[0]
        for index, window in zip(frames, windows, strict=True):
            calls.made.clear()
            mine.append(renderer.shown_pixels(_linear_image(sharing_changes, shared.crop(index, window))))
            further.append(calls.made[2 * len(shared._held) :])
            watch.note(f"frame {index + 1}: {first + sum(call[1] for call in further[-1]):.1f} samples")
        new_s, same_s, masked_s = _call_overheads(shared, calls, frames[0])

    def plain(samples: int, seed: int = 0) -> tuple[Any, float]:
        renderer.use_samples(samples)
        default_denoiser(scene)
        crops = []
        for index, window in zip(frames, windows, strict=True):
            with Changes() as cropping:
                cropping.set(scene.cycles, seed=seed)
                renderer.crop(cropping, window)
                renderer.shoot(labels[index])
            crops.append(renderer.shown_pixels())
        return np.array(crops), float(np.mean([call[0] for call in calls.made[-len(frames) :]]))

    # In rising order, since Cycles reads the scene again when its samples fall.
    ladder = {samples: plain(samples) for samples in (alone // 2, alone)}
    reference, reference_s = plain(most := options.reference_samples or 4 * alone, seed=1)
    sample_s = scale * (reference_s - ladder[alone][1]) / (most - alone)

    def psnr(crops: Any) -> float:
        """The denoiser errs at a picture's rim, of which a whole frame has next to none."""
        errors = (np.array(crops, float) - reference)[:, _RIM_PX:-_RIM_PX, _RIM_PX:-_RIM_PX]
        return float(10 * np.log10(255**2 / np.mean(errors**2)))

    low, high = (psnr(crops) for crops, _ in ladder.values())
    equal = alone * 2 ** ((psnr(mine) - high) / (high - low))
    further_s = sum(
        scale * max(seconds - (overhead := masked_s if masked else same_s), 0) + overhead + work["further"]
        for made in further
        for seconds, _, masked in made
    ) / len(frames)
    ours_s = first * sample_s + 2 * new_s + same_s + further_s + work["ours"] + 2 * reach * work["neighbour"]
    plain_s = equal * sample_s + new_s + work["plain"]
    watch.note(
        f"A sample {sample_s:.1f} s, further samples {further_s:.1f} s, a call {new_s:.2f} to {masked_s:.2f} s"
    )
    rows = (reference, ladder[alone][0], np.array(mine))
    write_png(out / "side-by-side.png", np.vstack([np.hstack(list(row)) for row in rows]))
    return [
        f"{plain_s / (ours_s + one_off_s / len(labels)):.2f}×",
        f"{psnr(mine):.1f}, {high:.1f} dB",
        f"{first + sum(call[1] for made in further for call in made) / len(frames):.1f}, {equal:.1f}, {alone}",
        f"{one_off_s:.0f} s",
        f"{ours_s:.0f} s, {plain_s:.0f} s",
    ]


def _call_overheads(shared: Windowed, calls: Calls, index: int) -> Sequence[float]:
    """What a render of one pixel takes: at another frame, at the same, and with a mask."""
    calls.made.clear()
    for turn in range(3):
        for tiles in (None, None, np.ones((1, 1 + turn), bool)):
            shared._trace(index - turn % 2, (0, 0, 1, 1), 0, 1, tiles)
    return np.median(np.reshape([call[0] for call in calls.made], (3, 3)), axis=0).tolist()
