"""Costly procedural materials, replaced for one video by textures as fine as its camera needs."""

import math
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ....dataset.labels import Label, column
from ....errors import name_list
from ....preset.sections.output import Render
from ....progress import Progress
from ...changes import Changes
from ...scene.timeline import metres_per_unit
from ..renderer import Renderer
from . import comparison, equal_psnr
from .baker import Baker
from .cache import TileCache, cache_folder
from .material_nodes import baked_material
from .meshes import ScratchScene, with_uv
from .plan import BakeJob, BakePlanner
from .shader_graph import ShaderGraphs


@dataclass(frozen=True)
class _Baked:
    job: BakeJob
    original: Any
    material: Any


def bake_materials(
    changes: Changes,
    renderer: Renderer,
    settings: Render,
    labels: Sequence[Label],
    progress: Progress,
    earlier: Sequence[str] | None = None,
    sharing_gain: float = 1,
) -> list[str]:
    """Bake what repays it, until `changes` ends. Returns each baked material as "object/slot".

    Given such a list as `earlier`, it bakes the same again, so that a resumed video matches its first frames.
    `sharing_gain` is how many times more samples the frames seem to have than the renderer traces.
    """
    scene, graphs = renderer.scene, ShaderGraphs()
    never = settings.bake == "never" or settings.quality == "reference" or earlier == []
    always = settings.bake == "always"
    planner = BakePlanner(
        scene, graphs, labels, renderer.samples, sharing_gain=sharing_gain, always=always, earlier=earlier
    )
    if never or renderer.layer.material_override or not planner.finds_costly_materials():
        return []
    progress.note("Finding how finely the camera sees the scene's procedural materials")
    with Changes() as bench:
        scratch_scene = ScratchScene(bench)
        jobs = planner.jobs(scratch_scene, settings.bake_memory_mb * 2**20)
        if left := planner.over_budget:
            needed_mb = math.ceil(sum(job.bytes for job in (*jobs, *left)) / 2**20)
            progress.note(
                f"Materials that do not fit render.bake_memory_mb keep their own nodes: {len(left)}. "
                f"All would fit in about {needed_mb} MB."
            )
        if not jobs:
            if not left:
                progress.note("Baking would not repay its time, so materials stay")
            return []
        before = comparison.render_views(renderer, labels, {}) if earlier is None else None
        plain = equal_psnr.render_crops(renderer, labels) if earlier is None and not always else None
        # Cycles lets go of the scene, which it must read again in any case.
        bench.set(scene.render, use_persistent_data=False)
        store = TileCache(cache_folder())
        path = column(labels, "T")[:: 1 + len(labels) // 24, :3, 3] / metres_per_unit(scene)
        baker = Baker(scratch_scene, graphs, store, renderer, planner.texel_samples, path)
        baked = _bake(changes, baker, jobs, progress)
        store.trim()
        if store.failure:
            progress.note(
                f"The bake is not kept: {store.folder}: {store.failure.strerror}. "
                "Set INFLUX_CACHE to a folder that can be written."
            )
    _install(changes, baked)
    if before is not None:
        after = comparison.render_views(renderer, labels, {number: e.material for number, e in baked.items()})
        baked = _fall_back(baked, comparison.changed_parts(before, after), progress)
    if plain is not None and baked:
        more = sharing_gain * renderer.samples / equal_psnr.crop_samples(renderer.samples)
        worth = equal_psnr.baked_sample_worth(plain, equal_psnr.render_crops(renderer, labels), more)
        # The one-off work is done by now, whichever way the frames are rendered.
        speed_up = planner.speed_up(sum(entry.job.saved_us for entry in baked.values()), worth)
        if speed_up < 1:
            progress.note("The bake's error would outweigh the time that it saves, so materials stay")
            _restore(baked.values())
            return []
        progress.note(f"With the bake, frames should be about {speed_up:.1f} times as quick at equal PSNR")
    return sorted(entry.job.name for entry in baked.values())


def _bake(changes: Changes, baker: Baker, jobs: Sequence[BakeJob], progress: Progress) -> dict[int, _Baked]:
    folder = Path(changes.enter_context(tempfile.TemporaryDirectory(prefix="influx-")))
    total, done, baked = sum(job.tile_count for job in jobs), 0, {}

    def count(tiles: int) -> None:
        nonlocal done
        done += tiles
        progress.count("Baking tiles", done, total)

    count(0)
    for number, job in enumerate(jobs, 1):
        if texels := baker.texels(job.skin, job.slot, job.recipe, job.detail, count):
            original = job.skin.obj.material_slots[job.slot].material
            material = baked_material(changes, original, job.recipe, texels, folder)
            baked[number] = _Baked(job, original, material)
    megabytes, cached = sum(job.bytes for job in jobs) / 2**20, baker.reused / (baker.reused + baker.baked)
    progress.note(f"Materials baked: {len(baked)}, in {megabytes:.0f} MB, {cached:.0%} from the cache")
    return baked


def _install(changes: Changes, baked: dict[int, _Baked]) -> None:
    for skin in {entry.job.skin.obj: entry.job.skin for entry in baked.values()}.values():
        # Giving an object another mesh may reset which slot is active.
        changes.callback(setattr, skin.obj, "active_material_index", skin.obj.active_material_index)
        changes.set(skin.obj, data=changes.own(with_uv(skin.obj.data, skin.base_uv)))
    for entry in baked.values():
        changes.set(entry.job.skin.obj.material_slots[entry.job.slot], material=entry.material)


def _restore(entries: Iterable[_Baked]) -> None:
    for entry in entries:
        entry.job.skin.obj.material_slots[entry.job.slot].material = entry.original


def _fall_back(baked: dict[int, _Baked], differing: set[int], progress: Progress) -> dict[int, _Baked]:
    failed = {number: entry for number, entry in baked.items() if differing & {0, number}}
    _restore(failed.values())
    if names := sorted({entry.original.name for entry in failed.values()}):
        listed = name_list(names, 3)
        progress.note(f"Test views looked different with the bake, so these keep their own nodes: {listed}")
    return {number: entry for number, entry in baked.items() if number not in failed}
