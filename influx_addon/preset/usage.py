"""Which job uses which settings, so that one that was set in vain can be named."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from .relations import fisheye_views_deg
from .schema import SETTINGS, Preset
from .sensor import PROCESSING

Job = Literal["video", "multicam", "board"]


def _keys(*patterns: str, but: str = "") -> frozenset[str]:
    return frozenset(key for key in SETTINGS if any(fnmatchcase(key, each) for each in patterns)) - {but}


_USED: dict[Job, frozenset[str]] = {
    "video": _keys("*") - _keys("multicam.*"),
    "multicam": _keys("video.*", "scene.*", "multicam.*", "render.*")
    - _keys(
        "render.bake*",
        "render.sharing",
        "render.image_format",
        "render.passes",
        "scene.people",
        "scene.wind",
        "scene.vehicles",
    ),
    "board": _keys(
        *(
            "video.*",
            "sensor.*",
            "zoom.m??_mm",
            "focus.distance_m",
            "lens.*",
            "scene.metres_per_unit",
            "render.*",
        ),
        but="lens.animation",
    ),
}
_NAMES: dict[Job, str] = {"video": "A single video", "multicam": "multicam render", "board": "board simulate"}


@dataclass(frozen=True)
class _Override:
    """A setting's value that leaves other settings unused in some jobs."""

    reason: str
    holds: Callable[[Preset], bool]
    unused: frozenset[str]
    jobs: tuple[Job, ...] = ("video",)


_OVERRIDES = (
    _Override(
        "lens.animation is keep",
        lambda preset: preset.lens.animation == "keep",
        _keys("sensor.*", "zoom.*", "focus.*", "lens.*", but="lens.animation")
        - _keys("sensor.readout", *PROCESSING),
    ),
    _Override(
        "the sensor has no noise",
        lambda preset: not any(preset.sensor.shot_noise + preset.sensor.read_noise),
        _keys("sensor.max_gain"),
        ("video", "board"),
    ),
    _Override(
        "neither exposure nor white balance is automatic",
        lambda preset: not any(preset.sensor.auto_exposure + preset.sensor.auto_white_balance),
        _keys("sensor.lag_s"),
        ("video", "board"),
    ),
    _Override(
        "sensor.tone_curve is scene",
        lambda preset: preset.sensor.tone_curve == "scene",
        _keys("sensor.headroom"),
        ("video", "board"),
    ),
    _Override(
        "path.style is keep",
        lambda preset: preset.path.style == "keep",
        _keys("path.*", "scene.up", but="path.style") - _keys("path.shake*"),
    ),
    _Override(
        "path.shake is not set for the kept path",
        lambda preset: preset.path.style == "keep" and preset.path.shake is None,
        _keys("path.shake_style"),
    ),
    _Override(
        "a dolly or an orbit has no shake until path.shake_style is set",
        lambda preset: preset.path.style in ("dolly", "orbit") and preset.path.shake_style is None,
        _keys("path.shake"),
    ),
    _Override(
        "a tripod or a drone has no shake until path.shake_style is set",
        lambda preset: preset.path.style in ("tripod", "drone") and preset.path.shake_style is None,
        _keys("path.shake"),
    ),
    _Override("path.style is tripod", lambda preset: preset.path.style == "tripod", _keys("path.speed_m_s")),
    _Override(
        "path.look_at is set",
        lambda preset: preset.path.look_at is not None,
        _keys("path.max_sky", "path.max_flat", "path.pitch_deg", "path.roving"),
    ),
    _Override(
        "path.look_at is not set",
        lambda preset: preset.path.look_at is None,
        _keys("path.framing", "path.subject_size"),
    ),
    _Override(
        "path.waypoints is set", lambda preset: bool(preset.path.waypoints), _keys("path.subject_size")
    ),
    _Override(
        "focus.distance_m is set",
        lambda preset: preset.focus.distance_m is not None,
        _keys("focus.*", but="focus.distance_m"),
    ),
    _Override(
        "the lens is perspective or a real one",
        lambda preset: not fisheye_views_deg(preset),
        _keys("lens.fisheye_view_deg"),
        ("video", "board"),
    ),
    _Override(
        "lens.fisheye_view_deg is set",
        lambda preset: preset.lens.model == "fisheye" and bool(fisheye_views_deg(preset)),
        _keys("zoom.*"),
    ),
    _Override(
        "zoom.min_mm equals zoom.max_mm",
        lambda preset: preset.zoom.min_mm == preset.zoom.max_mm,
        _keys("zoom.*") - _keys("zoom.m??_mm"),
    ),
    _Override(
        "zoom.style is operator",
        lambda preset: preset.zoom.style == "operator",
        _keys("zoom.max_step_mm", "zoom.scale", "zoom.key_spacing_s"),
    ),
    _Override(
        "focus.style is autofocus",
        lambda preset: preset.focus.style == "autofocus",
        _keys("focus.m??_alpha", "focus.max_step", "focus.key_spacing_s"),
    ),
    _Override(
        "render.quality is reference",
        lambda preset: preset.render.quality == "reference",
        _keys("render.bake*", "render.sharing"),
        ("video", "board"),
    ),
    _Override(
        "render.bake is never",
        lambda preset: preset.render.bake == "never",
        _keys("render.bake_memory_mb"),
        ("video", "board"),
    ),
    _Override(
        "multicam.placement is keep",
        lambda preset: preset.multicam.placement == "keep",
        _keys("multicam.cameras", "multicam.height_m", "multicam.view_deg", "scene.up"),
        ("multicam",),
    ),
    _Override(
        "multicam.distortion is none",
        lambda preset: preset.multicam.distortion == "none",
        _keys("multicam.corner_shift"),
        ("multicam",),
    ),
)


def ignored_settings(preset: Preset, job: Job) -> list[str]:
    """Notes that name what the user set and `job` will not use. `video` is `render`, `plan` and `batch`."""
    notes, chosen = [], preset.chosen & _USED[job]
    if unused := preset.chosen - chosen:
        notes.append(f"{_NAMES[job]} ignores {_listed(unused)}")
    for override in _OVERRIDES:
        if job in override.jobs and override.holds(preset) and (unused := chosen & override.unused):
            notes.append(
                f"{override.reason}, so {_listed(unused)} {'is' if len(unused) == 1 else 'are'} ignored"
            )
            chosen -= unused
    return notes


def _listed(keys: Iterable[str]) -> str:
    return ", ".join(sorted(keys, key=list(SETTINGS).index))
