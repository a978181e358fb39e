"""The steps of making a shot, from a scene's own settings and in the order that the command takes them."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from ...motion.geometry.rays import Surfaces
from ...preset.schema import SETTINGS, Preset
from ..people.adding import remove_people
from ..rig import authorship, controls, originals
from ..rig.camera_rig import attach_rig, refuse_nla, surfaces_for
from ..scene import keys
from ..scene.conventions import size_warning
from ..scene.surfaces import EmptyScene
from ..scene.timeline import set_scene_values, shot_cameras
from ..shot.lens_keys import LENS_PARTS, key_lens
from ..shot.life import bring_to_life
from ..shot.path_keys import plan_path
from ..shot.setup import ensure_perspective_camera
from .settings import adopt_camera, read_preset, write_values

SEEDS: Any = SETTINGS["video.seed"].kind
_BEFORE_THE_RIG = {"zoom": ["lens"], "focus": ["dof.focus_distance"], "aperture": ["dof.aperture_fstop"]}
_GLASS = [
    *map(controls.path, ("breathing", "chromatic_aberration", "vignetting", "shutter")),
    *map(controls.path, (*controls.KEYED_DISTORTION, *controls.CENTRE)),
    *("sensor_width", "sensor_height", "dof.aperture_blades"),
]
CALIBRATION = {
    "breathing": [controls.path("breathing")],
    "sensor": ["sensor_width", "sensor_height"],
    "lens shift": [*controls.SHIFTS, *map(controls.path, (*controls.CENTRE, "own_shift_x", "own_shift_y"))],
    "distortion": list(map(controls.path, controls.KEYED_DISTORTION)),
}
"""What a loaded calibration sets, beside zoom and focus."""


def has_camera(scene: Any) -> bool:
    return scene.camera is not None and scene.camera.type == "CAMERA"


def artist_parts(scene: Any, parts: Collection[str]) -> list[str]:
    """Which of `path`, `camera switches`, `zoom`, `focus`, `glass` and `CALIBRATION` hold animation of the artist's."""
    cameras = shot_cameras(scene) if has_camera(scene) else []
    asked = [name for part in parts for name in (("aperture", "lens") if part == "glass" else (part,))]
    return [
        part
        for part in asked
        if (len(cameras) > 1 if part == "camera switches" else any(_by_artist(c, part) for c in cameras))
    ]


def _by_artist(camera: Any, part: str) -> bool:
    data = camera.data
    if part == "path" or (part in authorship.PARTS and controls.is_rigged(camera)):
        return authorship.is_hand_edited(camera, part)
    paths = (_BEFORE_THE_RIG | CALIBRATION).get(part, _GLASS)
    # A decentred rig drives the shift itself.
    driven = [path for path in paths if not (path in controls.SHIFTS and controls.CENTRE[0] in data)]
    follows = part == "focus" and data.dof.focus_object
    return bool(follows or keys.curves(data, paths) or keys.drivers(data, driven))


def ensure_rig(scene: Any) -> Preset:
    """See that the scene has a rigged camera, and return its settings."""
    set_scene_values(scene, read_preset(scene))
    if not has_camera(scene):
        ensure_perspective_camera(scene)
    elif not controls.has_controls(scene.camera.data):
        adopt_camera(scene)
    surfaces = None
    # Surfaces are slow to read, so the size is judged where attaching needs them anyway, or to lift a warning.
    if scene.influx.size_warning or not controls.is_rigged(scene.camera):
        with suppress(EmptyScene):
            surfaces = surfaces_for(scene)
        scene.influx.size_warning = size_warning(scene, read_preset(scene), surfaces) if surfaces else ""
    attach_rig(scene, surfaces)
    return read_preset(scene)


def plan(scene: Any, own_lens: bool | None = None, seed: int | None = None) -> tuple[str, ...]:
    """Plan the whole path. By default it fits the lens that will be drawn, unless the zoom is the artist's."""
    preset, surfaces = _ready_to_plan(scene)
    if own_lens is None:
        own_lens = preset.lens.animation == "keep" or authorship.is_hand_edited(scene.camera, "zoom")
    return plan_path(scene, seeded(preset, seed), surfaces, own_lens=own_lens)


def random_shot(scene: Any, *, advance: bool = True) -> tuple[str, ...]:
    """Draw the people, the path and the lens. If the shot already is this seed's, `advance` to the next seed."""
    preset, surfaces = _ready_to_plan(scene)
    if advance and authorship.is_reproducible_from(scene, preset):
        write_values(scene, {"video.seed": (preset.video.seed + 1) % (SEEDS.high + 1)})
        preset = read_preset(scene)
    own_lens = preset.lens.animation == "keep"
    notes: list[str] = []
    bare = remove_people(scene, surfaces)

    def with_traffic() -> Surfaces:
        planned = preset.path.style != "keep"
        return surfaces_for(scene, planned=planned or None) if preset.scene.vehicles[1] else bare

    surfaces = bring_to_life(scene, preset, with_traffic, notes.append)
    notes += plan_path(scene, preset, surfaces, own_lens=own_lens, refresh=own_lens)
    if not own_lens:
        key_lens(scene, preset, surfaces)
    return tuple(notes)


def drawn_parts(scene: Any) -> list[str]:
    """The parts that the settings leave to chance."""
    path = ["path", "camera switches"] * (scene.influx.path.style != "keep")
    return path + list(LENS_PARTS) * (scene.influx.lens.animation != "keep")


def seeded(preset: Preset, seed: int | None) -> Preset:
    return preset if seed is None else preset.changed({"video.seed": seed})


def _ready_to_plan(scene: Any) -> tuple[Preset, Surfaces]:
    preset = read_preset(scene)
    set_scene_values(scene, preset)
    if planned := preset.path.style != "keep":
        refuse_nla(scene)
    surfaces = surfaces_for(scene, planned=planned or None)
    if planned:
        if has_camera(scene) and not controls.has_controls(scene.camera.data):
            adopt_camera(scene)
        before = scene.camera
        ensure_perspective_camera(scene)
        if before and before != scene.camera:
            scene.camera[originals.REPLACED] = before
    attach_rig(scene, surfaces)
    scene.influx.size_warning = size_warning(scene, preset, surfaces)
    return read_preset(scene), surfaces
