import cv2
import numpy as np
import pytest
from sensor_measures import srgb_light

from influx_addon.optics.sensor.processing import Kernels
from influx_addon.optics.sensor.pyramid import double, halve, with_glare
from influx_addon.optics.sensor.response import light_of_levels, tone_curve


def photo():
    rng = np.random.default_rng(0)
    colours = cv2.resize(rng.uniform(40, 215, (5, 7, 3)), (123, 77), interpolation=cv2.INTER_CUBIC)
    return (colours + rng.normal(0, 12, (77, 123, 1))).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("place", [(200, 300), (201, 303), (230, 317)])
@pytest.mark.parametrize("spread", [lambda x: double(halve(x), x.shape), lambda x: with_glare(x, 0.5)])
def test_glare_and_halved_chroma_keep_a_points_light_and_its_centroid(place, spread):
    light = np.zeros((501, 640), np.float32)
    light[place] = 1
    moments = cv2.moments(np.ascontiguousarray(result := spread(light)))
    assert result[place] < 0.6
    assert moments["m00"] == pytest.approx(1, abs=1e-4)
    assert (moments["m01"], moments["m10"]) == pytest.approx(place, abs=0.01)


@pytest.mark.parametrize("headroom", [0, 0.5, 3, 8])
def test_the_tone_curve_is_srgb_up_to_half_of_white_and_clips_at_its_headroom(headroom):
    levels = np.arange(188 if headroom else 256)
    assert tone_curve(srgb_light(levels), headroom) == pytest.approx(levels, abs=1e-3)
    assert tone_curve(np.array([1, 50]) * 2.0**headroom, headroom) == pytest.approx(255)
    assert tone_curve(light_of_levels(headroom), headroom) == pytest.approx(np.arange(256), abs=1e-2)


@pytest.mark.parametrize("quality", [15, 50, 85])
def test_compression_loses_what_libjpeg_loses(quality):
    image = photo()
    _, data = cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])
    theirs = cv2.imdecode(data, cv2.IMREAD_COLOR_RGB).astype(float) - image
    ours = Kernels().jpeg(image, quality).astype(float) - image
    assert ours.std() == pytest.approx(theirs.std(), rel=0.05)
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.9


def test_sharpening_is_opencvs_unsharp_mask():
    image = photo().astype(float)
    blurred = cv2.GaussianBlur(image, (3, 3), 0, borderType=cv2.BORDER_REPLICATE)
    expected = np.clip(image + 1.5 * (image - blurred), 0, 255)
    assert np.abs(Kernels().unsharp_mask(photo(), 1.5) - expected).max() <= 0.5
