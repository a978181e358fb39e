"""A few frames before and after the bake, and which parts look different."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....arrays import Floats, Ints
from ....dataset.labels import Label, column
from ...changes import Changes
from ...versions import DIFFUSE_COLOUR_PASS
from ..renderer import Renderer

_MIN_VIEWS, _WANTED_PIXELS, _FRAMES_PER_VIEW = 4, 100_000, 12
_PART_PASS = "InFluxPart"
_MIN_PIXELS = 64
_BRIGHTNESS = 0.04
_DARKEST_ALBEDO = 0.02


@dataclass(frozen=True)
class Views:
    """Frames at one sample per pixel. Arrays are (views, height, width, ...)."""

    light: Floats
    albedo: Floats
    diffuse: Floats
    """What gloss leaves of the albedo. It shows a darker material without the noise of the light."""
    part: Ints
    """The number of the baked material at each pixel, or 0."""


def view_frames(labels: Sequence[Label]) -> Ints:
    """From the widest lens to the longest."""
    by_zoom = np.argsort(column(labels, "CFL"), kind="stable")
    views = min(_WANTED_PIXELS // int(np.prod(labels[0].HW)), len(labels) // _FRAMES_PER_VIEW)
    return np.unique(by_zoom[np.linspace(0, len(labels) - 1, max(views, _MIN_VIEWS)).round().astype(int)])


def render_views(renderer: Renderer, labels: Sequence[Label], materials: Mapping[int, Any]) -> Views:
    """At full size, since bumps depend on the size of a pixel."""
    passes = ("Combined", "Denoising Albedo", DIFFUSE_COLOUR_PASS)
    names = [f"{name}.{channel}" for name in passes for channel in "RGB"]
    frames = []
    with Changes() as changes:
        changes.set(renderer.scene.cycles, samples=1, use_denoising=False, use_adaptive_sampling=False)
        changes.set(renderer.layer.cycles, denoising_store_passes=True)
        # Otherwise the numbers of a veil and of what lies behind it would add up.
        changes.set(renderer.layer, pass_alpha_threshold=0, use_pass_diffuse_color=True)
        numbers = renderer.layer.aovs.add()
        changes.callback(renderer.layer.aovs.remove, numbers)
        numbers.name, numbers.type = _PART_PASS, "VALUE"
        for number, material in materials.items():
            # The node must go with the pass, or Cycles would go on writing to where the pass was.
            node = material.node_tree.nodes.new("ShaderNodeOutputAOV")
            changes.callback(material.node_tree.nodes.remove, node)
            node.aov_name, node.inputs["Value"].default_value = _PART_PASS, number
        for index in view_frames(labels):
            renderer.shoot(labels[index])
            channels = renderer.passes()
            frames.append(np.stack([channels[name] for name in (*names, f"{_PART_PASS}.X")], axis=-1))
    values = np.nan_to_num(np.array(frames))
    return Views(values[..., :3], values[..., 3:6], values[..., 6:9], values[..., 9].round().astype(int))


def changed_parts(before: Views, after: Views) -> set[int]:
    """The numbers of the parts that changed. 0 stands for all else, such as what a mirror shows."""
    # Both renders draw the same random numbers, so most of their noise cancels.
    typical = before.light.mean(axis=(1, 2, 3), keepdims=True) + 1e-12
    old, new = (np.minimum(views.light / typical, 8).mean(axis=-1) for views in (before, after))
    error = ((after.albedo - before.albedo) ** 2).mean(axis=-1)
    steps = [((np.roll(before.albedo, 1, axis) - before.albedo) ** 2).mean(axis=-1) for axis in (1, 2)]
    found = set()
    for number in np.unique(after.part).tolist():
        mine = after.part == number
        if mine.sum() < _MIN_PIXELS:
            continue
        brighter = _moved(old[mine], new[mine]) or _moved(
            *(views.diffuse[mine].mean(axis=-1) + _DARKEST_ALBEDO for views in (before, after))
        )
        # A pattern may be off by as much as a shift of one pixel would make it.
        shifted = np.concatenate([steps[n][mine & np.roll(mine, 1, n + 1)] for n in (0, 1)])
        allowed = 1.2 * np.sqrt(shifted.sum() / max(shifted.size, 1)) + 0.015
        if brighter or np.sqrt(error[mine].mean()) > allowed:
            found.add(number)
    return found


def _moved(old: Floats, new: Floats) -> bool:
    noise = (new - old).std() / np.sqrt(old.size)
    return bool(abs((new - old).mean()) > _BRIGHTNESS * old.mean() + 3 * noise)
