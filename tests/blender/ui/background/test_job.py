import json
import ntpath
import sys
import time
from pathlib import Path

import bpy
import pytest
import staging

import influx_addon
from influx_addon.blender.ui.background import job
from influx_addon.blender.ui.settings import read_preset

# Runs the code after it, and stands still after the third frame, so that a cancel cannot come too late.
BRAKED = """
import sys, threading
from influx_addon.blender.ui.background.worker import _StatusFile

def count(self, task, done, total, tell=_StatusFile.count):
    tell(self, task, done, total)
    if (task, done) == ("Rendering", 3):
        threading.Event().wait()

_StatusFile.count = count
exec(sys.argv[1])
"""


@pytest.fixture
def start(room, tmp_path, monkeypatch):
    """Starts a job whose child is the bpy wheel."""
    monkeypatch.setenv("PYTHONPATH", str(Path(influx_addon.__file__).parents[2]))

    def started(launcher=(sys.executable, "-c"), use_scripts=False):
        job.watch(job.RenderJob(room, read_preset(room), tmp_path / "out", launcher, use_scripts))
        return job.latest()

    return started


def wait(running, until=lambda status: status.state != "running"):
    deadline = time.monotonic() + 200
    while not until(running.status):
        assert running.running and time.monotonic() < deadline, running.status
        time.sleep(0.005)
        running.poll()
    return running.status


@pytest.mark.program
def test_a_cancelled_job_resumes_from_a_copy_that_finds_its_textures(room, start, tmp_path):
    image = bpy.data.images.new("Paper", 4, 4)
    image.save(filepath=str(tmp_path / "paper.png"))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "room.blend"))
    paper = staging.material("ShaderNodeTexImage")
    paper.node_tree.nodes["Image Texture"].image = bpy.data.images.load("//paper.png")
    staging.add_box((0, 1, 1), (1, 1, 1), paper)
    first = start([sys.executable, "-c", BRAKED])
    assert wait(first, lambda status: status.done >= 3).seconds_left > 0
    first.cancel()
    kept = {path: path.stat().st_mtime_ns for path in (tmp_path / "out" / "Image").glob("Image*")}
    assert 2 <= len(kept) <= 3
    assert wait(start()).state == "done"
    assert len(list((tmp_path / "out" / "Image").iterdir())) == 12
    assert all(path.stat().st_mtime_ns == stamp for path, stamp in kept.items())
    assert json.loads((tmp_path / "out" / "video.json").read_text())["scene"]["name"] == "room.blend"
    assert bpy.data.filepath == str(tmp_path / "room.blend")
    assert not list(Path(bpy.app.tempdir).glob("influx-*"))


@pytest.mark.program
def test_a_files_scripts_run_only_when_trusted_and_a_taken_folder_is_told_apart(start, tmp_path):
    text = bpy.data.texts.new("startup.py")
    text.write(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    text.use_module = True
    assert wait(start()).state == "has scripts"
    assert not (tmp_path / "ran").exists()
    (tmp_path / "out" / "Image").mkdir(parents=True)
    assert wait(start(use_scripts=True)).state == "folder taken"
    assert (tmp_path / "ran").exists()


def test_a_child_that_dies_is_a_failure(start):
    status = wait(start([sys.executable, "-c", "raise SystemExit(3)"]))
    assert status.state == "failed"
    assert "status 3" in status.error


def test_unregistering_ends_the_child(start):
    running = start()
    influx_addon.unregister()
    assert running.process.poll() is not None


@pytest.mark.program
def test_baked_physics_reaches_the_child_without_the_right_to_make_links(start, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "room.blend"))
    (tmp_path / "blendcache_room").mkdir()
    (tmp_path / "blendcache_room" / "cloth_000001_00.bphys").write_bytes(b"baked")
    finds_the_bake = """
import pathlib, sys
from influx_addon.blender.ui.background import worker

def render_clip(*_):
    cache = pathlib.Path(worker.bpy.path.abspath("//blendcache_room"))
    assert not cache.is_symlink()
    assert (cache / "cloth_000001_00.bphys").read_bytes() == b"baked"

worker.render_clip = render_clip
exec(sys.argv[1])
"""
    assert wait(start([sys.executable, "-c", finds_the_bake])).state == "done"
    assert (tmp_path / "blendcache_room" / "cloth_000001_00.bphys").read_bytes() == b"baked"


def test_a_new_folder_on_another_drive_keeps_its_whole_path(room, tmp_path, monkeypatch):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "room.blend"))
    (tmp_path / "influx" / "room").mkdir(parents=True)
    monkeypatch.setattr(job, "blender_command", lambda: [sys.executable, "-c", "pass"])
    with monkeypatch.context() as windows:
        windows.setattr("os.path.relpath", lambda path, start: ntpath.relpath(f"D:{path}", f"C:{start}"))
        bpy.ops.influx.render_to_new_folder()
    assert room.influx.folder == str(tmp_path / "influx" / "room_002")
