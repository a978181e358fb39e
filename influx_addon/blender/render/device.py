"""Choosing what Cycles renders on."""

from typing import Any

import bpy

from ...errors import InfluxError
from ..changes import Changes

_BEST_FIRST = ("OPTIX", "CUDA", "HIP", "METAL", "ONEAPI")


def choose_device(changes: Changes, scene: Any, wanted: str, *, traced_lens: bool) -> str:
    """Set the device up and name it. A `traced_lens` is an OSL camera, which of all GPUs only OptiX runs."""
    preferences: Any = bpy.context.preferences.addons["cycles"].preferences
    built = {entry[0] for entry in preferences.get_device_types(bpy.context)}
    backends = [name for name in _BEST_FIRST if name in built and wanted in ("auto", "gpu", name.lower())]
    passed_over = ""
    for backend in backends:
        devices = preferences.get_devices_for_type(backend)
        names = [device.name for device in devices if device.type == backend]
        if names and traced_lens and backend != "OPTIX":
            passed_over = f"{names[0]} cannot trace distortion without OptiX"
        elif names:
            changes.set(preferences, compute_device_type=backend)
            for device in devices:
                changes.set(device, use=device.type == backend)
            changes.set(scene.cycles, device="GPU", denoising_use_gpu=True)
            return f"{', '.join(names)} ({backend})"
    if wanted not in ("auto", "cpu"):
        cause = passed_over or "Cycles finds no such GPU on this machine"
        raise InfluxError(f"render.device is {wanted}, but {cause}. Use auto or cpu.")
    changes.set(scene.cycles, device="CPU", denoising_use_gpu=False)
    return f"the CPU ({scene.render.threads} threads)" + (f", since {passed_over}" if passed_over else "")
