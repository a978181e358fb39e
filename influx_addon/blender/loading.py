"""Loading Blender as a module. Importing this file does not import it."""

import platform
import sys
from importlib import import_module

from ..errors import InfluxError

DEBIAN_PACKAGES = "libx11-6 libxi6 libxrender1 libxfixes3 libxxf86vm1 libxkbcommon0 libsm6 libgl1"
_REMEDIES = {
    "linux": f"On Debian or Ubuntu, run: sudo apt install {DEBIAN_PACKAGES}",
    "win32": "Install Microsoft's Visual C++ runtime: winget install Microsoft.VCRedist.2015+.x64",
}


def load_blender() -> None:
    try:
        import_module("bpy")
    except ModuleNotFoundError as error:
        raise InfluxError(
            f"Rendering needs Blender's module bpy, which this Python {platform.python_version()} on "
            f"{platform.machine()} lacks. The README's first command installs it on Python 3.11, except on "
            "ARM Linux. `blender -c influx_rig` needs none."
        ) from error
    except ImportError as error:
        remedy = _REMEDIES.get(sys.platform, "Install bpy again.")
        raise InfluxError(f"Blender needs a system library ({error}). {remedy}") from error
