import numpy as np

from influx_addon.motion.lens import draw_lens, draw_zoom
from influx_addon.preset.files import load_preset

WILD = load_preset("wild")
VIDEOS = [WILD.changed({"video.seed": seed}).drawn() for seed in range(800)]


def test_its_focal_lengths_are_even_on_a_log_scale():
    zooms = [draw_zoom(video) for video in VIDEOS if video.draw("lens.model") == "perspective"]
    lfl_mm = np.concatenate([zoom.sample(240) for zoom in zooms])
    counts, _ = np.histogram(lfl_mm, np.geomspace(11.999, 135.001, 7))
    np.testing.assert_allclose(counts / len(lfl_mm), 1 / 6, rtol=0.2)


def test_no_lens_that_it_draws_folds_the_picture():
    assert {draw_lens(video).sensor_width_mm for video in VIDEOS[:40]} == {36}
