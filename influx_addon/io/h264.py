"""The settings that every H.264 encoder here shares: PyAV's, and the sequencer's inside Blender."""

PREVIEW_CRF = 18
# Blender offers only named levels. This one is CRF 17, the nearest.
BLENDER_PREVIEW_CRF = "PERC_LOSSLESS"


def even_size(width: int, height: int) -> tuple[int, int]:
    """Halved chroma needs even sides, so an odd one is stretched by a pixel."""
    return width + width % 2, height + height % 2
