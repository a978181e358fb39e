import json
import re
import shutil

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from staging import Notes, add_box, add_camera, link, material, pixels, preset, render  # noqa: E402

from influx_addon.blender.changes import Changes  # noqa: E402
from influx_addon.blender.render.bake import bake_materials  # noqa: E402
from influx_addon.blender.render.bake.equal_psnr import baked_sample_worth  # noqa: E402
from influx_addon.blender.render.bake.meshes import ScratchScene, static_objects  # noqa: E402
from influx_addon.blender.render.bake.plan import BakePlanner  # noqa: E402
from influx_addon.blender.render.bake.shader_graph import ShaderGraphs  # noqa: E402
from influx_addon.blender.render.renderer import Renderer  # noqa: E402
from influx_addon.blender.rig.readback import read_labels  # noqa: E402
from influx_addon.blender.scene.fingerprint import fingerprint  # noqa: E402
from influx_addon.blender.scene.timeline import set_scene_values  # noqa: E402
from influx_addon.dataset import layout  # noqa: E402


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("INFLUX_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def node(tree, kind, into=None, output=0, **inputs):
    made = tree.nodes.new(f"ShaderNode{kind}")
    for name, value in inputs.items():
        made.inputs[name].default_value = value
    if into:
        tree.links.new(made.outputs[output], into)
    return made


def stone(coordinates="Object"):
    """Colour, roughness and bump from one noise. The BSDF lies in a group, as Infinigen's do."""
    made = material("ShaderNodeBsdfDiffuse")
    root, inner = made.node_tree, bpy.data.node_groups.new("Stone", "ShaderNodeTree")
    inner.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    inner.interface.new_socket("Height", in_out="OUTPUT", socket_type="NodeSocketFloat")
    ends = inner.nodes.new("NodeGroupOutput").inputs
    bsdf = node(inner, "BsdfPrincipled", ends["Shader"])
    ramp = node(inner, "ValToRGB", bsdf.inputs["Base Color"])
    ramp.color_ramp.elements[0].position, ramp.color_ramp.elements[1].position = 0.35, 0.65
    noise = node(inner, "TexNoise", ramp.inputs[0], Scale=4, Detail=1)
    inner.links.new(noise.outputs[0], bsdf.inputs["Roughness"])
    inner.links.new(noise.outputs[0], ends["Height"])
    node(inner, "NewGeometry" if coordinates == "Position" else "TexCoord", noise.inputs[0], coordinates)
    output, group = root.get_output_node("ALL"), node(root, "Group")
    group.node_tree = inner
    root.links.new(group.outputs["Shader"], output.inputs["Surface"])
    bump = node(root, "Displacement", output.inputs["Displacement"], Scale=0.15)
    root.links.new(group.outputs["Height"], bump.inputs["Height"])
    return made


def inner(made, name=None):
    tree = made.node_tree.nodes["Group"].node_tree
    return tree.nodes[name] if name else tree


def stage(scene, made=None):
    """A stretched, tilted block that fills the view, under a slanting sun."""
    block = add_box((0.2, 4, 1.5), (3, 1, 3), made or stone())
    block.scale, block.rotation_euler = (1.5, 1, 1), (0, 0.2, 0.3)
    add_camera()
    sun = link("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.rotation_euler, sun.data.energy = (0.9, 0, 0.9), 3
    return block


def video(scene, folder, *overrides, bake="always", frames=1, samples=8):
    """The last frame, the baked materials and the notes."""
    settings = preset(
        f"render.bake={bake}", "render.image_format=exr", *overrides, frames=frames, samples=samples
    )
    set_scene_values(scene, settings)
    notes = render(scene, settings, folder)
    return pixels(folder, frames), json.loads((folder / layout.RECORD).read_text())["bake"], " ".join(notes)


def assert_alike(baked, plain):
    assert plain.std() > 0.3 * plain.mean() > 0
    assert 0 < np.abs(baked - plain).mean() < 0.03 * plain.mean()
    assert baked.mean() == pytest.approx(plain.mean(), rel=0.01)


@pytest.mark.parametrize(
    "case", ["Object", "Position", "Generated", "UV", "subdivided", "inside out", "Bump", "slope"]
)
@pytest.mark.program
def test_a_baked_material_looks_like_the_original(scene, tmp_path, case):
    made = stone(case if case in ("Position", "Generated", "UV") else "Object")
    block = stage(scene, made)
    if case == "UV":
        corners = [block.data.vertices[loop.vertex_index].co.xz for loop in block.data.loops]
        block.data.uv_layers.new(name="Other")
        block.data.uv_layers.new().data.foreach_set("uv", np.ravel(corners))
        block.data.uv_layers[1].active_render = True
    elif case == "subdivided":
        block.modifiers.new("Round", "SUBSURF").render_levels = 3
        block.data.shade_smooth()
    elif case == "inside out":
        block.data.flip_normals()
    elif case == "slope":
        offset = node(inner(made), "VectorMath", inner(made, "Noise Texture").inputs[0])
        node(inner(made), "NewGeometry", offset.inputs[0], "Normal")
        node(inner(made), "TexCoord", offset.inputs[1], "Object")
        inner(made).links.remove(inner(made, "Principled BSDF").inputs["Roughness"].links[0])
        node(
            inner(made),
            "TexCoord",
            node(inner(made), "TexNoise", inner(made, "Color Ramp").inputs[0], Scale=4, Detail=1).inputs[0],
            "Object",
        )
    elif case == "Bump":
        made.node_tree.nodes.remove(made.node_tree.nodes["Displacement"])
        bump = node(inner(made), "Bump", inner(made, "Principled BSDF").inputs["Normal"], Distance=0.1)
        inner(made).links.new(inner(made, "Noise Texture").outputs[0], bump.inputs["Height"])
    baked, names, _ = video(scene, tmp_path / "baked")
    assert names == ["Box/0"]
    assert_alike(baked, video(scene, tmp_path / "plain", bake="never")[0])


def test_a_steep_bump_seen_at_a_slant_keeps_its_gloss_and_its_brightness(scene, tmp_path):
    made = stone()
    made.node_tree.nodes["Displacement"].inputs["Scale"].default_value = 0.8
    inner(made, "Principled BSDF").inputs["Coat Weight"].default_value = 1
    stage(scene, made).rotation_euler.z = 1.0
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = (1, 1, 1)
    baked, names, _ = video(scene, tmp_path / "baked", samples=16)
    plain = video(scene, tmp_path / "plain", bake="never", samples=16)[0]
    assert names == ["Box/0"]
    block = plain < 0.99
    # One ray that happens to glint in the sun would outweigh all the rest.
    assert baked[block].clip(max=1).mean() == pytest.approx(plain[block].mean(), rel=0.01)


@pytest.mark.parametrize("case", ["Displacement", "Bump"])
def test_grain_finer_than_a_pixel_is_as_rough_as_in_the_frames(scene, tmp_path, case):
    made = stone()
    grain = node(inner(made), "TexNoise", Scale=30, Detail=10, Roughness=0.8)
    node(inner(made), "TexCoord", grain.inputs[0], "Object")
    inner(made).links.new(grain.outputs[0], inner(made, "Group Output").inputs["Height"])
    made.node_tree.nodes["Displacement"].inputs["Scale"].default_value = 0.05
    if case == "Bump":
        made.node_tree.nodes.remove(made.node_tree.nodes["Displacement"])
        bump = node(inner(made), "Bump", inner(made, "Principled BSDF").inputs["Normal"], Distance=0.05)
        inner(made).links.new(grain.outputs[0], bump.inputs["Height"])
    stage(scene, made)
    baked, names, _ = video(scene, tmp_path / "baked", samples=32)
    assert names == ["Box/0"]
    plain = video(scene, tmp_path / "plain", bake="never", samples=32)[0]
    assert baked.mean() == pytest.approx(plain.mean(), rel=0.02)


@pytest.mark.parametrize("case", ["Displacement", "Bump"])
@pytest.mark.program
def test_a_closed_pale_room_of_steep_grain_keeps_its_brightness_through_a_zoom(scene, tmp_path, case):
    made = material("ShaderNodeBsdfDiffuse", Color=(0.8, 0.8, 0.8, 1))
    tree = made.node_tree
    if case == "Bump":
        bump = node(tree, "Bump", tree.nodes["Diffuse BSDF"].inputs["Normal"], Distance=0.02)
    else:
        bump = node(tree, "Displacement", tree.get_output_node("ALL").inputs["Displacement"], Scale=0.02)
    grain = node(tree, "TexNoise", bump.inputs["Height"], Scale=12, Detail=10, Roughness=0.6)
    node(tree, "NewGeometry", grain.inputs[0], "Position")
    add_box((0, 0, 1.5), (4, 4, 3), made, inward=True)
    link("Lamp", bpy.data.lights.new("Lamp", "POINT"), (0.5, -0.5, 2))
    lens = add_camera().data
    for frame, lens.lens in enumerate((25, 200), 1):
        lens.keyframe_insert("lens", frame=frame)
    means = {}
    for bake in ("always", "never"):
        small = ("video.width=48", "video.height=27")
        names = video(scene, tmp_path / bake, *small, bake=bake, frames=2, samples=16)[1]
        assert bool(names) == (bake == "always")
        means[bake] = [pixels(tmp_path / bake, frame).mean() for frame in (1, 2)]
    assert means["always"] == pytest.approx(means["never"], rel=0.01)


@pytest.mark.parametrize(
    ("offset", "sharing_gain", "worth"), [(0, 1, 1), (6**0.5, 1, 0.3), (6**0.5, 4, 0.135)]
)
def test_an_offset_as_large_as_the_error_costs_3_db_and_more_once_samples_are_shared(
    offset, sharing_gain, worth
):
    # A variance of 4 is an error of 6. At 1.7 dB a doubling, 3 dB are 1.77 doublings.
    # Four times the samples leave an error of 2.8, and the offset then costs 4.9 dB.
    plain, baked = np.random.default_rng(0).normal(100, 2, (2, 2, 100_000))
    assert baked_sample_worth(plain, baked + offset, sharing_gain) == pytest.approx(worth, rel=0.05)


@pytest.mark.program
def test_a_bake_is_kept_only_while_the_noise_hides_its_error_and_either_way_resumes_alike(scene):
    noise = inner(stage(scene).data.materials[0], "Noise Texture")
    noise.inputs["Detail"].default_value, noise.noise_dimensions = 15, "4D"
    settings, notes = preset(frames=1, size=(64, 36)), Notes()
    set_scene_values(scene, settings)
    labels = read_labels(scene) * 800

    def first_frame(earlier, sharing_gain):
        with Changes() as changes:
            renderer = Renderer(changes, scene, settings.render, labels)
            renderer.use_samples(4)
            names = bake_materials(changes, renderer, settings.render, labels, notes, earlier, sharing_gain)
            renderer.shoot(labels[0])
            return names, renderer.linear_pixels().tobytes()

    kept, dropped = first_frame(None, 1), first_frame(None, 200)
    assert kept[0] == ["Box/0"] and kept == first_frame(["Box/0"], 1)
    assert "error would outweigh" in " ".join(notes.lines) and dropped == first_frame([], 200)


def test_a_material_over_the_budget_is_told_with_a_budget_that_fits(scene, tmp_path):
    stage(scene)

    def within(megabytes):
        settings = ("video.width=320", "video.height=180", f"render.bake_memory_mb={megabytes}")
        return video(scene, tmp_path / megabytes, *settings, samples=1)[1:]

    names, notes = within("1")
    assert names == []
    assert within(re.search(r"would fit in about (\d+) MB", notes)[1])[0] == ["Box/0"]


def test_what_only_a_mirror_shows_is_sharp(scene, tmp_path):
    block = stage(scene)
    block.location.y, block.scale = -2, (3, 1, 2)
    bpy.data.objects["Sun"].rotation_euler = (-0.6, 0.6, 0)
    add_box((0, 2, 1.5), (2, 0.1, 1), material("ShaderNodeBsdfAnisotropic", Roughness=0))
    scene.camera.data.lens = 100
    baked, names, _ = video(scene, tmp_path / "baked")
    assert names == ["Box/0"]
    assert_alike(baked, video(scene, tmp_path / "plain", bake="never")[0])


def test_labels_passes_and_the_scene_are_untouched(scene, tmp_path):
    block = stage(scene)

    def state():
        kinds = ("objects", "meshes", "materials", "node_groups", "scenes")
        blocks = [[item.name for item in getattr(bpy.data, kind)] for kind in kinds]
        images = [image.name for image in bpy.data.images if image.type != "RENDER_RESULT"]
        return fingerprint(scene), blocks, images, len(scene.view_layers[0].aovs), block.data.uv_layers.keys()

    before = state()
    for bake in ("always", "never"):
        names = video(scene, tmp_path / bake, "render.passes=[depth, normal]", bake=bake, samples=1)[1]
        assert bool(names) == (bake == "always") and state() == before
    files = [path.relative_to(tmp_path / "never") for path in (tmp_path / "never").glob("*/*.np?")]
    assert len(files) == 5
    for file in files:
        assert (tmp_path / "always" / file).read_bytes() == (tmp_path / "never" / file).read_bytes()


def test_pixels_depend_neither_on_the_cache_nor_on_a_resume(scene, tmp_path, cache):
    stage(scene)
    cold, _, notes = video(scene, tmp_path / "a", frames=2, samples=1)
    assert " 0% from the cache" in notes
    warm, _, notes = video(scene, tmp_path / "b", frames=2, samples=1)
    assert "100% from the cache" in notes and np.array_equal(cold, warm)
    layout.frame_path(tmp_path / "b", layout.IMAGE, 2, ".png").unlink()
    shutil.rmtree(cache)
    cache.write_text("a file, where the folder should be")
    resumed, names, notes = video(scene, tmp_path / "b", frames=2, samples=1)
    assert names == ["Box/0"] and "The bake is not kept" in notes and np.array_equal(cold, resumed)


def test_another_camera_shares_the_cache_and_a_changed_scene_does_not(scene, tmp_path):
    block = stage(scene, stone("Position"))
    made = block.data.materials[0]
    video(scene, tmp_path / "first", samples=1)
    scene.camera.data.lens = 90
    assert "50% from the cache" in video(scene, tmp_path / "zoomed", samples=1)[2]
    edits = [
        (inner(made, "Color Ramp").color_ramp, "interpolation", "EASE"),
        (inner(made, "Noise Texture").texture_mapping, "scale", (1, 2, 1)),
        (inner(made, "Noise Texture").inputs["Scale"], "default_value", 5),
        (block.location, "z", 1.51),
    ]
    for number, edit in enumerate([*edits, None]):
        setattr(*edit or (block.data.vertices[0].co, "x", -1.6))
        assert " 0% from the cache" in video(scene, tmp_path / str(number), samples=1)[2]


def test_a_material_that_looks_different_falls_back_alone(scene, tmp_path):
    # Two faces on one spot of the UV map: the unwrapping lays the coils of a ramp over each other.
    turns = np.linspace(0, 4 * np.pi, 33)
    rim = [(r * np.cos(a), 3 - 0.03 * a, 1.5 + r * np.sin(a)) for a in turns for r in (0.05, 0.5)]
    mesh = bpy.data.meshes.new("Coil")
    mesh.from_pydata(rim, [], [(n, n + 1, n + 3, n + 2) for n in range(0, 64, 2)][::-1])
    mesh.materials.append(stone())
    link("Coil", mesh)
    stage(scene)
    _, names, notes = video(scene, tmp_path / "baked")
    assert names == ["Box/0"] and f"keep their own nodes: {mesh.materials[0].name}" in notes


@pytest.mark.parametrize("settings", [["render.bake=auto"], ["render.quality=reference"]])
def test_a_short_video_and_the_reference_quality_are_plain_cycles(scene, tmp_path, cache, settings):
    stage(scene)
    frame, names, _ = video(scene, tmp_path / "a", *settings, samples=1)
    assert not names and not cache.exists()
    assert np.array_equal(frame, video(scene, tmp_path / "b", bake="never", samples=1)[0])


def planned(scene, budget_mb=1000, samples=4096, earlier=None):
    set_scene_values(scene, preset(frames=2, size=(480, 270)))
    planner = BakePlanner(scene, ShaderGraphs(), read_labels(scene), samples, earlier=earlier)
    if not planner.finds_costly_materials():
        return []
    with Changes() as changes:
        return planner.jobs(ScratchScene(changes), budget_mb * 2**20)


def test_a_bake_needs_a_costly_material_enough_samples_and_room(scene):
    made = stage(scene).data.materials[0]
    assert not planned(scene)
    inner(made, "Noise Texture").inputs["Detail"].default_value = 15
    inner(made, "Noise Texture").noise_dimensions = "4D"
    (job,) = planned(scene)
    assert not planned(scene, samples=2)
    assert not planned(scene, budget_mb=0.9 * job.bytes / 2**20)


def test_a_video_that_traces_fewer_samples_for_the_same_picture_spends_fewer_on_its_texels(scene):
    noise = inner(stage(scene).data.materials[0], "Noise Texture")
    noise.inputs["Detail"].default_value, noise.noise_dimensions = 15, "4D"
    set_scene_values(scene, preset(frames=1, size=(96, 54)))
    counts = []
    for samples, gain in ((64, 1), (4, 16)):
        labels = read_labels(scene) * 40
        planner = BakePlanner(scene, ShaderGraphs(), labels, samples, sharing_gain=gain, always=True)
        with Changes() as changes:
            assert planner.finds_costly_materials() and planner.jobs(ScratchScene(changes), 2**30)
        counts.append(planner.texel_samples)
    assert counts == [16, 4]


def test_a_resumed_video_plans_the_same_tiles_whatever_the_gain(scene):
    noise = inner(stage(scene).data.materials[0], "Noise Texture")
    noise.inputs["Detail"].default_value, noise.noise_dimensions = 15, "4D"
    add_box((0, 2, 1.5), (0.9, 0.9, 0.9), stone()).modifiers.new("Round", "SUBSURF").render_levels = 4
    (first,), (again,) = planned(scene), planned(scene, samples=1, earlier=["Box/0"])
    assert first.name == "Box/0" and np.array_equal(first.detail.tiles, again.detail.tiles)


def test_texels_follow_the_picture_and_not_the_size_of_the_surface(scene):
    noise = inner(stage(scene).data.materials[0], "Noise Texture")
    noise.inputs["Detail"].default_value, noise.noise_dimensions = 15, "4D"
    lens, counts = scene.camera.data, []
    for lens.lens, lens.dof.use_dof in ((50, False), (400, False), (400, True)):
        lens.dof.focus_distance, lens.dof.aperture_fstop = 2, 4
        counts.append(planned(scene)[0].tile_count * 32**2 / (480 * 270))
    assert 2 < counts[0] < 14 and 2 < counts[1] < 14 and counts[2] < 0.5


def test_only_objects_that_stand_still_and_render_once_are_baked(scene):
    names = ["still", "child", "keyed", "carried", "arrayed", "instanced", "hidden", "constrained"]
    boxes = {name: add_box((0, 0, 0), (1, 1, 1)) for name in names}
    for name, box in boxes.items():
        box.name = name
    boxes["child"].parent, boxes["carried"].parent = boxes["still"], boxes["keyed"]
    boxes["keyed"].keyframe_insert("location")
    boxes["arrayed"].modifiers.new("Row", "ARRAY")
    boxes["hidden"].hide_render = True
    boxes["constrained"].constraints.new("COPY_LOCATION")
    copier = link("Copier")
    copier.instance_type, copier.instance_collection = "COLLECTION", bpy.data.collections.new("Copied")
    copier.instance_collection.objects.link(boxes["instanced"])
    assert [obj.name for obj in static_objects(scene)] == ["child", "still"]


def baked_inputs(made):
    recipe = ShaderGraphs().recipe(made)
    taps = [tap for layer in recipe.layers for tap in layer] if recipe else []
    bumps = {"Normal" for tap in taps if tap.source is None}
    return {socket.name for tap in taps for _, socket in tap.inputs} | bumps


@pytest.mark.parametrize(
    ("kind", "output"),
    [
        ("LayerWeight", 0),
        ("LightPath", 0),
        ("CameraData", "View Distance"),
        ("TexCoord", "Window"),
        ("TexImage", 0),
    ],
)
def test_a_pattern_that_follows_the_view_or_a_file_keeps_its_nodes(scene, kind, output):
    made = stone()
    assert baked_inputs(made) == {"Base Color", "Roughness", "Normal"}
    node(inner(made), kind, inner(made, "Noise Texture").inputs["Scale"], output)
    assert not baked_inputs(made)


def test_animation_and_true_displacement_keep_their_nodes_and_so_does_a_cut_out(scene):
    keyed, displaced, cut = stone(), stone(), stone()
    inner(keyed, "Noise Texture").inputs["Scale"].keyframe_insert("default_value")
    displaced.displacement_method = "BOTH"
    inner(cut).links.new(
        inner(cut, "Noise Texture").outputs[0], inner(cut, "Principled BSDF").inputs["Alpha"]
    )
    assert not baked_inputs(keyed) and not baked_inputs(displaced)
    assert baked_inputs(cut) == {"Base Color", "Roughness", "Normal"}


def test_a_fresnel_blend_stays_while_what_it_blends_is_baked(scene, tmp_path):
    made = stone()
    blend = node(inner(made), "MixRGB", inner(made, "Principled BSDF").inputs["Base Color"])
    inner(made).links.new(inner(made, "Color Ramp").outputs[0], blend.inputs["Color1"])
    node(inner(made), "LayerWeight", blend.inputs[0], "Facing")
    stage(scene, made)
    assert "Color1" in baked_inputs(made) and "Base Color" not in baked_inputs(made)
    assert_alike(video(scene, tmp_path / "a")[0], video(scene, tmp_path / "b", bake="never")[0])


def test_octaves_that_fade_with_distance_are_baked_as_the_camera_sees_them(scene, tmp_path):
    made = stone()
    fading = node(inner(made), "MapRange", inner(made, "Noise Texture").inputs["Detail"])
    for index, value in enumerate((0, 5, 4, 0), 1):
        fading.inputs[index].default_value = value
    node(inner(made), "CameraData", fading.inputs[0], "View Distance")
    stage(scene, made)
    baked, names, _ = video(scene, tmp_path / "a")
    assert names == ["Box/0"]
    assert_alike(baked, video(scene, tmp_path / "b", bake="never")[0])
