"""`calibration.json`: fixed pinhole cameras, and where the floor map lies. Metres, Z up, the floor at Z = 0."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, Size
from ..errors import InfluxError
from ..io.input_files import numbers, parse_json
from ..optics.cameras import Camera

MAX_CAMERAS = 100
_MATRICES = {"intrinsicMatrix": (3, 3), "extrinsicMatrix": (3, 4), "cameraMatrix": (3, 4)}
_SIZE = "frameWidth and frameHeight among its attributes"


@dataclass(frozen=True)
class Sensor:
    """One camera in the rectified image. Pixel centres lie at +0.5, so a centred lens has cx = width / 2."""

    id: str
    K: Floats
    extrinsic: Floats
    """3×4 [R t], from the world to the camera's axes: x right, y down, z forward."""
    size: Size
    stated_matrix: Floats | None = None
    """A file's `cameraMatrix`, which should be K·[R t] up to scale."""
    lacks: tuple[str, ...] = ()
    """What NVIDIA's format asks for, and the file leaves out."""

    @classmethod
    def of_pose(cls, id: str, K: Floats, T: Floats, size: Size) -> "Sensor":
        """From a sidecar's 4×4 camera-to-world `T`."""
        return cls(id, np.asarray(K, float), np.linalg.inv(np.asarray(T, float))[:3], size)

    @property
    def is_sized(self) -> bool:
        """If not, the frame's size is taken as twice the principal point."""
        return _SIZE not in self.lacks

    @property
    def matrix(self) -> Floats:
        return self.K @ self.extrinsic

    @property
    def position_m(self) -> Floats:
        return -self.extrinsic[:, :3].T @ self.extrinsic[:, 3]

    @property
    def camera(self) -> Camera:
        """For our own sensors. Another's K may have a skew, which `project` and `on_floor` keep."""
        return Camera(
            self.K, np.zeros(4), self.size, T=np.linalg.inv(np.vstack([self.extrinsic, [0, 0, 0, 1]]))
        )

    def project(self, points_m: Floats) -> Floats:
        """The pixel of each point `(..., 3)`, or `(..., 2)` on the floor. NaN behind the camera."""
        return project(self.matrix, points_m)

    def on_floor(self, pixels: Floats) -> Floats:
        """Where each pixel's ray meets the floor, `(..., 2)`. NaN if it never does."""
        inverse = np.linalg.inv(self.matrix[:, :3])
        rays, position = pixels @ inverse[:, :2].T + inverse[:, 2], self.position_m
        drop = np.where(rays[..., 2:] * position[2] < 0, rays[..., 2:], np.nan)
        return position[:2] - position[2] * rays[..., :2] / drop


@dataclass(frozen=True)
class Layout:
    """The floor map's place: seen from above, with X to the right and Y up the image."""

    pixels_per_metre: float
    origin_m: tuple[float, float]
    """The world's X and Y at the image's bottom left corner."""
    size: Size

    def to_pixels(self, floor_m: Floats) -> Floats:
        scaled = (np.asarray(floor_m, float)[..., :2] - self.origin_m) * self.pixels_per_metre
        return scaled * (1, -1) + (0, self.size[1])

    def to_floor(self, pixels: Floats) -> Floats:
        upwards = (np.asarray(pixels, float) - (0, self.size[1])) * (1, -1)
        return upwards / self.pixels_per_metre + self.origin_m


@dataclass(frozen=True)
class Calibration:
    """A `calibration.json` as read."""

    sensors: tuple[Sensor, ...]
    pixels_per_metre: float | None = None


def project(matrix: Floats, points: Floats) -> Floats:
    """Through a camera matrix or a homography. NaN behind the camera."""
    image = points @ matrix[:, : points.shape[-1]].T + matrix[:, -1]
    return image[..., :2] / np.where(image[..., 2:] > 0, image[..., 2:], np.nan)


def camera_index(id: str) -> int | None:
    """Which video a sensor's id stands for: `Camera` is the first, and `Camera_01` or `cam_01` the second."""
    numbered = re.fullmatch(r"(?:Camera|cam)_([0-9]{2,4})", id)
    return int(numbered[1]) if numbered else 0 if id == "Camera" else None


def in_order(sensors: Sequence[Sensor]) -> tuple[Sensor, ...]:
    """In the videos' order if every id tells it, and else as listed."""
    if any(camera_index(sensor.id) is None for sensor in sensors):
        return tuple(sensors)
    return tuple(sorted(sensors, key=lambda sensor: camera_index(sensor.id) or 0))


def calibration_json(sensors: Sequence[Sensor], layout: Layout, fps: float) -> str:
    """With every key that NVIDIA's schema requires."""
    entries = [_entry(sensor, layout, fps) for sensor in sensors]
    return json.dumps(
        {"version": "1.0", "osmURL": "", "calibrationType": "cartesian", "sensors": entries}, indent=1
    )


def _entry(sensor: Sensor, layout: Layout, fps: float) -> dict[str, Any]:
    attributes = {"fps": f"{fps:g}", "frameWidth": sensor.size[0], "frameHeight": sensor.size[1]}
    return {
        "type": "camera",
        "id": sensor.id,
        "origin": {"lat": 0.0, "lng": 0.0},
        "geoLocation": {"lat": 0.0, "lng": 0.0},
        "coordinates": dict(zip("xy", sensor.position_m[:2].tolist(), strict=True)),
        "scaleFactor": float(layout.pixels_per_metre),
        "translationToGlobalCoordinates": {"x": -float(layout.origin_m[0]), "y": -float(layout.origin_m[1])},
        "attributes": [{"name": name, "value": str(value)} for name, value in attributes.items()],
        "place": [],
        "imageCoordinates": [],
        "globalCoordinates": [],
        "intrinsicMatrix": sensor.K.tolist(),
        "extrinsicMatrix": sensor.extrinsic.tolist(),
        "cameraMatrix": sensor.matrix.tolist(),
        # From the image to the floor, as in NVIDIA's sample.
        "homography": np.linalg.pinv(sensor.matrix[:, (0, 1, 3)]).tolist(),
    }


def parse_calibration(data: bytes, name: str) -> Calibration:
    """A sensor needs its `cameraMatrix` or the two that make it. What else is missing goes into `lacks`."""
    root = parse_json(data, name)
    entries = root.get("sensors") if isinstance(root, dict) else None
    if not (isinstance(entries, list) and 0 < len(entries) <= MAX_CAMERAS):
        raise InfluxError(f'{name} needs "sensors", a list of 1 to {MAX_CAMERAS} cameras.')
    sensors = tuple(_sensor(entry, name, number) for number, entry in enumerate(entries, 1))
    ids = [sensor.id for sensor in sensors]
    if twice := [id for id in ids if ids.count(id) > 1]:
        raise InfluxError(f"{name} has two sensors with the id {twice[0]!r}. Give each its own.")
    scale = entries[0].get("scaleFactor")
    return Calibration(sensors, scale if isinstance(scale, int | float) and 0 < scale < 1e9 else None)


def _sensor(entry: Any, name: str, number: int) -> Sensor:
    id = entry.get("id") if isinstance(entry, dict) else None
    if not (isinstance(id, str) and id.isprintable() and 0 < len(id) <= 200):
        raise InfluxError(f'{name}: sensor {number} needs an "id", such as "cam_{number - 1:02}".')
    matrices = {
        key: numbers(entry[key], shape, f"{name}: {id}'s {key} must be 3 rows of {shape[1]} numbers.")
        for key, shape in _MATRICES.items()
        if key in entry
    }
    for key, matrix in matrices.items():
        if np.linalg.matrix_rank(matrix[:, :3]) < 3:
            raise InfluxError(f"{name}: {id}'s {key} is singular, so it is no camera's. Export it again.")
    if "intrinsicMatrix" in matrices and "extrinsicMatrix" in matrices:
        K, extrinsic = matrices["intrinsicMatrix"], matrices["extrinsicMatrix"]
    elif "cameraMatrix" in matrices:
        K, extrinsic = _factors(matrices["cameraMatrix"])
    else:
        raise InfluxError(f"{name}: {id} needs an intrinsicMatrix and an extrinsicMatrix, or a cameraMatrix.")
    lacking, size = [key for key in _MATRICES if key not in matrices], _frame_size(entry.get("attributes"))
    if not size:
        lacking.append(_SIZE)
        size = max(1, round(2 * K[0, 2])), max(1, round(2 * K[1, 2]))
    return Sensor(id, K, extrinsic, size, matrices.get("cameraMatrix"), tuple(lacking))


def _frame_size(attributes: Any) -> Size | None:
    try:
        values = {attribute["name"]: attribute["value"] for attribute in attributes}
        width, height = int(values["frameWidth"]), int(values["frameHeight"])
    except (TypeError, KeyError, ValueError, OverflowError):
        return None
    return (width, height) if 0 < width < 2**16 and 0 < height < 2**16 else None


def _factors(matrix: Floats) -> tuple[Floats, Floats]:
    """K and [R t] of a camera matrix of any scale and sign."""
    matrix = matrix * np.sign(np.linalg.det(matrix[:, :3])) / np.linalg.norm(matrix[2, :3])
    _, upper = np.linalg.qr(np.linalg.inv(matrix[:, :3]))
    K = np.linalg.inv(upper * np.sign(np.diag(upper))[:, None])
    return K, np.linalg.solve(K, matrix)
