import numpy as np
import pytest

from influx_addon.motion.shake import shake_loop


def spectrum(style, channel, fps=48):
    wave = shake_loop(np.random.default_rng(0), style, fps)[:, channel]
    power = np.abs(np.fft.rfft(wave)) ** 2
    return np.fft.rfftfreq(len(wave), 1 / fps), power / power.sum()


def test_hands_mostly_drift_and_tremble_near_nine_hertz():
    hertz, power = spectrum("handheld", 3)
    assert power[hertz < 2].sum() > 0.9
    assert power[(hertz > 8) & (hertz < 10)].mean() > 10 * power[hertz > 16].mean()


def test_a_walker_bounces_at_each_step():
    hertz, power = spectrum("walking", 2)
    assert hertz[power.argmax()] == pytest.approx(1.8, abs=0.05)


@pytest.mark.parametrize("fps", [0.1, 8, 240])
@pytest.mark.parametrize("style", ["handheld", "walking", "vehicle"])
def test_the_loop_has_no_seam_at_any_frame_rate(style, fps):
    loop = shake_loop(np.random.default_rng(1), style, fps)
    assert (np.abs(loop[0] - loop[-1]) <= 2 * np.abs(np.diff(loop, axis=0)).max(axis=0)).all()
