"""`ground_truth.json`: where each person is in each frame, and their box in each camera that sees them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..errors import InfluxError
from ..io.input_files import numbers, parse_json
from .calibration_file import MAX_CAMERAS

_LOCATION, _BOXES = "3d location", "2d bounding box visible"
_METRE_DIGITS, _PIXEL_DIGITS = 4, 2


@dataclass(frozen=True)
class GroundTruth:
    """One row for each person in each frame, since in a recording people come and go."""

    sensor_ids: tuple[str, ...]
    frame_count: int
    frames: Ints
    """(rows,), from 0."""
    people: Ints
    """(rows,) object ids."""
    locations_m: Floats
    """(rows, 3), on the floor under the person."""
    boxes_px: Floats
    """(rows, sensors, 4): x1, y1, x2, y2 around what is visible, in the rectified image. NaN if unseen."""
    other_types: tuple[str, ...] = ()
    """Of the objects in the file that are not people, and have no rows."""

    @classmethod
    def of_walkers(cls, sensor_ids: Sequence[str], locations_m: Floats, boxes_px: Floats) -> "GroundTruth":
        """From `(frames, people, 3)` locations and `(frames, people, sensors, 4)` boxes."""
        frames, people = np.indices(locations_m.shape[:2]).reshape(2, -1)
        rows = locations_m.reshape(-1, 3), boxes_px.reshape(-1, len(sensor_ids), 4)
        return cls(tuple(sensor_ids), len(locations_m), frames, people, *rows)

    @property
    def seen(self) -> Bools:
        """(rows, sensors)."""
        return ~np.isnan(self.boxes_px[..., 0])


def truth_json(truth: GroundTruth) -> str:
    """One line for each frame."""
    frames: list[list[dict[str, Any]]] = [[] for _ in range(truth.frame_count)]
    locations = np.round(truth.locations_m.astype(float), _METRE_DIGITS).tolist()
    shown: list[dict[str, Any]] = [{} for _ in locations]
    for id, seen, boxes in zip(truth.sensor_ids, truth.seen.T, truth.boxes_px.swapaxes(0, 1), strict=True):
        rounded = np.round(boxes[seen].astype(float), _PIXEL_DIGITS).tolist()
        for row, box in zip(np.flatnonzero(seen).tolist(), rounded, strict=True):
            shown[row][id] = box
    for frame, person, location, visible in zip(
        truth.frames.tolist(), truth.people.tolist(), locations, shown, strict=True
    ):
        identity = {"object id": person, "object type": "person", "object name": f"person_{person:02}"}
        frames[frame].append({**identity, _LOCATION: location, _BOXES: visible})
    lines = (f'"{number}": {json.dumps(people, allow_nan=False)}' for number, people in enumerate(frames))
    return "{\n" + ",\n".join(lines) + "\n}\n"


def parse_truth(data: bytes, name: str) -> GroundTruth:
    """The people in the file. Objects of other types, such as forklifts, are left out."""
    root = parse_json(data, name)
    if not (isinstance(root, dict) and root):
        raise InfluxError(f'{name} must map frame numbers to lists of people, as in {{"0": [...]}}.')
    frames: list[int] = []
    people, locations, others = [], [], set()
    observations: dict[str, tuple[list[int], list[Any]]] = {}
    for key, objects in root.items():
        if not (key.isdecimal() and len(key) < 10 and isinstance(objects, list)):
            raise InfluxError(
                f"{name}: {key[:40]!r} must be a frame number from 0, and hold a list of people."
            )
        try:
            for entry in objects:
                if entry["object type"].strip().lower() != "person":
                    others.add(entry["object type"][:40])
                else:
                    for id, box in entry[_BOXES].items():
                        rows, boxes = observations.setdefault(id, ([], []))
                        rows.append(len(frames))
                        boxes.append(box)
                    frames.append(int(key))
                    people.append(entry["object id"])
                    locations.append(entry[_LOCATION])
        except (KeyError, TypeError, AttributeError):
            raise InfluxError(
                f'{name}, frame {key}: each object needs "object id", "object type", "{_LOCATION}" and '
                f'"{_BOXES}", which maps sensor ids to boxes.'
            ) from None
    if len(observations) > MAX_CAMERAS:
        raise InfluxError(
            f"{name} has boxes for more than {MAX_CAMERAS} sensors. Key each by its camera's id."
        )
    at, ids = np.array(frames, int), tuple(sorted(observations))
    boxes_px = np.full((len(at), len(ids), 4), np.nan, np.float32)
    for column, id in enumerate(ids):
        rows, boxes = observations[id]
        boxes_px[rows, column] = _rows(boxes, (4,), at[rows], name, "a box must be [x1, y1, x2, y2]")
    return GroundTruth(
        ids,
        max(map(int, root)) + 1,
        at,
        _rows(people, (), at, name, '"object id" must be a number').astype(int),
        _rows(locations, (3,), at, name, f'"{_LOCATION}" must be [x, y, z]'),
        boxes_px,
        tuple(sorted(others)),
    )


def _rows(values: list[Any], shape: tuple[int, ...], frames: Ints, name: str, fault: str) -> Floats:
    if not values:
        return np.empty((0, *shape))
    try:
        return numbers(values, (-1, *shape), f"{name}: {fault}.")
    except InfluxError:
        # Only a faulty file pays for finding the frame.
        for value, frame in zip(values, frames, strict=True):
            numbers(value, shape, f"{name}, frame {frame}: {fault}.")
        raise
