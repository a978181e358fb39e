"""How each style of path moves and looks."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats
from ..preset.sections.declaration import Pair
from ..preset.sections.staging import CameraPath
from .curves import smooth_noise

_TILT_S = 2.0


@dataclass(frozen=True)
class Style:
    height_m: tuple[float, float]
    speed_m_s: float
    smoothing_s: float
    turn_rad_s: float
    """How fast the gaze likes to turn through a wide lens."""
    ahead: float = 0.0
    """How strongly the gaze is drawn along the route, or to an orbit's subject."""
    doubles_back: bool = False
    """Whether it turns round at the end of the room, or slows down to fit."""
    reaches_over: bool = False
    """Whether it passes over tables and beds."""
    shake_rad: float = 0.0
    sway_m: float = 0.0
    steps_hz: float = 0.0
    pitch_deg: Pair | None = None
    """The range over which the gaze tilts. Without one it keeps a little below the horizon."""
    roll_deg: Pair | None = None
    roves: bool = False
    """Whether the gaze keeps moving on to new views, and shuns close-ups through a long lens."""
    flies: bool = False
    """Whether it is lifted from the places that `height_m` finds."""
    full_speed_m: float = 3.0
    """It slows down in a place that is smaller than this."""

    @property
    def stands(self) -> bool:
        return not self.speed_m_s

    def draw_pitch(self, rng: np.random.Generator, frames: int, fps: float) -> Floats | None:
        """The pitch in radians that the gaze is drawn to at each frame."""
        if self.pitch_deg is None:
            return None
        return _within(self.pitch_deg, smooth_noise(rng, frames, _TILT_S * fps, 0.8)[:, 0])

    def draw_roll(self, rng: np.random.Generator, frames: int, fps: float) -> Floats:
        """Radians at each frame, most often near the middle of the range. A tripod keeps its tilt."""
        if self.roll_deg is None:
            return np.zeros(frames)
        noise = smooth_noise(rng, frames, fps / self.turn_rad_s)[:, 0]
        return _within(self.roll_deg, np.full(frames, noise[0]) if self.stands else noise)

    def shake(
        self, rng: np.random.Generator, half_view: Floats, fps: float, room_m: float
    ) -> tuple[Floats, Floats]:
        """Offsets of position, within `room_m`, and of angles. Hands steady as the view narrows."""
        frames = len(half_view)
        sway = 0.7 * smooth_noise(rng, frames, 0.3 * fps)
        angles = 0.75 * smooth_noise(rng, frames, 0.3 * fps) + 0.25 * smooth_noise(rng, frames, 0.07 * fps)
        if self.steps_hz:
            phase = 2 * np.pi * (self.steps_hz * np.arange(frames) / fps + rng.random())
            sway[:, 2] = np.sin(phase)
            angles[:, 1:] += 0.3 * np.column_stack([np.cos(phase), np.sin(phase / 2)])
        steadied = np.clip(half_view / 0.5, 0.3, 1)[:, None]
        return sway * min(self.sway_m, room_m / 2), angles * steadied * self.shake_rad * [1, 1, 2]


STYLES = {
    "handheld": Style((1.1, 1.7), 0.6, 0.6, 0.5, 0, True, True, shake_rad=0.012, sway_m=0.015),
    "walking": Style((1.5, 1.75), 1.2, 0.5, 0.7, 0.7, True, shake_rad=0.018, sway_m=0.025, steps_hz=1.8),
    "vehicle": Style((0.7, 1.3), 3.0, 1.0, 0.4, 2.0, shake_rad=0.002, sway_m=0.004),
    "dolly": Style((0.9, 1.7), 0.5, 0, 0.2, reaches_over=True),
    "orbit": Style((1.0, 1.8), 0.8, 0, 0.3, 3.0, reaches_over=True),
    "tripod": Style((0.45, 2.1), 0, 0, 0.55, pitch_deg=(-40, 35), roll_deg=(-8, 8), roves=True),
    "drone": Style(
        *((1.1, 1.7), 4.0, 1.5, 0.35, 0.2, True),
        pitch_deg=(-85, 10),
        roll_deg=(-8, 8),
        roves=True,
        flies=True,
        full_speed_m=35,
    ),
    "action": Style(
        *((0.45, 1.9), 3.0, 0.4, 1.2, 0.4, True, True),
        shake_rad=0.035,
        sway_m=0.04,
        steps_hz=2.7,
        pitch_deg=(-50, 35),
        roll_deg=(-45, 45),
        roves=True,
        full_speed_m=10,
    ),
}


def _within(range_deg: Pair, noise: Floats) -> Floats:
    return np.interp(noise, [-1, 1], np.radians(range_deg))


def style_of(path: CameraPath) -> Style:
    """A drawn path's style, with the shake and the gaze that its settings ask for."""
    style = STYLES["handheld" if path.style == "keep" else str(path.style)]
    shaker, amount = STYLES.get(path.shake_style or "", style), 1 if path.shake is None else path.shake
    style = replace(
        style, shake_rad=shaker.shake_rad * amount, sway_m=shaker.sway_m * amount, steps_hz=shaker.steps_hz
    )
    style = replace(
        style, pitch_deg=path.pitch_deg or style.pitch_deg, roll_deg=path.roll_deg or style.roll_deg
    )
    if path.roving and not style.roves:
        style = replace(style, roves=True, ahead=style.ahead / 2)
    if path.waypoints:
        # The route is given, so the gaze must keep up with its corners.
        return replace(style, ahead=max(style.ahead, 1.2), turn_rad_s=max(style.turn_rad_s, 0.7))
    return style
