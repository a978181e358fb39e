import shlex

import av
import bpy
import numpy as np
import pytest
import staging

from influx_addon.blender.ui.operators.presets import command_line
from influx_addon.cli.main import main

ops = bpy.ops.influx
PRESET = """
extends: training
video: {frames: 4, fps: 2, width: 32, height: 18, seed: 5}
lens: {distortion: none}
render: {samples: 1, denoise: no}
"""


def labels(folder):
    count = len(list((folder / "camview").iterdir()))
    assert count > 0
    return [{k: v.tobytes() for k, v in staging.sidecar(folder, n + 1).items()} for n in range(count)]


def save(tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "my room.blend"))
    return bpy.data.filepath


def run(*words):
    assert main(list(map(str, words))) == 0


@pytest.mark.parametrize(
    ("steps", "has_camera"),
    [
        ("load_preset attach_rig plan_path key_lens", True),
        ("attach_rig load_preset plan_path key_lens", False),
        ("load_preset random_shot", True),
    ],
)
@pytest.mark.program
def test_the_operators_give_the_commands_labels_bit_for_bit(room, tmp_path, steps, has_camera):
    if not has_camera:
        bpy.data.objects.remove(room.camera)
    blend, given, saved = save(tmp_path), tmp_path / "given.yaml", tmp_path / "saved.yaml"
    given.write_text(PRESET)
    for step in steps.split():
        getattr(ops, step)(**{"filepath": str(given)} if step == "load_preset" else {})
    ops.render(directory=str(tmp_path / "panel"))
    ops.save_preset(filepath=str(saved))
    run("render", blend, "--preset", saved, "--out", tmp_path / "command")
    assert labels(tmp_path / "panel") == labels(tmp_path / "command")


def test_the_panels_readout_reaches_a_camera_that_is_already_keyed(room, tmp_path):
    (tmp_path / "given.yaml").write_text(PRESET)
    ops.load_preset(filepath=str(tmp_path / "given.yaml"))
    ops.random_shot()
    room.influx.sensor.readout = (0.5, 0.5)
    ops.render(directory=str(tmp_path / "panel"))
    first = staging.sidecar(tmp_path / "panel")
    assert first["readout"] == 0.5
    assert not np.allclose(first["T_top"], first["T"])


@pytest.mark.parametrize("directed", [False, True])
def test_the_copied_command_gives_the_panels_labels(room, tmp_path, directed):
    room.frame_end, room.render.fps, room.influx.lens.f_number = 4, 2, (2, 4)
    ops.random_shot()
    if directed:
        ops.reroll(part="zoom", seed=77)
        room.camera.data["f_number"] = 1.4
    save(tmp_path)
    ops.render()
    program, *words = shlex.split(command_line(room))
    assert program == "influx-rig"
    assert ({"path.style=keep", "lens.animation=keep"} <= set(words)) == directed
    run(*words)
    assert labels(tmp_path / "influx" / "my room") == labels(tmp_path / "influx" / "my room_002")


def test_a_preset_that_keeps_the_shot_renders_the_artists_own_camera(room, tmp_path):
    room.frame_end, camera = 3, room.camera
    for frame, lens_mm in ((1, 20), (3, 40)):
        camera.data.lens = lens_mm
        camera.data.keyframe_insert("lens", frame=frame)
    blend = save(tmp_path)
    ops.save_preset(filepath=str(tmp_path / "kept.yaml"), keep_shot=True)
    ops.render(directory=str(tmp_path / "panel"))
    assert "lfl" not in camera.data
    assert [scene.name for scene in bpy.data.scenes] == ["Scene"]
    assert staging.sidecar(tmp_path / "panel", 3)["K"][0, 0] == pytest.approx(40 * 32 / 36, rel=1e-6)
    run("render", blend, "--preset", tmp_path / "kept.yaml", "--out", tmp_path / "command")
    assert labels(tmp_path / "panel") == labels(tmp_path / "command")


def test_the_preview_shows_the_frames(room, tmp_path):
    room.frame_end, folder = 3, tmp_path / "take {1} ##"
    room.render.resolution_x, room.render.resolution_y = 33, 19
    ops.render(directory=str(folder))
    with av.open(str(folder / "preview.mp4")) as movie:
        assert movie.streams.video[0].average_rate == 6
        frames = [frame.to_ndarray(format="rgb24") / 255 for frame in movie.decode(video=0)]
    assert np.shape(frames) == (3, 18, 32, 3)
    assert frames[2].mean() == pytest.approx(staging.pixels(folder, 3, ".png").mean(), abs=0.02)


def test_the_command_line_needs_a_saved_file(room):
    with pytest.raises(RuntimeError, match=r"Save the \.blend first"):
        ops.copy_command()
