import json
from pathlib import Path

import cv2
import lensfunpy
import numpy as np
import pytest
import yaml

from influx_addon.errors import InfluxError
from influx_addon.formats.lensfun import lensfun_profile, lensfun_profiles
from influx_addon.preset.kinds import Profile
from tools.fit_lensfun import catalog_entry, fit_lens, measurements

PRESETS = Path(__file__).parents[2] / "presets"
BUNDLED = ["canon-24-70", "nikon-14-24", "olympus-12-40", "sigma-18-35", "sony-70-200"]
CANON = "Canon EF 24-70mm f/2.8L II USM"


@pytest.fixture(scope="module")
def database():
    return lensfunpy.Database(load_common=False)


def test_a_cubic_lens_gives_the_k1_worked_by_hand():
    # Lensfun: r·(1 - k + k·r²) with k = -0.01343 at 14 mm, and r in units of 12 mm.
    # A ray of slope s has r = 14 s / 12, so the focal length is 14·(1 - k).
    k = -0.01343
    found = lensfun_profile("Nikon AF-S Zoom-Nikkor 14-24mm f/2.8G ED").coefficients(14.0)
    np.testing.assert_allclose(found, [k / (1 - k) * (14 / 12) ** 2, 0, 0, 0], atol=2e-5)


@pytest.mark.parametrize(
    ("name", "lfl_mm", "real_mm"),
    [
        # The database's a, b and c, in Lensfun's formula LFL·(1 - a - b - c).
        ("Olympus M.Zuiko Digital ED 12-40mm f/2.8 Pro", 12, 12 * (1 - 0.03659 + 0.11322 - 0.0294)),
        ("Olympus M.Zuiko Digital ED 12-40mm f/2.8 Pro", 40, 40 * (1 - 0.00408)),
        ("Nikon AF-S Zoom-Nikkor 14-24mm f/2.8G ED", 14, 14 * (1 + 0.01343)),
        # The database's own real-focal-length.
        ("Sigma 18-200mm f/3.5-6.3 DC", 53, 51.06),
    ],
)
def test_the_focal_length_is_lensfuns_real_one(name, lfl_mm, real_mm):
    assert lfl_mm * lensfun_profile(name).focal_scale(lfl_mm) == pytest.approx(real_mm, rel=2e-5)


def test_a_zoom_whose_real_focal_length_was_measured_at_one_end_still_zooms(database):
    lens = next(lens for lens in database.lenses if "10-20mm f/3.5" in lens.model and lens.crop_factor > 1.6)
    wide, long = fit_lens(lens).focal_scale(np.array([10, 20]))
    assert (wide, long) == (pytest.approx(10.02 / 10, rel=2e-5), pytest.approx(1, abs=0.01))


@pytest.mark.parametrize(
    ("model", "width_mm"),
    [
        (CANON, 36),
        ("Olympus M.Zuiko Digital ED 12-40mm f/2.8 Pro", 18),
        ("XF18-55mmF2.8-4 R LM OIS", 36 / 1.529),
    ],
)
def test_the_fit_error_is_the_worst_distance_from_lensfun_over_frame_and_zoom(database, model, width_mm):
    profile = lensfun_profile(model)
    assert profile.sensor_width_mm == pytest.approx(width_mm, abs=0.01)
    lens = next(lens for lens in database.lenses if lens.model == model)
    width, centre, worst = 1200, np.array([600, 400]), 0
    # Barrel draws in points from beyond the frame, so the points reach further than it.
    corrected = np.random.default_rng(0).integers(-centre - 100, centre + 100, (1500, 2))
    for lfl in np.geomspace(profile.min_mm, profile.max_mm, 25):
        modifier = lensfunpy.Modifier(lens, lens.crop_factor, 1201, 801)
        modifier.initialize(lfl, 8, scale=1, flags=lensfunpy.ModifyFlags.DISTORTION)
        real = (
            np.array([modifier.apply_geometry_distortion(*at, 1, 1)[0, 0] for at in corrected + centre])
            - centre
        )
        centre_scale = (modifier.apply_geometry_distortion(600, 401, 1, 1)[0, 0, 1] - 400).item()
        assert centre_scale == pytest.approx(1 - sum(lens.interpolate_distortion(lfl).terms), abs=5e-4)
        inside = (np.abs(real) <= centre).all(axis=-1)
        assert profile.focal_scale(lfl) == pytest.approx(centre_scale, abs=3e-3)
        focal = lfl * profile.focal_scale(lfl) / profile.sensor_width_mm * width
        rays = cv2.convertPointsToHomogeneous(corrected[inside] * centre_scale / focal)
        K = np.diag([focal, focal, 1])
        ours = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), K, profile.coefficients(lfl))[0][:, 0]
        worst = max(worst, np.linalg.norm(ours - real[inside], axis=-1).max() / width)
    assert worst == pytest.approx(profile.fit_error, rel=0.1)


@pytest.mark.parametrize("name", [CANON.upper(), "canon ef 24-70 mm F2.8 L II usm", "canon 24-70 2.8 II"])
def test_case_spacing_and_words_that_decide_nothing_do_not_matter(name):
    assert lensfun_profile(name) == lensfun_profile(CANON)
    assert (lensfun_profile(name).min_mm, lensfun_profile(name).max_mm) == (24, 70)


def test_a_lens_measured_on_two_sensors_takes_the_larger():
    assert lensfun_profile("Canon EF 24-105mm f/4L IS USM").sensor_width_mm == 36


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Cannon EF 24-70mm f/2.8L II USM", f"has no lens .* closest: {CANON}"),
        ("Canon EF 24-70mm", "lenses match .* closest: Canon EF 24-70mm"),
        ("Sigma 35mm f/1.8 DC HSM", "has no lens"),
        ("", "lenses match"),
    ],
)
def test_an_unknown_or_ambiguous_name_is_refused_with_the_closest(name, message):
    with pytest.raises(InfluxError, match=message):
        lensfun_profile(name)


@pytest.mark.parametrize(
    ("model", "projection"),
    [
        ("Olympus M.Zuiko Digital ED 8mm f/1.8 Fisheye Pro", "equisolid"),
        ("Samyang 12mm f/2.8 Fish-Eye ED AS NCS", "stereographic"),
        ("Samyang 7.5mm f/3.5 UMC Fish-eye MFT", "equidistant"),
    ],
)
def test_a_fisheye_puts_rays_where_lensfun_does(database, model, projection):
    profile, lens = lensfun_profile(model), next(lens for lens in database.lenses if lens.model == model)
    assert (profile.projection, profile.model.name) == (projection, "OPENCV_FISHEYE")
    lfl, pitch_mm = profile.min_mm, profile.sensor_width_mm / 1200
    modifier = lensfunpy.Modifier(lens, lens.crop_factor, 1201, 801)
    flags = lensfunpy.ModifyFlags.DISTORTION | lensfunpy.ModifyFlags.GEOMETRY
    modifier.initialize(lfl, 8, scale=1, targeom=lensfunpy.LensType.RECTILINEAR, flags=flags)
    flat = np.array([50, 200, 500, 1000, 2500])
    expected = [modifier.apply_geometry_distortion(600, 400 + int(y), 1, 1)[0, 0, 1] - 400 for y in flat]
    focal = lfl * profile.focal_scale(lfl) / pitch_mm
    plane = np.column_stack([0 * flat, flat * pitch_mm / lfl])[None]
    ours = cv2.fisheye.distortPoints(plane, np.diag([focal, focal, 1]), profile.coefficients(lfl))[0, :, 1]
    assert ours == pytest.approx(expected, abs=0.2)


def test_panoramic_and_unmeasured_lenses_are_refused(database):
    with pytest.raises(InfluxError, match="neither rectilinear nor a fisheye"):
        lensfun_profile("Panoramic 10-100mm")
    measured = {lens.model for lens in database.lenses if lens.calib_distortion}
    bare = next(
        lens for lens in database.lenses if lens.model not in measured and lens.type.name == "RECTILINEAR"
    )
    with pytest.raises(InfluxError, match="no distortion data"):
        lensfun_profile(bare.model)


def test_the_catalog_holds_what_the_fit_gives():
    entries = [entry for measured in measurements()[::130] if "profile" in (entry := catalog_entry(measured))]
    assert len(entries) >= 6
    for entry in entries:
        shipped = lensfun_profile(entry["name"])
        np.testing.assert_allclose(shipped.rows, entry["profile"]["rows"], rtol=1e-3, atol=1e-4)
        np.testing.assert_allclose(shipped.focal_scales, entry["profile"]["focal_scales"], atol=2e-5)


def test_every_listed_lens_can_be_saved_in_a_preset():
    assert len(lensfun_profiles()) > 1000
    for profile in lensfun_profiles():
        assert Profile().parse(json.loads(json.dumps(Profile().dump(profile)))) == profile


@pytest.mark.parametrize("preset", BUNDLED)
def test_a_bundled_lens_is_what_lensfun_gives(preset):
    saved = yaml.safe_load((PRESETS / f"{preset}.yaml").read_text(encoding="utf-8"))["lens"]["profile"]
    profile = lensfun_profile(saved["name"])
    assert (saved["name"], saved["credit"]) == (profile.name, profile.credit)
    assert "CC BY-SA 3.0" in saved["credit"]
    assert saved["sensor_width_mm"] == profile.sensor_width_mm
    assert saved["fit_error"] == pytest.approx(profile.fit_error, rel=0.02)
    np.testing.assert_allclose(saved["rows"], profile.rows, rtol=1e-3, atol=1e-4)
    np.testing.assert_allclose(saved["focal_scales"], profile.focal_scales, atol=2e-5)
