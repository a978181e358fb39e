import numpy as np
import pytest
from staging import add_camera, add_emitter

from influx_addon.errors import InfluxError
from influx_addon.io.render_stamps import strip_timings


def test_an_exr_loses_its_render_times_and_keeps_its_pixels_and_a_cut_one_is_refused(scene, tmp_path):
    import bpy

    add_camera()
    add_emitter((0, 3, 1.5), 0.5)
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.render.resolution_x = scene.render.resolution_y = 40
    scene.render.image_settings.file_format, scene.render.filepath = "OPEN_EXR", str(tmp_path / "a.exr")
    bpy.ops.render.render(write_still=True)
    stamped, path = (tmp_path / "a.exr").read_bytes(), tmp_path / "b.exr"
    path.write_bytes(stamped)
    strip_timings(path)
    assert b"render_time" in stamped
    assert b"render_time" not in path.read_bytes()
    before, after = (
        np.array(bpy.data.images.load(str(tmp_path / name)).pixels) for name in ("a.exr", "b.exr")
    )
    assert before.reshape(-1, 4)[:, 0].any()
    np.testing.assert_array_equal(before, after)
    for size in (5, 200, len(stamped) - 1):
        path.write_bytes(stamped[:size])
        with pytest.raises(InfluxError, match="only a part"):
            strip_timings(path)
