import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from board_pictures import save_photos, save_video
from filmed_rooms import photograph, stroll
from PIL import Image

from influx_addon.calibration.estimation import solve
from influx_addon.cli.main import main
from influx_addon.errors import InfluxError

TIMES = np.linspace(0, 0.5, 17)
IN_BLENDER = """
import sys
sys.modules.update(dict.fromkeys(["pycolmap", "scipy", "PIL", "threadpoolctl", "matplotlib", "orjson"]))
from influx_addon.calibration.estimation import solve
print(solve(sys.argv[1]).cameras.K[0, 0, 0])
"""


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    frames = [photograph(260, *stroll(time)) for time in TIMES]
    return save_video(tmp_path_factory.mktemp("clip") / "clip.mp4", frames)


@pytest.mark.program
def test_a_video_is_solved_with_only_the_libraries_that_the_zip_bundles(clip):
    done = subprocess.run(
        [sys.executable, "-c", IN_BLENDER, clip],
        cwd=Path(__file__).parents[3],
        capture_output=True,
        text=True,
    )
    assert float(done.stdout or 0) == pytest.approx(260, rel=0.02), done.stderr


def test_pycolmap_reads_a_pose_for_every_frame_and_no_point_lies_under_the_mask(clip, tmp_path):
    pycolmap = pytest.importorskip("pycolmap")
    Image.fromarray(np.tile(np.arange(160) > 40, (100, 1))).save(tmp_path / "mask.png")
    assert not main(["estimate", str(clip), "--colmap", str(tmp_path), "--mask", str(tmp_path / "mask.png")])
    model = pycolmap.Reconstruction(tmp_path)
    images = [model.images[number + 1] for number in range(len(TIMES))]
    assert [image.name for image in images] == [f"{number:06}.png" for number in range(len(TIMES))]
    stated_px = model.compute_mean_reprojection_error()
    model.update_point_3d_errors()
    assert stated_px == pytest.approx(model.compute_mean_reprojection_error(), abs=1e-3)
    assert model.num_points3D() > 100 and model.compute_mean_reprojection_error() < 0.3
    assert min(point.xy[0] for image in images for point in image.points2D) > 80
    turn, start = stroll(0)
    true = np.array([stroll(time)[1] - start for time in TIMES]) @ turn
    found = np.array([image.projection_center() for image in images])
    assert found * np.linalg.norm(true) / np.linalg.norm(found) == pytest.approx(true, abs=0.01)


@pytest.mark.parametrize(
    ("shape", "words"), [((2, 200, 320), "2 masks for 17"), ((1, 200, 200), "same shape")]
)
def test_masks_that_are_not_the_clips_are_refused(clip, tmp_path, shape, words):
    save_photos(tmp_path, np.full(shape, 255, np.uint8))
    with pytest.raises(InfluxError, match=words):
        solve(clip, mask=tmp_path)
