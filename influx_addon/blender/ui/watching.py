"""Handlers that let Blender's own controls, and the rig's sliders, take effect without a button."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import bpy

from ...errors import InfluxError
from ..rig import controls
from ..rig.focus_object import follow_focus_object
from ..rig.manual_focus import take_focus_distance, watch_focus_distance
from ..scene.timeline import shot_cameras
from ..shot.path_keys import hold_path_ends
from .dials import keep_dialled, note_dials

_paused = False


def install(undo: ExitStack) -> None:
    handlers: Any = bpy.app.handlers
    for group, handler in (
        (handlers.depsgraph_update_pre, _before_update),
        (handlers.frame_change_pre, _before_frame),
    ):
        group.append(handlers.persistent(handler))
        undo.callback(group.remove, handler)


@contextmanager
def own_changes(scene: Any) -> Iterator[None]:
    """Take in what the artist has changed so far. What changes inside the block is the product's doing."""
    global _paused
    was_paused, _paused = _paused, True
    try:
        if not was_paused:
            hold_path_ends(scene)
            _take_focus(scene)
            with suppress(InfluxError):
                keep_dialled(scene)
        yield
    finally:
        _paused = was_paused
        _watch(scene)
        note_dials(scene)


def _rigs(scene: Any) -> list[Any]:
    """One rigged camera for each lens, since two that share one would take it in turns."""
    cameras: list[Any] = shot_cameras(scene) if controls.is_rigged(scene.camera) else []
    return list({c.data: c for c in cameras[::-1] if controls.is_rigged(c) and c.data.is_editable}.values())


def _take_focus(scene: Any) -> None:
    for camera in _rigs(scene):
        take_focus_distance(scene, camera)
        follow_focus_object(camera)


def _watch(scene: Any) -> None:
    for camera in _rigs(scene):
        watch_focus_distance(camera.data)


def _before_frame(scene: Any, *_: Any) -> None:
    # A render in the window sets frames from another thread.
    if not (_paused or bpy.app.is_job_running("RENDER")):
        _take_focus(scene)


def _before_update(scene: Any, *_: Any) -> None:
    _before_frame(scene)
    # The command has this add-on loaded too, and keys lenses outside any operator.
    if not (_paused or bpy.app.background):
        hold_path_ends(scene)
        _watch(scene)
        with suppress(InfluxError):
            keep_dialled(scene)
