"""Finding the GPUs, and the smallest render that makes their driver compile and cache Cycles' kernels."""

import tempfile
from pathlib import Path
from typing import Any

import bpy

from ...preset.schema import Preset
from ...progress import Progress
from ..changes import Changes
from ..shot.setup import set_up_shot
from .device import choose_device
from .video import render_video

VERSION = bpy.app.version_string


def find_gpus(wanted: str) -> tuple[str, list[str]]:
    """The backend and the names of the GPUs that `render.device` would use."""
    scene: Any = bpy.context.scene
    preferences: Any = bpy.context.preferences.addons["cycles"].preferences
    with Changes() as changes:
        choose_device(changes, scene, wanted, traced_lens=False)
        if scene.cycles.device == "CPU":
            return "CPU", []
        backend = preferences.compute_device_type
        return backend, [gpu.name for gpu in preferences.get_devices_for_type(backend) if gpu.type == backend]


def warm_up_kernels(preset: Preset) -> None:
    """Replace what Blender has open with its default cube, and render that with the preset's lens and device."""
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    scene: Any = bpy.context.scene
    height = max(4, 32 * preset.video.height // preset.video.width)
    size = {"video.frames": 1, "video.width": 32, "video.height": height}
    tiny = preset.changed({**size, "path.style": "keep", "render.samples": 1, "render.exposure": 0.0})
    with tempfile.TemporaryDirectory() as folder:
        render_video(scene, tiny, Path(folder), Progress(), set_up_shot(scene, tiny, Progress()))
