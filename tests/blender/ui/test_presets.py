from influx_addon.blender.ui import presets


def test_the_preset_menu_leaves_out_what_macos_puts_beside_a_file(tmp_path, monkeypatch):
    monkeypatch.setattr(presets, "personal_folder", lambda: tmp_path)
    for name in ("mine.yaml", "._mine.yaml", ".DS_Store"):
        (tmp_path / name).touch()
    assert presets.personal_presets() == [tmp_path / "mine.yaml"]
