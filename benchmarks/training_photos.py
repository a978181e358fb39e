"""The training benchmark's real pictures: views of known focal length, cut from photos and panoramas."""

import csv
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from influx_addon.arrays import Floats
from influx_addon.dataset.footage import open_footage
from influx_addon.optics.cameras import (
    Camera,
    bearings,
    frame_outline,
    intrinsic_matrix,
    pixel_centres,
    rotations,
)
from influx_addon.progress import Progress

SIZE = (112, 63)
"""So small that no view is enlarged, or blur would give a long lens away."""
FOCALS = (0.36, 2.88)
"""fx over the width: 13 to 104 mm on a sensor of 36 mm."""
COUNTS = {"validation": 450, "test": 900}

_PITCH_DEG, _ROLL_DEG = 15, 5
_MIN_CONTRAST = 8
_MAX_DRAWS = 200
_AHEAD = rotations(np.zeros(3))

Grey = NDArray[np.uint8]


@dataclass(frozen=True)
class Panorama:
    images: Sequence[Grey]

    @property
    def focal_px(self) -> float:
        return self.images[0].shape[1] / (2 * np.pi)

    def offers(self, focal: float) -> bool:
        return focal * SIZE[0] <= self.focal_px

    def draw_turn(self, rng: np.random.Generator, view: Camera) -> Floats:
        return rotations(np.radians([rng.uniform(0, 360), *rng.normal(0, [_PITCH_DEG, _ROLL_DEG])]))

    def pixels(self, rays: Floats) -> Floats:
        height, width = self.images[0].shape
        return (0.5 - bearings(rays) / [2 * np.pi, np.pi]) * [width, height]


@dataclass(frozen=True)
class Photos:
    """Pictures of one scene through one pinhole. A view is what that camera sees if it turns and zooms in."""

    images: Sequence[Grey]
    K: Floats

    @property
    def focal_px(self) -> float:
        return self.K[0, 0]

    def offers(self, focal: float) -> bool:
        return focal * SIZE[0] <= self.focal_px and self._holds(_view(focal), np.eye(3))

    def draw_turn(self, rng: np.random.Generator, view: Camera) -> Floats:
        reach = np.arctan(self.K[:2, 2] / self.K[0, 0])
        for shrink in np.linspace(1, 0, _MAX_DRAWS):
            if self._holds(
                view, turn := _AHEAD.T @ rotations(np.array([*rng.uniform(-reach, reach) * shrink, 0]))
            ):
                break
        return turn

    def pixels(self, rays: Floats) -> Floats:
        return Camera(self.K, np.zeros(4), self.images[0].shape[::-1]).project(rays)

    def _holds(self, view: Camera, turn: Floats) -> bool:
        corners = self.pixels(view.rays(frame_outline(view.size, 1)) @ turn.T)
        return bool((corners >= 0).all() and (corners <= self.images[0].shape[::-1]).all())


@dataclass(frozen=True)
class Pictures:
    greys: Grey
    focals: Floats
    """fx over the width."""
    scenes: NDArray[np.str_]


def cut_views(data: Path, part: str) -> Pictures:
    """Evenly spaced in log focal length. Where both can give a view, panoramas and photos have equal odds."""
    scenes, rng = _scenes(data)[part], np.random.default_rng(0)
    focals = rng.permutation(np.geomspace(*FOCALS, COUNTS[part]))
    names: list[str] = []
    for focal in focals:
        able = [name for name in scenes if scenes[name].offers(focal)]
        kind = rng.choice(sorted({name.partition("/")[0] for name in able}))
        names.append(min((name for name in able if name.startswith(kind)), key=names.count))
    greys = [_cut(scenes[name], focal, rng) for name, focal in zip(names, focals, strict=True)]
    return Pictures(np.array(greys), focals, np.array(names))


def _view(focal: float, supersampling: int = 1) -> Camera:
    width, height = (supersampling * side for side in SIZE)
    return Camera(
        intrinsic_matrix(focal * width, focal * width, width / 2, height / 2), np.zeros(4), (width, height)
    )


def _cut(scene: Panorama | Photos, focal: float, rng: np.random.Generator) -> Grey:
    """Nobody would keep a picture of bare sky or floor, so such a view is drawn again."""
    view = _view(focal, 1 + int(scene.focal_px / (focal * SIZE[0])))
    rays = view.unproject(pixel_centres(view.size))
    for _ in range(10):
        image = scene.images[rng.integers(len(scene.images))]
        places = scene.pixels(rays @ scene.draw_turn(rng, view).T).astype(np.float32) - 0.5
        border = cv2.BORDER_WRAP if isinstance(scene, Panorama) else cv2.BORDER_REPLICATE
        fine = cv2.remap(image, places, None, cv2.INTER_CUBIC, borderMode=border)
        if (grey := cv2.resize(fine, SIZE, interpolation=cv2.INTER_AREA)).std() >= _MIN_CONTRAST:
            break
    return grey


def _scenes(data: Path) -> dict[str, dict[str, Panorama | Photos]]:
    """Every third panorama and photo is for validation, and so is the office."""
    panoramas = {
        f"panoramas/{path.stem}": Panorama(_read(path))
        for path in sorted(data.glob("photos/panoramas/*.jpg"))
    }
    with (data / "photos/cameras/truth.csv").open() as file:
        photos = {
            f"photos/{row['file']}": Photos(
                _read(data / "photos/cameras" / row["file"]),
                intrinsic_matrix(
                    *[float(row["focal_px"])] * 2, int(row["width"]) / 2, int(row["height"]) / 2
                ),
            )
            for row in csv.DictReader(file)
        }
    fountain, office = data / "photos/fountain-P11", data / "footage/tum"
    drive = open_footage(data / "footage/kitti.mp4", Progress()).pictures(Progress())
    # As published, plus half a pixel where pixel centres lie at whole numbers there.
    parts: dict[str, dict[str, Panorama | Photos]] = {
        "validation": {
            "photos/tum": Photos(
                _read(*sorted(office.glob("*.jpg"))), intrinsic_matrix(535.4, 539.2, 320.6, 248.1)
            )
        },
        "test": {
            "photos/fountain": Photos(
                _read(*sorted(fountain.glob("*.jpg"))),
                np.array(json.loads((fountain / "truth.json").read_text())["K"]),
            ),
            "photos/kitti": Photos(
                [picture.grey for picture in drive], intrinsic_matrix(707.09, 707.09, 602.39, 183.61)
            ),
        },
    }
    for scenes in (panoramas, photos):
        for index, (name, scene) in enumerate(scenes.items()):
            parts["validation" if index % 3 == 1 else "test"][name] = scene
    return parts


def _read(*paths: Path) -> list[Grey]:
    return [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths]
