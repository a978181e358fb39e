import base64
import io
import json
import struct

import bpy
import DracoPy
import meshopt
import numpy as np
import pytest
from PIL import Image
from scene_files import colour, open_whole, photograph, rendered_corners

from influx_addon.blender.scene.importing import gltf
from influx_addon.blender.scene.surfaces import read_surfaces
from influx_addon.errors import InfluxError

WALL = np.array([[-4, -4, -3], [4, -4, -3], [4, 4, -3], [-4, 4, -3]], np.float32)
TRIANGLES = np.array([0, 1, 2, 0, 2, 3], np.uint16)
RED = [0.8, 0.007, 0.007]
# 4 x 4 pixels of sRGB (230, 20, 20), in UASTC.
RED_KTX2 = base64.b64decode(
    "q0tUWCAyMLsNChoKAAAAAAEAAAAEAAAABAAAAAAAAAAAAAAAAQAAAAEAAAACAAAAaAAAACwAAACUAAAAJAAAAAAAAAAAAAAAAAAAAAAAAAC4"
    "AAAAAAAAABkAAAAAAAAAEAAAAAAAAAAsAAAAAAAAAAIAKACmAQIAAwMAABAAAAAAAAAAAAB/AAAAAAAAAAAA/////x8AAABLVFh3cml0ZXIA"
    "QmFzaXMgVW5pdmVyc2FsIDIuMTAAACi1L/0gEIEAANecguI/4mMAAAAAAAAAAAA="
)
COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "float32": 5126}


class Wall:
    """A glTF of a wall 3 m in front of the origin, written by hand."""

    def __init__(self, *required):
        self.data, self.primitive, self.node = b"", {"attributes": {}}, {"mesh": 0}
        self.json = {
            "asset": {"version": "2.0"},
            **({"extensionsUsed": required, "extensionsRequired": required} if required else {}),
            "scene": 0,
            "scenes": [{"nodes": [0]}],
            "nodes": [self.node],
            "meshes": [{"primitives": [self.primitive]}],
            "buffers": [{}],
        }

    def add(self, kind, **fields):
        self.json.setdefault(kind, []).append(fields)
        return len(self.json[kind]) - 1

    def span(self, data):
        start, self.data = len(self.data), self.data + data + bytes(-len(data) % 4)
        return {"buffer": 0, "byteOffset": start, "byteLength": len(data)}

    def view(self, data):
        return self.add("bufferViews", **self.span(data))

    def accessor(self, like, **fields):
        kind = f"VEC{like.shape[1]}" if like.ndim > 1 else "SCALAR"
        return self.add(
            "accessors", componentType=COMPONENTS[like.dtype.name], count=len(like), type=kind, **fields
        )

    def plain(self, values):
        return self.accessor(values, bufferView=self.view(values.tobytes()))

    def packed(self, rows, like, mode="ATTRIBUTES", filter="NONE", **fields):
        extension = self.json["extensionsRequired"][0]
        data = meshopt.encode_gltf_buffer(rows, mode, version=int(extension.startswith("KHR")))
        spec = self.span(data) | {
            "count": len(rows),
            "byteStride": rows[0].nbytes,
            "mode": mode,
            "filter": filter,
        }
        fallback = self.add(
            "buffers", uri="left-out.bin", byteLength=rows.nbytes, extensions={extension: {"fallback": True}}
        )
        stride = {"byteStride": rows[0].nbytes} if mode == "ATTRIBUTES" else {}
        view = self.add(
            "bufferViews", buffer=fallback, byteLength=rows.nbytes, extensions={extension: spec}, **stride
        )
        return self.accessor(like, bufferView=view, **fields)

    def with_plain_mesh(self):
        self.primitive["attributes"] |= {
            "POSITION": self.plain(WALL),
            "TEXCOORD_0": self.plain(WALL[:, :2] / 8 + 0.5),
        }
        self.primitive["indices"] = self.plain(TRIANGLES)
        return self

    def with_texture(self, extension, **image):
        source = {"source": self.add("images", **image)}
        texture = self.add("textures", **({"extensions": {extension: source}} if extension else source))
        look = {"baseColorTexture": {"index": texture}, "metallicFactor": 0}
        self.primitive["material"] = self.add("materials", pbrMetallicRoughness=look)
        return self.with_plain_mesh()

    def save(self, path):
        self.json["buffers"][0]["byteLength"] = len(self.data)
        if path.suffix == ".gltf":
            self.json["buffers"][0]["uri"] = "the%20wall.bin"
            path.with_name("the wall.bin").write_bytes(self.data)
            path.write_text(json.dumps(self.json), encoding="utf-8-sig")
        else:
            text = json.dumps(self.json).encode()
            chunks = ((b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", self.data))
            body = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in chunks)
            path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
        return path


def distance_ahead(scene):
    return read_surfaces(scene).cast(np.array([0.1, 0, 0.2]), np.array([0.0, 1, 0]), 0).distance


def assert_wall_is_3_m_away():
    corners = rendered_corners()
    assert corners.min(axis=0) == pytest.approx([-4, 3, -4], abs=2e-3)
    assert corners.max(axis=0) == pytest.approx([4, 3, 4], abs=2e-3)
    assert distance_ahead(bpy.context.scene) == pytest.approx(3, abs=2e-3)


def red_picture(kind):
    data = io.BytesIO()
    Image.new("RGB", (4, 4), (230, 20, 20)).save(data, kind, quality=100)
    return data.getvalue()


def quantised_meshopt_wall(extension="EXT_meshopt_compression", index_mode="TRIANGLES"):
    wall = Wall(extension, "KHR_mesh_quantization")
    steps = np.pad(WALL * 1000, ((0, 0), (0, 1))).astype(np.int16)
    wall.primitive["attributes"]["POSITION"] = wall.packed(steps, steps[:, :3])
    wall.primitive["indices"] = wall.packed(TRIANGLES, TRIANGLES, index_mode)
    wall.node["scale"] = [0.001] * 3
    return wall


def draco_wall():
    wall, colours = Wall("KHR_draco_mesh_compression"), np.tile(np.uint8([204, 2, 2]), (4, 1))
    data = DracoPy.encode(WALL, TRIANGLES.reshape(-1, 3), quantization_bits=16, colors=colours)
    position, painted = (
        DracoPy.decode(data).get_attribute_by_type(kind)["unique_id"]
        for kind in (DracoPy.AttributeType.POSITION, DracoPy.AttributeType.COLOR)
    )
    spec = {"bufferView": wall.view(data), "attributes": {"POSITION": position, "COLOR_0": painted}}
    wall.primitive.update(
        attributes={"POSITION": wall.accessor(WALL), "COLOR_0": wall.accessor(colours, normalized=True)},
        indices=wall.accessor(TRIANGLES),
        material=wall.add("materials", pbrMetallicRoughness={"metallicFactor": 0}),
        extensions={"KHR_draco_mesh_compression": spec},
    )
    return wall


@pytest.mark.parametrize(
    ("name", "extension", "index_mode"),
    [("a.glb", "EXT_meshopt_compression", "TRIANGLES"), ("a.gltf", "KHR_meshopt_compression", "INDICES")],
)
def test_a_quantised_meshopt_wall_is_3_m_away_without_its_fallback_buffer(
    tmp_path, name, extension, index_mode
):
    open_whole(quantised_meshopt_wall(extension, index_mode).save(tmp_path / name))
    assert_wall_is_3_m_away()


def test_each_meshopt_filter_gives_back_what_went_in(tmp_path):
    wall = Wall("KHR_meshopt_compression", "KHR_mesh_quantization", "EXT_mesh_gpu_instancing")

    def filtered(name, rows, dtype, width, **fields):
        return wall.packed(rows, np.zeros((len(rows), width), dtype), filter=name, **fields)

    normals, colours = (np.tile(np.float32(row), (4, 1)) for row in ([0.6, 0, 0.8, 0], [0.8, 0.4, 0.2, 1]))
    half_turn_about_y = meshopt.encode_filter_quat(np.float32([[0, 1, 0, 0]]), 8, 16)
    wall.primitive["attributes"] = {
        "POSITION": filtered("EXPONENTIAL", meshopt.encode_filter_exp(-WALL, 16), "float32", 3),
        "NORMAL": filtered(
            "OCTAHEDRAL", meshopt.encode_filter_oct(normals, 8, 16), "int16", 3, normalized=True
        ),
        "COLOR_0": filtered(
            "COLOR", meshopt.encode_filter_color(colours, 8, 16), "uint16", 4, normalized=True
        ),
    }
    wall.primitive["indices"] = wall.plain(TRIANGLES)
    turn = filtered("QUATERNION", half_turn_about_y, "int16", 4, normalized=True)
    wall.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": {"ROTATION": turn}}}
    open_whole(wall.save(tmp_path / "a.glb"))
    assert_wall_is_3_m_away()
    (mesh,) = bpy.data.meshes
    assert mesh.corner_normals[0].vector[:] == pytest.approx([0.6, -0.8, 0], abs=0.01)
    assert mesh.color_attributes[0].data[0].color[:] == pytest.approx([0.8, 0.4, 0.2, 1], abs=0.01)


@pytest.mark.parametrize("name", ["a.glb", "a.gltf"])
def test_a_draco_wall_is_3_m_away_and_keeps_its_colours(tmp_path, name):
    open_whole(draco_wall().save(tmp_path / name))
    assert_wall_is_3_m_away()
    assert colour(photograph(tmp_path)) == pytest.approx(RED, abs=0.08)


@pytest.mark.parametrize("build", [quantised_meshopt_wall, draco_wall])
def test_a_mesh_that_does_not_decode_is_refused_and_not_left_out(tmp_path, build):
    wall = build()
    wall.data = bytes(len(wall.data))
    with pytest.raises(InfluxError, match=r"^Cannot read a\.glb: .*$"):
        open_whole(wall.save(tmp_path / "a.glb"))


def test_a_small_file_that_would_unpack_to_many_gigabytes_is_refused(tmp_path):
    wall = quantised_meshopt_wall()
    wall.json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"]["count"] = 2**30
    with pytest.raises(InfluxError, match="more than 4 GiB"):
        open_whole(wall.save(tmp_path / "a.glb"))


@pytest.mark.parametrize(
    ("extension", "kind"),
    [("KHR_texture_basisu", "ktx2"), ("EXT_texture_webp", "webp"), ("EXT_texture_avif", "avif")],
)
@pytest.mark.parametrize("embedded", [True, False])
def test_a_texture_with_no_png_or_jpeg_beside_it_shows(tmp_path, extension, kind, embedded):
    wall, data = Wall(extension), RED_KTX2 if kind == "ktx2" else red_picture(kind)
    (tmp_path / f"réd 100%.{kind}").write_bytes(data)
    image = (
        {"bufferView": wall.view(data), "mimeType": f"image/{kind}"}
        if embedded
        else {"uri": f"réd%20100%25.{kind}"}
    )
    open_whole(wall.with_texture(extension, **image).save(tmp_path / "a.glb"))
    assert colour(photograph(tmp_path)) == pytest.approx(RED, abs=0.08)


@pytest.mark.parametrize("extension", [None, "KHR_texture_basisu"])
def test_a_missing_texture_or_buffer_is_named(tmp_path, extension):
    path = (
        Wall(*filter(None, [extension])).with_texture(extension, uri="maps/oak.img").save(tmp_path / "a.gltf")
    )
    with pytest.raises(InfluxError, match=r"a\.gltf needs .*oak\.img"):
        open_whole(path)
    (tmp_path / "the wall.bin").unlink()
    with pytest.raises(InfluxError, match=r"a\.gltf needs .*the wall\.bin"):
        open_whole(path)


def test_an_unknown_extension_or_version_is_named(tmp_path):
    wall = Wall("ACME_hologram").with_plain_mesh()
    with pytest.raises(InfluxError, match="needs the glTF extension ACME_hologram"):
        open_whole(wall.save(tmp_path / "a.glb"))
    wall.json["asset"]["version"] = "1.0"
    with pytest.raises(InfluxError, match="only glTF 2"):
        open_whole(wall.save(tmp_path / "a.gltf"))


def test_a_decoder_that_is_not_installed_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(gltf, "find_spec", lambda module: None)
    with pytest.raises(InfluxError, match="KHR_texture_basisu, which takes the Python package opengl-basisu"):
        open_whole(
            Wall("KHR_texture_basisu")
            .with_texture("KHR_texture_basisu", uri="a.ktx2")
            .save(tmp_path / "a.glb")
        )


def test_only_the_default_scene_renders_without_bone_shapes_spare_nodes_or_invisible_colliders(tmp_path):
    wall = Wall().with_plain_mesh()
    wall.primitive["attributes"] |= {
        "JOINTS_0": wall.plain(np.zeros((4, 4), np.uint8)),
        "WEIGHTS_0": wall.plain(np.tile(np.float32([1, 0, 0, 0]), (4, 1))),
    }
    joint = wall.add("nodes", name="Joint")
    wall.node["skin"] = wall.add("skins", joints=[joint])
    bare = {
        "attributes": {"POSITION": wall.primitive["attributes"]["POSITION"]},
        "indices": wall.primitive["indices"],
    }
    clear = wall.add("materials", alphaMode="BLEND", pbrMetallicRoughness={"baseColorFactor": [1, 0, 0, 0]})
    other, collider = (
        wall.add("meshes", primitives=[bare]),
        wall.add("meshes", primitives=[bare | {"material": clear}]),
    )
    nearer = [wall.add("nodes", mesh=mesh, translation=[0, 0, 1]) for mesh in (other, other, collider)]
    wall.json.update(scene=1, scenes=[{"nodes": [nearer[0]]}, {"nodes": [0, joint, nearer[2]]}])
    assert distance_ahead(open_whole(wall.save(tmp_path / "a.glb"))) == pytest.approx(3)
