import cv2
import numpy as np
import pytest

from influx_addon.io.atomic import BackgroundWriter
from influx_addon.io.png import write_png


@pytest.mark.parametrize("size", [(1, 1), (7, 13), (64, 3)])
def test_opencv_reads_back_the_pixels_that_were_written(tmp_path, size):
    pixels = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    write_png(tmp_path / "a.png", pixels)
    assert (cv2.imread(str(tmp_path / "a.png"))[..., ::-1] == pixels).all()


def test_a_write_that_fails_in_the_background_fails_the_job(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OSError, match="file"), BackgroundWriter() as writer:
        writer.write(write_png, tmp_path / "file" / "a.png", np.zeros((2, 2, 3), np.uint8))
