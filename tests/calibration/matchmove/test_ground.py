import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from influx_addon.calibration.matchmove.ground import find_ground


def walk(pitch_deg, roll_deg=0):
    """Cameras 1.5 over z = 0 that look along +Y."""
    T = np.tile(np.eye(4), (9, 1, 1))
    turns = [(yaw, pitch_deg - 90, roll_deg) for yaw in np.linspace(-15, 15, 9)]
    T[:, :3, :3] = Rotation.from_euler("ZXZ", turns, degrees=True).as_matrix()
    T[:, :3, 3] = np.linspace([-1, 0, 1.5], [1, 0, 1.5], 9)
    return T


def cloud(*boxes):
    rng = np.random.default_rng(1)
    return np.vstack([rng.uniform(low, high, (count, 3)) for count, low, high in boxes])


FLOOR, WALL = (90, (-3, 2, -0.01), (3, 6, 0.01)), (600, (-3, 6, 0), (3, 6, 3))
TABLE, CEILING = (130, (-1, 2, 0.75), (0, 3, 0.75)), (300, (-3, 2, 3), (3, 6, 3))
CLUTTER = (200, (-3, 2, 0), (3, 6, 3))


def stood(T, points, **options):
    """The ground that is found in another world, and the poses and points on it."""
    turn = Rotation.from_rotvec([1, -2, 0.5]).as_matrix()
    T, points = T.copy(), 0.2 * points @ turn.T + 3
    T[:, :3, :3], T[:, :3, 3] = turn @ T[:, :3, :3], 0.2 * T[:, :3, 3] @ turn.T + 3
    ground = find_ground(T, points, 1.5, **{"parallax": True, **options})
    return ground, ground.poses(T), ground.points(points)


@pytest.mark.parametrize(("pitch_deg", "roll_deg"), [(-35, 10), (10, 0)])
def test_a_sparse_floor_is_found_beside_a_wall_a_table_and_a_ceiling(pitch_deg, roll_deg):
    points = cloud(FLOOR, WALL, TABLE, CEILING, CLUTTER)
    ground, T, found = stood(walk(pitch_deg, roll_deg), points)
    assert ground.found and np.linalg.det(ground.rotation) == pytest.approx(1)
    assert found[:, 2] == pytest.approx(points[:, 2], abs=0.03)
    assert T[4, 1, 2] > 0.8


@pytest.mark.parametrize("boxes", [[WALL], [WALL, CLUTTER]])
def test_no_floor_is_claimed_where_none_is_seen(boxes):
    points = cloud(*boxes)
    ground, _, found = stood(walk(0), points)
    assert not ground.found and found[:, 2] == pytest.approx(points[:, 2], abs=0.4)


def test_a_pan_stands_level_at_the_given_height():
    pan = walk(-20)
    pan[:, :3, 3] = 0
    ground, T, _ = stood(pan, cloud(FLOOR), parallax=False)
    assert not ground.found and T[:, 2, 3] == pytest.approx(1.5)
    assert T[:, 2, :3] == pytest.approx(pan[:, 2, :3], abs=0.1)
