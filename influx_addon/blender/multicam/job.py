"""The job of `multicam render`: from a scene and a preset to a dataset."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...dataset.provenance import note_run, scene_difference, software, take_over
from ...dataset.record import write_record
from ...io.png import write_png
from ...multicam import files, video_segments
from ...multicam import folder as dataset
from ...multicam.compositing.bodies import Body
from ...multicam.compositing.canvas import Canvas, Pixels
from ...multicam.compositing.compositor import Compositor
from ...multicam.compositing.plates import Light, Plate
from ...multicam.plan import Plan
from ...preset.schema import Preset
from ...progress import Progress
from ..changes import Changes
from ..render import lighting
from ..render.quality import sample_count
from ..scene.fingerprint import scene_identity
from .fixed_camera import FixedCamera
from .light_probes import key_lights, trace_light
from .matte import Crowd
from .planning import plan_scene
from .plates import trace_plate

# A plate's noise would stand in every frame.
_MIN_SAMPLES = {"draft": 4, "standard": 16, "reference": 1}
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
    if held.get("plan") != planned and (how := scene_difference(held.get("scene", identity), identity)):
        raise dataset.DifferentDataset(folder, how)
    with dataset.claim(folder, preset, planned) as record, Changes() as changes:
        finished = dataset.is_finished(folder, len(plan.sensors), bool(plan.distortions))
        record.setdefault("scene", identity)
        begun = finished or any(work.glob("*.npz"))
        if how := take_over(record, identity, versions, begun=begun, finished=finished):
            raise dataset.DifferentDataset(folder, how)
        if not finished:
            fixed_camera = light_scene(changes, scene, preset, plan, record, progress)
            note_run(record, versions, fixed_camera.device)
            write_record(folder, record, dataset.RECORD)
            whole = preset.render.quality == "reference"
            fixed_camera.use_samples(min(record["samples"], 4) if whole else record["samples"])
            compositors, light = trace_plates(fixed_camera, plan, work, progress)
            if not (work / files.LAYOUT_IMAGE).exists():
                trace_map(fixed_camera, plan, work / files.LAYOUT_IMAGE)
            fixed_camera.use_samples(record["samples"])
            retrace = path_traced_walkers(changes, fixed_camera, plan, compositors) if whole else None
            filmed = video_segments.render_segments(plan, compositors, light, work, progress, retrace)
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
) -> FixedCamera:
    """Set Cycles up. The exposure and the samples are those of `record`, and go into it if it has none."""
    settings = preset.render
    fixed_camera = FixedCamera(changes, scene, settings, plan.floor.scene.floor_z_m)
    labels = fixed_camera.labels(plan.sensors)
    surfaces = plan.floor.scene.surfaces
    planned = not plan.own_cameras
    added = lighting.light_if_unlit(changes, scene, preset, labels, lambda: surfaces, planned)
    for note in (f"Tracing with Cycles on {fixed_camera.device}", *fixed_camera.notes, *added):
        progress.note(note)
    stops = lighting.find_exposure(
        changes, fixed_camera, preset, labels, lambda: surfaces, progress, metered=planned or bool(added)
    )
    changes.set(scene.view_settings, exposure=record.setdefault("exposure", stops))
    if "samples" not in record:
        record["samples"] = settings.samples or max(
            sample_count(fixed_camera, labels, settings), _MIN_SAMPLES[settings.quality]
        )
    fixed_camera.use_samples(record["samples"])
    progress.note(f"{fixed_camera.samples} samples per pixel, exposure {record['exposure']:+.1f} stops")
    return fixed_camera


def trace_plates(
    fixed_camera: FixedCamera, plan: Plan, work: Path, progress: Progress
) -> tuple[list[Compositor], Light]:
    """Trace what `work` does not hold yet."""
    lamps, compositors, steps = key_lights(fixed_camera, plan), [], len(plan.sensors) + 1
    progress.count("Tracing the room", 0, steps)
    if not (path := work / "light.npz").exists():
        trace_light(fixed_camera, plan, lamps).save(path)
    light = Light.load(path)
    for index, sensor in enumerate(plan.sensors):
        progress.count("Tracing the room", index + 1, steps)
        canvas = Canvas(sensor, *plan.distortions[index : index + 1])
        if not (path := work / f"{sensor.id}.npz").exists():
            trace_plate(fixed_camera, canvas, lamps).save(path)
        compositors.append(Compositor(canvas, Plate.load(path), light))
    progress.count("Tracing the room", steps, steps)
    return compositors, light


def trace_map(fixed_camera: FixedCamera, plan: Plan, path: Path) -> None:
    fixed_camera.use_samples(min(fixed_camera.samples, _MAP_SAMPLES))
    write_png(path, fixed_camera.map_of(plan.layout))


def path_traced_walkers(
    changes: Changes, fixed_camera: FixedCamera, plan: Plan, compositors: Sequence[Compositor]
) -> video_segments.Retrace:
    """Put the walkers into the scene, so that plain Cycles renders them."""
    crowd = Crowd(changes, fixed_camera, plan.figures)

    def retrace(bodies: Sequence[Body]) -> list[Pixels]:
        crowd.pose(bodies)
        images = []
        for compositor in compositors:
            fixed_camera.take(compositor.canvas.sensor)
            images.append(fixed_camera.shown_pixels())
        return images

    return retrace


def _identity(plan: Plan) -> dict[str, Any]:
    content = hashlib.sha256()
    for values in (plan.locations_m(), *(sensor.matrix for sensor in plan.sensors)):
        content.update(values.astype("<f4").tobytes())
    return {
        "floor_z_m": plan.floor.scene.floor_z_m,
        "own_cameras": list(plan.own_cameras),
        "checksum": content.hexdigest(),
    }
