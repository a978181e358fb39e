"""The main job: from a scene and a preset to a folder of frames and sidecars."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene

from ...dataset import layout
from ...dataset.completeness import SIDECARS, FileKind, has_pixels, image_kinds
from ...dataset.labels import Label, cameras_of
from ...dataset.provenance import note_run, software
from ...dataset.record import claim_folder, different_video, note_rendered, write_record
from ...errors import InfluxError
from ...io.outputs import existing, protect_inputs
from ...io.signatures import is_preview
from ...motion.geometry.rays import Surfaces
from ...preset.schema import Preset
from ...preset.sections.output import Render
from ...preset.sensor import draw_sensor, has_sensor
from ...progress import Progress
from ..changes import Changes
from ..rig.camera_rig import has_planned_path, surfaces_for
from ..rig.readback import read_labels
from ..rig.row_poses import with_rolling_shutter
from ..scene.external_files import files_read
from ..scene.fingerprint import scene_identity
from ..scene.opening import check_assets
from ..scene.surfaces import stands_still
from ..scene.timeline import active_camera
from ..shot.retakes import ONLY_TAKE, Take
from ..worlds.conditions import Conditions
from . import lighting
from .bake import bake_materials
from .bake.flat_subdivision import skip_flat_subdivision
from .developing import frame_sensor, stored_capture
from .overrides import mattes_hash
from .passes import missing_passes, render_passes
from .quality import sample_count
from .renderer import Renderer, remove_camera_shear
from .sharing import EXPECTED_GAIN, SharedRenderer, obstacle, plan_reach


def write_plan(scene: Scene, preset: Preset, folder: Path, take: Take = ONLY_TAKE) -> list[Label]:
    """Write every frame's sidecar and no pixels. A later render of the same video fills the folder."""
    with Changes() as changes:
        labels = _final_labels(changes, scene, preset)
    with _claim(preset, folder, labels, _identity(scene, preset), take):
        for number, label in _missing_frames(labels, folder, [SIDECARS]).items():
            label.save(*_files(folder, [SIDECARS], number))
    return labels


def save_blend(scene: Scene, preset: Preset, surfaces: Surfaces, path: Path, progress: Progress) -> None:
    """Save the rigged scene for Cycles, with the light that a render would add."""
    protect_inputs(path, existing(files_read()))
    with Changes() as changes:
        labels = _final_labels(changes, scene, preset)
        planned = has_planned_path(active_camera(scene))
        for note in lighting.light_if_unlit(changes, scene, preset, labels, lambda: surfaces, planned):
            progress.note(note)
        if any(
            not label.camera.is_pinhole or label.chromatic_aberration or label.vignetting for label in labels
        ):
            lacks = "distortion" if labels[0].camera.model.perspective else "fisheye projection"
            progress.note(f"Blender's own render of {path.name} lacks this lens's {lacks} and aberrations")
        if has_sensor(preset):
            progress.note(f"Blender's own render of {path.name} lacks the sensor's noise and processing")
        if labels[0].readout:
            progress.note(f"Blender's own render of {path.name} lacks the rolling shutter")
        changes.set(scene.render, engine="CYCLES")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            bpy.ops.wm.save_as_mainfile(filepath=str(path.resolve()), copy=True)
        except RuntimeError as error:
            raise InfluxError(f"Cannot write {path}: {str(error).strip()}") from error


def render_video(
    scene: Scene,
    preset: Preset,
    folder: Path,
    progress: Progress,
    surfaces: Surfaces | None = None,
    take: Take = ONLY_TAKE,
) -> int:
    """Render the scene's camera as it is keyed, and leave the scene as it was. Returns the frames rendered.

    Frames that the folder already has are kept. A planned shot that shows nothing is a `BlankShot`.
    """
    check_assets(scene)
    settings = preset.render
    frame_kinds = [SIDECARS, *image_kinds(settings.image_format)]
    with Changes() as changes:
        labels = _final_labels(changes, scene, preset)
        identity = _identity(scene, preset)
        renderer = Renderer(changes, scene, settings, labels)
        record = changes.enter_context(_claim(preset, folder, labels, identity, take))
        frames = _missing_frames(labels, folder, frame_kinds, has_sensor(preset))
        passes = missing_passes(folder, settings.passes, len(labels))
        if frames or passes:
            note_run(record, software(bpy.app.version_string), renderer.device)
            write_record(folder, record)
            if settings.quality != "reference":
                skip_flat_subdivision(changes, scene)
            progress.note(f"Rendering with Cycles on {renderer.device}")
            for note in renderer.notes:
                progress.note(note)
            if scene.cycles.device == "GPU":
                progress.note("A GPU's first render compiles its kernels, which can take ten minutes")
            if settings.denoise and not renderer.denoises:
                progress.note("This Blender has no OpenImageDenoise, so frames are not denoised")
        if frames:
            _remove_preview(folder / layout.PREVIEW, progress)
            stops = _light(
                changes,
                renderer,
                preset,
                labels,
                cache(lambda: surfaces or surfaces_for(scene)),
                progress,
                None if has_pixels(folder) else take,
            )
            record["scene"] |= Conditions.of(scene).unusual()
            # A resumed video is metered again, which decides whether it needs lamps. It then goes on as it
            # began, even on a device that measures otherwise.
            changes.set(scene.view_settings, exposure=record.setdefault("exposure", stops))
            if has_sensor(preset):
                record["sensor"] = asdict(draw_sensor(preset))
            if not record.get("samples"):
                record["samples"] = sample_count(renderer, labels, settings)
                record["sharing"] = plan_reach(renderer, labels, settings, record["samples"])
            write_record(folder, record)
            gain = EXPECTED_GAIN if record.get("sharing") else 1
            renderer.use_samples(max(1, record["samples"] // gain))
            progress.note(f"{record['samples']} samples per pixel, exposure {record['exposure']:+.1f} stops")
            _note_sharing(renderer, settings, record.get("sharing", 0), folder, progress)
        changes.enter_context(renderer.writer)
        # Passes come first, so that a video with all its images is whole.
        if passes:
            tick = _ticker(progress, "Passes", len(labels), len(passes))
            render_passes(renderer, folder, record, labels, passes, tick)
        if frames:
            record["bake"] = bake_materials(
                changes, renderer, settings, labels, progress, record.get("bake"), sharing_gain=gain
            )
            write_record(folder, record)
        tick = _ticker(progress, "Rendering", len(labels), len(frames))
        shared = None
        if frames and (reach := record.get("sharing")):
            shared = SharedRenderer(
                changes, renderer, labels, settings.quality, record["samples"], reach, record["exposure"]
            )
        for number, planned in frames.items():
            label, pixels = shared.frame(number - 1) if shared else (renderer.shoot(planned), None)
            note_rendered(folder, record, number, label)
            sensor = frame_sensor(preset, folder, record, number, label.camera)
            renderer.save_frame(label, *_files(folder, frame_kinds, number), pixels=pixels, sensor=sensor)
            tick()
    return len(frames)


def _note_sharing(renderer: Renderer, settings: Render, reach: int, folder: Path, progress: Progress) -> None:
    cause = obstacle(renderer, settings)
    if reach and cause:
        raise different_video(folder, f"its frames share samples, but {cause}")
    if reach:
        progress.note(f"Frames share samples with {reach} on either side, and most pixels then need fewer")
    elif cause and settings.sharing == "always":
        progress.note(f"No samples are shared, since {cause}")


def _remove_preview(path: Path, progress: Progress) -> None:
    if is_preview(path) and path.resolve() not in files_read():
        path.unlink()
    elif path.exists():
        progress.note(f"{path} is yours, so it stays. Move it and run again to get this video's movie.")


def _final_labels(changes: Changes, scene: Scene, preset: Preset) -> list[Label]:
    remove_camera_shear(changes, scene)
    labels = read_labels(scene)
    if folding := cameras_of(labels).folding_frames():
        label = labels[folding[0]]
        raise InfluxError(
            f"The distortion folds the picture over itself at frame {label.scene_frame} ({label.LFL:.3g} mm). "
            "Weaken it, or zoom in."
        )
    return with_rolling_shutter(scene, labels, preset.draw("sensor.readout"))


def _identity(scene: Scene, preset: Preset) -> dict[str, Any]:
    identity: dict[str, Any] = scene_identity(scene) | {"still": stands_still(scene)}
    if preset.render.image_format == "exr_alpha":
        identity["settings"] += mattes_hash(scene)
    return identity


@contextmanager
def _claim(
    preset: Preset, folder: Path, labels: Sequence[Label], identity: dict[str, Any], take: Take
) -> Iterator[dict[str, Any]]:
    with claim_folder(folder, preset, labels, identity, software(bpy.app.version_string)) as record:
        if take.number:
            record["take"] = take.number
            write_record(folder, record)
        yield record


def _files(folder: Path, kinds: Sequence[FileKind], number: int) -> list[Path]:
    return [layout.frame_path(folder, kind, number, suffix) for kind, suffix in kinds]


def _missing_frames(
    labels: Sequence[Label], folder: Path, kinds: Sequence[FileKind], with_sensor: bool = False
) -> dict[int, Label]:
    """A sidecar that only `plan` wrote does not say what the sensor did, which the next frame needs."""
    return {
        n: label
        for n, label in enumerate(labels, 1)
        if not all(map(Path.exists, _files(folder, kinds, n)))
        or (with_sensor and not stored_capture(folder, n))
    }


def _ticker(progress: Progress, task: str, total: int, left: int) -> Callable[[], None]:
    done = count(total - left)
    progress.count(task, next(done), total)
    return lambda: progress.count(task, next(done), total)


def _light(
    changes: Changes,
    renderer: Renderer,
    preset: Preset,
    labels: Sequence[Label],
    surfaces: Callable[[], Surfaces],
    progress: Progress,
    take: Take | None,
) -> float:
    """Add what light the scene lacks, and return the exposure in stops."""
    scene = renderer.scene
    planned = has_planned_path(active_camera(scene)) and preset.path.style != "keep"
    for note in lighting.light_if_unlit(changes, scene, preset, labels, surfaces, planned):
        progress.note(note)
    return lighting.find_exposure(changes, renderer, preset, labels, surfaces, progress, planned, take)
