"""Importing glTF, compressed or not."""

import re
import tempfile
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote

import bpy

from ....errors import InfluxError
from .gltf_codecs import CODECS
from .gltf_document import GltfDocument
from .refusals import refuse_missing


def import_gltf(path: Path) -> None:
    document = GltfDocument(path)
    refuse_missing(path.name, _missing_buffers(document))
    listings = ("extensionsUsed", "extensionsRequired")
    used = [name for name in CODECS if any(name in document.all(listing) for listing in listings)]
    # Blender's own Python has none of the packages, and some Blenders bring a decoder of their own.
    undecoded = [name for name in used if not find_spec(CODECS[name].module)]
    for name in used:
        if name not in undecoded:
            CODECS[name].decode(document, name)
            document.json |= {
                key: [other for other in document.all(key) if other != name] for key in listings
            }
    try:
        with tempfile.TemporaryDirectory(prefix="influx-") as folder:
            bpy.ops.import_scene.gltf(filepath=str(document.save(Path(folder))))
    except RuntimeError as error:
        if needed := [name for name in undecoded if name in document.all("extensionsRequired")]:
            raise InfluxError(
                f"{path.name} is compressed with {needed[0]}, which takes the Python package "
                f"{CODECS[needed[0]].package}. Install it, or export the file again without compression."
            ) from error
        if unknown := re.search(r"Extension (\S+) is not available", str(error)):
            raise InfluxError(
                f"{path.name} needs the glTF extension {unknown[1]}, which Blender {bpy.app.version_string} "
                "does not read. Export it again without that extension."
            ) from error
        raise


def _missing_buffers(document: GltfDocument) -> set[str]:
    """The fallback buffer of a compressed file is often left out, and is not needed."""
    needed = set()
    for view in document.all("bufferViews"):
        packed = [spec for name, spec in view.get("extensions", {}).items() if name in CODECS]
        needed.add((packed[0] if packed else view)["buffer"])
    buffers = (document.all("buffers")[index] for index in needed)
    return {
        unquote(item["uri"]) for item in buffers if (file := document.file_of(item)) and not file.is_file()
    }
