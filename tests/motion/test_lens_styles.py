"""An operator's zoom and an autofocus, on plain arrays."""

import numpy as np
import pytest

from influx_addon.motion.focus import autofocus, centre_depth
from influx_addon.motion.lens import draw_zoom
from influx_addon.preset.files import load_preset


def octaves(videos, frames, fps):
    """(videos, frames) doublings above 10 mm, of a zoom that ends at 160 mm."""
    preset = load_preset(
        overrides=[
            "zoom={style: operator, min_mm: 10, max_mm: 160}",
            f"video={{frames: {frames}, fps: {fps}}}",
        ]
    )
    curves = [draw_zoom(preset.changed({"video.seed": seed})).sample(frames) for seed in range(videos)]
    return np.log2(np.array(curves) / 10)


@pytest.mark.parametrize(("frames", "fps"), [(240, 12), (20, 0.5)])
def test_an_operator_gives_every_doubling_equal_time_up_to_both_ends(frames, fps):
    zoom = octaves(600, frames, fps)
    assert 0 <= zoom.min() < 0.01
    assert 3.99 < zoom.max() <= 4
    assert np.histogram(zoom, 8, (0, 4))[0] / zoom.size == pytest.approx([1 / 8] * 8, rel=0.15)


def test_an_operator_mostly_holds_and_otherwise_ramps_or_snaps():
    per_s = np.abs(np.diff(octaves(20, 480, 24))) * 24
    assert 0.55 < (per_s == 0).mean() < 0.8
    assert ((per_s > 0.1) & (per_s < 2)).mean() > 0.15
    assert 0 < (per_s > 5).mean() < 0.03


def test_an_autofocus_is_late_settles_on_its_target_and_now_and_then_overshoots():
    target = np.repeat([4.0, 2.0], [24, 72])
    runs = np.array(
        [autofocus(np.random.default_rng(seed), target, target * 0 + 0.02, 24) for seed in range(40)]
    )
    assert runs[:, :27] == pytest.approx(np.full((40, 27), 4.0))
    assert runs[:, -1] == pytest.approx([2.0] * 40, rel=0.01)
    hunted = runs.min(axis=1) < 1.9
    assert 0.1 < hunted.mean() < 0.5
    assert (runs[hunted].max(axis=1) > 4.2).all()


def test_an_autofocus_rests_while_its_target_is_sharp_and_finds_the_sky():
    rng, sharp = np.random.default_rng(0), np.full(48, 0.1)
    assert np.ptp(autofocus(rng, np.linspace(4, 4.5, 48), sharp, 24)) == 0
    assert 100 < autofocus(rng, np.repeat([2, np.inf], 24), sharp, 0.5)[-1] < np.inf


def test_an_autofocus_measures_the_middle_of_the_picture():
    depth = np.full((9, 16), 9.0)
    depth[3:6, 7:9], depth[:, :4] = 3, 1
    assert centre_depth(depth.reshape(1, -1), (160, 90)) == [3]
