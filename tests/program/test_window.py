"""The installed extension in Blender's real window, worked with the pointer and the keyboard."""

import shlex
from pathlib import Path

import cv2
import numpy as np
import pytest
import staging
from every_edit import EDITS
from footage_files import estimate, labelled_log, zooming_lens
from watching import children, is_alive, until

from tests.program.window_driver import opened

pytestmark = pytest.mark.program

TESTS = Path(__file__).parents[1]
ROOM = """
import bpy
scene = bpy.context.scene
scene.frame_end, scene.render.fps = 12, 6
scene.render.resolution_x, scene.render.resolution_y = 64, 36
scene.camera.location, scene.camera.rotation_euler = (0, -1, 1.5), (1.5708, 0, 0)
scene.objects["Light"].location = (0, 0, 2.2)
scene.objects["Light"].data.energy = 100
scene.objects["Cube"].location, scene.objects["Cube"].scale = (0, 0, 1.3), (3, 2.5, 1.3)
pillars = [(x, y, 0.7) for x in (-2.7, -1, 1, 2.7) for y in (-2.2, 0, 2.2) if y or abs(x) > 2]
for n, place in enumerate(pillars):
    bpy.ops.mesh.primitive_cube_add(size=1, location=place, rotation=(0, 0, n), scale=(0.5, 0.5, 1.4))
for name, place in (("Front", (0, 0.8, 1.5)), ("Back", (0.2, 2, 1.5))):
    bpy.ops.object.empty_add(location=place)
    bpy.context.object.name = name
bpy.ops.wm.save_as_mainfile(filepath={!r})
"""

BRAKE = """
import bpy, pathlib, threading

@bpy.app.handlers.persistent
def brake(*_):
    if len(list(pathlib.Path({!r}).glob("Image*"))) >= 3:
        threading.Event().wait()

def register():
    bpy.app.handlers.render_pre.append(brake)
"""


@pytest.fixture
def window(program, display, tmp_path):
    program.python(ROOM.format(str(tmp_path / "room.blend")))
    with opened(program, display, tmp_path / "room.blend", tmp_path) as window:
        yield window
        assert "Traceback" not in window.log()


def finished(window, earlier_pid=None):
    """How the latest render ended, once it is another than the earlier one."""
    return window.until(f"(s := status()) and s['pid'] != {earlier_pid} and s['state'] != 'running' and s")


def brake_renders(program, images):
    """Renders that start while the returned script exists stand still once `images` has three frames."""
    script = program.user_folder / "scripts" / "startup" / "brake.py"
    script.parent.mkdir(parents=True, exist_ok=True)
    script.write_text(BRAKE.format(str(images)))
    return script


def focus_yellow(path):
    blue, green, red = cv2.imread(str(path))[:, :1000].astype(int).transpose(2, 0, 1)
    return ((red > 170) & (red - blue > 60) & (green > 0.85 * red - 15) & (green < red)).sum()


def test_three_clicks_give_a_labelled_clip_and_the_copied_command_gives_the_same(window, program, tmp_path):
    window.open_sidebar()
    before = window.screenshot("before")
    for step in ("attach_rig", "random_shot", "render"):
        window.click(f"influx.{step}(")
    assert finished(window)["state"] == "done"
    assert focus_yellow(window.screenshot("done")) > focus_yellow(before) + 50

    folder = tmp_path / "influx" / "room"
    frames = [cv2.imread(str(path)) for path in sorted((folder / "Image").iterdir())]
    assert np.shape(frames) == (12, 36, 64, 3)
    assert np.std(frames) > 5
    lens_mm, position = window.ask("scene.frame_set(7)\nscene.camera.data.lens, scene.camera.location")
    assert staging.sidecar(folder, 7)["K"][0, 0] == pytest.approx(lens_mm * 64 / 36)
    assert staging.sidecar(folder, 7)["T"][:3, 3] == pytest.approx(position)
    assert window.ask("scene.render.engine") != "CYCLES"

    window.find("wm.path_open(")
    assert window.ask("hovered()") == f'bpy.ops.wm.path_open(filepath="{folder}")'
    window.click("influx.play_clip(")
    (player,) = until(lambda: children(window.process), "the player")
    assert str(folder / "preview.mp4") in until(Path(f"/proc/{player}/cmdline").read_text, "its command")

    copied = window.ask(
        "bpy.ops.influx.copy_command(through_blender=True)\nbpy.context.window_manager.clipboard"
    )
    program.run(*shlex.split(copied)[1:])
    for number in range(1, 13):
        ours, theirs = (staging.sidecar(folder.with_name(name), number) for name in ("room", "room_002"))
        assert all(ours[key].tobytes() == theirs[key].tobytes() for key in ours)


def test_a_render_is_cancelled_resumed_moved_to_a_new_folder_and_ends_with_blender(window, program, tmp_path):
    # As right after installing, when only the running Blender knows that the add-on is enabled.
    program.python(
        "import bpy; bpy.ops.preferences.addon_disable(module='bl_ext.user_default.influx_rig');"
        "bpy.ops.wm.save_userpref()"
    )
    window.open_sidebar()
    window.ask("scene.frame_end = 40\nNone")
    images = tmp_path / "influx" / "room" / "Image"
    button = window.find("influx.render(")
    brake = brake_renders(program, images)
    window.xdotool("click", 1)
    pid = window.until("status() and status()['done'] >= 2 and status()['pid']")
    window.screenshot("rendering")
    window.click("influx.cancel_render(")
    assert finished(window)["state"] == "cancelled"
    assert not is_alive(pid)
    kept = {path: path.stat().st_mtime_ns for path in images.glob("Image*")}
    assert 0 < len(kept) <= 4

    window.screenshot("cancelled")
    brake.unlink()
    window.xdotool("mousemove", *button, "click", 1)
    resumed = finished(window, pid)
    assert resumed["state"] == "done"
    assert len(list(images.iterdir())) == 40
    assert all(path.stat().st_mtime_ns == stamp for path, stamp in kept.items())

    window.ask("scene.camera.data.lens, scene.frame_end = 30, 300\nNone")
    window.click("influx.render(")
    assert finished(window, resumed["pid"])["state"] == "folder taken"
    window.screenshot("taken")
    brake_renders(program, tmp_path / "influx" / "room_002" / "Image")
    window.click("influx.render_to_new_folder(")
    pid = window.until("status()['done'] >= 1 and status()['pid']")
    assert (tmp_path / "influx" / "room_002" / "video.json").exists()
    window.process.kill()
    until(lambda: not is_alive(pid), "the render to end with Blender")
    assert not (tmp_path / "influx" / "room_002" / "preview.mp4").exists()


def test_the_artists_keys_are_asked_about_and_control_z_undoes_every_edit(window):
    window.open_sidebar()
    window.point_at_view()
    window.ask(f"exec(Path({str(TESTS / 'every_edit.py')!r}).read_text())\nbpy.ops.ed.undo_push()")
    for name, arguments in EDITS:
        before = window.ask("state()")
        after = window.ask(f"bpy.ops.influx.{name}('EXEC_DEFAULT', True, **{arguments})\nstate()")
        window.press("ctrl+z")
        assert window.ask("state()") == before != after, name
        window.press("ctrl+shift+z")
        assert window.ask("state()") == after, name

    own = window.ask("scene.camera.keyframe_insert('location')\nbpy.ops.ed.undo_push()\nstate()")
    window.click("influx.random_shot(")
    window.screenshot("question")
    window.press("Escape")
    assert window.ask("state()") == own
    window.click("influx.random_shot(")
    window.press("Return")
    # A button that a key presses acts only after it has flashed.
    window.until(f"state() != {own!r}")
    window.press("ctrl+z")
    assert window.ask("state()") == own


def test_footage_is_matched_through_the_browser_and_a_question_and_plays_without_the_add_on(
    window, bare_program, tmp_path
):
    rows = zooming_lens(12, (64, 36), centred=False)
    rows[5] = np.nan
    (tmp_path / "logs").mkdir()
    log = labelled_log(tmp_path / "logs", rows, [np.nan] * 12, np.linspace(1, 3, 12))
    window.open_sidebar()
    window.ask(f"exec(Path({str(TESTS / 'every_edit.py')!r}).read_text())\nNone")
    own = window.ask("scene.camera.data.keyframe_insert('lens')\nbpy.ops.ed.undo_push()\nstate()")
    for answer in ("Escape", "Return"):
        window.click("influx.browse_intrinsics(", near_y=636)
        window.browse(log)
        window.screenshot("dialog")
        assert window.ask("state()") == own
        window.press(answer)
    window.until(f"state() != {own!r}")
    window.screenshot("matched")
    window.ask(f"bpy.ops.wm.save_as_mainfile(filepath={str(tmp_path / 'matched.blend')!r}, copy=True)")
    window.point_at_view()
    window.press("ctrl+z")
    assert window.ask("state()") == own

    read = """
import bpy
scene, data = bpy.context.scene, bpy.context.scene.camera.data
with open("rows.txt", "w") as file:
    for frame in range(1, 13):
        scene.frame_set(frame)
        print(data.lens * 64 / 36, 32 - 64 * data.shift_x, 18 + 64 * data.shift_y, file=file)
"""
    bare_program.python(read, "--disable-autoexec", "matched.blend", cwd=tmp_path)
    found, wanted = (np.delete(values, 5, 0) for values in (np.loadtxt(tmp_path / "rows.txt"), rows[:, 1:4]))
    assert found == pytest.approx(wanted, rel=1e-5)


def test_every_panel_and_menu_draws_and_none_casts_a_ray(window, tmp_path):
    window.ask("unfold_panels()")
    window.open_sidebar()
    (tmp_path / "dropped.yaml").write_text(
        "extends: training\nvideo: {frames: 12, fps: 6}\npath: {style: [handheld, action], speed_m_s: [0.5, 1]}"
    )
    window.ask(
        "with bpy.context.temp_override(area=area(), region=region('WINDOW')):\n"
        "  files = [dict(name='dropped.yaml')]\n"
        f"  bpy.ops.wm.drop_import_file('INVOKE_DEFAULT', directory={str(tmp_path)!r}, files=files)\n"
        "None"
    )
    assert window.ask("scene.influx.preset_name, scene.influx.zoom.max_mm") == ["dropped", 120]
    window.ask("bpy.ops.influx.random_shot()\nscene.influx.native_labels = True\nshow_camera_properties()")
    window.screenshot("unfolded")
    called = window.ask("called_while_drawing()")
    assert {"overlay/guides.guides_of", "ui/panels._whose", "ui/panels._native", "ui/readout.readout"} <= set(
        called
    )
    assert not [
        name
        for name in called
        if name.startswith(("motion/", "geometry/", "scene/ray_casting", "scene/surfaces"))
    ]

    window.ask(
        f"bpy.ops.influx.load_intrinsics(filepath={str(estimate(tmp_path))!r})\n"
        "animation = scene.camera.data.animation_data\n"
        "animation.nla_tracks.new().strips.new('Pushed', 1, animation.action)\nNone"
    )
    assert {"ui/lens_panel._rings", "ui/lens_panel._character"} <= set(window.ask("called_while_drawing()"))

    window.point_at_view()
    popups = [f"wm.call_menu(name='INFLUX_MT_{name}')" for name in ("rig", "presets", "lenses", "vary")]
    dialogs = ("replan_frames", "rack_focus", "follow_focus", "crash_zoom", "dolly_zoom", "add_preset")
    for call in (*popups, *(f"influx.{name}('INVOKE_DEFAULT')" for name in dialogs)):
        assert window.ask(f"bpy.ops.{call}") in (["INTERFACE"], ["RUNNING_MODAL"])
        window.settle()
        window.press("Escape")
        window.press("Escape")
    for change in ("scene.camera.data.type = 'ORTHO'", "bpy.data.objects.remove(scene.camera)"):
        assert "ui/panels._rig" in window.ask(f"{change}\ncalled_while_drawing()")
