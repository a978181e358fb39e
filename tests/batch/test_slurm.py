"""Runs on the real one-node Slurm that .ci/slurm starts. Its arrays hold at most three jobs."""

import os
import re
import signal
import subprocess

import pytest
from batches import batch, contents, finish, held_back, images, start, write_recipe
from watching import until

pytestmark = pytest.mark.program

ONE = "videos: [{partition: a, scenes: room.blend}]\n"


@pytest.fixture(autouse=True)
def _cluster(monkeypatch):
    if not (configuration := os.environ.get("INFLUX_SLURM_CONF")):
        pytest.skip("INFLUX_SLURM_CONF names no cluster; .ci/slurm starts one")
    monkeypatch.setenv("SLURM_CONF", configuration)


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout


def submitted(process):
    """The id of the array, once the command has printed it."""
    return next(
        found[1] for line in process.stderr if (found := re.match(r"Submitted Slurm job (\d+)", line))
    )


def visible(root):
    return {name: content for name, content in contents(root).items() if name[0] != "."}


def test_an_array_within_the_limit_asks_what_the_recipe_says_and_gives_a_local_runs_files(studio, tmp_path):
    recipe = write_recipe(
        studio / "cluster.yaml",
        "videos: [{partition: a, scenes: room.blend, count: 3}, {partition: b, scenes: room.blend, variants: "
        "[{name: v, preset: training}]}]\n"
        "slurm: {partition: tests, account: lab, cpus: 1, memory_gb: 1.5, hours: 0.5, concurrency: 2, array_limit: 3}",
    )
    process = start(recipe, "--out", tmp_path / "on slurm", "--slurm")
    asked = slurm("scontrol", "show", "job", submitted(process)).split()
    status, messages = finish(process)
    assert status == 0, messages
    assert "15/15" in messages
    wanted = {
        "Partition=tests",
        "Account=lab",
        "MinMemoryNode=1.50G",
        "TimeLimit=00:30:00",
        "ArrayTaskThrottle=2",
        "Requeue=1",
    }
    assert wanted <= set(asked)
    assert batch(recipe, "--out", tmp_path / "local", "--workers", 2)[0] == 0
    assert len(contents(tmp_path / "local", "*.npz")) == 15
    assert visible(tmp_path / "on slurm") == visible(tmp_path / "local")


def test_a_job_outlives_its_command_and_a_preemption_and_the_next_command_joins_it(studio, tmp_path):
    recipe = write_recipe(
        studio / "long.yaml",
        "videos: [{partition: a, scenes: room.blend}, {partition: b, scenes: room.blend, set: {video.frames: 1}}]\n"
        "slurm: {cpus: 1, memory_gb: 1, array_limit: 1}",
        frames=150,
    )
    with held_back(tmp_path, "b/room_000000"):
        process = start(recipe, "--out", tmp_path, "--slurm")
        job = submitted(process)
        process.kill()
        finish(process)
        until(lambda: images(tmp_path))
        slurm("scancel", "--signal=USR2", job)
        until(lambda: "Restarts=1" in slurm("scontrol", "show", "job", job), "the job to be queued again")
        process = start(recipe, "--out", tmp_path, "--slurm")
        assert any("earlier run" in line for line in process.stderr)
    status, messages = finish(process)
    assert status == 0, messages
    assert "Submitted" not in messages
    assert "Restarts=1" in slurm("scontrol", "show", "job", job)
    assert len(list(tmp_path.glob("a/room_000000/Image/*"))) == 150


def test_ctrl_c_cancels_the_jobs(studio, tmp_path):
    recipe = write_recipe(studio / "endless.yaml", ONE + "slurm: {cpus: 1, memory_gb: 1}", frames=5000)
    process = start(recipe, "--out", tmp_path, "--slurm")
    job = submitted(process)
    process.send_signal(signal.SIGINT)
    assert finish(process)[0] == 1
    until(lambda: "JobState=CANCELLED" in slurm("scontrol", "show", "job", job), "the job to be cancelled")


def test_a_gpu_job_that_finds_no_gpu_fails(studio, tmp_path):
    recipe = write_recipe(studio / "gpu.yaml", ONE + "slurm: {gpus: 1, cpus: 1, memory_gb: 1}")
    status, messages = batch(recipe, "--out", tmp_path, "--slurm", "--set", "render.device=auto")
    assert status == 1
    assert re.search("a/room_000000: .*no such GPU", messages), messages
    assert not images(tmp_path)


def test_what_slurm_refuses_is_told_in_one_line(studio, tmp_path):
    recipe = write_recipe(studio / "refused.yaml", ONE + "slurm: {partition: absent}")
    status, messages = batch(recipe, "--out", tmp_path, "--slurm")
    assert status == 1
    assert re.match("influx-rig: Slurm refused .*invalid partition", messages.splitlines()[-1]), messages
