import json
import shutil
import subprocess
import sys

import camera_readers as readers
import cv2
import jsonschema
import numpy as np
import pytest
from batches import contents
from room_videos import command, edit, edit_record, read, write_room
from scipy.spatial.transform import Rotation

from influx_addon.io.exr import decode_exr

SUFFIXES = {"nuke": ".nk", "chan": ".chan", "jsx": ".jsx", "opentrackio": ".jsonl", "tum": ".tum"}
SIZE, ASPECT, LENS = (1920, 1080), 1.5, (-0.12, 0.02, 4e-3, -3e-3)
FRAMES = (1001, 1002, 1003)
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="node runs the script")


def shot(folder, size=SIZE, offset=(0.04, -0.03), distortion=LENS):
    """A planned video that zooms, shifts and rolls, and once looks straight down."""
    write_room(folder, frames=3, size=(8, 6), depth=False)
    shutil.rmtree(folder / "Image")
    record = json.loads((folder / "video.json").read_text())
    del record["exposure"]
    (folder / "video.json").write_text(json.dumps(record))
    for number, angles in enumerate([(-100, 20, 35), (180, 0, 70), (-60, -40, 200)], 1):
        T, cfl = np.eye(4), 18 + 9 * number
        T[:3, :3], T[:3, 3] = Rotation.from_euler("xyz", angles, degrees=True).as_matrix(), (number, -2, 1.5)
        cx, cy = np.multiply(size, 0.5 + np.multiply(offset, number / 3))
        K = np.array([[cfl * size[0] / 36, 0, cx], [0, ASPECT * cfl * size[0] / 36, cy], [0, 0, 1]])
        edit(folder, number, K=K, T=T, HW=size[::-1], distortion=distortion, scene_frame=1000 + number)
        edit(folder, number, CFL=cfl, LFL=cfl - 1)
    return folder


def export(folder, to, out, *more):
    assert command("export", folder, "--to", to, "--out", out, *more) == 0
    return out


def sightings(video, number, distorted=True):
    """World points all over a frame, and where OpenCV puts them."""
    label = read(video, number)
    grid = np.array([(x, y, 1) for x in (0.1, 0.5, 0.9) for y in (0.1, 0.5, 0.9)]) * [*label["HW"][::-1], 1]
    local = grid @ np.linalg.inv(label["K"]).T * np.linspace(0.5, 9, 9)[:, None]
    pixels = cv2.projectPoints(local, np.zeros(3), np.zeros(3), label["K"], label["distortion"] * distorted)[
        0
    ]
    return local @ label["T"][:3, :3].T + label["T"][:3, 3], pixels[:, 0]


def error_px(video, frames, distorted=True):
    assert tuple(frames) == FRAMES
    seen = (sightings(video, number, distorted) for number in (1, 2, 3))
    return max(
        np.abs(frames[n](points) - pixels).max() for n, (points, pixels) in zip(FRAMES, seen, strict=True)
    )


def test_a_chan_projects_as_the_sidecars(tmp_path):
    video = shot(tmp_path / "a", offset=(0, 0), distortion=np.zeros(4))
    assert error_px(video, readers.read_chan(export(video, "chan", tmp_path / "a.chan"), SIZE, ASPECT)) < 1e-3


def test_a_nuke_camera_projects_as_the_sidecars_and_has_their_focus_and_aperture(tmp_path):
    video = shot(tmp_path / "a", distortion=np.zeros(4))
    nodes = readers.nuke_nodes(export(video, "nuke", tmp_path / "a.nk"))
    camera = nodes["Camera_a"]
    assert error_px(video, readers.read_nuke_camera(camera, nodes["Root"]["format"])) < 1e-3
    assert readers.nuke_curve(camera, "focal_point")[1002] == pytest.approx(2.2)
    assert 36 / readers.nuke_curve(camera, "fstop")[1002] == pytest.approx(35 / 4)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "a.nk"]


def looked_up(path, pixels, source_size):
    """Where an STMap reads its source for some places in its result."""
    maps, (width, height) = decode_exr(path.read_bytes()), source_size
    at = (pixels - 0.5).astype(np.float32)[None]
    s, t = (cv2.remap(maps[name].copy(), at, None, cv2.INTER_LINEAR)[0] for name in "RG")
    return np.column_stack([s * width, (1 - t) * height])


def test_nukes_stmaps_carry_the_overscan_camera_to_the_frame_and_back(tmp_path):
    video = shot(tmp_path / "a", size=(160, 90))
    nodes = readers.nuke_nodes(export(video, "nuke", tmp_path / "a.nk"))
    wide_format = nodes["Overscan_format"]["format"]
    cameras = readers.read_nuke_camera(nodes["Camera_a_overscan"], wide_format)
    wide = tuple(map(int, wide_format.strip('"').split()[:2]))
    assert 160 < wide[0] < 185
    for number, frame in enumerate(FRAMES, 1):
        undistort, redistort = (
            tmp_path / nodes[name]["inputs"][1]["file"].strip('"').replace("####", str(frame))
            for name in ("Undistort", "Redistort")
        )
        points, pixels = sightings(video, number)
        assert np.abs(looked_up(undistort, cameras[frame](points), (160, 90)) - pixels).max() < 0.03
        assert np.abs(looked_up(redistort, pixels, wide) - cameras[frame](points)).max() < 0.03
        assert all(
            0 < decode_exr(redistort.read_bytes())[c].min() <= decode_exr(redistort.read_bytes())[c].max() < 1
            for c in "RG"
        )


def test_stmaps_have_a_pair_with_overscan_where_the_lens_needs_it(tmp_path):
    barrel = export(shot(tmp_path / "a", size=(96, 54)), "stmap", tmp_path / "maps")
    overscan = json.loads((barrel / "overscan.json").read_text())
    places = np.array([[0.5, 0.5], [95.5, 53.5]])
    plain = looked_up(barrel / "redistort/redistort.0001.exr", places, (96, 54))
    wide = looked_up(barrel / "redistort_overscan/redistort_overscan.0001.exr", places, overscan["size"])
    assert plain.min() < 0 < wide.min()
    assert np.abs(wide - overscan["margin"] - plain).max() < 1e-3
    pincushion = export(shot(tmp_path / "b", size=(96, 54), distortion=(0.1, 0, 0, 0)), "stmap", barrel)
    assert sorted(path.name for path in pincushion.iterdir()) == ["redistort", "undistort"]


@needs_node
def test_after_effects_projects_as_the_sidecars(tmp_path):
    video = shot(tmp_path / "a", offset=(0, 0), distortion=np.zeros(4))
    assert error_px(video, readers.read_jsx(export(video, "jsx", tmp_path / "a.jsx"))) < 1e-3


def test_opentrackio_projects_as_the_sidecars_with_their_distortion(tmp_path):
    video = shot(tmp_path / "a")
    assert (
        error_px(video, readers.read_opentrackio(export(video, "opentrackio", tmp_path / "a.jsonl"))) < 1e-3
    )


@pytest.mark.parametrize(
    ("fps", "rate", "clock"), [(23.976, (24000, 1001), (41, 17)), (25, (25, 1), (40, 1))]
)
def test_opentrackio_follows_smptes_schema(tmp_path, shared_data, fps, rate, clock):
    edit_record(shot(tmp_path / "a"), preset={"video": {"fps": fps}})
    lines = export(tmp_path / "a", "opentrackio", tmp_path / "a.jsonl").read_text().splitlines()
    schema = json.loads((shared_data / "lens-logs/opentrackio.schema.json").read_bytes())
    for line in lines:
        jsonschema.validate(json.loads(line), schema)
    timing = json.loads(lines[0])["timing"]
    assert tuple(timing["sampleRate"].values()) == rate
    assert (timing["timecode"]["seconds"], timing["timecode"]["frames"]) == clock


def test_a_tum_trajectory_has_the_times_and_poses_with_w_last(tmp_path):
    rows = np.loadtxt(export(shot(tmp_path / "a"), "tum", tmp_path / "a.txt"))
    poses = np.array([read(tmp_path / "a", number)["T"] for number in (1, 2, 3)])
    assert rows[:, 0] == pytest.approx([0, 1 / 12, 2 / 12])
    assert rows[:, 1:4] == pytest.approx(poses[:, :3, 3])
    assert Rotation.from_quat(rows[:, 4:]).as_matrix() == pytest.approx(poses[:, :3, :3], abs=1e-8)


@pytest.mark.parametrize("to", ["chan", "jsx"])
def test_an_export_says_what_its_format_cannot_hold(tmp_path, capsys, to):
    export(shot(tmp_path / "plain", offset=(0, 0), distortion=np.zeros(4)), to, tmp_path / "out")
    assert "cannot hold" not in capsys.readouterr().err
    export(shot(tmp_path / "a"), to, tmp_path / "out")
    said = capsys.readouterr().err
    assert "principal point, so its picture is off by up to 76.8 px" in said
    assert "cannot hold this lens's distortion" in said


@needs_node
def test_names_and_paths_stay_text_in_scripts(tmp_path):
    name = "it's [exit] $x {é} #1 %d);\u2028"
    video = shot(tmp_path / name, size=(16, 9))
    assert readers.run_jsx(export(video, "jsx", tmp_path / "a.jsx"))["camera"]["name"] == name
    script = export(video, "nuke", tmp_path / "[exit]" / f"{name[:-1]}.nk")
    assert "[exit" not in script.read_text("utf-8")
    file = readers.nuke_nodes(script)["undistort_map"]["file"].strip('"')
    assert (
        script.parent / file.removeprefix(r"\[file dirname \[value root.name]]/").replace("####", "1001")
    ).exists()


@pytest.mark.parametrize("to", SUFFIXES)
def test_an_export_replaces_its_own_file_and_another_only_with_overwrite(tmp_path, to):
    video, out = shot(tmp_path / "a", size=(16, 9)), tmp_path / f"a{SUFFIXES[to]}"
    export(video, to, export(video, to, out))
    out.write_bytes(mine := out.read_bytes() + b"1004\t0\n")
    assert command("export", video, "--to", to, "--out", out) == 1
    assert out.read_bytes() == mine
    assert export(video, to, out, "--overwrite").read_bytes() != mine


def test_a_datasets_next_export_removes_the_scripts_and_maps_of_videos_that_are_gone(tmp_path):
    for name in ("a", "b"):
        shot(tmp_path / "set" / name, size=(16, 9))
    out = export(tmp_path / "set", "nuke", tmp_path / "out")
    assert {name.split("/")[0] for name in contents(out)} >= {"a.nk", "a_stmaps", "b.nk", "b_stmaps"}
    shutil.rmtree(tmp_path / "set/b")
    assert sorted(path.name for path in export(tmp_path / "set", "nuke", out).glob("[ab]*")) == [
        "a.nk",
        "a_stmaps",
    ]


@pytest.mark.parametrize("damage", [{"CFL": np.nan}, {"HW": (5, 5)}, {"T": np.zeros((4, 4))}])
def test_labels_that_are_no_cameras_are_refused_in_one_line(tmp_path, capsys, damage):
    edit(shot(tmp_path / "a"), 2, **damage)
    assert command("export", tmp_path / "a", "--to", "chan", "--out", tmp_path / "a.chan") == 1
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert not (tmp_path / "a.chan").exists()


def test_cameras_and_stmaps_need_only_numpy(tmp_path):
    code = f"""if True:
        import sys
        sys.modules.update(dict.fromkeys(["av", "cv2", "scipy", "PIL"]))
        from influx_addon.cli.main import main
        for to in {[*SUFFIXES, "stmap"]}:
            print(main(["export", sys.argv[1], "--to", to, "--out", sys.argv[1] + to]), end="")"""
    result = subprocess.run(
        [sys.executable, "-c", code, shot(tmp_path / "a", size=(16, 9))],
        capture_output=True,
        text=True,
        check=True,
    )
    assert result.stdout == "000000"
