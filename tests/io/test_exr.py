import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from influx_addon.io.exr import decode_exr, encode_exr


@given(st.integers(1, 40), st.integers(1, 40), st.booleans())
def test_ffmpeg_and_our_reader_get_back_what_was_written(width, height, noisy):
    noise = np.random.default_rng(0).normal(size=(height, width, 3)).astype(np.float32)
    pixels = noise if noisy else noise.round()
    data = encode_exr(dict(zip("RGB", np.moveaxis(pixels, -1, 0), strict=True)), "a test")
    (frame,) = av.CodecContext.create("exr", "r").decode(av.Packet(data))
    assert (frame.to_ndarray() == pixels).all()
    assert (decode_exr(data, (width, height))["G"] == pixels[..., 1]).all()


def test_a_file_of_another_size_is_refused():
    with pytest.raises(ValueError, match="3×2 pixels"):
        decode_exr(encode_exr({"R": np.zeros((2, 3))}, "a test"), (2, 3))
