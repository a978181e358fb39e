import bpy
import pytest

from influx_addon.blender.ui.operators import presets


def test_the_preset_menu_leaves_out_what_macos_puts_beside_a_file(tmp_path, monkeypatch):
    monkeypatch.setattr(presets, "personal_folder", lambda: tmp_path)
    for name in ("mine.yaml", "._mine.yaml", ".DS_Store"):
        (tmp_path / name).touch()
    assert presets.personal_presets() == [tmp_path / "mine.yaml"]


def test_a_script_cannot_save_a_preset_over_another_kind_of_file(tmp_path):
    (scene := tmp_path / "scene.blend").write_bytes(b"BLENDER")
    with pytest.raises(RuntimeError, match="is no preset"):
        bpy.ops.influx.save_preset(filepath=str(scene))
    assert scene.read_bytes() == b"BLENDER"
