import itertools

import lensfunpy
import numpy as np
import pytest

from influx_addon.optics.cameras import Camera
from influx_addon.optics.sampled_lens import sample_profile


def corner_bends(min_mm, max_mm, lfl_mm, count=40):
    """Each drawn lens's outward shift of a full-frame corner, as a fraction of its radius."""
    rng = np.random.default_rng(0)
    k = np.array([sample_profile(rng, min_mm, max_mm, 36, 24).coefficients(lfl_mm) for _ in range(count)])
    r2 = (18**2 + 12**2) / lfl_mm**2
    return k[..., 0] * r2 + k[..., 1] * r2**2


@pytest.mark.parametrize(("min_mm", "max_mm"), [(8, 100), (24, 70), (70, 200)])
def test_a_zoom_goes_smoothly_from_barrel_to_pincushion(min_mm, max_mm):
    bends = corner_bends(min_mm, max_mm, np.geomspace(min_mm, max_mm, 200), count=10)
    assert (bends[:, 0] < 0).all()
    assert (bends[:, -1] > 0).all()
    assert (np.diff(bends) > 0).all()
    assert np.abs(np.diff(bends, 2)).max() < 2e-4


def test_a_prime_is_barrel_if_wide_and_pincushion_if_long():
    assert (corner_bends(20, 20, 20.0, count=10) < 0).all()
    assert (corner_bends(200, 200, 200.0, count=10) > 0).all()


def test_the_typical_bend_is_that_of_lensfuns_standard_zooms_all_along_the_ring():
    def measured_bend(lens, travel):
        a, b, c = lens.interpolate_distortion(
            lens.min_focal * (lens.max_focal / lens.min_focal) ** travel
        ).terms
        r = np.hypot(1, 1.5)  # Lensfun's unit is half the frame's height
        return (a * r**3 + b * r**2 + c * r) / (1 - a - b - c)

    database = lensfunpy.Database(load_common=False)
    zooms = [
        lens
        for lens in database.lenses
        if 20 < lens.min_focal * lens.crop_factor < 40
        and 2 < lens.max_focal / lens.min_focal < 5
        and len(lens.calib_distortion) > 3
        and all(entry.model.name == "PTLENS" for entry in lens.calib_distortion)
    ]
    travels = np.linspace(0, 1, 5)
    low, high = np.percentile([[measured_bend(lens, t) for t in travels] for lens in zooms], [25, 75], axis=0)
    typical = np.median(corner_bends(24, 84, 24 * 3.5**travels), axis=0)
    assert len(zooms) > 100
    assert (low < typical).all()
    assert (typical < high).all()


@pytest.mark.parametrize(("min_mm", "max_mm"), [(8, 100), (8, 8), (8, 8.001), (4, 1000)])
def test_no_draw_folds_with_the_principal_point_off_centre(min_mm, max_mm):
    rng = np.random.default_rng(1)
    lfl_mm = np.geomspace(min_mm, max_mm, 10)
    offsets = list(itertools.product([0.45, 0.55], repeat=2))
    K = np.array(
        [[[[40 * f, 0, 1280 * u], [0, 40 * f, 720 * v], [0, 0, 1]] for f in lfl_mm] for u, v in offsets]
    )
    for _ in range(15):
        coefficients = sample_profile(rng, min_mm, max_mm, 32, 18).coefficients(lfl_mm)
        assert not Camera(K, coefficients, (1280, 720)).folds().any()
        assert 0 < np.abs(coefficients[0, 2:]).max() < 1e-3


def test_a_seed_repeats_its_lens():
    first, again, other = (sample_profile(np.random.default_rng(seed), 8, 100, 32, 18) for seed in (1, 1, 2))
    assert first == again != other
