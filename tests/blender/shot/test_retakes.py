"""A planned shot that shows nothing is planned again, and then refused."""

import json

import bpy
import numpy as np
import pytest
from staging import add_box, add_room, material

from influx_addon.blender.shot.retakes import BlankShot, Take
from influx_addon.cli.main import main

TINY = ["video.frames=2", "video.width=32", "video.height=16", "render.samples=1", "render.denoise=no"]


def render(tmp_path, *settings, command="render"):
    if not (source := tmp_path / "scene.blend").exists():
        bpy.ops.wm.save_as_mainfile(filepath=str(source), copy=True)
    options = [f"--set={setting}" for setting in (*TINY, *settings)]
    return main([command, str(source), "--out", str(tmp_path / "clip"), *options])


def glow(objects):
    even = material("ShaderNodeEmission")
    for obj in objects:
        obj.data.materials.append(even)


@pytest.mark.parametrize(
    ("cause", "glowing", "settings"),
    [
        ("blank", True, ["scene.lighting=keep"]),
        ("black", False, ["scene.lighting=keep"]),
        ("black", False, ["render.exposure=-30"]),
        ("white", False, ["render.exposure=30"]),
    ],
)
@pytest.mark.program
def test_a_shot_that_shows_nothing_in_any_take_is_refused_and_leaves_no_video(
    scene, tmp_path, capfd, cause, glowing, settings
):
    glow(add_room()[: 99 * glowing])
    assert render(tmp_path, *settings) == 1
    said = capfd.readouterr().err
    assert said.count("planned again") == 3 and f"is {cause} in 2 of 2" in said.splitlines()[-1]
    assert not list((tmp_path / "clip").iterdir())


def test_a_blank_take_gives_way_to_another_which_then_resumes(scene, tmp_path, capfd):
    add_room()
    assert render(tmp_path, command="plan") == 0
    first = np.load(next((tmp_path / "clip/camview").iterdir()))["T"]
    # Rays pass through fog, so the first take is the same, and now lies in a thick bank of it.
    smoke = material("ShaderNodeVolumeAbsorption", "Volume", Color=(0, 0, 0, 1), Density=1000)
    add_box(first[:3, 3], (0.3, 0.3, 0.3), smoke)
    (tmp_path / "scene.blend").unlink()
    (tmp_path / "clip").rename(tmp_path / "other")
    assert render(tmp_path) == 0
    assert "planned again" in capfd.readouterr().err
    assert json.loads((tmp_path / "clip/video.json").read_text())["take"] >= 1
    image = next((tmp_path / "clip/Image").iterdir())
    before = image.read_bytes()
    image.unlink()
    assert render(tmp_path) == 0
    assert image.read_bytes() == before


def test_noise_is_blank_and_a_texture_as_fine_as_noise_is_not():
    rng = np.random.default_rng(0)

    def noisy(picture):
        return picture * rng.gamma(30, 1 / 30, (2, 28, 48, 3))

    even, grain = np.full((2, 28, 48, 1), 0.18), rng.uniform(0.1, 0.26, (2, 28, 48, 1))
    Take().judge("Sand", noisy(grain), 0, lambda: noisy(grain))
    with pytest.raises(BlankShot, match="Wall is blank in 2 of 2"):
        Take().judge("Wall", noisy(even), 0, lambda: noisy(even))
