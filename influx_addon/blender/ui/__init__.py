"""The add-on's interface: settings, operators, panels and the overlay."""

import atexit
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import bpy

from ..render import native_sidecars
from . import panels, settings, watching
from .background import job
from .operators import (
    directing,
    exporting,
    focusing,
    footage,
    lenses,
    presets,
    rendering,
    rigging,
    solving,
    worlds,
)
from .overlay import drawing

_MODULES: tuple[Any, ...] = (
    settings,
    rigging,
    directing,
    footage,
    solving,
    worlds,
    focusing,
    lenses,
    presets,
    rendering,
    exporting,
    panels,
)
_registered = ExitStack()


def register(main: Callable[[list[str], str], int]) -> None:
    """`main` runs `blender -c influx_rig`, given the arguments and that name."""
    unregister()
    for module in _MODULES:
        for cls in module.CLASSES:
            bpy.utils.register_class(cls)
            _registered.callback(bpy.utils.unregister_class, cls)
    scene_type: Any = bpy.types.Scene
    scene_type.influx = bpy.props.PointerProperty(type=settings.InfluxSettings)
    _registered.callback(delattr, scene_type, "influx")
    command = bpy.utils.register_cli_command("influx_rig", lambda argv: main(argv, "blender -c influx_rig"))
    _registered.callback(bpy.utils.unregister_cli_command, command)
    native_sidecars.register()
    _registered.callback(native_sidecars.unregister)
    for module in (drawing, watching, worlds, job):
        module.install(_registered)
    if not bpy.app.binary_path:
        # The bpy 4.5 wheel hangs as Python shuts down while a class is still registered.
        atexit.register(unregister)
        _registered.callback(atexit.unregister, unregister)


def unregister() -> None:
    _registered.close()
