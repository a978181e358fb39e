"""An artist's way through the real window: from Blender's default file to a directed shot and its exports."""

import cv2
import numpy as np
import pytest
import staging

from tests.program.window_driver import opened

pytestmark = pytest.mark.program

FRAMES = 24
SETUP = f"""
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

scene.frame_end, scene.render.fps, scene.render.resolution_percentage = {FRAMES}, 6, 5
scene.influx.zoom.min_mm, scene.influx.zoom.max_mm = 30, 40
scene.influx.render.use_samples, scene.influx.render.samples = True, 1

def select(*names):
    for obj in scene.objects:
        obj.select_set(obj.name in names)
    bpy.context.view_layer.objects.active = scene.objects[names[-1]]

def farthest_furniture():
    meshes = [obj for obj in scene.objects if obj.type == "MESH" and not obj.modifiers and max(obj.dimensions) < 2.5]
    return max(meshes, key=lambda obj: world_to_camera_view(scene, scene.camera, centre_of(obj)).z).name

def centre_of(obj):
    corners = [obj.matrix_world @ Vector(corner) for corner in obj.bound_box]
    return Vector([(min(axis) + max(axis)) / 2 for axis in zip(*corners)])

def seen(name):
    "At each frame: an object's place in the picture and its depth, the focus distance, and the focal length."
    centre, now, rows = centre_of(scene.objects[name]), scene.frame_current, []
    for frame in range(1, scene.frame_end + 1):
        scene.frame_set(frame)
        data = scene.camera.data
        rows.append([*world_to_camera_view(scene, scene.camera, centre), data.dof.focus_distance, data.lens])
    scene.frame_set(now)
    return rows
None
"""


@pytest.fixture
def window(program, display, tmp_path, monkeypatch):
    # A file that was never saved renders into the home folder.
    monkeypatch.setenv("HOME", str(tmp_path))
    with opened(program, display, None, tmp_path) as window:
        window.ask(SETUP)
        window.open_sidebar()
        yield window
        assert "Traceback" not in window.log()


def seen(window, name):
    return np.array(window.ask(f"seen({name!r})")).T


def confirm(window, report):
    """Accept the open dialog, and wait for its operator's report."""
    window.press("Return")
    window.until_reported(report)


def violet(path):
    blue, green, red = cv2.imread(str(path))[200:800, 300:1000].astype(int).transpose(2, 0, 1)
    return ((blue - green > 8) & (red > green)).sum()


def test_the_default_file_becomes_a_directed_shot_and_its_exports(window, tmp_path):
    window.click("influx.add_world(", near_y=154)
    window.screenshot("add-world")
    confirm(window, "Added the indoors world")

    window.ask("scene.influx.path.look_at_object = scene.objects['Armchair']\nNone")
    window.click("influx.plan_path(", near_y=871)
    window.until_reported("Planned the")
    x, y, *_ = seen(window, "Armchair")
    assert np.abs([x - 0.5, y - 0.5]).max() < 0.2

    window.ask("scene.camera.data['f_number'] = 1.4\nscene.camera.data.update_tag()")
    window.until("tuple(scene.influx.lens.f_number)[1] < 1.5")
    window.click("influx.click_to_focus(", near_y=582)
    window.point_at_camera_centre()
    window.xdotool("click", 1)
    window.until_reported("Focused at")
    _, _, depth, focus, _ = seen(window, "Armchair")
    assert focus[0] == pytest.approx(depth[0], abs=0.7)
    assert violet(window.screenshot("viewfinder")) > 1000

    behind = window.ask("farthest_furniture()")
    window.ask(f"select({behind!r}, 'Armchair')")
    window.click("influx.rack_focus(", near_y=934)
    window.screenshot("rack-focus")
    confirm(window, "Rack Focus: frames 1 to 7")
    _, _, depth, focus, _ = seen(window, "Armchair")
    assert focus[0] == pytest.approx(seen(window, behind)[2, 0], rel=1e-3)
    assert focus[6:] == pytest.approx(depth[6], rel=1e-3)

    window.ask(
        "scene.frame_set(12)\nselect('Armchair')\n"
        "last = bpy.context.window_manager.operator_properties_last('influx.dolly_zoom')\n"
        "last.lfl_mm = 0.85 * scene.camera.data['lfl']\nNone"
    )
    window.click("influx.dolly_zoom(", near_y=956)
    window.screenshot("dolly-zoom")
    confirm(window, "Dolly Zoom: frames 12 to 24")
    _, _, depth, _, lens_mm = seen(window, "Armchair")
    assert lens_mm[-1] < 0.9 * lens_mm[11]
    assert lens_mm[11:] / depth[11:] == pytest.approx(lens_mm[11] / depth[11], rel=1e-3)

    window.click("influx.render(", near_y=304)
    assert window.until("(s := status()) and s['state'] != 'running' and s")["state"] == "done"
    folder = tmp_path / "influx" / "untitled"
    assert staging.sidecar(folder, FRAMES)["K"][0, 0] == pytest.approx(lens_mm[-1] * 96 / 36)
    window.screenshot("directed")

    window.click("influx.export_camera(", near_y=386)
    window.browse(tmp_path / "shot.chan")
    chan = np.loadtxt(window.until_written(tmp_path / "shot.chan"))
    assert chan[:, 0].tolist() == list(range(1, FRAMES + 1))
    window.click("influx.export_frames(", near_y=386)
    (tmp_path / "plates").mkdir()
    window.browse(tmp_path / "plates")
    window.until_written(tmp_path / "plates" / f"untitled.{FRAMES:04}.exr")

    window.ask("bpy.ops.wm.read_homefile()\nNone")
    assert window.ask(
        "p = add_on('blender.ui.background.status_panel')\np.shown_status(scene), p.has_clip(scene)"
    ) == [
        None,
        False,
    ]


def test_a_searched_lens_is_explained_before_the_render_and_blenders_eyedropper_focuses_it(window):
    window.ask(
        "bpy.ops.influx.attach_rig()\narea().spaces.active.region_3d.view_perspective = 'CAMERA'\nNone"
    )
    window.point_at_view()
    window.ask("bpy.ops.influx.search_lens('INVOKE_DEFAULT')")
    window.settle()
    window.xdotool("type", "Canon EF 85mm f/1.8 USM")
    window.screenshot("search")
    confirm(window, "Canon EF 85mm f/1.8 USM: 85 mm")
    assert window.ask("scene.camera.data['lfl'], scene.frame_end, scene.render.fps") == [85, FRAMES, 6]
    if window.ask("bpy.app.version < (4, 5)"):
        window.click("influx.render(", near_y=340)
        assert window.ask("status()") is None
        window.point_at_view()
        window.press("Escape")
        window.screenshot("distortion")
        window.click("influx.remove_distortion(", near_y=516)
        window.until_reported("no longer distorts")

    window.ask(
        "with bpy.context.temp_override(area=area(), region=region('WINDOW')):\n"
        "  bpy.ops.ui.eyedropper_depth('INVOKE_DEFAULT', prop_data_path='scene.camera.data.dof.focus_distance')\n"
        "None"
    )
    window.point_at_camera_centre()
    window.xdotool("click", 1)
    window.until("scene.camera.data['manual_focus'] == 1")
    hit_m = window.ask(
        "m = scene.camera.matrix_world\n"
        "(scene.ray_cast(bpy.context.view_layer.depsgraph, m.translation, -m.col[2].xyz)[1] - m.translation).length"
    )
    assert window.ask("scene.camera.data['focus_m']") == pytest.approx(hit_m, abs=0.05)
    window.ask("scene.frame_end = 2\nNone")
    window.click("influx.render(", near_y=304)
    assert window.until("(s := status()) and s['state'] != 'running' and s")["state"] == "done"
