import bpy
import staging


def test_an_open_scene_of_a_wrong_size_is_left_alone_and_warned_of_until_it_is_mended(scene):
    staging.add_room(scale=100)
    staging.add_camera((0, 0, 150))
    scene.frame_end = 2
    bpy.ops.influx.attach_rig()
    assert "a room 260 m high" in scene.influx.size_warning
    assert scene.unit_settings.scale_length == 1
    scene.unit_settings.scale_length = 0.01
    bpy.ops.influx.key_lens()
    assert not scene.influx.size_warning
