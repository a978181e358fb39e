"""Each operator that edits the scene, in an order in which each has something to change.

It needs only bpy, so that the real window can load it too. The scene has the objects Front and Back,
ahead of its camera, and Back is selected.
"""

import bpy

EDITS = [
    ("attach_rig", {}),
    ("add_depth_of_field", {}),
    ("click_to_focus", {"point": (0, 1, 1.5)}),
    ("set_focus_mode", {"mode": "relative"}),
    ("rack_focus", {"first_object": "Front", "second_object": "Back"}),
    ("follow_focus", {"target": "Front"}),
    ("dolly_zoom", {"subject": "Back", "lfl_mm": 35}),
    ("crash_zoom", {"lfl_mm": 20}),
    ("refresh_near_and_far", {}),
    ("plan_path", {}),
    ("key_lens", {}),
    ("reroll", {"part": "zoom", "seed": 3}),
    ("replan_frames", {"first_frame": 3, "last_frame": 12, "seed": 1}),
    ("random_shot", {}),
    ("add_shake", {}),
    ("remove_shake", {}),
    ("bake_rig", {}),
    ("detach_rig", {}),
    ("take_points", {}),
    ("clear_points", {}),
    ("look_at_cursor", {}),
    ("choose_lens", {"name": "Sigma 18-35mm f/1.8 DC HSM [A]"}),
    ("remove_distortion", {}),
    ("load_preset", {"filepath": "preview"}),
]


def state():
    """The camera at each frame, what it is made of, and some settings, as text."""
    scene = bpy.context.scene
    camera, now, frames = scene.camera, scene.frame_current, []
    data, settings = camera.data, scene.influx
    for frame in range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)
        lens = (
            data.lens,
            data.dof.focus_distance,
            data.dof.aperture_fstop,
            data.get("near"),
            data.get("far"),
            data.get("manual_focus"),
        )
        frames.append(([tuple(row) for row in camera.matrix_world], lens))
    scene.frame_set(now)
    drivers = len(data.animation_data.drivers) if data.animation_data else 0
    blocks = [len(kind) for kind in (bpy.data.objects, bpy.data.cameras, bpy.data.actions)]
    places = settings.path.waypoints, settings.path.look_at
    return repr((frames, drivers, blocks, places, settings.zoom.min_mm, settings.video.seed))
