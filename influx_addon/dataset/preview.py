"""A rendered video's `preview.mp4`."""

from pathlib import Path

from ..io.locking import locked
from ..io.video import encode_video
from ..preset.sections.output import Video
from . import layout


def write_preview(folder: Path, video: Video) -> None:
    """Give a rendered video its video. A render that changes any frame deletes the old one."""
    with locked(folder):
        if not (folder / layout.PREVIEW).exists():
            images = [layout.frame_path(folder, layout.IMAGE, n + 1, ".png") for n in range(video.frames)]
            encode_video(images, video.fps, folder / layout.PREVIEW, video.pixel_aspect)
