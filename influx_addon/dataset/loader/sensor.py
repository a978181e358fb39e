"""The sensor on 8-bit frames. All that acts on one value at a time is worked out once, for each level."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from statistics import NormalDist
from typing import Any

import cv2
import numpy as np

from ...arrays import Floats
from ...errors import InfluxError
from ...optics.cameras import Camera
from ...optics.sensor.control import Ambient, Capture, SensorModel
from ...optics.sensor.processing import Kernels, Picture, finish
from ...optics.sensor.pyramid import GLARE_SIDE_PX, with_glare
from ...optics.sensor.response import SCENE_HEADROOM, light_of_levels, quantise, respond, tone_curve
from ...preset.schema import SETTINGS, Preset
from ...preset.sensor import PROCESSING

TYPICAL_SENSOR: Mapping[str, Any] = {
    "shot_noise": (0.002, 0.015),
    "read_noise": (0.0001, 0.0006),
    "exposure_bias": (-0.7, 0.3),
    "auto_exposure": (0.2, 0.9),
    "auto_white_balance": (0.0, 0.6),
    "lag_s": (0.2, 1.2),
    "warmth": (-0.25, 0.25),
    "tint": (-0.06, 0.06),
    "glare": (0.0, 0.05),
    "tone_curve": "camera",
    "headroom": (0.5, 3.0),
    "contrast": (0.9, 1.3),
    "saturation": (0.65, 1.2),
    "sharpening": (0.0, 1.5),
    "jpeg_quality": (40, 95),
}
"""From phones to system cameras."""

_LIGHT = light_of_levels(SCENE_HEADROOM)
_QUANTILES = np.array([NormalDist().inv_cdf((rank + 0.5) / 64) for rank in range(64)], np.float32)
_DEVIATES = _QUANTILES / _QUANTILES.std()
_QUANTILE_BITS = len(_DEVIATES) - 1 << 8
_BAND_VALUES = 3 * 2**14


class _OpenCvKernels(Kernels):
    """In place, since fresh memory for a frame costs as much as a filter does."""

    def mix_channels(self, image: Any, matrix: Floats) -> Any:
        return cv2.transform(image, matrix, dst=image)

    def unsharp_mask(self, image: Any, amount: float) -> Any:
        blurred = cv2.GaussianBlur(image, (3, 3), 0, borderType=cv2.BORDER_REPLICATE)
        return cv2.addWeighted(image, 1 + amount, blurred, -amount, 0, dst=image)

    def jpeg(self, image: Any, quality: int) -> Any:
        options = [cv2.IMWRITE_JPEG_QUALITY, quality]
        _, data = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), options)
        return cv2.imdecode(data, cv2.IMREAD_COLOR_RGB)


def sensor_preset(settings: bool | Mapping[str, Any]) -> Preset:
    """`Augmentation.sensor`, checked as a preset's `sensor` section is."""
    if not isinstance(settings, bool | Mapping):
        raise InfluxError(f"sensor is {settings!r}. Give True, or settings as in {{'shot_noise': 0.01}}.")
    values, names = {}, [key.removeprefix("sensor.") for key in PROCESSING]
    for name, value in (TYPICAL_SENSOR if settings is True else settings or {}).items():
        if name not in names:
            choices = get_close_matches(str(name), names) or names
            raise InfluxError(f"The loader's sensor has no {name!r}. Choose from {', '.join(choices)}.")
        try:
            values[f"sensor.{name}"] = SETTINGS[f"sensor.{name}"].kind.parse(value)
        except ValueError as error:
            raise InfluxError(f"sensor.{name} {error}") from None
    return Preset().changed(values)


def film(
    images: Sequence[Picture],
    cameras: Sequence[Camera],
    times_s: Floats,
    ambient: Ambient,
    model: SensorModel,
    rng: np.random.Generator,
) -> Iterator[tuple[Picture, Capture]]:
    """A clip through one camera that has settled at its start. The images are overwritten."""
    capture = None
    for image, camera, elapsed_s in zip(images, cameras, np.diff(times_s, prepend=times_s[0]), strict=True):
        image = np.ascontiguousarray(image)
        small = _thumbnail(image)
        light = _LIGHT.take(small)
        circle = None if camera.model.perspective else camera.lit_pixels()
        metered = None if circle is None else _thumbnail(circle * np.uint8(255)) == 255
        capture = model.capture(light, ambient, capture, elapsed_s, metered)
        if capture.glare:
            _add_smooth(image, tone_curve(with_glare(light, capture.glare), SCENE_HEADROOM) - small)
        _respond(image, capture, rng)
        yield finish(image, capture, _OpenCvKernels(), circle), capture


def _thumbnail(image: Any) -> Any:
    while max(image.shape) > 2 * GLARE_SIDE_PX:
        image = cv2.resize(image, [(side + 1) // 2 for side in image.shape[1::-1]])
    return image


def _add_smooth(image: Picture, change: Floats) -> None:
    cv2.addWeighted(image, 1, cv2.resize(quantise(change + 128), image.shape[1::-1]), 1, -128, dst=image)


def _respond(image: Picture, capture: Capture, rng: np.random.Generator) -> None:
    """One look-up for each value, by its channel, a random quantile of the noise and its level."""
    signal = respond(np.repeat(_LIGHT[:, None], 3, axis=1), capture, _DEVIATES[:, None, None])
    levels = tone_curve(signal, capture.headroom if capture.camera_curve else SCENE_HEADROOM)
    table = quantise(levels).transpose(2, 0, 1).ravel()
    values = image.reshape(-1)
    # In bands that stay in the processor's cache. The XOR of two windows into random pools is as good as new
    # numbers, pair by pair, and far cheaper.
    step = min(_BAND_VALUES, len(values))
    first, second = rng.bit_generator.random_raw((2, step // 2 + 1)).view(np.uint16) & _QUANTILE_BITS
    for channel in range(3):
        first[channel::3] |= channel * len(_DEVIATES) << 8
    starts = range(0, len(values), step)
    for start, (a, b) in zip(starts, 3 * rng.integers(step // 3, size=(len(starts), 2)), strict=True):
        band = values[start : start + step]
        index = first[a : a + len(band)] ^ second[b : b + len(band)]
        index |= band
        table.take(index, out=band, mode="wrap")
