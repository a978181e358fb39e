import os

import numpy as np
import pytest

from influx_addon.blender.render.bake.cache import TileCache, cache_folder


def test_the_entries_used_longest_ago_go_first(tmp_path):
    store = TileCache(tmp_path, limit_bytes=25_000)
    for age, key in enumerate("cba"):
        store.put(key, np.zeros(10_000, np.uint8))
        os.utime(tmp_path / f"{key}.npz", (1000 - age, 1000 - age))
    store.get("a")
    store.trim()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.npz", "c.npz"]


@pytest.mark.parametrize("damage", ["empty", "cut", "flipped", "pickled"])
def test_a_damaged_entry_is_a_miss(tmp_path, damage):
    store, path = TileCache(tmp_path), tmp_path / "a.npz"
    store.put("a", np.arange(1000))
    assert np.array_equal(store.get("a"), np.arange(1000))
    whole = path.read_bytes()
    if damage == "pickled":
        np.savez(path, texels=np.array([{}], object))
    else:
        flipped = whole[:4000] + b"\xff" + whole[4001:]
        path.write_bytes({"empty": b"", "cut": whole[:4000], "flipped": flipped}[damage])
    assert store.get("a") is None


def test_the_environment_chooses_the_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("INFLUX_CACHE", str(tmp_path / "mine"))
    assert cache_folder() == tmp_path / "mine" / "bake"
    monkeypatch.delenv("INFLUX_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_folder() == tmp_path / "influx-rig" / "bake"
