"""What a video's container tells without decoding: how many frames it holds, and whether it is cut short."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
import numpy as np

# FFmpeg also reads playlists, which would make it open whatever files and addresses they name.
_CONTAINERS = "mov,matroska,avi,mxf,mpegts,mpeg,asf,flv,ogg,yuv4mpegpipe"
# H.264 and HEVC store a frame at most this many places from where it is shown.
_REORDERED_FRAMES = 16
# An AVI does not say when its frames are shown. Encoders hold back at most this many.
_AVI_DELAY_FRAMES = 2
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"


@contextmanager
def open_container(path: Path, **options: str) -> Iterator[Any]:
    with (
        path.open("rb") as file,
        av.open(file, "r", options={"format_whitelist": _CONTAINERS, **options}) as movie,
    ):
        yield movie


def count_frames(path: Path) -> tuple[int, str | None]:
    """The frames that can be shown in their right places, and a sentence if the header states more than there is."""
    with open_container(path) as movie:
        video, packets, corrupt = movie.streams.video[0], [], False
        for packet in filter(lambda packet: packet.size, movie.demux()):
            corrupt = packet.is_corrupt
            if packet.stream.index == video.index:
                packets.append((packet.pts or 0, packet.dts or 0, packet.is_discard))
            last_is_video = packet.stream.index == video.index
        container = movie.format.name.split(",")[0]
        stated = video.frames
        reordered = video.codec_context.has_b_frames
    if container == "avi":
        # Its count includes the empty frames that stand for dropped ones.
        lacking = packets[-1][1] + 2 < stated
    elif container == "matroska":
        lacking = path.stat().st_size < _matroska_bytes(path)
    else:
        lacking = container == "mov" and len(packets) < stated and _stored_frames(path) < stated
    if not (lacking or corrupt):
        return sum(not hidden for *_, hidden in packets), None
    intact = packets[:-1] if corrupt and last_is_video else packets
    stamps = np.sort([stamp for stamp, _, hidden in intact if not hidden])
    count = len(stamps)
    # A frame may be stored after one that is shown later. If it is lost, that one would move up into its place.
    if reordered and container == "avi":
        count = max(count - _AVI_DELAY_FRAMES, 0)
    elif reordered and count > 1:
        holes = np.flatnonzero(np.diff(stamps) > 1.5 * np.median(np.diff(stamps))) + 1
        count = int(holes[holes >= count - _REORDERED_FRAMES].min(initial=count))
    of = f" of its {stated:,}" * (stated > count)
    return count, f"{path.name} is cut short: it ends after {count:,}{of} frames"


def _matroska_bytes(path: Path) -> int:
    """Where the file says that it ends. A live recording does not say, and gets 0."""
    with path.open("rb") as file:
        before, found, rest = file.read(1024).partition(_MATROSKA_SEGMENT)
    if not (found and rest):
        return 0
    # The size's leading zeros count its further bytes, and all ones stand for unknown.
    length = 9 - rest[0].bit_length()
    unknown = 2 ** (7 * length) - 1
    size = int.from_bytes(rest[:length]) & unknown
    return 0 if size == unknown else len(before + found) + length + size


def _stored_frames(path: Path) -> int:
    """An MP4's frames with those that its edit list hides, as its header counts them."""
    with open_container(path, ignore_editlist="1") as movie:
        return sum(packet.size > 0 for packet in movie.demux(video=0))
