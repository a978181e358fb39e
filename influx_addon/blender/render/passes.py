"""Rendering the passes: one ray per pixel, through the pinhole and through the aperture."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import lru_cache
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...dataset import layout
from ...dataset.labels import Label
from ...dataset.record import write_record
from ...optics.rolling_shutter import phase_of
from ...passes import PASSES
from ...passes.declaration import Frame, Pass, Values
from ...passes.files import as_stored, checksum, preview_pixels, write_values
from ...passes.hits import Hits
from ..changes import Changes
from ..scene.shading import uses_nodes
from ..scene.timeline import metres_per_unit, shot_cameras
from ..versions import OBJECT_INDEX_PASS
from .geometry import GeometryReader
from .renderer import Renderer


def missing_passes(folder: Path, names: Sequence[str], frames: int) -> dict[int, list[Pass]]:
    """The passes that each frame needs, by its number. One that sums up the video needs all frames or none."""
    missing: dict[int, list[Pass]] = {number: [] for number in range(1, frames + 1)}
    for each in map(PASSES.__getitem__, names):
        kinds = [(kind, suffix) for kind in each.folders for suffix in each.suffixes]
        lacking = [
            number
            for number in missing
            if not all(layout.frame_path(folder, kind, number, suffix).exists() for kind, suffix in kinds)
        ]
        whole = each.video_file and (lacking or not (folder / each.video_file).exists())
        for number in missing if whole else lacking:
            missing[number].append(each)
    return {number: passes for number, passes in missing.items() if passes}


def render_passes(
    renderer: Renderer,
    folder: Path,
    record: dict[str, Any],
    labels: Sequence[Label],
    missing: dict[int, list[Pass]],
    done: Callable[[], None],
) -> None:
    chosen = list(dict.fromkeys(each for passes in missing.values() for each in passes))
    with Changes() as changes:
        first_hits_only(changes, renderer.scene, renderer.layer)
        tracer = _Tracer(renderer, labels)
        changes.callback(tracer.sharp.cache_clear)
        if any(each.follows_surfaces for each in chosen):
            tracer.follow_surfaces(changes)
        recorders = {each: each.recorder(tracer.sharp, len(labels)) for each in chosen if each.recorder}
        for each in recorders:
            # Until it is written again, the video is unfinished.
            (folder / each.video_file).unlink(missing_ok=True)
        output = _Output(renderer, folder, record)
        for number, passes in missing.items():
            hits = tracer.sharp(number)
            for each in passes:
                values = recorders[each].add(hits) if each.recorder else each.compute(hits)
                output.add(each, each.folder, number, values)
            output.write()
            if twins := [each for each in passes if each.defocused_folder]:
                hits = tracer.trace(number, defocused=True)
                for each in twins:
                    output.add(each, each.defocused_folder, number, each.compute(hits))
                output.write()
            done()
        for each, recorder in recorders.items():
            output.add_summary(each, recorder.summary())
        output.write()


class _Tracer:
    def __init__(self, renderer: Renderer, labels: Sequence[Label]) -> None:
        self._renderer, self._labels = renderer, labels
        self._reader, self._follows = GeometryReader(metres_per_unit(renderer.scene)), False
        self.sharp = lru_cache(maxsize=3)(self.trace)
        """Keeps a frame and its neighbours."""

    def follow_surfaces(self, changes: Changes) -> None:
        self._reader.number_objects(changes, self._renderer.layer)
        self._follows = True

    def trace(self, number: int, defocused: bool = False) -> Hits:
        scene, reader, follows = self._renderer.scene, self._reader, self._follows and not defocused
        with Changes() as lens:
            for camera in () if defocused else shot_cameras(scene):
                lens.set(camera.data.dof, use_dof=False)
            with reader.reading_a_render(self._labels[number - 1]) if follows else nullcontext():
                label = self._renderer.shoot(self._labels[number - 1])
        channels = self._renderer.passes()
        position, normal = (
            np.stack([channels[f"{name}.{a}"] for a in "XYZ"], -1) for name in ("Position", "Normal")
        )
        position_m = position.astype(float) * metres_per_unit(scene)
        lit = label.camera.lit_pixels()
        sky = ~((channels["Depth.Z"] > 0) & (channels["Depth.Z"] < 1e10) & lit)
        body = np.full(sky.shape, -1, np.int32)
        if follows:
            index, phase = channels[f"{OBJECT_INDEX_PASS}.X"], phase_of(np.nonzero(~sky)[0] + 0.5, len(sky))
            body[~sky] = reader.bodies_at(index[~sky], position_m[~sky], phase)

        def neighbour(step: int) -> Hits | None:
            return self.sharp(number + step) if 1 <= number + step <= len(self._labels) else None

        return Hits(label.camera, position_m, normal, sky, neighbour, reader.geometry, body)


class _Output:
    """Collects files, and writes them while the next frame renders. The record vouches for each beforehand."""

    def __init__(self, renderer: Renderer, folder: Path, record: dict[str, Any]) -> None:
        self._writer, self._folder, self._record = renderer.writer, folder, record
        self._files: dict[Path, Values] = {}
        self._changed = False

    def add(self, stored: Pass, kind: str, number: int, values: Values) -> None:
        if kind:
            path = layout.frame_path(self._folder, kind, number, stored.suffix)
            if stored.suffix == ".npy":
                frame = Frame(number, values.shape[1::-1], lambda _: values)
                self._files[path.with_suffix(".png")] = preview_pixels(stored, frame)
            self._add(stored, path, kind, number, as_stored(stored, values))

    def add_summary(self, stored: Pass, values: Values) -> None:
        path = self._folder / stored.video_file
        self._add(stored, path, path.name, 1, values if path.suffix == ".json" else as_stored(stored, values))

    def _add(self, stored: Pass, path: Path, place: str, number: int, values: Values) -> None:
        if stored.checksummed:
            sums = self._record.setdefault("pass_checksums", {}).setdefault(place, [])
            sums += [None] * (number - len(sums))
            held, sums[number - 1] = sums[number - 1], checksum(path, values)
            self._changed |= held != sums[number - 1]
            if held == sums[number - 1] and path.exists():
                return
        self._files[path] = values

    def write(self) -> None:
        if self._changed:
            write_record(self._folder, self._record)
        files, self._files, self._changed = self._files, {}, False
        self._writer.write(_write_all, files)


def _write_all(files: dict[Path, Values]) -> None:
    for path, values in files.items():
        write_values(path, values)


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
