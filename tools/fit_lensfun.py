"""Fits all of Lensfun's lenses into the catalog that the package ships: `python -m tools.fit_lensfun`.

Lensfun scales its corrected picture so that the middle of the long edges stays put, which magnifies or
shrinks the centre. K's focal length is the one at the centre, so that scale is divided out before the fit.
The nominal focal length belongs to the corrected picture, so the real one is that times the scale.

A fisheye's corrected picture has its named projection, and the fit takes in both steps.
"""

import gzip
import json
import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, replace
from itertools import pairwise
from typing import Any

import lensfunpy
import numpy as np

from influx_addon.arrays import Floats
from influx_addon.errors import InfluxError
from influx_addon.formats.lensfun import CATALOG, name_words
from influx_addon.optics.lens_profile import LensProfile, Row
from influx_addon.optics.models.opencv import distort
from influx_addon.optics.models.opencv_fisheye import image_radius

CREDIT = "Fitted to the Lensfun database (lensfun.github.io), by its contributors, CC BY-SA 3.0"

_FULL_FRAME_MM = 36.0
_WIDTH_PX, _HEIGHT_PX = 901, 601  # odd, so that the centre is a pixel's centre
_CORNER = np.hypot(1 / 2, 1 / 3)  # of a 3:2 frame, in widths
_ROWS_PER_DOUBLING = 6
_CHECKS_PER_ROW = 8
_MINIMAX_ROUNDS = 60
# Lensfun does not say where an image circle ends, and outside it its polynomials are arbitrary.
_FISHEYE_FITTED_RAD = np.radians(92)
_FISHEYES: dict[str, tuple[str, Callable[[Floats], Floats]]] = {
    "FISHEYE": ("equidistant", lambda radius: radius),
    "FISHEYE_EQUISOLID": ("equisolid", lambda radius: 2 * np.arcsin(np.minimum(radius / 2, 1))),
    "FISHEYE_STEREOGRAPHIC": ("stereographic", lambda radius: 2 * np.arctan(radius / 2)),
}
"""By Lensfun's type: the projection, and the angle of the ray that it puts so many focal lengths out."""


def measurements() -> list[list[Any]]:
    """For each lens, Lensfun's entries: one for each sensor that it was measured on."""
    groups = defaultdict(list)
    # Without the machine's own Lensfun files, the catalog is the same everywhere.
    for lens in lensfunpy.Database(load_common=False).lenses:
        groups[name_words(_full_name(lens))].append(lens)
    return [groups[words] for words in sorted(groups)]


def catalog_entry(measured: list[Any]) -> dict[str, Any]:
    """A lens's names, and its profile on the largest sensor or the reason that it has none."""
    lens = min(measured, key=lambda lens: (not lens.calib_distortion, _is_dubious(lens), lens.crop_factor))
    names = {"name": _full_name(lens), "models": sorted({each.model for each in measured})}
    try:
        return {**names, "profile": asdict(fit_lens(lens))}
    except InfluxError as error:
        return {**names, "refusal": str(error)}


def _is_dubious(lens: Any) -> bool:
    """A fisheye that was measured past its image circle, with its hood cut off, has a centre far off scale."""
    return lens.type.name in _FISHEYES and any(abs(sum(each.terms)) > 0.3 for each in lens.calib_distortion)


def _full_name(lens: Any) -> str:
    has_maker = lens.model.casefold().startswith(lens.maker.split()[0].casefold())
    return lens.model if has_maker else f"{lens.maker} {lens.model}"


def fit_lens(lens: Any) -> LensProfile:
    if lens.type.name not in ("RECTILINEAR", *_FISHEYES):
        raise InfluxError(f"{_full_name(lens)} is neither rectilinear nor a fisheye. Choose another lens.")
    if not lens.calib_distortion:
        raise InfluxError(f"Lensfun has no distortion data for {_full_name(lens)}. Choose another lens.")
    width_mm = round(_FULL_FRAME_MM / lens.crop_factor, 2)
    measured_mm = np.unique([round(entry.focal, 2) for entry in lens.calib_distortion])
    if lens.type.name in _FISHEYES:
        return _fit_fisheye(lens, width_mm, measured_mm)
    rows = tuple(_fit_row(lens, width_mm, lfl) for lfl in _subdivide(measured_mm, _ROWS_PER_DOUBLING))
    profile = LensProfile(_full_name(lens), CREDIT, width_mm, 0.0, rows)
    error = 0.0
    for lfl_mm in _subdivide(measured_mm, _ROWS_PER_DOUBLING * _CHECKS_PER_ROW):
        if profile.folds(lfl_mm, width_mm, width_mm * 2 / 3):
            raise InfluxError(
                f"{profile.name} bends too much at {lfl_mm:g} mm for k1 and k2, whose best fit folds "
                "inside the frame. Choose another lens."
            )
        ideal, real = _lensfun_radii(lens, lfl_mm)
        focal = lfl_mm / width_mm
        fitted = focal * distort(np.outer(ideal / focal, [1, 0]), profile.coefficients(lfl_mm))[:, 0]
        error = max(error, np.abs(fitted - real).max())
    scales = _focal_scales(lens, np.array(rows)[:, 0])
    return replace(profile, fit_error=float(f"{error:.3g}"), focal_scales=scales)


def _fit_fisheye(lens: Any, width_mm: float, measured_mm: Floats) -> LensProfile:
    rows, scales = [], []
    for lfl_mm in _subdivide(measured_mm, 2 * _ROWS_PER_DOUBLING):
        angles, real = _fisheye_radii(lens, lfl_mm, width_mm)
        focal, *terms = _minimax(angles[:, None] ** [1, 3, 5, 7, 9], real)
        k1, k2, k3, k4 = (float(f"{term / focal:.6g}") for term in terms)
        rows.append((lfl_mm, k1, k2, k3, k4))
        scales.append(round(float(focal * width_mm / lfl_mm), 5))
    projection = _FISHEYES[lens.type.name][0]
    profile = LensProfile(_full_name(lens), CREDIT, width_mm, 0.0, tuple(rows), tuple(scales), projection)
    error = 0.0
    for lfl_mm in _subdivide(measured_mm, _ROWS_PER_DOUBLING * _CHECKS_PER_ROW):
        if profile.folds(lfl_mm, width_mm, width_mm * 2 / 3):
            raise InfluxError(f"Lensfun's {profile.name} folds at {lfl_mm:g} mm. Choose another lens.")
        angles, real = _fisheye_radii(lens, lfl_mm, width_mm)
        focal = lfl_mm * profile.focal_scale(lfl_mm) / width_mm
        error = max(error, np.abs(focal * image_radius(angles, profile.coefficients(lfl_mm)) - real).max())
    return replace(profile, fit_error=float(f"{error:.3g}"))


def _fisheye_radii(lens: Any, lfl_mm: float, width_mm: float) -> tuple[Floats, Floats]:
    """Rays' angles from the axis, and their radii in image widths."""
    ideal, real = _lensfun_radii(lens, lfl_mm)
    angles = _FISHEYES[lens.type.name][1](ideal * width_mm / _real_focal_mm(lens, lfl_mm))
    return angles[angles < _FISHEYE_FITTED_RAD], real[angles < _FISHEYE_FITTED_RAD]


def _focal_scales(lens: Any, lfl_mm: Floats) -> tuple[float, ...]:
    real_mm = np.array([_real_focal_mm(lens, lfl) for lfl in lfl_mm])
    centre = np.array([_centre_scale(lens, lfl) for lfl in lfl_mm])
    # Past its last measured focal length Lensfun repeats that one, as if the lens did not zoom. Its ratio holds.
    repeats = np.isclose(real_mm[:, None], real_mm, rtol=1e-4)
    ratios = real_mm / (lfl_mm * centre)
    measured = np.where(repeats, np.abs(np.log(ratios)), np.inf).argmin(axis=1)
    return tuple((ratios[measured] * centre).round(5).tolist())


def _real_focal_mm(lens: Any, lfl_mm: float) -> float:
    """The focal length at the centre. A few lenses have a measured one, which lensfunpy does not hand out.

    It shows in a change of projection: a ray at f·sin θ in an orthographic picture is at f·tan θ in the lens's,
    or where a fisheye's projection has it.
    """
    modifier = lensfunpy.Modifier(lens, lens.crop_factor, _WIDTH_PX, _HEIGHT_PX)
    target, flags = lensfunpy.LensType.FISHEYE_ORTHOGRAPHIC, lensfunpy.ModifyFlags.GEOMETRY
    modifier.initialize(lfl_mm, 8.0, scale=1.0, targeom=target, flags=flags)
    pitch_mm = _FULL_FRAME_MM / lens.crop_factor / (_WIDTH_PX - 1)
    centre_x, centre_y, sine = _WIDTH_PX // 2, _HEIGHT_PX // 2, round(lfl_mm / pitch_mm / 2)
    tangent = float(modifier.apply_geometry_distortion(centre_x, centre_y + sine, 1, 1)[0, 0, 1]) - centre_y
    if lens.type.name == "RECTILINEAR":
        focal_px = sine * tangent / math.sqrt(tangent**2 - sine**2)
    else:
        focals = sine * np.geomspace(1, 20, 200_001)
        gaps = np.sin(_FISHEYES[lens.type.name][1](tangent / focals)) * focals - sine
        focal_px = float(focals[np.abs(gaps).argmin()])
    return pitch_mm * focal_px * _centre_scale(lens, lfl_mm)


def _centre_scale(lens: Any, lfl_mm: float) -> float:
    model = lens.interpolate_distortion(lfl_mm)
    return 1.0 if model.model.name == "POLY5" else float(1 - sum(model.terms))


def _subdivide(measured_mm: Floats, per_doubling: int) -> list[float]:
    """The measured focal lengths, and enough between them to have `per_doubling` in each doubling."""
    lengths = set(measured_mm.tolist())
    for low, high in pairwise(measured_mm):
        steps = int(np.ceil(per_doubling * np.log2(high / low)))
        lengths.update(np.geomspace(low, high, steps + 1).round(2).tolist())
    return sorted(lengths)


def _fit_row(lens: Any, width_mm: float, lfl_mm: float) -> Row:
    ideal, real = _lensfun_radii(lens, lfl_mm)
    solution = _minimax(ideal[:, None] ** [3, 5], real - ideal)
    k1, k2 = (float(f"{k:.5g}") for k in solution * (lfl_mm / width_mm) ** np.array([2, 4]))
    return (lfl_mm, k1, k2, 0.0, 0.0)


def _minimax(terms: Floats, shift: Floats) -> Floats:
    """The weights of the terms with the smallest worst error, by Lawson's reweighted least squares."""
    weights = np.ones_like(shift)
    for _ in range(_MINIMAX_ROUNDS):
        root = np.sqrt(weights)
        solution = np.linalg.lstsq(terms * root[:, None], shift * root, rcond=None)[0]
        weights *= np.abs(terms @ solution - shift) + 1e-12
        weights /= weights.max()
    return solution


def _lensfun_radii(lens: Any, lfl_mm: float) -> tuple[Floats, Floats]:
    """A pinhole's radii and the lens's, in image widths, from the centre to the corner of a 3:2 frame."""
    # Only the Modifier knows the shape of the sensor that the lens was measured on.
    modifier = lensfunpy.Modifier(lens, lens.crop_factor, _WIDTH_PX, _HEIGHT_PX)
    modifier.initialize(lfl_mm, 8.0, scale=1.0, flags=lensfunpy.ModifyFlags.DISTORTION)
    centre_x, centre_y, width = _WIDTH_PX // 2, _HEIGHT_PX // 2, _WIDTH_PX - 1
    # A line of pixels, run on past the frame's edge, crosses every radius. It is a column because along a
    # row Lensfun's results stray from its own formula by up to 0.2 px.
    column = modifier.apply_geometry_distortion(centre_x, centre_y, 1, width)
    corrected = np.arange(width) / width
    real = corrected if column is None else (column[:, 0, 1].astype(float) - centre_y) / width
    inside = np.logical_and.accumulate((real <= _CORNER) & (np.gradient(real) > 0))
    return corrected[inside] * _centre_scale(lens, lfl_mm), real[inside]


if __name__ == "__main__":
    lenses = [catalog_entry(measured) for measured in measurements()]
    CATALOG.write_bytes(gzip.compress(json.dumps({"credit": CREDIT, "lenses": lenses}).encode(), mtime=0))
    print(f"{sum('profile' in lens for lens in lenses)} of {len(lenses)} lenses fitted: {CATALOG}")
