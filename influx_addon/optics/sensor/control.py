"""What a camera decides for each frame: its exposure, gain and white balance."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ...arrays import Bools, Floats

MIDDLE_GREY = 0.18
LUMINANCE = np.array([0.2126, 0.7152, 0.0722], np.float32)
_MAX_CORRECTION_STOPS = 6.0
_MAX_BALANCE_STOPS = 1.0
_METERED_SIDE = 45
_MIN_LIT_SHARE = 0.25
_BLACK = 1e-7


@dataclass(frozen=True)
class Ambient:
    """How much light a video has."""

    stops: float = 0.0
    """The exposure that it needs beyond daylight's, which the sensor makes up by gain."""
    key: float = 0.0
    """Stops over middle grey at which auto-exposure aims."""


@dataclass(frozen=True)
class Capture:
    """All that is applied to one frame. The defaults change nothing."""

    exposure: float = 0.0
    """Stops, on top of the video's own."""
    gain: float = 1.0
    noise: tuple[float, ...] = (0.0, 0.0)
    """a and b: the exposed light x, where 1 is white, gets noise of variance a·x + b."""
    white_balance: tuple[float, ...] = (1.0, 1.0, 1.0)
    glare: float = 0.0
    contrast: float = 1.0
    camera_curve: bool = False
    headroom: float = 0.0
    saturation: float = 1.0
    sharpening: float = 0.0
    jpeg_quality: int = 100

    def arrays(self) -> dict[str, Any]:
        """Under the keys of a sidecar and of the loader's samples."""
        return {key: np.asarray(getattr(self, name)) for key, name in LABEL_KEYS.items()}


LABEL_KEYS = {f"sensor_{field.name}": field.name for field in fields(Capture)}


@dataclass(frozen=True)
class SensorModel:
    """One camera: a draw of the `sensor` settings of the same names."""

    shot_noise: float
    read_noise: float
    max_gain: float
    exposure_bias: float
    auto_exposure: float
    auto_white_balance: float
    lag_s: float
    warmth: float
    tint: float
    glare: float
    tone_curve: str
    headroom: float
    contrast: float
    saturation: float
    sharpening: float
    jpeg_quality: int

    def capture(
        self,
        light: Floats,
        ambient: Ambient,
        last: Capture | None = None,
        elapsed_s: float = 0,
        circle: Bools | None = None,
    ) -> Capture:
        """Meter (height, width, 3) linear light, which the video's own exposure has already scaled.

        The camera goes on from `last`, `elapsed_s` ago, and without it has settled. Of a fisheye it meters
        only the pixels in its image `circle`.
        """
        step = max(1, min(light.shape[:2]) // _METERED_SIDE)
        grid = np.s_[step // 2 :: step, step // 2 :: step]
        points = (
            light[grid][circle[grid]]
            if circle is not None and circle[grid].any()
            else light[grid].reshape(-1, 3)
        )
        # What is quite black lies in a void.
        lit = points @ LUMINANCE > 0
        metered = np.maximum(points[lit] if lit.mean() > _MIN_LIT_SHARE else points, _BLACK)
        error = np.log2(MIDDLE_GREY) + ambient.key - log_average(metered @ LUMINANCE)
        exposure = self.exposure_bias + self.auto_exposure * _limited(error, _MAX_CORRECTION_STOPS)
        # Grey world, with lamps counted as no more than white.
        cast = np.log2(np.minimum(metered, 1).mean(axis=0, dtype=float))
        balance = self.auto_white_balance * _limited(cast[1] - cast, _MAX_BALANCE_STOPS)
        balance = balance + np.array([self.warmth / 2, -self.tint, -self.warmth / 2])
        if last and self.lag_s:
            left = np.exp(-elapsed_s / self.lag_s)
            exposure += left * (last.exposure - exposure)
            balance += left * (np.log2(last.white_balance) - balance)
        gain = float(np.clip(2 ** (ambient.stops + exposure), 1, self.max_gain))
        camera_curve = self.tone_curve == "camera"
        return Capture(
            exposure=float(exposure),
            gain=gain,
            noise=(gain * self.shot_noise**2, (gain * self.read_noise) ** 2),
            white_balance=tuple((2**balance / np.average(2**balance, weights=LUMINANCE)).tolist()),
            glare=self.glare,
            contrast=self.contrast,
            camera_curve=camera_curve,
            headroom=self.headroom * camera_curve,
            saturation=self.saturation,
            sharpening=self.sharpening,
            jpeg_quality=self.jpeg_quality,
        )


def log_average(luminance: Floats) -> float:
    """The typical level in stops. A floor keeps black areas from dragging it down without end."""
    return float(np.log2(np.maximum(luminance, 0.1 * luminance.mean())).mean())


def _limited(stops: Any, limit: float) -> Any:
    return np.clip(stops, -limit, limit)
