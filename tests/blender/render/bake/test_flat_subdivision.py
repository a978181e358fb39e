import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from staging import add_box, add_camera, link, material, pixels, preset, render  # noqa: E402

from influx_addon.blender.changes import Changes  # noqa: E402
from influx_addon.blender.render.bake.flat_subdivision import skip_flat_subdivision  # noqa: E402
from influx_addon.blender.scene.timeline import set_scene_values  # noqa: E402


def creased_box(crease=1.0):
    box = add_box((0.2, 4, 1.5), (2, 1, 2), material("ShaderNodeBsdfDiffuse"))
    box.rotation_euler = (0, 0.2, 0.5)
    box.data.attributes.new("crease_edge", "FLOAT", "EDGE").data.foreach_set("value", [crease] * 12)
    box.modifiers.new("Fine", "SUBSURF").render_levels = 7
    return box


def skipped(scene):
    with Changes() as changes:
        return skip_flat_subdivision(changes, scene)


def test_a_fully_creased_box_looks_the_same_unsubdivided_and_gets_its_levels_back(scene, tmp_path):
    box = creased_box()
    add_camera()
    link("Sun", bpy.data.lights.new("Sun", "SUN")).rotation_euler = (0.9, 0, 0.9)
    assert skipped(scene) == ["Box"]
    frames = []
    for quality in ("standard", "reference"):
        settings = preset(f"render.quality={quality}", "render.image_format=exr", frames=1, samples=4)
        set_scene_values(scene, settings)
        render(scene, settings, tmp_path / quality)
        frames.append(pixels(tmp_path / quality, 1))
    assert np.abs(frames[0] - frames[1]).mean() < 0.001 * frames[1].mean()
    assert box.modifiers[0].render_levels == 7


@pytest.mark.parametrize("case", ["rounded", "smooth", "twisted", "painted", "displaced", "pointiness"])
def test_subdivision_that_shows_is_kept(scene, case):
    box = creased_box(0.6 if case == "rounded" else 1.0)
    made = box.data.materials[0]
    if case == "smooth":
        box.data.shade_smooth()
    elif case == "twisted":
        box.data.vertices[0].co.y += 0.01
    elif case == "painted":
        box.data.attributes.new("Wear", "FLOAT", "POINT").data[0].value = 1
    elif case == "displaced":
        made.displacement_method = "DISPLACEMENT"
    elif case == "pointiness":
        tree = made.node_tree
        geometry = tree.nodes.new("ShaderNodeNewGeometry")
        tree.links.new(geometry.outputs["Pointiness"], tree.nodes["Diffuse BSDF"].inputs["Color"])
    assert skipped(scene) == []
