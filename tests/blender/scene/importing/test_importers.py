from codecs import BOM_UTF8

import bpy
import numpy as np
import pytest
from PIL import Image
from scene_files import EXPORTERS, colour, export, open_whole, photograph, rendered_corners
from staging import add_box, material

from influx_addon.blender.scene.importing.formats import imported_format
from influx_addon.blender.scene.importing.vertex_colours import feed_base_colour, new_material
from influx_addon.errors import InfluxError

RED = [0.8, 0.05, 0.05]
OBJ_WALL = (
    "v -4 -4 -3 {0}\nv 4 -4 -3 {0}\nv 4 4 -3 {0}\nv -4 4 -3 {0}\nvt 0 0\nusemtl look\nf 1/1 2/1 3/1 4/1\n"
)


def write_ply(path, properties, rows, faces=(), face_properties=(), comments=()):
    lines = [
        "ply",
        "format ascii 1.0",
        *(f"comment {comment}" for comment in comments),
        f"element vertex {len(rows)}",
    ]
    lines += [f"property {name}" for name in ("float x", "float y", "float z", *properties)]
    if faces:
        lines += [f"element face {len(faces)}", "property list uchar int vertex_indices"]
        lines += [f"property {name}" for name in face_properties]
    lines += ["end_header", *(" ".join(f"{value:g}" for value in row) for row in (*rows, *faces))]
    path.write_text("\n".join(lines) + "\n")
    return path


def write_red(path, rgb=(231, 63, 63)):
    Image.new("RGB", (4, 4), rgb).save(path)
    return path


@pytest.mark.parametrize(
    ("suffix", "name"), [(".ply", "PLY"), (".stl", "STL"), (".abc", "Alembic"), (".usdz", "USD")]
)
def test_a_box_comes_back_where_it_stood(scene, tmp_path, suffix, name):
    add_box((0, 4, 1.5), (1, 2, 3))
    assert imported_format(open_whole(export(tmp_path / f"a{suffix}"))).name == name
    corners = rendered_corners()
    assert [*corners.min(axis=0), *corners.max(axis=0)] == pytest.approx([-0.5, 3, 0, 0.5, 5, 3], abs=1e-4)


def test_a_blend_that_was_saved_from_an_import_counts_as_not_imported(scene, tmp_path):
    add_box((0, 0, 0), (1, 1, 1))
    open_whole(export(tmp_path / "a.stl"))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    assert imported_format(bpy.context.scene) is None


@pytest.mark.parametrize(("up", "forward"), [("Y", "-Z"), ("Z", "Y")])
def test_the_up_axis_that_an_fbx_states_is_known(scene, tmp_path, up, forward):
    add_box((0, 0, 0), (1, 1, 1))
    assert (
        imported_format(open_whole(export(tmp_path / "a.fbx", axis_up=up, axis_forward=forward))).up
        == up.lower()
    )


def test_an_fbx_whose_every_material_is_invisible_is_made_opaque(scene, tmp_path):
    add_box((0, 0, 0), (1, 1, 1), material("ShaderNodeBsdfPrincipled", Alpha=0))
    (box,) = open_whole(export(tmp_path / "a.fbx")).objects
    assert box.active_material.node_tree.nodes["Principled BSDF"].inputs["Alpha"].default_value == 1


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        (".obj", {"export_colors": True}),
        (".ply", {}),
        (".fbx", {}),
        (".abc", {"vcolors": True, "end": 1}),
        (".glb", {"export_vertex_color": "ACTIVE"}),
    ],
)
def test_vertex_colours_show(scene, tmp_path, suffix, options):
    mesh = add_box((0, 4, 0), (8, 2, 8)).data
    layer = mesh.color_attributes.new("Scan", "BYTE_COLOR", "POINT" if suffix == ".obj" else "CORNER")
    layer.data.foreach_set("color", [*RED, 1] * len(layer.data))
    mesh.color_attributes.active_color = layer
    open_whole(export(tmp_path / f"a{suffix}", **options))
    assert colour(photograph(tmp_path)) == pytest.approx(RED, abs=0.15 if suffix == ".glb" else 0.08)


@pytest.mark.parametrize(
    ("vertex", "look", "seen"),
    [
        ("0.906 0.248 0.248", "Kd 0.75 0.75 0.75", RED),
        ("231 63 63", "Kd 0.75 0.75 0.75", RED),
        ("0.906 0.248 0.248", "Kd 0 0 0.8", [0, 0, 0.8]),
        ("0 1 0", "map_Kd red.png", RED),
        ("0 0 0", "Kd 0.5 0.5 0.5", [0.5] * 3),
    ],
)
def test_vertex_colours_replace_only_a_plain_grey_and_only_if_they_were_painted(tmp_path, vertex, look, seen):
    write_red(tmp_path / "red.png")
    (tmp_path / "a.mtl").write_text(f"newmtl look\n{look}\n")
    (tmp_path / "a.obj").write_text("mtllib a.mtl\n" + OBJ_WALL.format(vertex))
    open_whole(tmp_path / "a.obj")
    assert colour(photograph(tmp_path)) == pytest.approx(seen, abs=0.08)


def test_an_obj_and_its_materials_that_notepad_saved_look_the_same(tmp_path):
    (tmp_path / "looks").mkdir()
    texture = write_red(tmp_path / "looks" / "red wall.png")
    windows = {"encoding": "utf-8-sig", "newline": "\r\n"}
    (tmp_path / "looks" / "b.mtl").write_text("newmtl look\nmap_Kd red wall.png\n", **windows)
    (tmp_path / "a.obj").write_text(
        OBJ_WALL.format("").replace("usemtl", "mtllib looks/b.mtl\nusemtl"), **windows
    )
    open_whole(tmp_path / "a.obj")
    assert len(rendered_corners()) == 4
    assert colour(photograph(tmp_path)) == pytest.approx(RED, abs=0.08)
    texture.unlink()
    with pytest.raises(InfluxError, match=r"red wall\.png"):
        open_whole(tmp_path / "a.obj")


def test_a_missing_materials_file_is_named_wherever_the_obj_names_it(tmp_path):
    (tmp_path / "a.obj").write_text("# no mtllib here\n" * 9000 + "mtllib late.mtl\n" + OBJ_WALL.format(""))
    with pytest.raises(InfluxError, match=r"materials in late\.mtl"):
        open_whole(tmp_path / "a.obj")


@pytest.mark.parametrize("suffix", [".obj", ".fbx", ".usdc", ".usdz"])
def test_a_texture_that_is_gone_is_named_unless_the_file_holds_it(scene, tmp_path, suffix):
    look = new_material("Oak")
    feed_base_colour(look, "ShaderNodeTexImage").image = bpy.data.images.load(
        str(write_red(tmp_path / "oak.png"))
    )
    add_box((0, 4, 0), (8, 2, 8), look).data.uv_layers.new()
    path = export(tmp_path / f"a{suffix}")
    for file in tmp_path.rglob("oak.png"):
        file.unlink()
    if suffix == ".usdz":
        open_whole(path)
        assert colour(photograph(tmp_path)) == pytest.approx(RED, abs=0.08)
    else:
        with pytest.raises(InfluxError, match=r"needs files that are missing.*oak\.png"):
            open_whole(path)


def test_a_ply_shows_the_texture_that_each_face_names(tmp_path):
    write_red(tmp_path / "left one.png")
    halves = Image.new("RGB", (8, 8), (0, 0, 231))
    halves.paste((0, 231, 0), (0, 4, 8, 8))
    halves.save(tmp_path / "right.png")
    points = [(x, 3, z) for x in (-4, 0, 4) for z in (-4, 4)]
    faces = [(4, 0, 2, 3, 1, 8, *[0.5] * 8, 0), (4, 2, 4, 5, 3, 8, *[0.5, 0.75] * 4, 1)]
    comments = ("TextureFile left one.png", "TextureFile right.png")
    path = write_ply(
        tmp_path / "a.ply", (), points, faces, ("list uchar float texcoord", "int texnumber"), comments
    )
    open_whole(path)
    picture = photograph(tmp_path)
    assert [*colour(picture[:, :3]), *colour(picture[:, 5:])] == pytest.approx([*RED, 0, 0, 0.8], abs=0.1)
    (tmp_path / "right.png").unlink()
    with pytest.raises(InfluxError, match=r"right\.png"):
        open_whole(path)


def test_a_ply_with_coordinates_at_its_vertices_shows_its_texture(tmp_path):
    write_red(tmp_path / "red.png")
    points = [(x, 3, z, 0.5, 0.5) for x in (-4, 4) for z in (-4, 4)]
    uv = ("float texture_u", "float texture_v")
    open_whole(write_ply(tmp_path / "a.ply", uv, points, [(4, 0, 2, 3, 1)], comments=["TextureFile red.png"]))
    assert colour(photograph(tmp_path)) == pytest.approx(RED, abs=0.08)


@pytest.mark.parametrize("prefix", ["", "diffuse_"])
def test_a_point_cloud_shows_as_a_closed_surface_in_its_colours(tmp_path, prefix):
    rows = [(x, 3, z, 231, 63, 63) for x in np.linspace(-1, 1, 50) for z in np.linspace(-1, 1, 50)]
    channels = [f"uchar {prefix}{name}" for name in ("red", "green", "blue")]
    open_whole(write_ply(tmp_path / "a.ply", channels, [*rows, (np.nan, np.nan, np.nan, 0, 0, 0)]))
    corners = rendered_corners()
    assert [*corners.min(axis=0), *corners.max(axis=0)] == pytest.approx([-1, 3, -1, 1, 3, 1], abs=0.09)
    picture = photograph(tmp_path)
    assert colour(picture) == pytest.approx(RED, abs=0.08)
    assert picture[..., 1].max() < 0.25


@pytest.mark.parametrize(
    ("properties", "cause"), [([], "20 points and no faces"), (["float f_dc_0"], "Gaussian splats")]
)
def test_points_that_make_no_surface_are_refused(tmp_path, properties, cause):
    with pytest.raises(InfluxError, match=cause):
        open_whole(
            write_ply(
                tmp_path / "a.ply", properties, [(i, 0, 0, 0)[: 3 + len(properties)] for i in range(20)]
            )
        )


@pytest.mark.parametrize(
    ("suffix", "text", "change"),
    [
        (".stl", False, lambda data: b"solid " + data[6:] + bytes(2)),
        (".stl", True, bytes.upper),
        (".stl", True, lambda data: BOM_UTF8 + data.replace(b"\n", b"\r\n")),
        (".ply", True, lambda data: BOM_UTF8 + data.replace(b"\n", b"\r\n")),
    ],
)
def test_a_file_as_other_programs_write_it_gives_the_same_box(scene, tmp_path, suffix, text, change):
    add_box((0, 0, 0), (1, 2, 3))
    path = export(tmp_path / f"a{suffix}", ascii_format=text)
    path.write_bytes(change(path.read_bytes()))
    open_whole(path)
    assert sum(face.area for face in bpy.data.meshes[0].polygons) == pytest.approx(22)


@pytest.mark.parametrize(
    ("suffix", "options"), [*((s, {}) for s in EXPORTERS if s != ".obj"), (".stl", {"ascii_format": True})]
)
def test_a_file_that_is_cut_short_gets_one_line(scene, tmp_path, suffix, options):
    add_box((0, 0, 0), (1, 1, 1))
    path = export(tmp_path / f"a{suffix}", **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 4 // 5])
    with pytest.raises(InfluxError, match=rf"^Cannot read a\{suffix}: [^\n]+ export it again\.$"):
        open_whole(path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.abc", b"", "0 bytes"),
        ("a.blend", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("a.obj", b"\n\n<!DOCTYPE html>\n", "web page"),
        ("a.obj", "v 0 0 0".encode("utf-16"), "UTF-16"),
        ("a.usda", BOM_UTF8 + b"#usda 1.0\n", "byte order mark"),
        ("a.gltf", b"{}", "lacks 'asset'"),
    ],
)
def test_what_is_no_scene_is_named_for_what_it_is(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InfluxError, match=cause):
        open_whole(tmp_path / name)


@pytest.mark.parametrize("line", ["b.mtl c.mtl", r".\c.mtl", r"C:\My scans\c.mtl"])
def test_materials_are_found_however_the_obj_names_their_file(tmp_path, line):
    write_red(tmp_path / "red.png")
    (tmp_path / "b.mtl").write_text("newmtl other")
    (tmp_path / "c.mtl").write_text("newmtl look\nmap_Kd C:\\My scans\\red.png\n")
    (tmp_path / "a.obj").write_text(f"mtllib {line}\n" + OBJ_WALL.format(""))
    open_whole(tmp_path / "a.obj")
    assert colour(photograph(tmp_path)) == pytest.approx(RED, abs=0.08)
