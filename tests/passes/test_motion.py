"""Flow, masks and tracks against rays cast at every triangle, and projected by OpenCV."""

import json
import re
import shutil

import bpy
import cv2
import numpy as np
import pytest
from moving_scene import FRAMES, SIZE, Truth, add_nodes, build, centres, key, sheet, shoot
from room_videos import command, frame_file
from staging import add_box, add_camera, link, material, pixels, projected, render, sidecar

from influx_addon.dataset.loader import Augmentation, VideoDataset
from influx_addon.dataset.pass_files import read_preview
from influx_addon.dataset.replacing import delete_video
from influx_addon.errors import InfluxError
from influx_addon.passes import instance

MOVERS = ("Mover", "Walker", "Flag", "Curtain", "Cubes[0]", "Cubes[1]", "Cubes[2]")


def flow_of(folder, number):
    return dict(np.load(frame_file(folder, "Flow", number, ".npz")))


def ids_of(folder, number):
    return cv2.imread(str(frame_file(folder, "Instance", number, ".png")), cv2.IMREAD_UNCHANGED)


def objects_of(folder):
    return json.loads((folder / "objects.json").read_text())


def near_an_edge(ids, places):
    """Whether the four pixels around each place show more than one thing."""
    x, y = np.clip([places - 0.5, places + 0.5], 0, np.subtract(SIZE, 1)).astype(int).transpose(2, 0, 1)
    return np.ptp([ids[row, column] for row in y for column in x], axis=0) > 0


def true_flow(now, then, places):
    triangle, weights, _ = now.cast(rays := now.rays(places))
    sky = triangle < 0
    ends, visible = then.see(np.where(sky[:, None], 1e9 * rays, then.point(triangle, weights)))
    return ends, visible, np.where(sky, "", now.names[triangle])


@pytest.mark.parametrize(("name", "step"), [("forward", 1), ("backward", -1)])
def test_flow_leads_to_where_opencv_projects_each_surface_point(moving, name, step):
    ends, visible, names = true_flow(moving.truths[2], moving.truths[2 + step], centres())
    flow = flow_of(moving.folder, 2)
    error = np.linalg.norm(centres() + flow[name].reshape(-1, 2) - ends, axis=1)
    print({str(each): f"{error[names == each].max():.4f}" for each in np.unique(names)})
    assert all((names == each).sum() > 20 for each in (*MOVERS, "Wall", ""))
    assert error.max() < 0.05
    wrong = flow[f"{name}_visible"].ravel() != visible
    assert 0.02 < (~visible).mean() < 0.3
    assert wrong.mean() < 0.03
    inner = wrong & ~near_an_edge(ids_of(moving.folder, 2 + step), ends)
    # A face that is seen edge-on can pass for a hidden one.
    assert inner.sum() <= 2
    assert visible[inner].all()
    assert flow[name].dtype == np.float32


def test_flow_out_of_the_video_is_unknown(moving):
    for number, name in ((1, "backward"), (FRAMES, "forward")):
        flow = flow_of(moving.folder, number)
        assert np.isnan(flow[name]).all()
        assert not flow[f"{name}_visible"].any()


def test_the_next_frame_warped_by_the_flow_is_this_one_where_visible(moving):
    now, then = (pixels(moving.folder, number).astype(np.float32) for number in (2, 3))
    flow = flow_of(moving.folder, 2)
    ends = centres() + flow["forward"].reshape(-1, 2)
    warped = cv2.remap(then, (ends - 0.5).astype(np.float32)[None], None, cv2.INTER_LINEAR)[0]
    error, unwarped = (
        np.abs(other.reshape(-1, 3) - now.reshape(-1, 3)).max(axis=1) for other in (warped, then)
    )
    ids, visible = ids_of(moving.folder, 2).ravel(), flow["forward_visible"].ravel()
    for number, entry in objects_of(moving.folder).items():
        if entry["name"] in ("Wall", "Mover", "Walker", "Flag"):
            on_it = visible & (ids == int(number))
            assert np.median(error[on_it]) < 0.5 * np.median(unwarped[on_it])
    assert np.median(error[~visible]) > 10 * np.median(error[visible & (ids > 0)])


def assert_masks_are_true(folder, truth, number):
    names = {0: ""} | {int(key): entry["name"] for key, entry in objects_of(folder).items()}
    shown = np.array([names[each] for each in ids_of(folder, number).ravel()])
    # Cycles' ray may miss a pixel's centre by a hundredth of a pixel.
    hits = [
        truth.cast(truth.rays(centres() + off))[0]
        for off in 0.01 * np.vstack([[0, 0], np.eye(2), -np.eye(2)])
    ]
    right = np.where(np.array(hits) < 0, "", truth.names[hits]) == shown
    assert right.any(axis=0).all()
    assert right[0].mean() > 0.999


@pytest.mark.parametrize("number", [1, FRAMES])
def test_masks_name_the_object_or_instance_at_each_pixels_centre(moving, number):
    assert ids_of(moving.folder, number).dtype == np.uint16
    assert_masks_are_true(moving.folder, moving.truths[number], number)


def test_objects_have_classes_and_the_rigid_ones_poses_that_carry_their_corners(moving):
    objects = {entry["name"]: entry for entry in objects_of(moving.folder).values()}
    classes = {name: objects[name]["class"] for name in ("Mover", "Walker", "Floor.001", "Cubes[1]")}
    assert list(classes.values()) == ["car", "person", "floor", "cubes"]
    assert {name for name in objects if objects[name]["moving"]} == set(MOVERS) - {"Cubes[0]"}
    assert {name for name in objects if objects[name]["poses"] is None} == {"Walker", "Flag", "Curtain"}
    np.testing.assert_allclose(
        objects["Wall"]["poses"], [[[1, 0, 0, 0], [0, 1, 0, 7], [0, 0, 1, -1], [0, 0, 0, 1]]]
    )
    for name in ("Mover", "Cubes[2]"):
        poses = np.array(objects[name]["poses"])
        np.testing.assert_allclose(np.linalg.det(poses), np.ones(FRAMES), atol=1e-5)
        first, last = (truth.triangles[truth.names == name] for truth in map(moving.truths.get, (1, FRAMES)))
        move = poses[-1] @ np.linalg.inv(poses[0])
        np.testing.assert_allclose(first @ move[:3, :3].T + move[:3, 3], last, atol=1e-5)


def test_tracks_stay_on_their_surface_points_in_the_image_and_in_the_world(moving):
    tracks = np.load(moving.folder / "tracks.npz")
    queries = tracks["query_points"]
    assert set(queries[:, 0]) == {0, FRAMES - 1}
    for start in (0, FRAMES - 1):
        own, begun = queries[:, 0] == start, moving.truths[start + 1]
        triangle, weights, _ = begun.cast(begun.rays(queries[own, :0:-1]))
        assert set(MOVERS) <= set(begun.names[triangle])
        assert not tracks["occluded"][own, start].any()
        for number, truth in moving.truths.items():
            points = tracks["points"][own, number - 1] * SIZE
            places, visible = truth.see(truth.point(triangle, weights))
            assert np.abs(points - places).max() < 0.05
            assert (
                np.abs(projected(truth.label, tracks["points_world"][own, number - 1]) - points).max() < 1e-3
            )
            assert (tracks["occluded"][own, number - 1] == visible).mean() < 0.05


def test_a_track_agrees_with_the_chained_flow(moving):
    tracks = np.load(moving.folder / "tracks.npz")
    kept = (tracks["query_points"][:, 0] == 0) & ~tracks["occluded"].any(axis=1)
    paths = tracks["points"][kept] * SIZE
    places, smooth = paths[:, 0], np.ones(len(paths), bool)
    for number in range(1, FRAMES):
        smooth &= ~near_an_edge(ids_of(moving.folder, number), places)
        smooth &= ((places > 1) & (places < np.subtract(SIZE, 1))).all(axis=1)
        at = (places - 0.5).astype(np.float32)[None]
        places = places + cv2.remap(flow_of(moving.folder, number)["forward"], at, None, cv2.INTER_LINEAR)[0]
    error = np.linalg.norm(places - paths[:, -1], axis=1)[smooth]
    assert len(error) > 200
    assert np.quantile(error, 0.95) < 0.05


@pytest.mark.parametrize("max_gap", [1, 3])
def test_in_an_augmented_clip_flow_leads_to_the_clips_next_frame(moving, max_gap):
    augment = Augmentation(min_crop=0.8, max_offset=0.1, size=(80, 50))
    passes = ("flow", "instance", "tracks")
    data = VideoDataset(moving.folder, clip=2, max_gap=max_gap, augment=augment, passes=passes)
    clip = next(
        c for epoch in range(20) if np.ptp((c := data.set_epoch(epoch) or data[0])["frame"]) == max_gap
    )
    truths = []
    for i, number in enumerate(clip["frame"]):
        camera = {key: clip[key][i] for key in ("K", "distortion", "T")} | {"HW": np.array([50, 80])}
        truths.append(Truth(camera, moving.truths[number].triangles, moving.truths[number].names))
        shown = ~clip["tracks_occluded"][i]
        points = projected(camera, clip["tracks_points_world"][i, shown])
        assert np.abs(points - clip["tracks_points"][i, shown]).max() < 1e-3
        assert ((points >= 0) & (points <= (80, 50))).all()
        assert set(np.unique(clip["instance"][i])) <= set(np.unique(ids_of(moving.folder, number)))
    for i, name in enumerate(("forward", "backward")):
        ends, _, _ = true_flow(truths[i], truths[1 - i], centres((80, 50)))
        visible = clip[f"flow_{name}_visible"][i].ravel()
        error = np.linalg.norm(centres((80, 50)) + clip[f"flow_{name}"][i].reshape(-1, 2) - ends, axis=1)
        assert visible.mean() > 0.3
        # At an edge, the nearest pixel of the source may show another surface.
        assert (error[visible] < 0.05).mean() > 0.93


def test_a_video_without_these_passes_stacks_with_one_that_has_them(moving, tmp_path):
    for name in ("bare", "full"):
        shutil.copytree(moving.folder, tmp_path / name)
    record = json.loads((tmp_path / "bare/video.json").read_text())
    record["preset"]["render"]["passes"] = []
    (tmp_path / "bare/video.json").write_text(json.dumps(record))
    for folder in ("Flow", "Instance"):
        shutil.rmtree(tmp_path / "bare" / folder)
    data = VideoDataset(tmp_path, passes=("flow", "instance", "tracks"), augment=Augmentation(size=(32, 18)))
    bare, full = data[1], data[FRAMES + 1]
    for name in full.keys() - {"video"}:
        assert (np.shape(bare[name]), np.asarray(bare[name]).dtype) == (
            np.shape(full[name]),
            np.asarray(full[name]).dtype,
        )
    assert (bare["has_tracks"], full["has_tracks"]) == (False, True)
    assert bare["tracks_occluded"].all()
    assert not bare["flow_forward_visible"].any()


@pytest.mark.parametrize("name", ["flow", "instance", "tracks"])
def test_each_pass_has_a_picture_of_every_frame(moving, name):
    for number in (1, FRAMES):
        picture = read_preview(moving.folder, name, number, SIZE, FRAMES)
        assert (picture.shape, picture.dtype) == ((*SIZE[::-1], 3), np.uint8)
        assert len(np.unique(picture.reshape(-1, 3), axis=0)) > 8


def _swap(folder, kind, suffix):
    first, second = (frame_file(folder, kind, number, suffix) for number in (2, 3))
    content = first.read_bytes()
    first.write_bytes(second.read_bytes())
    second.write_bytes(content)


def _roll(path, axis=1):
    arrays = dict(np.load(path))
    np.savez_compressed(path, **{key: np.roll(values, 1, axis) for key, values in arrays.items()})


def _reclassify(folder):
    path = folder / "objects.json"
    path.write_text(path.read_text().replace('"car"', '"bus"'))


DAMAGE = {
    "it is frame 3's": lambda folder: _swap(folder, "Flow", ".npz"),
    "it is frame 2's": lambda folder: _swap(folder, "Instance", ".png"),
    "0002_0.npz: it is changed": lambda folder: _roll(frame_file(folder, "Flow", 2, ".npz")),
    "0002_0.png: it is changed": lambda folder: cv2.imwrite(
        str(frame_file(folder, "Instance", 2, ".png")), np.roll(ids_of(folder, 2), 1, 1)
    ),
    "not a grey PNG": lambda folder: shutil.copy(
        *(frame_file(folder, k, 2, ".png") for k in ("Image", "Instance"))
    ),
    "tracks.npz is changed": lambda folder: _roll(folder / "tracks.npz"),
    "tracks.npz is missing": lambda folder: (folder / "tracks.npz").unlink(),
    "tracks.npz is cut short": lambda folder: (folder / "tracks.npz").write_bytes(b"PK"),
    "objects.json is changed": _reclassify,
    "objects.json is cut short": lambda folder: (folder / "objects.json").write_text("{"),
}


@pytest.mark.parametrize("fault", DAMAGE)
def test_verify_names_a_swapped_shifted_or_damaged_file(moving, tmp_path, capsys, fault):
    DAMAGE[fault](shutil.copytree(moving.folder, tmp_path / "video"))
    assert command("verify", tmp_path / "video") == 1
    assert fault in "".join(capsys.readouterr())


def test_stale_files_are_caught_and_set_aside_and_the_resume_gives_the_same_bytes(
    moving, scene, tmp_path, capsys
):
    build(scene)
    key(scene.objects["Mover"], "location", (1, 5, 0), (2, 5, 0))
    settings = shoot(scene, tmp_path, "lens.distortion=none")
    assert command("verify", tmp_path) == 0
    before = {path: path.read_bytes() for path in tmp_path.rglob("[!.]*.*")}
    stale = ["tracks.npz", "objects.json", "Flow/Flow_1_0_0003_0.npz", "Instance/Instance_1_0_0003_0.png"]
    for name in stale:
        shutil.copy(moving.folder / name, tmp_path / name)
    capsys.readouterr()
    assert command("verify", tmp_path) == 1
    assert "".join(capsys.readouterr()).count("from another render") == len(stale)
    command("verify", tmp_path, "--repair")
    with pytest.raises(InfluxError, match="unfinished"):
        VideoDataset(tmp_path)
    kept = frame_file(tmp_path, "Instance", 1, ".png").stat().st_ino
    render(scene, settings, tmp_path)
    assert {path: path.read_bytes() for path in before} == before
    assert frame_file(tmp_path, "Instance", 1, ".png").stat().st_ino == kept
    delete_video(tmp_path)
    assert not list(tmp_path.glob("[!.]*"))


def test_a_users_file_of_the_same_name_is_not_replaced(scene, tmp_path):
    add_camera(), add_box((0, 3, 1), (1, 1, 1))
    (tmp_path / "objects.json").write_text("mine")
    with pytest.raises(InfluxError, match="no part of a video"):
        shoot(scene, tmp_path)
    assert (tmp_path / "objects.json").read_text() == "mine"


def test_awkward_bodies_in_centimetres_get_true_labels_or_none(scene, tmp_path, monkeypatch):
    """A material reads the object index, a mesh changes its faces, a body vanishes, and ids are shared."""
    scene.unit_settings.scale_length = 0.01
    add_camera((0, 0, 0)).data.clip_end = 1000
    tinted = material("ShaderNodeEmission")
    tree = tinted.node_tree
    emission = next(node for node in tree.nodes if node.type == "EMISSION")
    tree.links.new(
        tree.nodes.new("ShaderNodeObjectInfo").outputs["Object Index"], emission.inputs["Strength"]
    )
    flat = add_box((0, 0, 0), (2, 1, 1), tinted)
    flat.name, flat.scale.y, flat.pass_index = "Flat", 0, 0
    key(flat, "location", (-2, 5, 1), (-1, 5, 1))
    sheet("Built", (1, 5, -1), 2, 2).modifiers.new("Build", "BUILD").frame_duration = FRAMES
    gone = add_box((-1, 5, -0.5), (0.7, 0.7, 0.7))
    gone.name = "Gone"
    for frame in (1, 3):
        gone.hide_render = frame == 3
        gone.keyframe_insert("hide_render", frame=frame)

    def row(g, geometry, seconds):
        points = g.node("GeometryNodeMeshLine", {"Count": 4, "Offset": (0.5, 0, 0)})[0]
        cube = g.node("GeometryNodeMeshCube", {"Size": (0.3, 0.3, 0.3)})[0]
        return g.node("GeometryNodeInstanceOnPoints", {"Points": points, "Instance": cube})[0]

    add_nodes(link("Tufts", bpy.data.meshes.new("Tufts"), (0.3, 5, 1.3)), row)
    monkeypatch.setattr(instance, "MAX_COPIES", 3)
    shoot(scene, tmp_path, "lens.distortion=none")
    ids = {entry["name"]: int(number) for number, entry in objects_of(tmp_path).items()}
    assert set(ids) == {"Flat", "Built", "Gone", "Tufts"}
    shown, flow = ids_of(tmp_path, 2), flow_of(tmp_path, 2)
    for name in ("Built", "Gone"):
        assert np.isnan(flow["forward"][shown == ids[name]]).all()
        assert not flow["forward_visible"][shown == ids[name]].any()
    ends, _, names = true_flow(*(_without(Truth.of(scene, tmp_path, n), "Built") for n in (2, 3)), centres())
    on_it = (shown == ids["Flat"]).ravel()
    assert on_it.sum() > 100
    assert set(names[on_it]) == {"Flat"}
    assert np.abs(centres() + flow["forward"].reshape(-1, 2) - ends)[on_it].max() < 0.05


def _without(truth, name):
    kept = (truth.names != name) & np.cross(*np.moveaxis(np.diff(truth.triangles, axis=1), 1, 0)).any(axis=1)
    return Truth(truth.label, truth.triangles[kept], truth.names[kept])


def _displaced():
    look = material("ShaderNodeEmission")
    look.displacement_method = "DISPLACEMENT"
    tree = look.node_tree
    swell = tree.nodes.new("ShaderNodeDisplacement")
    swell.inputs["Height"].default_value = 0.7
    tree.links.new(swell.outputs[0], tree.get_output_node("ALL").inputs["Displacement"])
    return look


def test_text_hair_points_displacement_and_collections_all_move_with_their_parent(scene, tmp_path):
    add_camera((0, 0, 0))
    text = link("Text", bpy.data.curves.new("Text", "FONT"), (-2.2, 5, 0.6))
    text.data.body, text.rotation_euler.x = "MW", np.pi / 2
    smooth = add_box((0, 5, 0.8), (0.8, 0.8, 0.8))
    smooth.modifiers.new("Smooth", "SUBSURF").levels = 0
    furry = add_box((1.6, 5, 0.8), (0.3, 0.3, 0.3))
    hair = furry.modifiers.new("Hair", "PARTICLE_SYSTEM").particle_system.settings
    hair.type, hair.count, hair.hair_length, hair.radius_scale = "HAIR", 40, 0.4, 0.1
    cloud = sheet("Cloud", (-1.8, 5, -1.1), 0.8, 0.8)
    add_nodes(cloud, lambda g, mesh, _: g.node("GeometryNodeMeshToPoints", {"Mesh": mesh, "Radius": 0.1})[0])
    kit, part = bpy.data.collections.new("Kit"), add_box((0, 0, 0), (0.4, 0.4, 0.4), _displaced())
    scene.collection.objects.unlink(part)
    kit.objects.link(part)
    for x in (0, 1.2):
        copy = link("Copy", None, (x, 5, -0.7))
        copy.instance_type, copy.instance_collection, copy["influx_class"] = "COLLECTION", kit, "crate"
    parts, carrier = list(scene.objects), link("Carrier")
    for obj in parts:
        obj.parent = carrier if obj.type != "CAMERA" else None
    key(carrier, "location", (0, 0, 0), (0.4, 0, 0.1))
    shoot(scene, tmp_path, "lens.distortion=none", passes="depth, flow, instance")
    depth, ids = np.load(frame_file(tmp_path, "DepthSharp", 2, ".npy")).ravel(), ids_of(tmp_path, 2).ravel()
    solid = np.isfinite(depth)
    assert np.array_equal(ids > 0, solid)
    classes = sorted(entry["class"] for entry in objects_of(tmp_path).values())
    assert classes == ["box", "box", "cloud", "crate", "crate", "text"]
    places = []
    for number in (2, 3):
        scene.frame_set(number)
        places.append(np.array(carrier.location))
    now, then = (Truth(sidecar(tmp_path, number), None, None) for number in (2, 3))
    points = now.label["T"][:3, 3] + now.rays(centres()[solid]) * depth[solid, None] + places[1] - places[0]
    ends = centres() + flow_of(tmp_path, 2)["forward"].reshape(-1, 2)
    assert np.abs(ends[solid] - projected(then.label, points)).max() < 0.05


def test_a_cars_wheel_shares_its_id_but_its_driver_and_a_crowds_members_have_their_own(scene, tmp_path):
    add_camera((0, 0, 0))
    names = ("Car", "Wheel", "Plate", "Driver", "Ann", "Ben")
    car, wheel, plate, driver, *members = boxes = [add_box((0, 0, 0), (0.4, 0.4, 0.4)) for _ in names]
    for place, (box, name) in enumerate(zip(boxes, names, strict=True)):
        box.name, box.location.x = name, 0.6 * place
    crowd = link("Crowd", None, (-1.5, 5, 0))
    car.location, wheel.parent, plate.parent, driver.parent = crowd.location, car, car, car
    for member in members:
        member.parent = crowd
    for obj, name in ((car, "car"), (plate, "car"), (driver, "person"), (crowd, "person")):
        obj["influx_class"] = name
    shoot(scene, tmp_path, "lens.distortion=none", passes="instance")
    objects, ids = objects_of(tmp_path), ids_of(tmp_path, 1)
    x, y = projected(sidecar(tmp_path), [box.matrix_world.translation for box in boxes]).astype(int).T
    shown = [objects[str(number)] for number in ids[y, x]]
    assert [entry["name"] for entry in shown] == ["Car", "Car", "Car", "Driver", "Ann", "Ben"]
    assert [entry["class"] for entry in shown] == 3 * ["car"] + 3 * ["person"]
    assert [row[3] for row in shown[1]["poses"][0]] == [-1.5, 5, 0, 1]


def test_the_report_carries_a_picture_of_each_pass_for_each_frame(moving, tmp_path):
    assert command("report", moving.folder, "--out", tmp_path / "page.html") == 0
    curves = json.loads(re.search(r'id="curves-0">(.*?)</script>', (tmp_path / "page.html").read_text())[1])
    carried = {each["name"]: each["pictures"] for each in curves["passes"] if "pictures" in each}
    assert {name: len(set(pictures.values())) for name, pictures in carried.items()} == dict.fromkeys(
        ("flow", "instance", "tracks"), FRAMES
    )
