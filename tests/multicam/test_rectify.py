import json
import struct
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from camera_rings import formula, write_video
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.ndimage import map_coordinates

from influx_addon.cli.main import main
from influx_addon.multicam.lens_models import MODELS, Distortion

LENSES = [
    {"model": "simple_divisional", "k1": -2e-5},
    {"model": "simple_radial", "k1": 1.5e-5},
    {"model": "radial", "k1": -1.5e-5, "k2": 3e-10},
]


def rectify(source, lenses, out, *options):
    paths = [source.with_name(f"lens{n}.yaml") for n in range(len(lenses))]
    for path, lens in zip(paths, lenses, strict=True):
        path.write_text("".join(f"{key}: {value}\n" for key, value in lens.items()))
    return main(["multicam", "rectify", *map(str, (source, *paths)), "--out", str(out), *options])


def by_hand(image, lens):
    height, width = image.shape[:2]
    sources = formula(np.indices((width, height)).T, lens, width, height).transpose(2, 0, 1)[::-1]
    return np.dstack(
        [map_coordinates(plane, sources, float, 1, "grid-constant") for plane in image.transpose(2, 0, 1)]
    )


def waves(width, height, phase=0.0):
    y, x = np.indices((height, width))
    return 0.5 + 0.4 * np.dstack([np.sin(x / 9 + phase), np.sin(y / 7), np.sin((x + y) / 12)])


@given(st.sampled_from(MODELS), st.floats(-1.5e-7, 1.5e-7), st.floats(0, 2e-14), st.integers(1919, 1920))
def test_a_lens_follows_the_published_formula_and_undoes_itself(model, k1, k2, width):
    lens, size = Distortion(model, k1, k2 * (model == "radial")), (width, 1080)
    indices = np.random.default_rng(0).uniform(0, size, (50, 2))
    raw = lens.to_raw(indices + 0.5, size)
    assert np.abs(raw - 0.5 - formula(indices, vars(lens), *size)).max() < 1e-3
    assert np.abs(lens.to_rectified(raw, size) - 0.5 - indices).max() < 1e-6


def test_the_division_model_follows_the_formula_past_its_turn_and_has_no_inverse_there():
    lens, far = Distortion("simple_divisional", 1e-6), np.array([[1900.0, 1050.0]])
    assert lens.to_raw(far + 0.5, (1920, 1080)) - 0.5 == pytest.approx(formula(far, vars(lens), 1920, 1080))
    assert np.isnan(lens.to_rectified(far, (1920, 1080))).all()


@pytest.mark.parametrize("size", [(192, 108), (191, 107)])
@pytest.mark.parametrize("lens", LENSES)
def test_an_image_is_resampled_as_the_formulas_say(lens, size, tmp_path):
    image = np.uint16(65535 * waves(*size))
    cv2.imwrite(str(tmp_path / "raw.png"), image)
    assert rectify(tmp_path / "raw.png", [lens], tmp_path / "out.png") == 0
    errors = (
        np.abs(cv2.imread(str(tmp_path / "out.png"), cv2.IMREAD_UNCHANGED) - by_hand(image, lens)) / 65535
    )
    # OpenCV 4 rounds each source to 1/32 px. A centre that is off by half a pixel gives a mean of 0.002.
    assert errors.mean() < 0.0006
    assert errors.max() < 0.04


@pytest.mark.parametrize(
    ("size", "pixel_format", "tags"),
    [
        ((192, 108), "yuv420p", {"colorspace": "bt709"}),
        ((192, 108), "yuvj420p", {}),
        ((191, 107), "yuv444p", {}),
    ],
)
def test_a_video_keeps_its_frame_times_and_colours(size, pixel_format, tags, tmp_path):
    def frames(name):
        with av.open(str(tmp_path / name)) as movie:
            return [
                (frame.time, frame.colorspace, frame.to_ndarray(format="rgb24"))
                for frame in movie.decode(video=0)
            ]

    images = [np.uint8(255 * waves(*size, phase)) for phase in range(4)]
    write_video(tmp_path / "raw.mp4", images, [0, 1, 3, 4], 25, pixel_format, **tags)
    assert rectify(tmp_path / "raw.mp4", LENSES[1:2], tmp_path / "out.mp4") == 0
    for (*before, raw), (*after, rectified) in zip(frames("raw.mp4"), frames("out.mp4"), strict=True):
        assert after == before
        assert np.median(np.abs(rectified - by_hand(raw, LENSES[1]))) < 4
        assert rectified[0, 0].max() < 10


def test_each_cameras_points_go_through_its_own_lens_and_the_maps_stay(tmp_path):
    expected = np.random.default_rng(0).uniform(0, (191, 108), (5, 3, 2))
    raw = np.stack(
        [*(formula(expected[:, n], LENSES[2 * n], 191, 108) for n in (0, 1)), expected[:, 2]], axis=1
    )
    (tmp_path / "points.json").write_text(json.dumps(raw.tolist()))
    assert rectify(tmp_path / "points.json", LENSES[::2], tmp_path / "out.json", "--image", "191x108") == 0
    assert np.abs(json.loads((tmp_path / "out.json").read_bytes()) - expected).max() < 1e-3


def test_a_datasets_points_find_their_lens_and_frame_size_beside_them(tmp_path):
    write_video(tmp_path / "cam_00.mp4", [np.zeros((108, 192, 3), np.uint8)])
    (tmp_path / "cam_00").mkdir()
    (tmp_path / "cam_00" / "distortion.yaml").write_text("model: simple_radial\nk1: 1e-4")
    (tmp_path / "alignment_data.json").write_text("[[[158.5, 54], [3, 4]]]")
    assert rectify(tmp_path / "alignment_data.json", [], tmp_path / "out.json") == 0
    assert json.loads((tmp_path / "out.json").read_bytes()) == [[[146, 54], [3, 4]]]


@pytest.mark.parametrize(
    ("name", "lenses", "out", "words"),
    [
        ("raw.png", LENSES[:1], "raw.png", "would overwrite"),
        ("raw.png", LENSES[:1], "out.png", "not an image"),
        ("raw.png", LENSES[:1], "out.mp4", "must end in"),
        ("raw.mp4", LENSES[:1], "out.mp4", "is damaged"),
        ("raw.mp4", LENSES, "out.mp4", "one camera"),
        ("raw.mp4", [], "out.mp4", "No distortion.yaml"),
        ("raw.json", LENSES[:1], "out.json", "no ray for the point in set 1"),
    ],
)
def test_what_cannot_be_rectified_is_refused_and_leaves_no_file(name, lenses, out, words, tmp_path, capsys):
    (tmp_path / name).write_text("[[[0, 0], [3, 4]]]")
    assert rectify(tmp_path / name, lenses, tmp_path / out) == 1
    assert words in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir() if path.suffix != ".yaml"] == [name]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("lens.yaml raw.png", "first, and lens.yaml after"),
        ("raw.png .", "distortion.yaml itself"),
        ("raw.png lens.yaml --image 1920x1080", "for points only"),
    ],
)
def test_muddled_arguments_are_put_right(arguments, words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("raw.png", np.zeros((4, 4), np.uint8))
    (tmp_path / "lens.yaml").write_text(json.dumps(LENSES[0]))
    assert main(["multicam", "rectify", *arguments.split(), "--out", "out.png"]) == 1
    assert words in capsys.readouterr().err and not (tmp_path / "out.png").exists()


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_rectified_as_it_is_shown(tmp_path, suffix, orientation):
    shown, source = (255 * waves(48, 32)).astype(np.uint8), tmp_path / f"photo{suffix}"
    mirrored = shown[:, ::-1]
    turns = {1: 0, 2: 0, 3: 2, 4: 2, 5: 1, 6: 1, 7: 3, 8: 3}[orientation]
    stored = np.rot90(mirrored if orientation in (2, 4, 5, 7) else shown, turns)
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(stored).save(source, exif=exif, **({} if suffix == ".tif" else {"quality": 100}))
    assert rectify(source, LENSES[:1], tmp_path / "out.png") == 0
    assert np.abs(np.array(Image.open(tmp_path / "out.png")) - by_hand(shown, LENSES[0])).mean() < 3


@pytest.mark.parametrize(("rotation_deg", "aspect"), [(0, Fraction(4, 3)), (90, Fraction(3, 4))])
def test_a_video_keeps_the_shape_of_its_pixels(tmp_path, rotation_deg, aspect):
    with av.open(tmp_path / "wide.mp4", "w") as movie:
        stream = movie.add_stream("libx264", 24, width=48, height=32)
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)
        movie.mux(
            stream.encode(av.VideoFrame.from_ndarray(np.zeros((32, 48, 3), np.uint8))) + stream.encode()
        )
    if rotation_deg:
        data = bytearray((tmp_path / "wide.mp4").read_bytes())
        struct.pack_into(">5i", data, data.index(b"tkhd") + 44, 0, -65536, 0, 65536, 0)
        (tmp_path / "wide.mp4").write_bytes(data)
    assert rectify(tmp_path / "wide.mp4", LENSES[:1], tmp_path / "out.mp4") == 0
    with av.open(tmp_path / "out.mp4") as movie:
        assert movie.streams.video[0].sample_aspect_ratio == aspect


def test_a_video_that_is_cut_short_is_refused(tmp_path, capsys):
    with av.open(source := tmp_path / "cut.mp4", "w", options={"movflags": "faststart"}) as movie:
        stream = movie.add_stream("libx264", 24, width=48, height=32)
        for noise in np.random.default_rng(0).integers(0, 255, (12, 32, 48, 3), np.uint8):
            movie.mux(stream.encode(av.VideoFrame.from_ndarray(noise)))
        movie.mux(stream.encode())
    source.write_bytes(source.read_bytes()[:-2000])
    assert rectify(source, LENSES[:1], tmp_path / "out.mp4") == 1
    assert "cut short" in capsys.readouterr().err and not (tmp_path / "out.mp4").exists()
