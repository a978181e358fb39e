import os

import cv2
import numpy as np
import pytest

from influx_addon.io.video import encode_video


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="it needs to choose its cores")
def test_the_same_frames_give_the_same_movie_on_any_number_of_cores(tmp_path):
    texture = cv2.resize(np.random.default_rng(0).integers(0, 256, (20, 50, 3), np.uint8), (360, 180))
    images = [tmp_path / f"{number}.png" for number in range(8)]
    for number, image in enumerate(images):
        cv2.imwrite(str(image), texture[:, 3 * number : 3 * number + 320])
    movies, every = set(), os.sched_getaffinity(0)
    for cores in [{min(every)}, every] * 2:
        os.sched_setaffinity(0, cores)
        try:
            encode_video(images, 8, tmp_path / "movie.mp4")
        finally:
            os.sched_setaffinity(0, every)
        movies.add((tmp_path / "movie.mp4").read_bytes())
    assert len(movies) == 1
