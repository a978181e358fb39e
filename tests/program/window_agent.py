"""Runs inside Blender's window and answers a test's questions, through files in the folder after `--`.

It only looks and sets the stage. Clicks and keys come from outside, through the X server.
"""

import json
import sys
import traceback
from functools import partial
from importlib import import_module
from pathlib import Path

import bpy

FOLDER = Path(sys.argv[sys.argv.index("--") + 1])
QUESTION, ANSWER = FOLDER / "question", FOLDER / "answer"


def add_on(module):
    return import_module(f"bl_ext.user_default.influx_rig.{module}")


def window():
    return bpy.context.window_manager.windows[0]


def area(kind="VIEW_3D"):
    return next(area for area in window().screen.areas if area.type == kind)


def region(kind="UI", of="VIEW_3D"):
    return next(region for region in area(of).regions if region.type == kind)


def hovered():
    """The Python call of the sidebar's button under the pointer."""
    with bpy.context.temp_override(window=window(), area=area(), region=region()):
        if not bpy.ops.ui.copy_python_command_button.poll():
            return ""
        bpy.ops.ui.copy_python_command_button()
    return bpy.context.window_manager.clipboard


def status():
    latest = add_on("blender.ui.background.job").latest()
    return latest and {**vars(latest.status), "pid": latest.process.pid}


def show_camera_properties():
    bpy.context.view_layer.objects.active = bpy.context.scene.camera
    bpy.ops.wm.redraw_timer(type="DRAW_WIN_SWAP", iterations=1)
    area("PROPERTIES").spaces.active.context = "DATA"


def unfold_panels():
    """Have every panel and sub-panel start open. It must come before the first is drawn."""
    panels = add_on("blender.ui.panels")
    for module in (panels, add_on("blender.ui.lens_panel")):
        module.subpanel = partial(lambda draw, *args, **_: draw(*args, closed=False), module.subpanel)
    for cls in panels.CLASSES:
        cls.bl_options = set()
    add_on("blender.ui").register(add_on("cli.main").main)


def called_while_drawing():
    """The add-on's functions, as `folder/module.function`, that a redraw of the whole window calls."""
    called = set()

    def note(frame, event, _):
        if event == "call" and "influx_rig" in (path := Path(frame.f_code.co_filename)).parts:
            called.add(f"{path.parent.name}/{path.stem}.{frame.f_code.co_name}")

    sys.setprofile(note)
    bpy.ops.wm.redraw_timer(type="DRAW_WIN_SWAP", iterations=1)
    sys.setprofile(None)
    return sorted(called)


def answer():
    if QUESTION.exists():
        *statements, last = QUESTION.read_text(encoding="utf-8").splitlines()
        QUESTION.unlink()
        try:
            with bpy.context.temp_override(window=window()):
                names["scene"] = bpy.context.scene
                exec("\n".join(statements), names)
                reply = {"value": eval(last, names)}
        except Exception:
            reply = {"error": traceback.format_exc()}
        (FOLDER / "draft").write_text(json.dumps(reply, default=list))
        (FOLDER / "draft").replace(ANSWER)
    return 0.01


names = dict(globals())
bpy.app.timers.register(answer, persistent=True)
