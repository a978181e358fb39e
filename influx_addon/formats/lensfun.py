"""Named lenses: Lensfun's measured distortion, fitted with the coefficients that the labels hold.

Lensfun scales its corrected picture so that the middle of the long edges stays put, which magnifies or
shrinks the centre. K's focal length is the one at the centre, so that scale is divided out before the fit.
The nominal focal length belongs to the corrected picture, so the real one is that times the scale.
"""

import difflib
import math
import re
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import InfluxError
from ..optics.lens_profile import LensProfile, Row
from ..optics.models.opencv import distort

CREDIT = "Fitted to the Lensfun database (lensfun.github.io), by its contributors, CC BY-SA 3.0"

_FULL_FRAME_MM = 36.0
_WIDTH_PX, _HEIGHT_PX = 901, 601  # odd, so that the centre is a pixel's centre
_CORNER = np.hypot(1 / 2, 1 / 3)  # of a 3:2 frame, in widths
_ROWS_PER_DOUBLING = 6
_CHECKS_PER_ROW = 8
_MINIMAX_ROUNDS = 60


@cache
def lensfun_profile(name: str) -> LensProfile:
    """The lens of this name, over the focal lengths and on the largest sensor that Lensfun measured."""
    try:
        import lensfunpy
    except ImportError:
        raise InfluxError(
            f"Looking up the lens {name!r} needs lensfunpy, which this Python lacks. "
            "Use a bundled lens preset, or one that the influx-rig command has saved."
        ) from None
    # Without the machine's own Lensfun files, a name gives the same lens everywhere.
    database = lensfunpy.Database(load_common=False)
    return _fit_lens(_find_lens(database.lenses, name))


def _full_name(lens: Any) -> str:
    has_maker = lens.model.casefold().startswith(lens.maker.split()[0].casefold())
    return lens.model if has_maker else f"{lens.maker} {lens.model}"


def _words(name: str) -> tuple[str, ...]:
    """Numbers, ranges and runs of letters, so that `XF18-55mmF2.8` equals `xf 18-55 mm f/2.8`."""
    return tuple(re.findall(r"\d+(?:[.-]\d+)*|mm|[^\W\d_]+|\+", name.casefold()))


def _find_lens(lenses: list[Any], name: str) -> Any:
    wanted = _words(name)
    matches = [lens for lens in lenses if wanted in (_words(_full_name(lens)), _words(lens.model))]
    matches = matches or [lens for lens in lenses if set(wanted) <= set(_words(_full_name(lens)))]
    found = {_words(_full_name(lens)) for lens in matches}
    if len(found) != 1:
        names = {" ".join(_words(_full_name(lens))): _full_name(lens) for lens in matches or lenses}
        closest = difflib.get_close_matches(" ".join(wanted), names, n=3, cutoff=0)
        fault = f"{len(found)} Lensfun lenses match {name!r}" if found else f"Lensfun has no lens {name!r}"
        raise InfluxError(f"{fault}. The closest: {'; '.join(names[key] for key in closest)}.")
    lens = min(matches, key=lambda lens: (not lens.calib_distortion, lens.crop_factor))
    if lens.type.name != "RECTILINEAR":
        raise InfluxError(
            f"{_full_name(lens)} is a fisheye or panoramic lens, which k1, k2, p1 and p2 cannot describe. "
            "Choose a rectilinear lens."
        )
    if not lens.calib_distortion:
        raise InfluxError(f"Lensfun has no distortion data for {_full_name(lens)}. Choose another lens.")
    return lens


def _fit_lens(lens: Any) -> LensProfile:
    width_mm = round(_FULL_FRAME_MM / lens.crop_factor, 2)
    measured_mm = np.unique([round(entry.focal, 2) for entry in lens.calib_distortion])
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

    It shows in a change of projection: a ray at f·sin θ in an orthographic picture is at f·tan θ in the lens's.
    """
    import lensfunpy

    modifier = lensfunpy.Modifier(lens, lens.crop_factor, _WIDTH_PX, _HEIGHT_PX)
    target, flags = lensfunpy.LensType.FISHEYE_ORTHOGRAPHIC, lensfunpy.ModifyFlags.GEOMETRY
    modifier.initialize(lfl_mm, 8.0, scale=1.0, targeom=target, flags=flags)
    pitch_mm = _FULL_FRAME_MM / lens.crop_factor / (_WIDTH_PX - 1)
    centre_x, centre_y, sine = _WIDTH_PX // 2, _HEIGHT_PX // 2, round(lfl_mm / pitch_mm / 2)
    tangent = float(modifier.apply_geometry_distortion(centre_x, centre_y + sine, 1, 1)[0, 0, 1]) - centre_y
    return pitch_mm * sine * tangent / math.sqrt(tangent**2 - sine**2) * _centre_scale(lens, lfl_mm)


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
    """The k1 and k2 with the smallest worst error, by Lawson's reweighted least squares."""
    ideal, real = _lensfun_radii(lens, lfl_mm)
    terms, shift = ideal[:, None] ** [3, 5], real - ideal
    weights = np.ones_like(shift)
    for _ in range(_MINIMAX_ROUNDS):
        root = np.sqrt(weights)
        solution = np.linalg.lstsq(terms * root[:, None], shift * root, rcond=None)[0]
        weights *= np.abs(terms @ solution - shift) + 1e-12
        weights /= weights.max()
    k1, k2 = (float(f"{k:.5g}") for k in solution * (lfl_mm / width_mm) ** np.array([2, 4]))
    return (lfl_mm, k1, k2, 0.0, 0.0)


def _lensfun_radii(lens: Any, lfl_mm: float) -> tuple[Floats, Floats]:
    """A pinhole's radii and the lens's, in image widths, from the centre to the corner of a 3:2 frame."""
    import lensfunpy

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
