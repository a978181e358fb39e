"""How settings bear on each other: which contradict, which a real lens implies, and which go unused."""

from collections.abc import Mapping
from typing import Any

from ..errors import InfluxError
from ..optics.lens_profile import LensProfile
from ..optics.lut import Lut
from ..optics.models import OPENCV, OPENCV_FISHEYE
from .kinds import COEFFICIENTS, RealLens, coefficients_for
from .schema import SETTINGS, Preset
from .sections.declaration import Pair

_MEASURED = {"lens.breathing": (1.0, 1.0), "lens.decentring": (0.0, 0.0)}
_MODELS = {"perspective": OPENCV, "fisheye": OPENCV_FISHEYE}
_DRAWN_FISHEYE_DEG = (110.0, 200.0)


def check(preset: Preset, places: Mapping[str, str] | None = None) -> Preset:
    """Refuse settings that contradict each other. `places` says where keys were set, latest last."""

    def refuse(message: str, *keys: str) -> InfluxError:
        found = [place for key, place in (places or {}).items() if key in keys]
        return InfluxError(f"{found[-1]}: {message}" if found else message)

    for low, high in (("zoom.min_mm", "zoom.max_mm"), ("focus.min_alpha", "focus.max_alpha")):
        a, b = SETTINGS[low].of(preset), SETTINGS[high].of(preset)
        if a > b:
            raise refuse(f"{low} is {a:g}, above {high} ({b:g})", low, high)
    zoom, held, profile = preset.zoom, preset.focus.distance_m, preset.lens.profile
    if held is not None and held < zoom.max_mm / 500:
        raise refuse(
            f"focus.distance_m is {held:g}, but a {zoom.max_mm:g} mm lens focuses no closer than "
            f"{zoom.max_mm / 500:g} m",
            "focus.distance_m",
        )
    for model in _MODELS:
        own = _MODELS[model].coefficients
        others = [name for name in COEFFICIENTS if name not in own]
        if model in preset.lens.model and any(coefficients_for(preset.lens.distortion, others)):
            raise refuse(
                f"a {model} lens has only {', '.join(own)}. Leave {' and '.join(others)} out of "
                "lens.distortion, or change lens.model.",
                "lens.distortion",
                "lens.model",
            )
    if isinstance(profile, RealLens):
        if preset.lens.model != (model := _model_of(profile)):
            raise refuse(
                f"{profile.name} is a {model} lens. Set lens.model to {model} or lens.profile to thin.",
                "lens.model",
                "lens.profile",
            )
        if preset.lens.distortion != "none":
            raise refuse(
                f"{profile.name} has its own distortion. Set lens.distortion to none or lens.profile to thin.",
                "lens.distortion",
                "lens.profile",
            )
        if zoom.min_mm < profile.min_mm - 1e-4 or zoom.max_mm > profile.max_mm + 1e-4:
            raise refuse(
                f"the zoom runs from {zoom.min_mm:g} to {zoom.max_mm:g} mm, but {profile.name} covers only "
                f"{profile.min_mm:g} to {profile.max_mm:g} mm",
                "zoom.min_mm",
                "zoom.max_mm",
            )
    if isinstance(profile, Lut):
        for key, value in _MEASURED.items():
            if SETTINGS[key].of(preset) != value:
                raise refuse(
                    f"{profile.name} is measured, so {key} must stay {value[0]:g}", key, "lens.profile"
                )
    styles = preset.path.style if isinstance(preset.path.style, tuple) else (preset.path.style,)
    for style, name in (("orbit", "an orbit"), ("tripod", "a tripod")):
        if preset.path.waypoints and style in styles:
            raise refuse(f"{name} cannot follow path.waypoints. Choose another path.style.", "path.waypoints")
    return preset


def implied_by(profile: RealLens) -> dict[str, Any]:
    """The settings that choosing a real lens brings with it."""
    return {
        "zoom.min_mm": profile.min_mm,
        "zoom.max_mm": profile.max_mm,
        "sensor.width_mm": (profile.sensor_width_mm,) * 2,
        "lens.model": _model_of(profile),
        "lens.distortion": "none",
        **(_MEASURED if isinstance(profile, Lut) else {}),
    }


def named_coefficients(distortion: Any, model: Any) -> Any:
    """A typed list of four, as OpenCV prints one, by the names that the lens's model gives them."""
    if not (isinstance(distortion, list) and len(distortion) == 4):
        return distortion
    return dict(zip(_MODELS.get(model, OPENCV).coefficients, distortion, strict=True))


def fisheye_views_deg(preset: Preset) -> Pair | None:
    """What a fisheye's field of view is drawn from, or None if it follows the zoom or there is no such lens."""
    lens = preset.lens
    if "fisheye" not in lens.model or lens.profile != "thin":
        return None
    return lens.fisheye_view_deg or (None if lens.model == "fisheye" else _DRAWN_FISHEYE_DEG)


def _model_of(profile: RealLens) -> str:
    return "fisheye" if isinstance(profile, LensProfile) and not profile.model.perspective else "perspective"
