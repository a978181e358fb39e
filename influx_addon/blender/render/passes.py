"""Rendering the passes: one ray per pixel, through the pinhole and through the aperture."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...arrays import Floats
from ...dataset import layout
from ...dataset.labels import Label
from ...io.atomic import atomic_write
from ...io.png import write_png
from ...passes import PASSES, Pass
from ...passes.declaration import Hits
from ..changes import Changes
from ..scene.shading import uses_nodes
from ..scene.timeline import metres_per_unit, shot_cameras
from .renderer import Renderer


def render_passes(
    renderer: Renderer,
    folder: Path,
    passes: Sequence[str],
    frames: dict[int, Label],
    done: Callable[[], None],
) -> None:
    """Write the passes of `frames`, which are labels by their number in the video."""
    scene, chosen = renderer.scene, [PASSES[name] for name in passes]
    with Changes() as changes:
        first_hits_only(changes, scene, renderer.layer)
        for number, planned in frames.items():
            for defocused in range(max(len(each.folders) for each in chosen)):
                with Changes() as lens:
                    for camera in () if defocused else shot_cameras(scene):
                        lens.set(camera.data.dof, use_dof=False)
                    label = renderer.shoot(planned)
                paths = {
                    each: layout.frame_path(folder, each.folders[defocused], number, each.suffix)
                    for each in chosen
                    if defocused < len(each.folders)
                }
                renderer.writer.write(_save, paths, renderer.passes(), label, metres_per_unit(scene))
            done()


def first_hits_only(changes: Changes, scene: Any, layer: Any) -> None:
    """The materials stay, because they displace surfaces and cut leaves out."""
    changes.set(scene.cycles, samples=1, use_denoising=False, max_bounces=0, pixel_filter_type="GAUSSIAN")
    changes.set(
        scene.cycles, filter_width=0.01, transparent_max_bounces=max(64, scene.cycles.transparent_max_bounces)
    )
    changes.set(scene.cycles, min_transparent_bounces=64)
    changes.set(scene.render, use_motion_blur=False)
    changes.set(layer, use_pass_z=True, use_pass_position=True, use_pass_normal=True, use_volumes=False)
    for owner in (scene.world, *bpy.data.materials):
        _without_fog(changes, owner)
    # Any trace of a surface counts, such as a pane's reflection, but not a hole cut by alpha.
    changes.set(layer, pass_alpha_threshold=0.005)


def _without_fog(changes: Changes, owner: Any) -> None:
    """A ray that scatters in fog would leave a hole in the passes."""
    output = owner.node_tree.get_output_node("CYCLES") if uses_nodes(owner) else None
    if output and output.inputs["Volume"].is_linked:
        changes.set(output.inputs["Volume"].links[0], is_muted=True)
        if output.type == "OUTPUT_MATERIAL" and not output.inputs["Surface"].is_linked:
            clear = owner.node_tree.nodes.new("ShaderNodeBsdfTransparent")
            changes.callback(owner.node_tree.nodes.remove, clear)
            owner.node_tree.links.new(clear.outputs[0], output.inputs["Surface"])


def _save(paths: dict[Pass, Path], channels: dict[str, Floats], label: Label, unit_m: float) -> None:
    position, normal = (
        np.stack([channels[f"{name}.{a}"] for a in "XYZ"], -1) for name in ("Position", "Normal")
    )
    sky = ~((channels["Depth.Z"] > 0) & (channels["Depth.Z"] < 1e10))
    for each, path in paths.items():
        values = each.compute(Hits(position.astype(float) * unit_m, normal, sky, label.camera))
        write_png(path.with_suffix(".png"), np.rint(255 * each.preview(values)).astype(np.uint8))
        with atomic_write(path) as partial, partial.open("wb") as file:
            np.save(file, values.astype(np.float32))
