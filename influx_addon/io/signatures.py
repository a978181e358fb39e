"""Telling a command's own output from any other file.

An image, movie, page or scene ends in a trailer that names the command. Readers pass over it, and a program that
saves the file anew drops it. A JSON object, a script or a commented table has a CRC-32 of the rest after its first
character, encoded as whitespace, so any edit shows. Other files, and those of releases that signed nothing, are known
by the exact pattern of their header.
"""

import os
import re
import shutil
import struct
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from .atomic import atomic_write

_HEAD_BYTES, _TAIL_BYTES = 2**14, 2**7
_PNG_END = b"\0\0\0\0IEND\xaeB`\x82"
_ZSTD_SKIPPABLE = 0x184D2A50
_CHECKSUMMED_FORMATS = rb"\{|# (CAMERA|IMAGE|POINT3D)_ID |# Nuke script by |# timestamp tx "
FBX_SCENE = "InFlux Rig export"
"""An FBX file ends in a footer that readers check, so ours is known by the name of its scene."""
_CHECKSUM_BYTES = 32
_CSV = "export --to csv"
_CSV_ROW = re.compile(rb'("([^"]|"")*"|[^,]*)(,[-+\d.e]*){33}((,[-+\d.e]*){27},[A-Z_]+)?\r?\n')

_HEADER_PATTERNS = {
    "board make": rb"%PDF-1\.6\n1 0 obj\n<< /Type /Catalog /Pages 2 0 R /ViewerPref.*? Td \(AprilGrid \d+x\d+, tag ",
    "board calibrate": rb'\{\n "width": \d+,\n "height": \d+,\n "fx": .*?\n "rejected_views": '
    # The coverage plot, by its size of 1210×528.
    rb"|\x89PNG.{8}IHDR\0\0\x04\xba\0\0\x02\x10.{17}Software\0Matplotlib",
    "lut build": rb'\{\n "influx_rig_lut": ',
    "lut label": rb'\{\n"[^\n]*?":\{\n"\d+":\{"intrinsics_gt":\{"fx":',
    "estimate": rb'\{"width": \d+, "height": \d+, "fx": [^\n]*?"focal_sigma_px": '
    rb'|\{"submission_metadata": \{"method_name": "influx-rig-estimate"',
    "export --to influx": rb'\{\n"[^\n]*?": \{"0": \{"intrinsics_gt": \{"fx": ',
    _CSV: rb"video,frame,time_s,width,height,fx,fy,cx,cy,k1,k2,p1,p2,LFL,CFL,focus_distance,near,far,alpha,"
    rb"f_number,scene_frame,focus_from_sensor(,T[0-2][0-3]){12}"
    rb"(,readout(,T_(top|bottom)[0-2][0-3]){24},k3,k4,model)?\n",
    "export --to colmap": rb"# CAMERA_ID MODEL WIDTH HEIGHT PARAMS\n|# POINT3D_ID X Y Z R G B ERROR, then "
    rb"|# IMAGE_ID QW QX QY QZ TX TY TZ CAMERA_ID NAME, and on the next line ",
    "export --to nerfstudio": rb'\{\n "camera_model": "OPENCV(_FISHEYE)?",\n "frames": \[\n  \{\n'
    rb'   "file_path": "images/Image_1_0_0001_0\.png",\n   "w": '
    rb"|ply\nformat binary_little_endian 1\.0\nelement vertex \d+\n(property float .\n){3}"
    rb"(property uchar \w+\n){3}end_header\n",
    "export --to stmap": rb"v/1\x01.{0,500}?writer\0string\0.{4}(lavc|influx-rig export --to stmap)",
    "export --to frames": rb"v/1\x01.{0,1000}?writer\0string\0.{4}influx-rig export --to frames",
    "export --to fbx": rb"Kaydara FBX Binary.*?" + FBX_SCENE.encode(),
    # By its rare colour tags, sRGB under BT.601's matrix, and the encoder's settings.
    "export --to mp4": rb"....ftypisom.*?colrnclx\0\x01\0\r\0\x06.*?x264 - core .{0,900}? crf=18\.0 ",
    "report": rb"<!doctype html>\n.{0,1000}?<title>InFlux Rig report</title>",
}


def _png_text(text: bytes) -> bytes:
    chunk = b"tEXtComment\0" + text
    return struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) + _PNG_END


def _as_whitespace(checksum: int) -> bytes:
    """One for each bit."""
    return bytes(b" \t"[checksum >> bit & 1] for bit in range(_CHECKSUM_BYTES))


def _checksum(rest: BinaryIO, command: str) -> bytes:
    checksum = zlib.crc32(command.encode())
    while piece := rest.read(2**20):
        checksum = zlib.crc32(piece, checksum)
    return _as_whitespace(checksum)


_TRAILERS: dict[bytes, Callable[[bytes], bytes]] = {
    rb"\x89PNG": _png_text,
    rb"....ftyp": lambda text: struct.pack(">I", 8 + len(text)) + b"free" + text,
    rb"%PDF": lambda text: b"% " + text + b"\n",
    rb"<\?xml|<!doctype html": lambda text: b"<!-- " + text + b" -->\n",
    # Blender compresses a scene with Zstandard.
    rb"BLENDER|\(\xb5/\xfd": lambda text: struct.pack("<II", _ZSTD_SKIPPABLE, len(text)) + text,
    rb"#usda": lambda text: b"# " + text + b"\n",
    # JPEG, TIFF, BMP, WebP, binary USD and Alembic state where they end.
    rb"\xff\xd8|II[*+]\0|MM\0[*+]|BM|RIFF|PXR-USDC|Ogawa": lambda text: text,
    # A JSON list of points has no keys and a .chan no comments, and both allow only white space at the end.
    rb"\[|\d+\t": lambda text: _as_whitespace(zlib.crc32(text)) + b"\n",
}


def sign(path: Path, command: str) -> None:
    """Add the command's name to a file that it has just written, if the format has room for it."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if re.match(_CHECKSUMMED_FORMATS, head):
        with atomic_write(path) as partial, partial.open("wb") as signed, path.open("rb") as file:
            signed.write(file.read(1) + _checksum(file, command))
            file.seek(1)
            shutil.copyfileobj(file, signed)
        return
    with path.open("rb+") as file:
        trailer = _trailer(head, command)
        file.seek(-len(_PNG_END) if trailer.endswith(_PNG_END) else 0, os.SEEK_END)
        file.write(trailer)


def is_output_of(path: Path, command: str) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        if re.match(rb"[{#][ \t]{%d}" % _CHECKSUM_BYTES, head):
            file.seek(1)
            return file.read(_CHECKSUM_BYTES) == _checksum(file, command)
        if command == _CSV:
            file.seek(0)
            file.readline(_HEAD_BYTES)
            if not all(map(_CSV_ROW.fullmatch, iter(lambda: file.readline(_HEAD_BYTES), b""))):
                return False
        file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
        if (trailer := _trailer(head, command)) and file.read().endswith(trailer):
            return True
    # Text that was written on Windows has its line ends.
    text = head if head.startswith(b"\x89PNG") else head.replace(b"\r\n", b"\n")
    return command in _HEADER_PATTERNS and bool(re.match(_HEADER_PATTERNS[command], text, re.DOTALL))


def is_preview(path: Path) -> bool:
    """Whether a render encoded this movie, in Blender's window or as the command does."""
    return is_output_of(path, "render") or is_output_of(path, "export --to mp4")


def _trailer(head: bytes, command: str) -> bytes:
    text = f"Written by influx-rig {command.partition(' --')[0]}.".encode()
    return next((wrap(text) for magic, wrap in _TRAILERS.items() if re.match(magic, head, re.DOTALL)), b"")
