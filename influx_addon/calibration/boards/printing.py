"""An AprilGrid as a file of a known physical size: a PDF to print, or a PNG to fill a screen."""

import math
from pathlib import Path

import numpy as np
from PIL import Image

from ...errors import InfluxError
from ...io.atomic import atomic_write, write_bytes
from .aprilgrid import GAP, MARGIN_BITS, TAG_BITS, AprilGrid, runs_of

_POINTS_PER_MM = 72 / 25.4
# Printers leave a rim blank, and the caption needs a line.
_RIM_MM = 12
_MIN_TAG_MM = 2


def write_pdf(
    grid: AprilGrid, path: Path, tag_mm: float | None, page_mm: tuple[float, float] | None
) -> tuple[float, tuple[float, float]]:
    """Returns the tag's side and the page's size in mm. Either, if None, is fitted to the other."""
    bits = grid.bits()[MARGIN_BITS:-MARGIN_BITS, MARGIN_BITS:-MARGIN_BITS]
    extent = np.array(bits.shape[::-1]) / TAG_BITS
    if page_mm:
        page = np.sort(page_mm)[:: -1 if grid.columns > grid.rows else 1]
        largest_mm = math.floor(((page - 2 * _RIM_MM) / extent).min() * 2) / 2
        tag_mm = tag_mm or max(largest_mm, _MIN_TAG_MM)
        if tag_mm > largest_mm:
            raise InfluxError(
                f"{grid.columns}×{grid.rows} tags of {tag_mm:g} mm do not fit on {page[0]:g}×{page[1]:g} mm, "
                f"which takes tags of up to {max(largest_mm, 0):g} mm. Choose a larger page, or fewer tags."
            )
    else:
        assert tag_mm is not None
        page = extent * tag_mm + 2 * max(_RIM_MM, tag_mm * MARGIN_BITS / TAG_BITS)
    width_mm, height_mm = extent * tag_mm
    left, bottom = (page - extent * tag_mm) / 2
    caption = (
        f"AprilGrid {grid.columns}x{grid.rows}, tag {tag_mm:g} mm, gap {GAP:g}. "
        f"At 100% the pattern is {width_mm:g} x {height_mm:g} mm."
    )
    bit_mm = tag_mm / TAG_BITS
    drawing = [
        f"{_POINTS_PER_MM:.9f} 0 0 {_POINTS_PER_MM:.9f} 0 0 cm",
        f"0.4 g BT /F {min(2.8, width_mm / 40):.3f} Tf {left:.4f} 6 Td ({caption}) Tj ET 0 g",
        f"{bit_mm:.7f} 0 0 {-bit_mm:.7f} {left:.5f} {bottom + height_mm:.5f} cm",
        # One fill for all rectangles, so that no seam shows between them.
        *(f"{start} {row} {stop - start} 1 re" for row, start, stop in runs_of(bits)),
        "f",
    ]
    write_bytes(path, _pdf("\n".join(drawing), *(page * _POINTS_PER_MM)))
    return tag_mm, (page[0], page[1])


def write_png(
    grid: AprilGrid, path: Path, tag_mm: float | None, screen_px: tuple[int, int], pixel_mm: float | None
) -> int:
    """Returns the tag's side in pixels. A bit is whole pixels, as grey ones would move its edges."""
    bits, (width, height) = grid.bits(), screen_px
    largest = min(width // bits.shape[1], height // bits.shape[0])
    bit_px = max(1, round(tag_mm / pixel_mm / TAG_BITS) if tag_mm and pixel_mm else largest)
    if bit_px > largest:
        raise InfluxError(
            f"{grid.columns}×{grid.rows} tags of {bit_px * TAG_BITS} px do not fit on {width}×{height} px. "
            "Choose fewer or smaller tags."
        )
    screen = Image.new("L", screen_px, 255)
    pattern = Image.fromarray(np.where(bits, 0, 255).astype(np.uint8).repeat(bit_px, 0).repeat(bit_px, 1))
    screen.paste(pattern, ((width - pattern.width) // 2, (height - pattern.height) // 2))
    with atomic_write(path) as partial:
        screen.save(partial, "PNG", dpi=(25.4 / pixel_mm,) * 2 if pixel_mm else None)
    return bit_px * TAG_BITS


def _pdf(drawing: str, width_pt: float, height_pt: float) -> bytes:
    objects = [
        "<< /Type /Catalog /Pages 2 0 R /ViewerPreferences << /PrintScaling /None >> >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {width_pt:.4f} {height_pt:.4f}] /Contents 4 0 R "
        "/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >>",
        f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream",
    ]
    text, size = "%PDF-1.6\n", len(objects) + 1
    table = f"xref\n0 {size}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    return f"{text}{table}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(text)}\n%%EOF\n".encode()
