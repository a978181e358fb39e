"""Depth and normals: one ray per pixel, through the pinhole and through the aperture."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...arrays import Floats, unit
from ...dataset import layout
from ...dataset.labels import Label
from ...io.atomic import atomic_write
from ...io.png import write_png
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
    scene = renderer.scene
    with Changes() as changes:
        first_hits_only(changes, scene, renderer.layer)
        for number, planned in frames.items():
            for defocused in (False, True):
                with Changes() as lens:
                    for camera in () if defocused else shot_cameras(scene):
                        lens.set(camera.data.dof, use_dof=False)
                    label = renderer.shoot(planned)
                paths = {
                    name: layout.frame_path(folder, layout.PASS_KINDS[name][defocused], number, ".npy")
                    for name in passes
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


def _maps(channels: dict[str, Floats], label: Label, unit_m: float) -> dict[str, Floats]:
    """Depth comes from positions, since the depth pass of an OSL camera is radial."""
    position, normal = (
        np.stack([channels[f"{name}.{a}"] for a in "XYZ"], -1) for name in ("Position", "Normal")
    )
    sky = ~((channels["Depth.Z"] > 0) & (channels["Depth.Z"] < 1e10))
    rotation, origin = label.T[:3, :3], label.T[:3, 3]
    depth = (position.astype(float) * unit_m - origin) @ rotation[:, 2]
    return {"depth": np.where(sky, np.inf, depth), "normal": unit(normal @ rotation) * ~sky[..., None]}


def _preview(name: str, values: Floats) -> Floats:
    if name == "normal":
        return 0.5 + 0.5 * values * [1, -1, -1]
    dioptres = 1 / np.maximum(values, 1e-6)
    return np.repeat(np.sqrt(dioptres / max(dioptres.max(), 1e-9))[..., None], 3, axis=-1)


def _save(paths: dict[str, Path], channels: dict[str, Floats], label: Label, unit_m: float) -> None:
    maps = _maps(channels, label, unit_m)
    for name, path in paths.items():
        write_png(path.with_suffix(".png"), np.rint(255 * _preview(name, maps[name])).astype(np.uint8))
        with atomic_write(path) as partial, partial.open("wb") as file:
            np.save(file, maps[name].astype(np.float32))
