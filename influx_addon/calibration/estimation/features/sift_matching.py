"""Tracks through separate photos, from OpenCV's SIFT features and pycolmap's verified matches."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ....arrays import Floats, Ints, Size
from ....dataset.footage import Grey
from ....progress import Progress
from ..colmap import pycolmap
from ..sfm.colmap_mapper import add_views, workspace
from .tracks import Tracks

_FEATURES = 3000
_MIN_CONTRAST = 0.008
_VERIFICATION = {"detect_watermark": False, "ransac": {"random_seed": 0}}


def match_images(images: Sequence[Grey], progress: Progress) -> Tracks:
    """Features and matches are found once, whatever focal lengths are tried afterwards."""
    (height, width), found = images[0].shape, []
    for grey in images:
        found.append(_features(grey))
        progress.count("Finding features", len(found), len(images))
    features, descriptors = zip(*found, strict=True)
    camera = pycolmap.Camera(
        model="SIMPLE_PINHOLE", width=width, height=height, params=[width, width / 2, height / 2]
    )
    progress.count("Matching", 0, 1)
    with workspace() as folder:
        path = folder / "matches.db"
        with pycolmap.Database.open(path) as database:
            add_views(database, camera, features)
            for view, each in enumerate(descriptors):
                database.write_descriptors(
                    view + 1, pycolmap.FeatureDescriptors(pycolmap.FeatureExtractorType.SIFT, each)
                )
        pycolmap.match_exhaustive(path, verification_options=_VERIFICATION, device=pycolmap.Device.cpu)
        with pycolmap.Database.open(path) as database:
            pairs, geometries = database.read_two_view_geometries()
    progress.count("Matching", 1, 1)
    offsets = np.cumsum([0, *map(len, features)])
    links = [
        geometry.inlier_matches.astype(int) + offsets[np.array(pycolmap.pair_id_to_image_pair(pair)) - 1]
        for pair, geometry in zip(pairs, geometries, strict=True)
    ]
    return _build_tracks(features, np.concatenate([np.empty((0, 2), int), *links]), (width, height))


def _features(grey: Grey) -> tuple[Floats, Grey]:
    """Pixels with centres at +0.5, and RootSIFT descriptors on pycolmap's scale. OpenCV's SIFT is the faster."""
    sift = cv2.SIFT.create(_FEATURES, contrastThreshold=_MIN_CONTRAST, enable_precise_upscale=True)
    keypoints, found = sift.detectAndCompute(grey, None)
    descriptors = np.asarray(found if keypoints else np.empty((0, 128)))
    rooted = 512 * np.sqrt(descriptors / np.maximum(descriptors.sum(axis=1, keepdims=True), 1))
    pixels = np.array([keypoint.pt for keypoint in keypoints]).reshape(-1, 2) + 0.5
    return pixels, np.minimum(rooted.round(), 255).astype(np.uint8)


def _build_tracks(features: Sequence[Floats], links: Ints, size: Size) -> Tracks:
    """`links` pair features, which are numbered through all views."""
    view = np.repeat(np.arange(len(features)), [len(each) for each in features])
    # SIFT lists a spot once for each of its orientations.
    spots, spot = np.unique(np.column_stack([view, np.concatenate(features)]), axis=0, return_inverse=True)
    ends = spot.ravel()[links]
    graph = coo_array((np.ones(len(ends)), tuple(ends.T)), shape=(len(spots), len(spots)))
    point, view = connected_components(graph, directed=False)[1].astype(int), spots[:, 0].astype(int)
    _, slot, counts = np.unique(point * len(features) + view, return_inverse=True, return_counts=True)
    # A track that passes through a view twice has a wrong match in it.
    sound = ~np.isin(point, point[counts[slot] > 1])
    pixels = spots[:, 1:] - np.array(size) / 2
    return Tracks.of(view[sound], point[sound], pixels[sound], len(features), size)
