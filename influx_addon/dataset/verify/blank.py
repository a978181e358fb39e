"""Whether an image shows anything but one colour and its sensor's noise."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from ...arrays import Floats
from ...optics.sensor.control import MIDDLE_GREY, Capture
from ...optics.sensor.processing import Picture, develop
from ...optics.sensor.response import SCENE_HEADROOM, light_of_levels
from ..labels import Label

# Blender's dither alone spreads a flat colour over three levels.
_BLANK_LEVELS = 2
_RIM_PX = 7
_POOLED_PX = 8
_PLAINLY_A_PICTURE_LEVELS = 100
_PATCH_PX = 128
_NOISE_MARGIN = 2
"""A whole frame's extremes lie farther out than a patch's."""
_LEVELS_PER_QUALITY = 0.125
"""JPEG turns the gentlest slope into steps of about this, for each point of quality under 100."""
_FITTED_PIXELS = 4000


def check_shows_something(image: Picture, label: Label, capture: Capture | None) -> None:
    """Raises a ValueError for a blank image. A fisheye's black corners are no content."""
    lit = label.camera.lit_pixels()
    inside = None if lit.all() else cv2.erode(lit.astype(np.uint8), np.ones((_RIM_PX, _RIM_PX), np.uint8))
    if _span(image, inside) <= _BLANK_LEVELS:
        raise ValueError("it is black" if image.max() <= _BLANK_LEVELS else "it is blank")
    if capture and any(capture.noise) and _is_noise(image, label, capture, inside):
        raise ValueError("it is blank but for its sensor's noise")


def _is_noise(image: Picture, label: Label, capture: Capture, inside: Any) -> bool:
    """Whether it varies no more than a flat patch through the same sensor does, by pixel and when pooled."""
    if inside is not None:
        inside = cv2.erode(inside, np.ones((_POOLED_PX, _POOLED_PX), np.uint8))
    if (inside is not None and not inside.any()) or _span(_pooled(image), inside) > _PLAINLY_A_PICTURE_LEVELS:
        return False
    patch = _flat_patch(np.rint(cv2.mean(image, inside)[:3]).astype(int), capture)
    level = _without_falloff(image, label.K, inside) if label.vignetting else image
    slack = _BLANK_LEVELS + _LEVELS_PER_QUALITY * (100 - capture.jpeg_quality)
    return all(
        _span(ours, inside) <= slack + _NOISE_MARGIN * _span(flat, None)
        for ours, flat in ((level, patch), (_pooled(level), _pooled(patch)))
    )


def _flat_patch(levels: Any, capture: Capture) -> Picture:
    if not capture.camera_curve:
        capture = replace(capture, camera_curve=True, headroom=SCENE_HEADROOM)
    signal = MIDDLE_GREY * (light_of_levels(capture.headroom)[levels] / MIDDLE_GREY) ** (1 / capture.contrast)
    light = np.full((_PATCH_PX, _PATCH_PX, 3), signal / capture.white_balance, np.float32)
    return develop(light, replace(capture, exposure=0, glare=0), np.random.default_rng(0), np.asarray)


def _without_falloff(image: Picture, K: Floats, inside: Any) -> Floats:
    """What is left of the image after a smooth function of the distance from the principal point."""
    y, x = np.indices(image.shape[:2]) + 0.5
    radius2 = ((x - K[0, 2]) / K[0, 0]) ** 2 + ((y - K[1, 2]) / K[1, 1]) ** 2
    terms = (radius2 / radius2.max())[..., None] ** np.arange(3)
    chosen = np.arange(radius2.size) if inside is None else np.flatnonzero(inside)
    chosen = chosen[:: 1 + len(chosen) // _FITTED_PIXELS]
    weights = np.linalg.lstsq(terms.reshape(-1, 3)[chosen], image.reshape(-1, 3)[chosen], rcond=None)[0]
    return image - terms @ weights


def _pooled(image: Any) -> Any:
    return cv2.blur(image, (_POOLED_PX, _POOLED_PX), borderType=cv2.BORDER_REFLECT)


def _span(image: Any, inside: Any) -> float:
    """In levels, of the channel that varies most."""
    return max(high - low for low, high, *_ in (cv2.minMaxLoc(each, inside) for each in cv2.split(image)))
