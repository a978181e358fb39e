"""Small pictures that the page carries: each video's thumbnail, and its passes."""

import base64
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ...arrays import Size
from ...passes import STORED
from ..inventory import Inventory
from ..pass_files import read_preview
from ..sidecars import DAMAGE

_PASS_PX = (224, 224)


def pass_previews(video: Inventory, size: Size, numbers: Sequence[int]) -> list[dict[str, Any]]:
    """For each pass of the video, the folder of its previews, or else JPEGs of the frames `numbers`."""
    previews: list[dict[str, Any]] = []
    for name, stored in STORED.items():
        if not ((stored.folder, stored.suffix) in video.kinds or stored.video_file in video.video_files):
            continue
        previews.append({"name": name.replace("_", ", "), "meaning": stored.description})
        if stored.suffix == ".npy" and stored.folder:
            previews[-1]["folder"] = stored.folder
            continue
        previews[-1]["pictures"] = pictures = {}
        for number in numbers:
            # The findings name a file that cannot be read.
            with suppress(*DAMAGE):
                pictures[number] = as_jpeg(
                    read_preview(video.folder, name, number, size, video.frames), _PASS_PX
                )
    return previews


def as_jpeg(image: NDArray[Any], within_px: Size) -> str:
    """In base 64."""
    size = np.array(image.shape[1::-1])
    width, height = np.maximum(size * min((within_px / size).min(), 1), 1).round().astype(int)
    small = cv2.resize(image, (int(width), int(height)), interpolation=cv2.INTER_AREA)
    options = [cv2.IMWRITE_JPEG_QUALITY, 70, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    return base64.b64encode(cv2.imencode(".jpg", small[..., ::-1], options)[1].tobytes()).decode()
