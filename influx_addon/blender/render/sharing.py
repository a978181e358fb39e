"""Rendering frames that share their samples.

A frame depends on its neighbours' first samples and on nothing that they made of them, so a video that resumes
anywhere has the same bytes.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from ...arrays import Bools, Floats
from ...dataset.labels import Label, cameras_of, column
from ...optics.cameras import pixel_grid
from ...passes.sampling import in_frame
from ...preset.sections.output import NEGLIGIBLE_ERRORS, NOISE_LEVELS, Render
from ...sharing import denoiser
from ...sharing.allocation import TILE, Target, allocate
from ...sharing.blocks import repeated
from ...sharing.buffers import ALBEDO, BYTES_PER_PIXEL, NORMAL, SKY_DIOPTRES, Buffers, View
from ...sharing.merging import merge
from ..changes import Changes
from ..scene.node_trees import is_output_linked
from ..scene.timeline import metres_per_unit, set_frame, simulates
from . import osl_camera
from .overrides import drawings
from .renderer import Renderer, Window

EXPECTED_GAIN = 2
"""About how many times fewer samples a frame then traces."""
_MAX_REACH = 6
_MAX_BYTES = 2 * 2**30
_MIN_FRAMES, _MIN_SAMPLES, _MIN_SAMPLES_PER_FRAME, _MIN_OVERLAP = 8, 8, 2_000_000, 0.5
_MAX_THREADS_PER_SAMPLE = 1.5
_WHOLE_FRAME_FROM = 0.85
_COMPARED_ROWS, _MAX_DIFFERING = 6, 0.03
_FILTER_SIGMA = 0.278
"""The standard deviation of Cycles' default pixel filter, over its width."""
_PASSES = [("Combined", "RGB"), ("Denoising Albedo", "RGB"), ("Denoising Normal", "XYZ")]


def obstacle(renderer: Renderer, settings: Render) -> str | None:
    """In words, why no samples can be shared."""
    if settings.quality == "reference" or not settings.denoise or settings.image_format == "exr_alpha":
        return "it is only for opaque, denoised frames below reference quality"
    if not (renderer.denoises and denoiser.is_available() and osl_camera.is_supported()):
        return "it needs Blender 4.5 or later, with OpenImageDenoise and OSL"
    return "Grease Pencil is drawn over the samples" if drawings(renderer.scene) else None


def plan_reach(renderer: Renderer, labels: Sequence[Label], settings: Render, samples: int) -> int:
    """How many frames on either side lend a frame their samples. 0 is plain Cycles."""
    pixels = int(np.prod(labels[0].size))
    affordable = (_MAX_BYTES // (BYTES_PER_PIXEL * pixels) - 1) // 2
    reach = max(1, min(_MAX_REACH, samples // 2, affordable))
    if settings.sharing == "never" or obstacle(renderer, settings):
        return 0
    if settings.sharing == "always":
        return reach
    scene = renderer.scene
    gains = (
        settings.samples is None
        and affordable >= 1
        and len(labels) >= _MIN_FRAMES
        and samples >= _MIN_SAMPLES
        and samples * pixels >= _MIN_SAMPLES_PER_FRAME
        # A GPU, or very many cores, would trace the samples sooner than numpy merges them.
        and scene.cycles.device == "CPU"
        and scene.render.threads <= _MAX_THREADS_PER_SAMPLE * samples
        # Going back a few frames would run a simulation again from its start.
        and not simulates(scene)
        and _overlap(labels) >= _MIN_OVERLAP
    )
    return reach if gains else 0


def _overlap(labels: Sequence[Label]) -> float:
    """The share of a frame that the next one shows too."""
    cameras = cameras_of(labels)
    pixels, depths = pixel_grid(cameras.size, 60), np.sqrt(column(labels, "near") * column(labels, "far"))
    shares = []
    for index in range(0, len(labels) - 1, 1 + len(labels) // 48):
        with np.errstate(all="ignore"):
            points_m = cameras[index].to_world(pixels, np.full(len(pixels), np.fmin(depths[index], 1e3)))
            shares.append(in_frame(cameras[index + 1].from_world(points_m)[0], cameras.size).mean())
    return float(np.mean(shares))


class SharedRenderer:
    """Give it frames in rising order, so that each one's first samples are traced once."""

    def __init__(
        self,
        changes: Changes,
        renderer: Renderer,
        labels: Sequence[Label],
        quality: str,
        samples: int,
        reach: int,
        exposure: float,
    ) -> None:
        self._renderer, self._labels, self._reach, self._gain = renderer, labels, reach, 2.0**exposure
        self._target = Target(max(samples, 2), NOISE_LEVELS[quality], NEGLIGIBLE_ERRORS[quality])
        self._held: dict[int, tuple[Label, Buffers]] = {}
        changes.callback(self._held.clear)
        # Each render takes a part of one pattern, so that the parts together are as even as the whole.
        renderer.use_samples(self._target.samples)
        changes.set(renderer.scene.cycles, use_denoising=False)
        changes.set(renderer.layer.cycles, denoising_store_passes=True)
        changes.set(renderer.layer, use_pass_z=True, use_pass_position=True)
        self._by_tile = self._can_mask()

    def window(self, index: int) -> Window:
        """The part of a frame that is rendered."""
        return 0, 0, *self._labels[index].size

    def frame(self, index: int) -> tuple[Label, Floats]:
        """Its label as it was rendered, and its denoised linear pixels. The scene is left at that frame."""
        near = range(max(0, index - self._reach), min(len(self._labels), index + self._reach + 1))
        for passed in self._held.keys() - set(near):
            del self._held[passed]
        for each in near:
            self._held[each] = self._held.get(each) or self._first_samples(each)
        label, own = self._held[index]
        threads = self._renderer.scene.render.threads
        merged = merge(own, {each - index: self._held[each][1] for each in near if each != index}, threads)
        rough = denoiser.denoise(merged.mean(), threads, rough=True)
        counts = allocate(merged, rough, self._gain, self._target, by_tile=self._by_tile)
        for start, end in pairwise(self._target.levels):
            if (tiles := counts >= end).any():
                tiles |= tiles.mean() >= _WHOLE_FRAME_FROM
                channels = self._trace(index, self.window(index), start, end, None if tiles.all() else tiles)[
                    1
                ]
                rows, columns = own.shape
                merged.add(
                    _light_and_guides(channels, label),
                    (end - start) * repeated(tiles.astype(np.float32), TILE)[:rows, :columns],
                )
        set_frame(self._renderer.scene, label.scene_frame)
        return label, merged.centred(denoiser.denoise(merged.mean(), threads))

    def _first_samples(self, index: int) -> tuple[Label, Buffers]:
        """They come in two halves, whose difference tells noise from change."""
        window, count = self.window(index), self._target.levels[0]
        label, first = self._trace(index, window, 0, count // 2)
        second = self._trace(index, window, count // 2, count)[1]
        position = np.stack([first[f"Position.{axis}"] for axis in "XYZ"], axis=-1)
        rows = np.indices(position.shape[:2])[0] + window[1] + 0.5
        depth = label.camera.depth_of(position.astype(float) * metres_per_unit(self._renderer.scene), rows)
        hit = (first["Depth.Z"] > 0) & (first["Depth.Z"] < 1e10) & (depth > 0)
        dioptres = np.maximum(hit / np.where(hit, depth, 1), SKY_DIOPTRES)
        lens = label.LFL / label.f_number / 1000, label.focus_distance
        filter_px2 = (_FILTER_SIGMA * self._renderer.scene.cycles.filter_width) ** 2
        view = View(label.camera, window[:2], *lens, self._gain, filter_px2)
        if label.shutter and len(self._labels) > 1:
            before, after = max(index - 1, 0), min(index + 1, len(self._labels) - 1)
            ends = self._labels[before].camera, self._labels[after].camera
            view = replace(view, shutter=label.shutter / (after - before), ends=ends)
        return label, Buffers.from_halves(
            view, count, [_light_and_guides(half, label) for half in (first, second)], dioptres
        )

    def _trace(
        self, index: int, window: Window, start: int, end: int, tiles: Bools | None = None
    ) -> tuple[Label, dict[str, Floats]]:
        """The mean of the samples from `start` up to `end`. It is right only in the window's chosen `tiles`."""
        renderer, label = self._renderer, self._labels[index]
        with Changes() as changes:
            changes.set(
                renderer.scene.cycles,
                use_sample_subset=True,
                sample_offset=start,
                sample_subset_length=end - start,
            )
            renderer.crop(changes, window)
            mask = None if tiles is None else osl_camera.Mask(tiles, window[:2], TILE)
            return renderer.shoot(label, mask), renderer.passes()

    def _can_mask(self) -> bool:
        """Only the OSL camera can leave tiles out. A scene may look otherwise through it, if it reads the camera."""
        renderer, labels = self._renderer, self._labels
        if renderer.scene.cycles.device != "CPU":
            return False
        if not all(label.camera.is_pinhole for label in labels):
            return True
        # Blender's own camera zooms while the shutter is open.
        if any(label.shutter and not label.readout for label in labels):
            return False
        # These always differ, and a few rows would miss a dim or a small use of them.
        if is_output_linked("Window"):
            return False
        (width, height), differing = labels[0].size, list[Any]()
        for share in (np.arange(_COMPARED_ROWS) + 0.5) / _COMPARED_ROWS:
            index, row = int(share * len(labels)), int(share * height)
            own, traced = (
                _light_and_guides(self._trace(index, (0, row, width, row + 1), 0, 1, tiles)[1], labels[index])
                for tiles in (None, np.ones((1, -(-width // TILE)), bool))
            )
            differing.append((np.abs(own - traced)[..., ALBEDO.start :] > 0.1).any(axis=-1))
        return bool(np.mean(differing) <= _MAX_DIFFERING)


def _light_and_guides(channels: dict[str, Floats], label: Label) -> Floats:
    stacked = np.stack([channels[f"{name}.{part}"] for name, parts in _PASSES for part in parts], axis=-1)
    # Cycles gives normals in the camera's axes, with y up, where they would change as it turns.
    stacked[..., NORMAL] = np.einsum(
        "ijk,lk->ijl", stacked[..., NORMAL], (label.T[:3, :3] * [1, -1, 1]).astype(np.float32)
    )
    return stacked if np.isfinite(stacked.sum()) else np.nan_to_num(stacked, posinf=0, neginf=0)
