"""A folder of images as the frames of a video. Labels and estimates meet only if both count them alike."""

import re
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .input_files import visible_files

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp")
BAD_IMAGE = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)
"""What Pillow raises for a file that it cannot read."""


def natural_order(name: str) -> list[Any]:
    """A sort key that puts frame2 before frame10."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"(\d+)", name.lower()))]


def image_names(folder: Path) -> list[str]:
    """In order, and by name alone, so that a damaged image keeps its place."""
    names = (file.name for file in visible_files(folder) if file.suffix.lower() in IMAGE_SUFFIXES)
    return sorted(names, key=natural_order)


def read_image_file(path: Path) -> NDArray[Any] | None:
    """8-bit RGB, upright by its EXIF orientation, or None if it cannot be read."""
    try:
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    except (OSError, cv2.error):
        return None
    return None if image is None else cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
