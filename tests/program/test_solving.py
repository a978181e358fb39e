"""Solve Footage in Blender's real window, from the zip alone."""

import cv2
import numpy as np
import pytest
from marked_floor import film_floor, red_spot
from watching import is_alive

from tests.program.conftest import built
from tests.program.window_driver import opened

pytestmark = pytest.mark.program

FRAMES = (24, 12, 1)
STAGE = """
scene.influx.folder, scene.influx.show_overlay = {!r}, False
bpy.data.objects.remove(scene.objects["Light"])
bpy.ops.ed.undo_push()
"""
# The corners of the camera's frame, in the region's pixels from its top left.
FRAME = """
from bpy_extras.view3d_utils import location_3d_to_region_2d as to_region
view = region("WINDOW")
corners = [scene.camera.matrix_world @ corner for corner in scene.camera.data.view_frame(scene=scene)]
[(p.x, view.height - p.y) for p in (to_region(view, view.data, corner) for corner in corners)]
"""
SET_CUBE = """
from bpy_extras import view3d_utils as v
view, cube = region("WINDOW"), scene.objects["Cube"]
at = ({}, view.height - {})
way, start = v.region_2d_to_vector_3d(view, view.data, at), scene.camera.matrix_world.translation
cube.location, cube.scale, cube.color = start - way * start.z / way.z, (0.04,) * 3, (0, 1, 0, 1)
shading = area().spaces.active.shading
shading.light, shading.color_type, shading.show_object_outline = "FLAT", "OBJECT", False
"""


@pytest.fixture(scope="module")
def extension_zip(tmp_path_factory):
    return built(tmp_path_factory.mktemp("dist"))


def view(window, frame, cube):
    window.ask(f"scene.frame_set({frame})\nscene.objects['Cube'].hide_viewport = {not cube}\nNone")
    left, top, width, height = window.bounds("region('WINDOW')")
    shown = cv2.imread(str(window.screenshot(f"frame-{frame}-{cube}")))
    return shown[top : top + height, left : left + width, ::-1]


def test_a_cube_on_the_solved_floor_stays_in_its_place_in_the_plate(
    program, extension_zip, display, tmp_path
):
    assert extension_zip.stat().st_size < 100e6
    (tmp_path / "clips").mkdir()
    film_floor(clip := tmp_path / "clips/take.mp4")
    with opened(program, display, None, tmp_path) as window:
        window.ask(STAGE.format(str(tmp_path / "out")))
        window.ask(f"bpy.ops.influx.solve_footage(filepath={str(clip)!r})\nbpy.ops.influx.cancel_render()")
        stopped = window.ask("status()")
        assert stopped["state"] == "cancelled" and not is_alive(stopped["pid"])
        window.point_at_view()
        window.ask("bpy.ops.influx.solve_footage('INVOKE_DEFAULT')")
        window.browse(clip)
        ended = window.until(f"(s := status())['pid'] != {stopped['pid']} and s['state'] != 'running' and s")
        assert ended["state"] == "done" and not ended["error"], ended
        assert window.ask("scene.frame_end, 'cv2' in sys.modules") == [24, False]
        window.open_sidebar()
        window.press("n")

        overlays = [
            "show_floor",
            "show_axis_x",
            "show_axis_y",
            "show_cursor",
            "show_text",
            "show_object_origins",
        ]
        window.ask(f"[setattr(area().spaces.active.overlay, name, False) for name in {overlays}]")
        window.ask(
            "scene.objects['Solved Points'].hide_viewport = True\nscene.objects['Cube'].select_set(False)"
        )
        corners = np.array(window.ask(FRAME)).round().astype(int)
        (left, top), (right, bottom) = corners.min(axis=0) + 3, corners.max(axis=0) - 3

        def spot(frame, *, cube):
            image = view(window, frame, cube)[top:bottom, left:right]
            return np.add(red_spot(image[..., (1, 0, 2)] if cube else image), (left, top))

        spots = np.array([spot(frame, cube=False) for frame in FRAMES])
        window.ask(SET_CUBE.format(*spots[-1]) + "None")
        cubes = np.array([spot(frame, cube=True) for frame in FRAMES])
        misses_px = np.hypot(*(cubes - spots).T) * 320 / np.ptp(corners[:, 0])
        print(f"The cube is off by {misses_px.round(2)} px of the clip")
        assert misses_px.max() < 1 and np.ptp(spots, axis=0).max() > 30

        window.point_at_view()
        window.press("ctrl+z")
        assert window.ask("scene.frame_end, len(bpy.data.movieclips)") == [250, 0]
        assert "Traceback" not in window.log()
