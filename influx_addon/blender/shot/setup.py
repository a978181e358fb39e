"""A whole shot on a freshly opened scene: the rig, the path and the lens."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import bpy

from ...motion.geometry.rays import Surfaces
from ...optics.lens_profile import LensProfile
from ...preset.schema import Preset
from ...preset.usage import ignored_settings
from ...progress import Progress
from ..rig import originals
from ..rig.camera_rig import attach_rig, surfaces_for
from ..scene.conventions import settle_conventions
from ..scene.opening import check_assets
from ..scene.timeline import frame_rate, scene_name, set_scene_values
from .lens_keys import key_lens
from .life import bring_to_life
from .path_keys import plan_path
from .retakes import ONLY_TAKE, Take


def set_up_shot(
    scene: Any, preset: Preset, progress: Progress, sharing: Sequence[Preset] = (), take: Take = ONLY_TAKE
) -> Surfaces:
    """Rig, plan and key a freshly opened scene as the preset says. Returns its surfaces, for reuse.

    Presets that are given the same `sharing` get one path, which fits the lens of each in it.
    """
    check_assets(scene)
    preset = preset.drawn()
    for note in ignored_settings(preset, "video"):
        progress.note(note)
    if bpy.app.autoexec_fail:
        progress.note(f"Scripts in {scene_name(scene)} are not run, so what they drive stands still")
    if isinstance(profile := preset.lens.profile, LensProfile) and profile.fit_error:
        progress.note(
            f"{profile.name}: within {profile.fit_error * preset.video.width:.2f} px of Lensfun's model"
        )
    planned = preset.path.style != "keep"
    if not planned:
        # An imported file has cameras, but does not say which is active.
        scene.camera = scene.camera or next((obj for obj in scene.objects if obj.type == "CAMERA"), None)
        if frame_rate(scene) != preset.video.fps:
            progress.note(
                f"The scene runs at {frame_rate(scene):g} fps, and the video at {preset.video.fps:g} (video.fps)"
            )
    set_scene_values(scene, preset)
    if planned:
        ensure_perspective_camera(scene)
    read = partial(surfaces_for, scene, planned=planned or None)
    settled = partial(settle_conventions, scene, preset, progress, read, planned=planned)
    surfaces = bring_to_life(scene, preset, settled, progress.note)
    own_lens = preset.lens.animation == "keep"
    attach_rig(scene, surfaces, measure=own_lens)
    for note in plan_path(
        scene, preset, surfaces, own_lens=own_lens, refresh=own_lens, sharing=sharing, take=take.number
    ):
        progress.note(note)
    if not own_lens:
        key_lens(scene, preset, surfaces)
    return surfaces


def ensure_perspective_camera(scene: Any) -> None:
    """Leave the scene with one camera that a path can be planned for, a new one if need be."""
    originals.unbind_markers(scene)
    camera = scene.camera
    usable = camera and camera.type == "CAMERA" and camera.is_editable and camera.data.is_editable
    if not usable or camera.data.type != "PERSP" or camera.matrix_world.determinant() <= 0:
        scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
        scene.collection.objects.link(scene.camera)
