"""Light for a scene that has none, and exposure metering."""

from collections.abc import Callable, Sequence
from typing import Any, cast

import bpy
import numpy as np

from ...arrays import Floats, length
from ...dataset.labels import Label, column
from ...errors import InfluxError
from ...motion.geometry.enclosure import surroundings
from ...motion.geometry.rays import UP, Surfaces
from ...optics.cameras import pixel_centres
from ...optics.sensor.control import MIDDLE_GREY, log_average
from ...preset.schema import Preset
from ...progress import Progress
from ..changes import Changes
from ..scene import keys
from ..scene.opening import materials_in
from ..scene.shading import is_emissive
from ..scene.timeline import frame_size, metres_per_unit, scene_name, view_layer
from ..shot.retakes import Take
from ..worlds.conditions import Conditions
from ..worlds.sky import fair_sky
from .renderer import Renderer

PROBE_SAMPLES = 4
_METERED_FRAMES = 6
_PROBE_WIDTH = 48
_CLOSED_SKY_SHARE = 0.05
_MAX_LAMPS = 8
_DARKER_STOPS = {"dusk": (1.1, 0.3), "night": (1.9, 0.9)}
"""Under the sky, and in a lit room. A meter alone would turn night into day."""


def light_if_unlit(
    changes: Changes,
    scene: Any,
    preset: Preset,
    labels: Sequence[Label],
    surfaces: Callable[[], Surfaces],
    planned: bool,
) -> list[str]:
    """Add a sky and a sun to a scene with no light, and lamps if it is closed. Returns notes that say so."""
    conditions, time_of_day = Conditions.of(scene), preset.draw("scene.time_of_day")
    if preset.scene.lighting == "keep" or _has_light(scene, planned):
        if time_of_day == "day" or conditions.time_of_day in preset.scene.time_of_day:
            return []
        return [f"{scene_name(scene)} keeps the light that it has, so scene.time_of_day is ignored"]
    conditions.store(scene, time_of_day=time_of_day)
    changes.callback(conditions.store, scene)
    world, sun = fair_sky(preset.rng("daylight"), time_of_day)
    changes.set(scene, world=changes.own(world))
    changes.own(cast(Any, sun.data))
    scene.collection.objects.link(changes.own(sun))
    sky = {"day": "a sky and a sun", "dusk": "a sky at dusk", "night": "a night sky and a moon"}[time_of_day]
    notes = [f"{scene_name(scene)} has no light, so it gets {sky}"]
    if _is_indoors(labels, surfaces()):
        notes.append(add_lamps(changes, scene, labels, surfaces()))
    return notes


def add_lamps(changes: Changes, scene: Any, labels: Sequence[Label], surfaces: Surfaces) -> str:
    """Hang lamps, which the camera does not see, in the open air around its path. Returns a note."""
    positions, frames = _sampled(labels)
    forward = column(labels, "T")[frames, :3, 2] * [1, 1, 0]
    ahead = np.minimum(
        surfaces.cast(positions, forward / (length(forward)[:, None] + 1e-9), frames).distance, 8
    )
    places = np.concatenate([positions + 0.5 * ahead[:, None] * forward, positions])
    places += 0.55 * np.minimum(surfaces.cast(places, UP, 0).distance, 2.5)[:, None] * UP
    reach = np.clip(surroundings(surfaces, places, 0).reach_m, 0.3, 10)
    hung: list[int] = []
    for index in np.argsort(-reach, kind="stable"):
        if len(hung) < _MAX_LAMPS and (length(places[hung] - places[index]) > reach[index]).all():
            hung.append(index)
    unit_m = metres_per_unit(scene)
    for index in hung:
        light: Any = changes.own(bpy.data.lights.new("InFlux lamp", "POINT"))
        light.energy, light.color = 12 * (reach[index] / unit_m) ** 2, (1, 0.93, 0.84)
        light.shadow_soft_size = 0.08 * reach[index] / unit_m
        lamp = changes.own(bpy.data.objects.new("InFlux lamp", light))
        lamp.location, lamp.visible_camera = (places[index] / unit_m).tolist(), False
        scene.collection.objects.link(lamp)
    return f"No light reaches the camera in {scene_name(scene)}, so it gets lamps ({len(hung)})"


def find_exposure(
    changes: Changes,
    renderer: Renderer,
    preset: Preset,
    labels: Sequence[Label],
    surfaces: Callable[[], Surfaces],
    progress: Progress,
    metered: bool,
    take: Take | None = None,
) -> float:
    """In stops: the preset's, or else the meter's if `metered`, or else the scene's. A black view gets lamps.

    The meter's frames are also those by which a `take` is judged.
    """
    scene, fixed = renderer.scene, preset.draw("render.exposure")
    if metered or fixed is not None:
        keys.mute(changes, scene, "view_settings.exposure")
    if not metered:
        return scene.view_settings.exposure if fixed is None else fixed

    def probes(seed: int = 0) -> Floats:
        return np.array(probe_renders(renderer, labels, seed, renderer.linear_pixels))

    stops = meter_exposure(frames := probes())
    if stops is None and preset.scene.lighting == "auto":
        progress.note(add_lamps(changes, scene, labels, surfaces()))
        stops = meter_exposure(frames := probes())
    if stops is not None and (darker := _DARKER_STOPS.get(Conditions.of(scene).time_of_day)):
        stops = round(stops - darker[_is_indoors(labels, surfaces())], 2)
    if fixed is not None:
        stops = fixed
    if take:
        take.judge(scene_name(scene), frames, stops or 0, lambda: probes(1))
    if stops is None:
        raise InfluxError(f"{scene_name(scene)} renders black. Light it, or set render.exposure to go on.")
    return stops


def probe_renders(
    renderer: Renderer, labels: Sequence[Label], seed: int, read: Callable[[], Any]
) -> list[Any]:
    """Tiny renders from all over the video, as `read` gives them. Each pixel is a point, as in a large frame."""
    scene, frames = renderer.scene, []
    width, height = frame_size(scene)
    rows = 4 * int(np.clip(round(_PROBE_WIDTH * height / width / 4), 1, 24))
    with Changes() as changes:
        changes.set(scene.render, resolution_x=_PROBE_WIDTH, resolution_y=rows, resolution_percentage=100)
        changes.set(scene.cycles, samples=PROBE_SAMPLES, use_denoising=False, seed=seed, filter_width=0.01)
        for frame in _sampled(labels)[1]:
            renderer.shoot(labels[frame])
            frames.append(_without_black_corners(np.nan_to_num(read()), labels[frame]))
    return frames


def _without_black_corners(probe: Floats, label: Label) -> Floats:
    """Lit pixels stand in for those outside an image circle, which would pass for contrast and for no noise."""
    size = probe.shape[1], probe.shape[0]
    lit = label.camera.in_image_circle(pixel_centres(size) / size * label.size)
    if lit.any():
        probe[~lit] = np.resize(probe[lit], probe[~lit].shape)
    return probe


def meter_exposure(frames: Floats) -> float | None:
    """The exposure in stops that makes the video's typical surface middle grey, or None if it is black."""
    levels = []
    for frame in frames:
        # Noise would drag a mean of logarithms down, so pixels are pooled first.
        pooled = (frame @ [0.2126, 0.7152, 0.0722]).reshape(len(frame) // 4, 4, -1, 4).mean(axis=(1, 3))
        if (pooled > 1e-7).mean() > 0.02:
            levels.append(log_average(pooled[pooled > 1e-7]))
    if not levels:
        return None
    # Between the typical and the darkest frame, since a view transform spares highlights more than shadows.
    return round(
        float(np.clip(np.log2(MIDDLE_GREY) - 0.75 * np.mean(levels) - 0.25 * min(levels), -32, 32)), 2
    )


def _is_indoors(labels: Sequence[Label], surfaces: Surfaces) -> bool:
    return bool(surroundings(surfaces, *_sampled(labels)).open_sky.mean() < _CLOSED_SKY_SHARE)


def _sampled(labels: Sequence[Label]) -> tuple[Floats, np.ndarray]:
    frames = np.unique(np.linspace(0, len(labels) - 1, _METERED_FRAMES).round().astype(int))
    return np.array([labels[frame].T[:3, 3] for frame in frames]), frames


def _has_light(scene: Any, planned: bool) -> bool:
    depsgraph = bpy.context.evaluated_depsgraph_get()
    lamps = {*view_layer(scene).objects, *depsgraph.ids}
    for lamp in lamps:
        if (
            isinstance(lamp, bpy.types.Object)
            and lamp.type == "LIGHT"
            and not lamp.hide_render
            and lamp.data.energy
            and not all(collection.hide_render for collection in lamp.original.users_collection)
        ):
            return True
    if scene.world and is_emissive(scene.world):
        return True
    # An imported model may have one glowing lantern. Only a scene that someone has lit relies on glow alone.
    return (scene.world is not None or not planned) and any(
        is_emissive(material) for material in materials_in(scene)
    )
