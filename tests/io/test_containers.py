from fractions import Fraction

import av
import numpy as np
import pytest
from board_pictures import Notes

from influx_addon.dataset.footage import open_footage
from influx_addon.errors import InfluxError
from influx_addon.io.containers import count_frames

FRAMES = 40
KINDS = {
    "mp4": (".mp4", {"movflags": "faststart"}),
    "fragments": (".mp4", {"movflags": "frag_keyframe+empty_moov"}),
    "mkv": (".mkv", {}),
    "live mkv": (".mkv", {"live": "1"}),
    "avi": (".avi", {}),
    "ts": (".ts", {}),
}


def film(folder, kind, stamps=range(FRAMES), sound_s=0):
    """Frame n has the level 5n, so that it shows its own number."""
    suffix, options = KINDS[kind]
    with av.open(str(path := folder / f"take{suffix}"), "w", options=options) as movie:
        video = movie.add_stream(
            "libx264", 25, options={"x264-params": "keyint=10:b-adapt=0:scenecut=0:qp=10"}
        )
        video.codec_context.width = video.codec_context.height = 32
        sound = sound_s and movie.add_stream("mp2", 48000, layout="mono")
        noise = np.random.default_rng(0).integers(0, 20, (FRAMES, 32, 32), np.uint8)
        for number, stamp in enumerate(stamps):
            frame = av.VideoFrame.from_ndarray(noise[number] + np.uint8(5 * number), "gray")
            frame.pts, frame.time_base = stamp, Fraction(1, 25)
            movie.mux(video.encode(frame))
        movie.mux(video.encode())
        if sound:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 48000 * sound_s), np.int16), "s16", "mono")
            silence.sample_rate, silence.pts = 48000, 0
            movie.mux([*sound.encode(silence), *sound.encode()])
    return path


def numbers(path):
    notes = Notes()
    pictures = open_footage(path, notes).pictures(notes)
    return [round((picture.grey.mean() - 9.5) / 5) for picture in pictures], notes.text


@pytest.mark.parametrize("kind", ["mp4", "fragments", "mkv", "avi"])
@pytest.mark.parametrize("kept", [0.45, 0.6, 0.87])
def test_a_cut_video_is_named_as_such_and_none_of_its_frames_moves(tmp_path, kind, kept):
    whole = (path := film(tmp_path, kind)).read_bytes()
    path.write_bytes(whole[: int(kept * len(whole))])
    shown, notes = numbers(path)
    assert f"{path.name} is cut short" in notes
    assert 5 < len(shown) < FRAMES and shown == list(range(len(shown)))
    assert f"ends after {len(shown)} " in notes


def test_a_cut_between_two_frames_is_found_too(tmp_path):
    with av.open(str(path := film(tmp_path, "mp4"))) as movie:
        places = [packet.pos for packet in movie.demux(video=0) if packet.size]
    path.write_bytes(path.read_bytes()[: places[30]])
    assert count_frames(path)[1] == "take.mp4 is cut short: it ends after 30 of its 40 frames"


def test_a_cut_that_took_the_index_is_refused(tmp_path):
    (path := film(tmp_path, "mp4")).write_bytes(path.read_bytes()[:200])
    with pytest.raises(InfluxError, match="cut short"):
        numbers(path)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "how",
    [{}, {"stamps": [n + n * n // 30 for n in range(FRAMES)]}, {"sound_s": 4}],
    ids=["plain", "uneven", "sound"],
)
def test_a_whole_video_raises_no_alarm(tmp_path, kind, how):
    assert numbers(film(tmp_path, kind, **how)) == (list(range(FRAMES)), "")


def test_frames_that_an_edit_list_hides_are_neither_missed_nor_counted(tmp_path):
    path = film(tmp_path, "mp4", range(-25, FRAMES - 25))
    assert numbers(path) == (list(range(25, FRAMES)), "")
    assert open_footage(path, Notes()).count == FRAMES - 25


def test_the_real_footage_is_whole_but_for_the_cut_sample(shared_data):
    videos = [*(shared_data / "footage").glob("*.mp4"), *(shared_data / "faults" / "videos").glob("*.mp4")]
    assert [path.name for path in videos if count_frames(path)[1]] == ["cut-35-of-60.mp4"]
