"""pycolmap's incremental mapper, run on our tracks with the lens held."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ....arrays import Floats, Ints
from ..colmap import pycolmap
from ..features.tracks import Tracks
from .reconstruction import CENTRE, FOCAL, Reconstruction, radial_coefficients

MIN_SHARED = 15
_OPTIONS = {
    "multiple_models": False,
    "min_model_size": 2,
    "init_num_trials": 3,
    "extract_colors": False,
    "num_threads": 1,
    "random_seed": 0,
    "structure_less_registration_fallback": False,
    "min_focal_length_ratio": 0.01,
    "max_focal_length_ratio": 100.0,
    "max_extra_param": 1e9,
    "ba_refine_focal_length": False,
    "ba_refine_extra_params": False,
    # The poses are only a start, so the mapper's own adjustments are kept short.
    "ba_local_max_num_iterations": 6,
    "ba_global_max_num_iterations": 10,
    "ba_local_max_refinements": 1,
    "ba_global_max_refinements": 1,
    "mapper": {
        "init_min_num_inliers": 30,
        "init_min_tri_angle": 3.0,
        "abs_pose_min_num_inliers": MIN_SHARED,
    },
}


@contextmanager
def workspace() -> Iterator[Path]:
    """A folder for pycolmap's files. Its log is silent meanwhile, since failed maps are expected."""
    level, pycolmap.logging.minloglevel = pycolmap.logging.minloglevel, int(pycolmap.logging.FATAL)
    try:
        with TemporaryDirectory(prefix="influx-estimate-") as folder:
            yield Path(folder)
    finally:
        pycolmap.logging.minloglevel = level


def add_views(database: pycolmap.Database, camera: pycolmap.Camera, features: Sequence[Floats]) -> None:
    """Images of one camera, with their features' pixels. pycolmap numbers them from 1."""
    number = database.write_camera(camera)
    for view, pixels in enumerate(features):
        database.write_image(pycolmap.Image(name=f"{view:05}", camera_id=number))
        database.write_keypoints(view + 1, pixels.astype(np.float32))


def map_views(tracks: Tracks, lens: Floats) -> tuple[Ints, Reconstruction] | None:
    """The views that could be placed, and their poses."""
    with workspace() as folder:
        _write_database(tracks, lens, folder / "map.db")
        maps = pycolmap.incremental_mapping(folder / "map.db", folder, folder, _OPTIONS)
    if not maps:
        return None
    images = sorted(maps[0].reg_image_ids())
    poses = np.array([maps[0].image(image).cam_from_world().matrix() for image in images])
    centres = -np.einsum("nij,ni->nj", poses[..., :3], poses[..., 3])
    return np.array(images) - 1, Reconstruction(poses[..., :3], centres, np.tile(lens, (len(images), 1)))


def _write_database(tracks: Tracks, lens: Floats, path: Path) -> None:
    focal, middle = np.exp(lens[FOCAL]), np.array(tracks.size) / 2
    radial = radial_coefficients(lens, tracks.corner_px)
    width, height = map(round, tracks.size)
    camera = pycolmap.Camera(
        model="RADIAL", width=width, height=height, params=[focal, *(middle + lens[CENTRE]), *radial]
    )
    camera.has_prior_focal_length = True
    with pycolmap.Database.open(path) as database, pycolmap.DatabaseTransaction(database):
        add_views(database, camera, [tracks.pixels[rows] + middle for rows in tracks.rows_of_view])
        for pair in combinations(range(tracks.views), 2):
            ends = zip(pair, tracks.pair(*pair), strict=True)
            matches = np.column_stack(
                [np.searchsorted(tracks.rows_of_view[view], rows) for view, rows in ends]
            )
            if len(matches) >= MIN_SHARED:
                geometry = pycolmap.TwoViewGeometry()
                geometry.config = pycolmap.TwoViewGeometryConfiguration.CALIBRATED
                geometry.inlier_matches = matches.astype(np.uint32)
                database.write_two_view_geometry(pair[0] + 1, pair[1] + 1, geometry)
