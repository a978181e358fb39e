import json

import numpy as np
import pytest
from room_videos import pose, write_room
from scipy.spatial.transform import Rotation

from influx_addon.cli.main import main
from influx_addon.scoring.trajectory import trajectory_errors


def elsewhere(poses):
    """The same path in another world, at another scale."""
    moved = poses.copy()
    moved[:, :3] = Rotation.from_rotvec([0.3, -1, 2]).as_matrix() @ poses[:, :3]
    moved[:, :3, 3] = 7 * moved[:, :3, 3] + [1, 2, 3]
    return moved


def along(places):
    poses = np.tile(np.eye(4), (len(places), 1, 1))
    poses[:, :3, 3] = places
    return poses


def test_a_square_with_corners_lifted_in_turn_has_the_error_worked_by_hand():
    corners = np.array([[1, 1, 0], [-1, 1, 0], [-1, -1, 0], [1, -1, 0.0]])
    lifted = along(corners + np.outer([1, -1, 1, -1], [0, 0, 0.1]))
    lifted[:, :3, :3] = Rotation.from_euler("x", [[2], [-2], [2], [-2]], degrees=True).as_matrix()
    errors = trajectory_errors(along(corners), elsewhere(lifted))
    # The best scale is 2 / 2.01, which leaves 2 − 4 / 2.01 of the variance.
    assert errors.ate == pytest.approx(np.sqrt(2 - 4 / 2.01))
    assert errors.ate_percent == pytest.approx(100 * errors.ate / 6)
    assert (errors.rotation_deg, errors.rpe_rotation_deg) == pytest.approx((2, 4))


def test_a_straight_path_has_no_false_turn_and_a_tripod_no_share():
    line = along(np.outer(range(5), [0, 0, 1]))
    assert trajectory_errors(line, elsewhere(line)).rotation_deg < 1e-6
    assert trajectory_errors(along(np.zeros((5, 3))), line).ate_percent is None


def written(folder, kind, frames):
    poses = elsewhere(np.array([pose(frame + 1) for frame in frames]))
    if kind in ("tum", "numbered"):
        times = np.divide(frames, 12 if kind == "tum" else 1)
        rows = np.column_stack([times, poses[:, :3, 3], Rotation.from_matrix(poses[:, :3, :3]).as_quat()])
        np.savetxt(folder / "poses.txt", rows, header="time", encoding="utf-16")
    elif kind == "kitti":
        rows = np.full((6, 12), np.nan)
        rows[frames] = poses[:, :3].reshape(-1, 12)
        np.savetxt(folder / "poses.txt", rows)
    else:
        (folder / "model").mkdir()
        lines = []
        for frame, T in zip(frames, np.linalg.inv(poses), strict=True):
            values = [*np.roll(Rotation.from_matrix(T[:3, :3]).as_quat(), 1), *T[:3, 3]]
            name = f"{frame:06}.png" if kind == "colmap" else f"Image_1_0_{frame + 1:04}_0.png"
            lines.insert(0, f"{frame + 9} {' '.join(map(str, values))} 1 {name}\n{'1 2 -1 ' * frame}\n")
        (folder / "model/images.txt").write_text("".join(lines))
        return folder / "model"
    return folder / "poses.txt"


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    write_room(folder := tmp_path_factory.mktemp("paths") / "room", frames=6, size=(32, 18), depth=False)
    return str(folder)


@pytest.mark.parametrize("kind", ["tum", "numbered", "kitti", "colmap", "ours"])
def test_the_true_path_in_another_world_scores_zero_though_frames_are_missing(room, tmp_path, capsys, kind):
    assert main(["score", room, str(written(tmp_path, kind, [1, 2, 4])), "--json"]) == 0
    errors = json.loads(capsys.readouterr().out)["trajectory"]
    assert (errors["frames"], errors["posed"]) == (6, 3)
    assert max(errors[key] for key in ("ate", "rotation_deg", "rpe_translation", "rpe_rotation_deg")) < 1e-5


def test_a_lens_and_a_path_are_scored_together_and_a_broken_pose_is_named(room, tmp_path, capsys):
    table, path = str(tmp_path / "lens.csv"), written(tmp_path, "kitti", list(range(6)))
    assert main(["export", room, "--to", "csv", "--out", table]) == 0
    assert main(["score", room, table, str(path)]) == 0
    assert {"Recall", "ATE"} <= set(capsys.readouterr().out.split())
    path.write_text(path.read_text() + "1 2 3\n")
    assert main(["score", room, str(path)]) == 1
    assert "line 7 is not a pose" in capsys.readouterr().err
