"""Decoders that turn a compressed glTF into a plain one.

bpy 4.5 has no meshopt decoder, and the bpy 5.2 wheel lacks the libraries behind its meshopt and Draco decoders.
Neither reads KTX2 or AVIF textures in a glTF.
"""

import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ....errors import InfluxError
from .gltf_document import GltfDocument

MAX_DECODED_BYTES = 2**32
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_UNSIGNED_INT, _TRIANGLES = 5125, 4


def _take(item: dict[str, Any], extension: str) -> Any:
    return item.get("extensions", {}).pop(extension, None)


def _decode_meshopt(document: GltfDocument, extension: str) -> None:
    import meshopt

    packed = [(view, spec) for view in document.all("bufferViews") if (spec := _take(view, extension))]
    if sum(abs(spec["count"] * spec["byteStride"]) for _, spec in packed) > MAX_DECODED_BYTES:
        raise ValueError(f"its meshes unpack to more than {MAX_DECODED_BYTES // 2**30} GiB")
    for view, spec in packed:
        layout = spec["count"], spec["byteStride"], spec["mode"], spec.get("filter", "NONE")
        view.update(document.store(meshopt.decode_gltf_buffer(bytes(document.span(spec)), *layout).tobytes()))


def _decode_draco(document: GltfDocument, extension: str) -> None:
    import DracoPy

    accessors = document.all("accessors")

    def add_accessor(template: dict[str, Any], values: np.ndarray) -> int:
        data = values.astype(_COMPONENTS[template["componentType"]]).tobytes()
        accessors.append(
            template | {"bufferView": document.add_view(data), "byteOffset": 0, "count": len(values)}
        )
        return len(accessors) - 1

    for primitive in (primitive for mesh in document.all("meshes") for primitive in mesh["primitives"]):
        if not (spec := _take(primitive, extension)):
            continue
        try:
            decoded = DracoPy.decode(bytes(document.contents(spec)))
        except (DracoPy.FileTypeException, DracoPy.EncodingFailedException) as error:
            raise ValueError("a Draco mesh does not decode") from error
        attributes = primitive["attributes"]
        for name, unique_id in spec["attributes"].items():
            values = decoded.get_attribute_by_unique_id(unique_id)["data"]
            attributes[name] = add_accessor(accessors[attributes[name]], values)
        if isinstance(decoded, DracoPy.DracoMesh):
            indices = {"componentType": _UNSIGNED_INT, "type": "SCALAR"}
            primitive.update(indices=add_accessor(indices, np.ravel(decoded.faces)), mode=_TRIANGLES)


def _read_ktx2(data: bytes) -> Any:
    import opengl_basisu
    from PIL import Image

    return Image.fromarray(opengl_basisu.open(data).transcode(opengl_basisu.Target.RGBA8).data)


def _read_avif(data: bytes) -> Any:
    from PIL import Image

    if "AVIF" not in Image.registered_extensions().values():
        raise InfluxError("AVIF textures need Pillow 11.3 or later. Upgrade it.")
    try:
        return Image.open(io.BytesIO(data))
    except Image.DecompressionBombError as error:
        raise ValueError(str(error)) from error


def _decode_textures(read: Callable[[bytes], Any], document: GltfDocument, extension: str) -> None:
    needed = set()
    for texture in document.all("textures"):
        # A texture that has a `source` of its own comes with a PNG or JPEG too.
        if (spec := _take(texture, extension)) and "source" not in texture:
            texture["source"] = spec["source"]
            needed.add(spec["source"])
    for index in sorted(needed):
        image = document.all("images")[index]
        # One that is missing is named later, with all other missing textures.
        if (file := document.file_of(image)) is None or file.is_file():
            png = io.BytesIO()
            read(bytes(document.contents(image))).save(png, "PNG", compress_level=1)
            image.update(bufferView=document.add_view(png.getvalue()), mimeType="image/png")
            image.pop("uri", None)


@dataclass(frozen=True)
class Codec:
    package: str
    """What pip installs."""
    module: str
    decode: Callable[[GltfDocument, str], None]


# Meshopt comes first, since it acts on the buffer views that the others read.
CODECS = {
    "EXT_meshopt_compression": Codec("meshopt", "meshopt", _decode_meshopt),
    "KHR_meshopt_compression": Codec("meshopt", "meshopt", _decode_meshopt),
    "KHR_draco_mesh_compression": Codec("DracoPy", "DracoPy", _decode_draco),
    "KHR_texture_basisu": Codec("opengl-basisu", "opengl_basisu", partial(_decode_textures, _read_ktx2)),
    "EXT_texture_avif": Codec("pillow", "PIL", partial(_decode_textures, _read_avif)),
}
