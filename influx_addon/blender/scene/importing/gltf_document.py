"""A glTF file's JSON and the bytes that it refers to."""

import base64
import json
import struct
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from ....errors import InfluxError

_GLB_HEADER = struct.Struct("<4sII")
_CHUNK_HEADER = struct.Struct("<I4s")


class GltfDocument:
    """Reads a .glb or .gltf, takes new buffer views, and saves the result elsewhere."""

    def __init__(self, path: Path) -> None:
        self.path = path
        content = memoryview(path.read_bytes())
        chunks = _chunks(path, content) if content[:4] == b"glTF" else {b"JSON": content}
        self.json: dict[str, Any] = json.loads(bytes(chunks[b"JSON"]))
        _check_version(path, self.json["asset"].get("version", 1))
        self._buffers = {0: chunks[b"BIN\0"]} if b"BIN\0" in chunks else {}

    def all(self, kind: str) -> list[Any]:
        return self.json.get(kind, [])

    def file_of(self, item: dict[str, Any]) -> Path | None:
        """Where a buffer or an image lies, if it is a file of its own."""
        uri = item.get("uri")
        if not uri or uri.startswith("data:"):
            return None
        return self.path.parent / unquote(uri).replace("\\", "/")

    def contents(self, item: dict[str, Any]) -> memoryview:
        """The bytes of a buffer or an image."""
        if "bufferView" in item:
            return self.span(self.all("bufferViews")[item["bufferView"]])
        if file := self.file_of(item):
            return memoryview(file.read_bytes())
        return memoryview(base64.b64decode(item["uri"].partition(",")[2]))

    def span(self, view: dict[str, Any]) -> memoryview:
        """The bytes that a buffer view covers."""
        index, start = view["buffer"], view.get("byteOffset", 0)
        if index not in self._buffers:
            self._buffers[index] = self.contents(self.all("buffers")[index])
        return self._buffers[index][start : start + view["byteLength"]]

    def store(self, data: bytes) -> dict[str, int]:
        """Keep `data` in a new buffer, and return the fields of a view of it."""
        buffers = self.json.setdefault("buffers", [])
        self._buffers[len(buffers)] = memoryview(data)
        buffers.append({"byteLength": len(data)})
        return {"buffer": len(buffers) - 1, "byteOffset": 0, "byteLength": len(data)}

    def add_view(self, data: bytes) -> int:
        views = self.json.setdefault("bufferViews", [])
        views.append(self.store(data))
        return len(views) - 1

    def save(self, folder: Path) -> Path:
        """Write a .gltf into `folder`, which still finds the files beside the original."""
        for item in (*self.all("buffers"), *self.all("images")):
            if file := self.file_of(item):
                item["uri"] = quote(file.absolute().as_posix())
        buffers = self.json.setdefault("buffers", [])
        with (folder / "held.bin").open("wb") as held:
            starts = {}
            for index, data in self._buffers.items():
                starts[index] = held.tell()
                held.write(data)
            buffers.append({"uri": "held.bin", "byteLength": held.tell()})
        for view in self.all("bufferViews"):
            # A compressed view that is left to Blender names a second range in its extension.
            for span in (view, *view.get("extensions", {}).values()):
                if span.get("buffer") in starts:
                    offset = starts[span["buffer"]] + span.get("byteOffset", 0)
                    span.update(buffer=len(buffers) - 1, byteOffset=offset)
        path = folder / "plain.gltf"
        path.write_text(json.dumps(self.json), encoding="utf-8")
        return path


def _check_version(path: Path, version: object) -> None:
    if not str(version).startswith("2"):
        raise InfluxError(
            f"{path.name} is glTF {version}, and only glTF 2 is read. Convert it with gltf-pipeline."
        )


def _chunks(path: Path, content: memoryview) -> dict[bytes, memoryview]:
    _, version, length = _GLB_HEADER.unpack_from(content)
    _check_version(path, version)
    if length > len(content):
        raise ValueError(f"it ends after {len(content):,} of {length:,} bytes")
    chunks: dict[bytes, memoryview] = {}
    start = _GLB_HEADER.size
    while start < length:
        size, kind = _CHUNK_HEADER.unpack_from(content, start)
        start += _CHUNK_HEADER.size
        chunks.setdefault(kind, content[start : start + size])
        start += size
    return chunks
