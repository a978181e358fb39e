import numpy as np
from room_videos import BALL_M, BALL_RADIUS_M, frame_file, write_room

from influx_addon.dataset.export.points import surface_points
from influx_addon.dataset.export.source import Source
from influx_addon.dataset.inventory import take_inventory


def cloud(folder):
    return np.array([point.position_m for point in surface_points(Source("room", take_inventory(folder)))])


def test_surfaces_as_rough_as_grass_in_a_small_frame_give_a_cloud(tmp_path):
    write_room(tmp_path, frames=3, size=(48, 27))
    rng = np.random.default_rng(0)
    for number in (1, 2, 3):
        depth = np.load(path := frame_file(tmp_path, "DepthSharp", number, ".npy"))
        np.save(path, depth * rng.uniform(0.98, 1.02, depth.shape).astype(np.float32))
    assert len(cloud(tmp_path)) > 3 * 48 * 27 / 2


def test_most_of_a_ball_that_moves_is_left_out(tmp_path):
    def on_ball(speed):
        points = cloud(write_room(tmp_path / str(speed), frames=2, ball=(0, -speed, 0)))
        reach = [np.linalg.norm(points - BALL_M + (0, speed * number, 0), axis=1) for number in (1, 2)]
        return np.isclose(reach, BALL_RADIUS_M, atol=1e-4).sum()

    assert on_ball(0.2) < on_ball(0) / 10
