import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from influx_addon.batch.gpus import run_first_exclusively, slots_for
from influx_addon.errors import InfluxError
from influx_addon.preset.files import load_preset


def test_each_gpu_gets_a_worker_from_among_those_that_are_visible(monkeypatch):
    monkeypatch.delenv("HIP_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5, 2")
    assert slots_for("OPTIX", 2) == [{"CUDA_VISIBLE_DEVICES": "5"}, {"CUDA_VISIBLE_DEVICES": "2"}]
    assert slots_for("HIP", 2) == [{"HIP_VISIBLE_DEVICES": "0"}, {"HIP_VISIBLE_DEVICES": "1"}]
    assert (slots_for("METAL", 1), slots_for("CPU", 0)) == ([{}], [])


def test_of_many_that_start_together_one_fills_the_cache_and_the_rest_find_it_full(tmp_path):
    found_full = []

    def fill():
        found_full.append((tmp_path / "cache").exists())
        time.sleep(0.05)
        (tmp_path / "cache").touch()

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: run_first_exclusively(tmp_path, "card", fill), range(3)))
    assert found_full == [False, True, True]


def test_the_warm_up_renders_with_the_presets_lens_and_a_missing_gpu_is_refused(scene):
    import bpy

    from influx_addon.blender.render.warm_up import find_gpus, warm_up_kernels

    rendered = []
    bpy.app.handlers.render_post.append(
        note := bpy.app.handlers.persistent(lambda scene, *_: rendered.append(scene.camera.data.type))
    )
    try:
        warm_up_kernels(load_preset("training", ["render={device: cpu, denoise: no}"]))
    finally:
        bpy.app.handlers.render_post.remove(note)
    assert rendered[-1] == "CUSTOM"
    assert find_gpus("cpu") == ("CPU", [])
    with pytest.raises(InfluxError, match="no such GPU"):
        find_gpus("oneapi")
