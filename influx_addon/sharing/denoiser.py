"""OpenImageDenoise through its C interface, from the library that Blender has loaded.

Cycles denoises only its own renders, and the compositor's node needs a scene and differs between versions.
"""

import ctypes
import sys
from contextlib import ExitStack
from ctypes import POINTER, c_bool, c_char_p, c_int, c_size_t, c_void_p
from functools import cache
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import InfluxError
from .buffers import ALBEDO, COLOUR, NORMAL

# macOS finds a loaded library's functions among the process's own.
_LIBRARY = {"win32": "OpenImageDenoise.dll", "darwin": None}.get(sys.platform, "libOpenImageDenoise.so.2")
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "NewDevice": (c_void_p, c_int),
    "SetDeviceInt": (None, c_void_p, c_char_p, c_int),
    "SetDeviceBool": (None, c_void_p, c_char_p, c_bool),
    "CommitDevice": (None, c_void_p),
    "GetDeviceError": (c_int, c_void_p, POINTER(c_char_p)),
    "ReleaseDevice": (None, c_void_p),
    "NewFilter": (c_void_p, c_void_p, c_char_p),
    "SetSharedFilterImage": (None, c_void_p, c_char_p, c_void_p, c_int, *[c_size_t] * 5),
    "SetFilterBool": (None, c_void_p, c_char_p, c_bool),
    "SetFilterInt": (None, c_void_p, c_char_p, c_int),
    "CommitFilter": (None, c_void_p),
    "ExecuteFilter": (None, c_void_p),
    "ReleaseFilter": (None, c_void_p),
}
_CPU, _FLOAT3 = 1, 3
_FAST, _HIGH = 4, 6


@cache
def _library() -> Any:
    try:
        library = ctypes.CDLL(_LIBRARY)
        for name, (result, *arguments) in _SIGNATURES.items():
            function = getattr(library, f"oidn{name}")
            function.restype, function.argtypes = result, arguments
    except (OSError, AttributeError):
        return None
    return library


def is_available() -> bool:
    return _library() is not None


def denoise(channels: Floats, threads: int, *, rough: bool = False) -> Floats:
    """The colour, from `Buffers`' first nine channels. A `rough` result takes a sixth of the time."""
    oidn = _library()
    colour, albedo, normal = (channels[..., part] for part in (COLOUR, ALBEDO, NORMAL))
    with ExitStack() as stack:
        device = oidn.oidnNewDevice(_CPU)
        _check(device)
        stack.callback(oidn.oidnReleaseDevice, device)
        oidn.oidnSetDeviceInt(device, b"numThreads", threads)
        oidn.oidnSetDeviceBool(device, b"setAffinity", False)
        oidn.oidnCommitDevice(device)
        if rough:
            return _filter(device, _FAST, "hdr", color=colour, albedo=albedo, normal=normal)
        # Blender's default cleans the guides with the largest network, which is slower and no better.
        albedo, normal = _filter(device, _FAST, albedo=albedo), _filter(device, _FAST, normal=normal)
        return _filter(device, _HIGH, "hdr", "cleanAux", color=colour, albedo=albedo, normal=normal)


def _filter(device: int, quality: int, *flags: str, **inputs: Floats) -> Floats:
    oidn = _library()
    # The network is not symmetric, and Cycles gives it the bottom row first.
    images = {name: np.ascontiguousarray(image[::-1], np.float32) for name, image in inputs.items()}
    output = images["output"] = np.empty_like(next(iter(images.values())))
    network = oidn.oidnNewFilter(device, b"RT")
    try:
        for name, image in images.items():
            layout = _FLOAT3, image.shape[1], image.shape[0], 0, 0, 0
            oidn.oidnSetSharedFilterImage(network, name.encode(), image.ctypes.data, *layout)
        for flag in flags:
            oidn.oidnSetFilterBool(network, flag.encode(), True)
        oidn.oidnSetFilterInt(network, b"quality", quality)
        oidn.oidnCommitFilter(network)
        oidn.oidnExecuteFilter(network)
        _check(device)
    finally:
        oidn.oidnReleaseFilter(network)
    return output[::-1]


def _check(device: int | None) -> None:
    message = c_char_p()
    if _library().oidnGetDeviceError(device, ctypes.byref(message)):
        cause = (message.value or b"").decode(errors="replace")
        raise InfluxError(f"OpenImageDenoise failed: {cause}. Set render.sharing to never.")
