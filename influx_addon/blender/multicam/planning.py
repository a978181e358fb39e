"""From an open scene to a plan: the scene is held at its first frame, and its own cameras are read."""

from collections.abc import Sequence
from typing import Any

import bpy

from ...errors import InfluxError, name_list
from ...multicam.calibration_file import Sensor
from ...multicam.plan import Plan, make_plan
from ...preset.schema import Preset
from ...preset.usage import ignored_settings
from ...progress import Progress
from ..changes import Changes
from ..rig.readback import read_label
from ..scene.conventions import settle_conventions
from ..scene.opening import check_assets
from ..scene.shading import is_water
from ..scene.surfaces import read_surfaces
from ..scene.timeline import scene_name, set_scene_values, view_layer


def plan_scene(scene: Any, preset: Preset, progress: Progress) -> Plan:
    """The plan for a freshly opened scene, which is left at its first frame."""
    check_assets(scene)
    set_scene_values(scene, preset.changed({"video.frames": 1}))
    cameras = _own_cameras(scene, preset, progress)
    for note in ignored_settings(preset, "multicam"):
        progress.note(note)
    if moving := _moving(scene, cameras):
        listed = name_list(moving, 3)
        progress.note(
            f"Only the walkers move. What is animated stands still at frame {scene.frame_start}: {listed}"
        )
    size, depsgraph = (preset.video.width, preset.video.height), view_layer(scene).depsgraph
    labels = [read_label(scene, depsgraph, camera) for camera in cameras]
    own = [
        Sensor.of_pose(camera.name, label.K, label.T, size)
        for camera, label in zip(cameras, labels, strict=True)
    ]
    surfaces = settle_conventions(
        scene,
        preset,
        progress,
        lambda: read_surfaces(scene, filter(is_water, scene.objects)),
        planned=not own,
    )
    return make_plan(surfaces, preset, scene_name(scene), own)


def _own_cameras(scene: Any, preset: Preset, progress: Progress) -> list[Any]:
    """The scene's cameras if they are to film, by name."""
    settings, name = preset.multicam, scene_name(scene)
    cameras = [obj for obj in view_layer(scene).objects if obj.type == "CAMERA" and not obj.hide_render]
    if settings.placement == "keep" and not cameras:
        raise InfluxError(f"{name} has no camera of its own. Add some, or set multicam.placement to plan.")
    if settings.placement == "keep" or (settings.placement == "auto" and len(cameras) == settings.cameras):
        return sorted(cameras, key=lambda camera: camera.name)
    if settings.placement == "auto" and len(cameras) > 1:
        progress.note(f"To film through the {len(cameras)} cameras of {name}, set multicam.placement to keep")
    return []


def _moving(scene: Any, cameras: Sequence[Any]) -> list[str]:
    """The names of all that Blender works out anew from frame to frame, but for cameras that do not film."""
    names: set[str] = set()

    def listen(_: Any, depsgraph: Any) -> None:
        for update in depsgraph.updates:
            block = update.id.original
            if isinstance(block, bpy.types.Object):
                if block in cameras or (block.type not in ("CAMERA", "EMPTY") or block.is_instancer):
                    names.add(block.name)
            elif isinstance(block, bpy.types.Material | bpy.types.World):
                names.add(block.name)

    for frame in (scene.frame_start + 1, scene.frame_start):
        scene.frame_set(frame)
    with Changes() as changes:
        changes.listen("frame_change_post", listen)
        changes.keep_frame(scene)
        scene.frame_set(scene.frame_start + 1)
    return sorted(names)
