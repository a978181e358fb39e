"""Opening a measured lens's LUT. The format itself is in `formats.lut`."""

from pathlib import Path

from ..formats.lut import lut_from_json, read_json
from ..optics.lut import Lut


def read_lut(
    path: Path, sensor_mm: tuple[float, float] | None = None, image_px: tuple[int, int] | None = None
) -> Lut:
    """Our LUT, which needs only numpy, or a trials file, which needs SciPy and the two sizes."""
    return lut_from_json(read_json(path), path, sensor_mm, image_px)
