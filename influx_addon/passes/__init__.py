"""The registry of passes. Each is a module here, which declares a `PASS`."""

from dataclasses import replace
from importlib import import_module

from .declaration import Pass

_NAMES = ("depth", "normal", "flow", "instance", "tracks")
PASSES: dict[str, Pass] = {name: import_module(f".{name}", __name__).PASS for name in _NAMES}
"""By their names in `render.passes`."""
STORED = PASSES | {
    f"{name}_defocused": replace(sharp, folder=sharp.defocused_folder)
    for name, sharp in PASSES.items()
    if sharp.defocused_folder
}
"""By their names in the loader, where a defocused twin is a pass of its own."""
