"""Passes under a rolling shutter, against rays cast at the scene as Blender evaluates it at each row's time."""

from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from rolling_truth import row_pose, row_projection

from influx_addon.dataset import layout

FRAME, WIDTH, HEIGHT = 2, 96, 54


@pytest.fixture(scope="module")
def rolling(tmp_path_factory):
    """What each pixel of one frame shows, and where that lies as the next frame reads it."""
    bpy = pytest.importorskip("bpy")
    import moving_scene

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene, folder = bpy.context.scene, tmp_path_factory.mktemp("rolling")
    moving_scene.build(scene)
    moving_scene.key(scene.camera, "rotation_euler", (1.57, 0, 0.2), (1.6, 0.04, -0.15))
    moving_scene.shoot(scene, folder, "sensor.readout=0.8", passes="depth, normal, flow, instance, tracks")

    def triangles_by_time(number):
        """Cycles goes straight between three samples."""
        truths = [moving_scene.Truth.of(scene, folder, number, time) for time in (-0.4, 0, 0.4)]
        first, middle, last = (truth.triangles for truth in truths)

        def at(time, triangle=slice(None)):
            share = time / 0.4
            return middle[triangle] + abs(share) * (
                (last if share > 0 else first)[triangle] - middle[triangle]
            )

        return truths[1], at

    (truth, now), (after, then) = triangles_by_time(FRAME), triangles_by_time(FRAME + 1)
    found = []
    for row, pixels in enumerate(moving_scene.centres().reshape(HEIGHT, WIDTH, 2)):
        T, triangles = row_pose(truth.label, row + 0.5), now(0.8 * ((row + 0.5) / HEIGHT - 0.5))
        seen = replace(truth, label=truth.label | {"T": T}, triangles=triangles)
        triangle, weights, depth = seen.cast(seen.rays(pixels))
        a, b, c = np.moveaxis(triangles[triangle], 1, 0)
        normal = np.cross(b - a, c - a) @ T[:3, :3]
        found.append((triangle, weights, depth, normal / np.linalg.norm(normal, axis=1)[:, None]))
    triangle, weights, depth, normal = map(np.array, zip(*found, strict=True))
    names = np.where(triangle < 0, "sky", truth.names[triangle])

    def next_pixel(y, x):
        if names[y, x] == "sky":
            ray = replace(truth, label=truth.label | {"T": row_pose(truth.label, y + 0.5)}).rays(
                [x + 0.5, y + 0.5]
            )
            return row_projection(after.label, 1e9 * ray[0])
        return row_projection(after.label, lambda time: weights[y, x] @ then(time, triangle[y, x]))

    return SimpleNamespace(
        folder=folder, names=names, depth=depth, normal=normal, next_pixel=next_pixel, label=after.label
    )


def stored(video, kind, suffix=".npy", number=FRAME):
    path = layout.frame_path(video.folder, kind, number, suffix)
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED) if suffix == ".png" else np.load(path)


@pytest.mark.parametrize("kind", ["DepthSharp", "Depth"])
def test_depth_is_measured_from_each_row_s_pose_on_movers_too(rolling, kind):
    agrees = np.isclose(stored(rolling, kind), rolling.depth, rtol=1e-3)
    for name in np.unique(rolling.names):
        assert agrees[rolling.names == name].mean() > 0.97, name


def test_normals_are_in_each_row_s_axes(rolling):
    sine = np.linalg.norm(np.cross(stored(rolling, "SurfaceNormalSharp"), rolling.normal), axis=-1)
    for name in ("Wall", "Floor.001", "Mover"):
        assert np.quantile(sine[rolling.names == name], 0.95) < 1e-3, name


def test_each_body_has_one_id_where_its_rows_catch_it(rolling):
    ids, usual = stored(rolling, "Instance", ".png"), set()
    for name in np.unique(rolling.names):
        counts = np.bincount(ids[rolling.names == name])
        assert counts.max() > 0.97 * counts.sum(), name
        usual.add(counts.argmax())
    assert len(usual) == len(np.unique(rolling.names)) > 8


def test_flow_leads_to_where_the_next_readout_catches_each_point(rolling):
    flow, rng = stored(rolling, "Flow", ".npz")["forward"], np.random.default_rng(0)
    for name in np.unique(rolling.names):
        chosen = rng.permutation(np.argwhere(rolling.names == name))[:25]
        misses = [
            np.hypot(*(np.add(flow[y, x], (x + 0.5, y + 0.5)) - rolling.next_pixel(y, x))) for y, x in chosen
        ]
        print(f"{name}: flow misses by {np.median(misses):.4f} px, at most {max(misses):.4f}")
        assert np.quantile(misses, 0.9) < 0.02, name


def test_tracks_start_on_their_pixels_and_agree_with_flow_and_the_row_poses(rolling):
    tracks = dict(np.load(rolling.folder / "tracks.npz"))
    points, (frames, y, x) = tracks["points"] * (WIDTH, HEIGHT), tracks["query_points"].T
    first = np.flatnonzero(frames == 0)
    assert points[first, 0] == pytest.approx(np.column_stack([x, y])[first], abs=0.02)
    flow = stored(rolling, "Flow", ".npz", 1)["forward"][y[first].astype(int), x[first].astype(int)]
    assert points[first, 1] == pytest.approx(points[first, 0] + flow, abs=0.02)
    for track in np.flatnonzero(~tracks["occluded"][:, FRAME])[::16]:
        expected = row_projection(rolling.label, tracks["points_world"][track, FRAME])
        assert points[track, FRAME] == pytest.approx(expected, abs=1e-3)
