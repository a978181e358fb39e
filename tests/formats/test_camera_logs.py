"""Logs in the layouts of the makers' tools, and OpenTrackIO."""

import json

import cv2
import numpy as np
import pytest
from measured_lenses import bilinear_lens, lut_file

from influx_addon.cli.main import main
from influx_addon.errors import InfluxError
from influx_addon.formats.lens_log import is_lens_log, read_lens_log

NAN, INF = np.nan, np.inf
ARRI = "Index\tMaster TC\tMaster TC\tLens Distance Unit\tLens Focus Distance\tLens Focal Length\r\n"
RED = "FrameNo,Timecode,Timestamp,Aperture,Focus Distance,Focal Length\n"
CANON = "Timecode,FocusPosition,FocalLength,FocalLength35mm\n"


def read(folder, text):
    (folder / "log").write_text(text, newline="")
    assert is_lens_log(folder / "log")
    return read_lens_log(folder / "log", "take")


def arri(*rows):
    return ARRI + "".join(
        f"{index:8}\t1:00:00:00\t1:00:00:00\t{unit}\t{focus}\t40.000\r\n" for index, unit, focus in rows
    )


def sample(number, **lens):
    return {"protocol": {"name": "OpenTrackIO"}, "timing": {"sequenceNumber": number}, "lens": lens}


@pytest.mark.parametrize(
    ("text", "zoom_mm", "focus_mm"),
    [
        (arri((0, "Meter", "4.812"), (2, "Inch", "100.000")), [40, NAN, 40], [4812, NAN, 2540]),
        (arri((0, "Foot", "10"), (1, "Meter", "-0.001"), (2, "--", "--")), [40] * 3, [3048, INF, NAN]),
        (
            RED + "0,1:00,,5.6,410,40\n1,1:01,,5.6,4294967295,41\n2,1:02,,0,0,0\n",
            [40, 41, NAN],
            [410, INF, NAN],
        ),
        (CANON + "0,3F000000,180/10,1/1\n1,40000000,65535/65535,1/1\n", [18, NAN], [500, 2000]),
        (
            CANON + "0,7F800000,185/10,1/1\n1,FFFFFFFF,0/0,1/1\n2,40E00000,24/1,1/1\n",
            [18.5, NAN, 24],
            [INF, NAN, 7000],
        ),
        ("Focal Length,Focus Position,Focus (m)\n35,1024,2\n", [35], [2000]),
    ],
)
def test_units_infinity_and_missing_values_are_the_makers(tmp_path, text, zoom_mm, focus_mm):
    (log,) = read(tmp_path, text)
    np.testing.assert_allclose([log.zoom_mm, log.focus_mm], [zoom_mm, focus_mm])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (arri((0, "Meter", "1"), (1, "Raw", "2")), "line 3: Lens Distance Unit is 'Raw'"),
        (CANON + "0,4.00E+01,180/10,1/1\n", "line 2: FocusPosition .* hexadecimal"),
        ("FrameNo,Focus Distance,Focal Length\n0,410,40\n", "has no unit"),
        (json.dumps(sample(0, pinholeFocalLength=30)) + '\n{"lens": ', "line 2: the sample is not valid"),
        (json.dumps(sample(0, encoders={"zoom": 0.5})), "has no pinholeFocalLength"),
        (json.dumps(sample(0, pinholeFocalLength=[])) + "\n7", "line 2 is not an OpenTrackIO sample"),
    ],
)
def test_what_could_be_misread_is_refused(tmp_path, text, words):
    with pytest.raises(InfluxError, match=words):
        read(tmp_path, text)


@pytest.mark.parametrize("indent", [None, 2])
def test_samples_at_twice_the_frame_rate_fall_on_their_frames(tmp_path, indent):
    samples = [sample(n, pinholeFocalLength=n, focusDistance=2) for n in (10, 11, 12, 13, 16, 17)]
    samples[0]["static"] = {"camera": {"captureFrameRate": {"num": 25, "denom": 1}}}
    for each in samples:
        each["timing"]["sampleRate"] = {"num": 50, "denom": 1}
    (log,) = read(tmp_path, json.dumps(samples, indent=2) if indent else "\n".join(map(json.dumps, samples)))
    np.testing.assert_array_equal(log.pinhole.cfl_mm, [10, 12, NAN, 16])


def test_the_default_distortion_goes_from_the_picture_to_the_pinhole(tmp_path):
    one = sample(0, pinholeFocalLength=30, distortion=[{"radial": [1e-4, 2e-5]}])
    k = read(tmp_path, json.dumps(one))[0].pinhole.distortion[0]
    seen_mm = np.array([15.0, 9])
    ideal_mm = seen_mm * (1 + 1e-4 * 306) / (1 + 2e-5 * 306)
    found_mm = cv2.projectPoints(
        np.array([[*ideal_mm, 30]]), np.zeros(3), np.zeros(3), np.diag([30.0, 30, 1]), k
    )[0]
    assert found_mm.ravel() == pytest.approx(seen_mm, abs=0.002)


def test_a_pinholes_focal_length_is_labelled_by_the_ring_that_gives_it(tmp_path):
    rows = [bilinear_lens(30, 1), bilinear_lens(61, 3)]
    samples = [
        sample(n, pinholeFocalLength=fx * 32 / 1280, focusDistance=focus_m)
        for n, (fx, focus_m) in enumerate([(rows[0][0], 1), (rows[1][0], 3), (9000, 3)])
    ]
    (tmp_path / "take.jsonl").write_text("\n".join(map(json.dumps, samples)))
    out = tmp_path / "out.json"
    assert not main(
        ["lut", "label", str(lut_file(tmp_path)), str(tmp_path / "take.jsonl"), "--out", str(out)]
    )
    frames = list(json.loads(out.read_text())["take"].values())
    np.testing.assert_allclose([each["lens_metadata"]["focal_length_mm"] for each in frames], [30, 61, NAN])
    np.testing.assert_allclose([list(each["intrinsics_gt"].values()) for each in frames[:2]], rows, atol=1e-6)
