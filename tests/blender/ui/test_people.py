import bpy


def test_random_shot_replaces_its_people_and_leaves_the_artists_selection(room):
    def people():
        return [obj.name for obj in room.objects if obj.get("influx_class") == "person"]

    box = bpy.context.view_layer.objects.active = room.objects["Box"]
    box.select_set(True)
    room.frame_end = 4
    for count, names in ((1, ["Person 1"]), (1, ["Person 1"]), (0, [])):
        room.influx.scene.people = (count, count)
        assert bpy.ops.influx.random_shot() == {"FINISHED"}
        assert people() == names
        assert bpy.context.selected_objects == [box] == [bpy.context.active_object]
    assert not bpy.data.armatures
