"""The job of `multicam render`: from a scene and a preset to a dataset."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...dataset.provenance import note_run, scene_difference, software, take_over
from ...io.png import write_png
from ...multicam import files, video_segments
from ...multicam import folder as dataset
from ...multicam.compositing.bodies import Body
from ...multicam.compositing.canvas import Canvas, Pixels
from ...multicam.compositing.compositor import Painter
from ...multicam.compositing.plates import Light, Plate
from ...multicam.plan import Plan
from ...preset.schema import Preset
from ...progress import Progress
from ..changes import Changes
from ..render import lighting
from ..render.quality import sample_count
from ..scene.fingerprint import scene_identity
from .fixed_camera import Tripod
from .light_probes import chief_lamps, trace_light
from .matte import Crowd
from .planning import plan_scene
from .plates import trace_plate

# A plate's noise would stand in every frame.
_LEAST_SAMPLES = {"draft": 4, "standard": 16, "reference": 1}
_MAP_SAMPLES = 4


def render_dataset(scene: Any, preset: Preset, folder: Path, progress: Progress) -> int:
    """Make the dataset, or what it still lacks. Returns how many frames each camera filmed."""
    plan = plan_scene(scene, preset, progress)
    for note in plan.notes():
        progress.note(note)
    work, filmed = folder / dataset.WORK, 0
    identity, versions = scene_identity(scene), software(bpy.app.version_string)
    planned, held = _identity(plan), dataset.read_record(folder, preset) or {}
    # Another scene gives another plan too, and is the cause to name.
    if held.get("plan") != planned["plan"] and (
        how := scene_difference(held.get("scene", identity), identity)
    ):
        raise dataset.different_dataset(folder, how)
    with dataset.claim(folder, preset, planned) as record, Changes() as changes:
        finished = dataset.is_finished(folder, len(plan.sensors), bool(plan.distortions))
        record.setdefault("scene", identity)
        begun = finished or any(work.glob("*.npz"))
        if how := take_over(record, identity, versions, begun=begun, finished=finished):
            raise dataset.different_dataset(folder, how)
        if not finished:
            tripod = light_scene(changes, scene, preset, plan, record, progress)
            note_run(record, versions, tripod.device)
            dataset.write_record(folder, record)
            whole = preset.render.quality == "reference"
            tripod.use_samples(min(record["samples"], 4) if whole else record["samples"])
            painters, light = trace_room(tripod, plan, work, progress)
            if not (work / files.LAYOUT_IMAGE).exists():
                trace_map(tripod, plan, work / files.LAYOUT_IMAGE)
            tripod.use_samples(record["samples"])
            retrace = tracing_whole(changes, tripod, plan, painters) if whole else None
            filmed = video_segments.film(plan, painters, light, work, progress, retrace)
            staged = work / "dataset"
            boxes = video_segments.assemble(plan, work, staged)
            shutil.copyfile(work / files.LAYOUT_IMAGE, staged / files.LAYOUT_IMAGE)
            dataset.publish(staged, folder)
            for note in plan.shortfalls(~np.isnan(boxes[..., 0])):
                progress.note(note)
        shutil.rmtree(work, ignore_errors=True)
    return filmed


def light_scene(
    changes: Changes, scene: Any, preset: Preset, plan: Plan, record: dict[str, Any], progress: Progress
) -> Tripod:
    """Set Cycles up. The exposure and the samples are those of `record`, and go into it if it has none."""
    settings = preset.render
    tripod = Tripod(changes, scene, settings, plan.floor.scene.floor_z_m)
    labels, surfaces, planned = tripod.labels(plan.sensors), plan.floor.scene.surfaces, not plan.own_cameras
    added = lighting.light_if_unlit(changes, scene, preset, labels, lambda: surfaces, planned)
    for note in (f"Tracing with Cycles on {tripod.device}", *tripod.notes, *added):
        progress.note(note)
    stops = lighting.find_exposure(
        changes, tripod, preset, labels, lambda: surfaces, progress, metered=planned or bool(added)
    )
    changes.set(scene.view_settings, exposure=record.setdefault("exposure", stops))
    if "samples" not in record:
        record["samples"] = settings.samples or max(
            sample_count(tripod, labels, settings), _LEAST_SAMPLES[settings.quality]
        )
    tripod.use_samples(record["samples"])
    progress.note(f"{tripod.samples} samples per pixel, exposure {record['exposure']:+.1f} stops")
    return tripod


def trace_room(tripod: Tripod, plan: Plan, work: Path, progress: Progress) -> tuple[list[Painter], Light]:
    """Trace what `work` does not hold yet."""
    lamps, painters, steps = chief_lamps(tripod, plan), [], len(plan.sensors) + 1
    progress.count("Tracing the room", 0, steps)
    if not (path := work / "light.npz").exists():
        trace_light(tripod, plan, lamps).save(path)
    light = Light.load(path)
    for index, sensor in enumerate(plan.sensors):
        progress.count("Tracing the room", index + 1, steps)
        canvas = Canvas(sensor, *plan.distortions[index : index + 1])
        if not (path := work / f"{sensor.id}.npz").exists():
            trace_plate(tripod, canvas, lamps).save(path)
        painters.append(Painter(canvas, Plate.load(path), light))
    progress.count("Tracing the room", steps, steps)
    return painters, light


def trace_map(tripod: Tripod, plan: Plan, path: Path) -> None:
    tripod.use_samples(min(tripod.samples, _MAP_SAMPLES))
    write_png(path, tripod.map_of(plan.layout))


def tracing_whole(
    changes: Changes, tripod: Tripod, plan: Plan, painters: Sequence[Painter]
) -> video_segments.Retrace:
    """Put the walkers into the scene, so that plain Cycles renders them."""
    crowd = Crowd(changes, tripod, plan.figures)

    def retrace(bodies: Sequence[Body]) -> list[Pixels]:
        crowd.pose(bodies)
        pictures = []
        for painter in painters:
            tripod.take(painter.canvas.sensor)
            pictures.append(tripod.shown_pixels())
        return pictures

    return retrace


def _identity(plan: Plan) -> dict[str, Any]:
    content = hashlib.sha256()
    for values in (plan.locations_m(), *(sensor.matrix for sensor in plan.sensors)):
        content.update(values.astype("<f4").tobytes())
    return {
        "plan": {
            "floor_z_m": plan.floor.scene.floor_z_m,
            "own_cameras": list(plan.own_cameras),
            "checksum": content.hexdigest(),
        },
    }
