"""Where the camera goes in scenes that are as awkward as downloads."""

import numpy as np
import pytest
from awkward_scenes import SCENES
from staging import Notes, preset, projected

from influx_addon.blender.rig.readback import read_labels
from influx_addon.blender.shot.setup import set_up_shot
from influx_addon.dataset.labels import column


def plan(scene, seed, *overrides):
    set_up_shot(scene, preset("video.fps=3", f"video.seed={seed}", *overrides, frames=12), Notes())
    return read_labels(scene)


@pytest.mark.parametrize("name", SCENES)
@pytest.mark.program
def test_the_camera_is_in_the_room_or_in_the_open_and_never_in_a_solid(scene, name):
    allowed = SCENES[name]()
    assert allowed(column(plan(scene, len(name)), "T")[:, :3, 3]).all()


@pytest.mark.parametrize("style", ["handheld", "orbit", "dolly"])
@pytest.mark.parametrize(
    "name", ["statue_before_a_cyclorama", "statue_in_a_sky_box", "statue_with_stray_geometry"]
)
def test_a_model_stays_large_and_central_whatever_its_backdrop(scene, name, style):
    SCENES[name]()
    statue = scene.objects["Suzanne"]
    points = [statue.matrix_world @ vertex.co for vertex in statue.data.vertices]
    for label in plan(scene, 1, f"path.style={style}", "zoom.min_mm=18", "zoom.max_mm=50"):
        low, high = np.percentile(projected(label.arrays(), points), [0, 100], axis=0) / [96, 54]
        assert np.abs((low + high) / 2 - 0.5).max() < 0.2
        assert 0.3 < (high - low).max() < 1.8
