import av
import numpy as np

from influx_addon.io.video import concatenate_videos, encoder


def test_joined_movies_hold_every_frame_in_order(tmp_path):
    greys = range(20, 220, 20)
    parts = [tmp_path / "first.mp4", tmp_path / "second.mp4"]
    for part, levels in zip(parts, (greys[:6], greys[6:]), strict=True):
        with encoder(part, 10, pixel_aspect=2) as add:
            for level in levels:
                add(np.full((36, 64, 3), level, np.uint8))
    concatenate_videos(parts, tmp_path / "joined.mp4")
    with av.open(str(tmp_path / "joined.mp4")) as movie:
        frames = list(movie.decode(video=0))
        assert movie.streams.video[0].sample_aspect_ratio == 2
    np.testing.assert_allclose([frame.to_ndarray(format="rgb24").mean() for frame in frames], greys, atol=3)
    np.testing.assert_allclose([frame.time for frame in frames], np.arange(10) / 10)
