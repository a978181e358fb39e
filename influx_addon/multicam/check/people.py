"""The rules about `ground_truth.json`, and the people who walk in it."""

from itertools import pairwise, product

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...errors import name_list
from .. import rules
from ..calibration_file import Sensor, camera_index
from ..files import CALIBRATION, TRUTH, camera_name
from ..truth_file import GroundTruth
from .cameras import is_sound
from .contents import Contents
from .findings import Report
from .videos import too_short

_EDGE_PX = 1.0
# An upright body lies this near to the line above its location, with arms and legs swung out.
_BODY_REACH_M, _BODY_HEIGHT_M = 0.5, 2.1
_MAX_STRAY_SHARE = 0.05


def check_people(contents: Contents, report: Report) -> None:
    if not (truth := contents.truth):
        return
    ids = [sensor.id for sensor in contents.sensors] or _ids_of_videos(truth, contents.video_count)
    if unknown := [id[:40] for id in truth.sensor_ids if id not in ids]:
        report.breaks(
            "sensor-ids", f"{TRUTH} has boxes for {name_list(unknown)}. Key them by {name_list(ids)}."
        )
        return
    boxes = np.full((len(truth.frames), len(ids), 4), np.nan, np.float32)
    boxes[:, [ids.index(id) for id in truth.sensor_ids]] = truth.boxes_px
    order = np.lexsort((truth.frames, truth.people))
    _check_frames(truth, order, contents, report)
    for index, id in enumerate(ids):
        rows = np.flatnonzero(~np.isnan(boxes[:, index, 0]))
        _check_boxes(
            id, index, boxes[rows, index], truth.frames[rows], truth.locations_m[rows], contents, report
        )
    if ids:
        _check_tracklets(ids, truth.frame_count, *_end_to_end(truth, order, ~np.isnan(boxes[..., 0])), report)
    else:
        report.breaks(
            "people", f"No camera sees a person in {TRUTH}. Have {rules.MIN_PEOPLE} cross each view."
        )


def _ids_of_videos(truth: GroundTruth, count: int) -> list[str]:
    """With no calibration, the boxes' own ids, and one for each video that has no boxes."""
    known = {index: id for id in truth.sensor_ids if (index := camera_index(id)) is not None}
    return [known.get(index, camera_name(index)) for index in range(count or len(truth.sensor_ids))]


def _check_frames(truth: GroundTruth, order: Ints, contents: Contents, report: Report) -> None:
    twice = (np.diff(truth.people[order]) == 0) & (np.diff(truth.frames[order]) == 0)
    if twice.any():
        row = order[twice.argmax()]
        report.breaks(
            "ground-truth",
            f"Frame {truth.frames[row]} has object id {truth.people[row]} twice. Give each person their own.",
        )
    frames = max((clip.frames for clip in contents.clips.values()), default=truth.frame_count)
    lengths = f"{TRUTH} ends at frame {truth.frame_count - 1:,}, and the videos at {frames - 1:,}."
    if truth.frame_count > frames:
        report.breaks("ground-truth", f"{lengths} Count frames from 0, and trim both alike.")
    elif truth.frame_count < frames:
        report.advises("ground-truth", f"{lengths} Label the rest, or trim the videos.")
    if truth.other_types:
        report.advises(
            "ground-truth", f'Only the object type "person" counts, not {name_list(truth.other_types)}.'
        )
    report.passes("ground-truth", f"{len(np.unique(truth.people))} people in {truth.frame_count:,} frames.")


def _check_boxes(
    id: str, index: int, boxes: Floats, frames: Ints, locations_m: Floats, contents: Contents, report: Report
) -> None:
    low, high, size = boxes[:, :2], boxes[:, 2:], np.array(contents.frame_size(index))
    wrong = ((high < low) | (low < -_EDGE_PX) | (high > size + _EDGE_PX)).any(axis=1)
    if wrong.any():
        report.breaks(
            "boxes",
            f"{wrong.sum():,} of {id}'s boxes are inside out or leave the frame, the first in frame "
            f"{frames[wrong].min()}. Write [x1, y1, x2, y2] around what is visible.",
        )
    elif contents.sensors and is_sound(sensor := contents.sensors[index]):
        stray = ~_on_their_people(sensor, low, high, locations_m)
        if stray.sum() > _MAX_STRAY_SHARE * len(stray):
            report.breaks(
                "boxes",
                f"{stray.mean():.0%} of {id}'s boxes are not where {CALIBRATION} puts their people, the first in "
                f"frame {frames[stray].min()}. Use one world in both files, and the rectified image.",
            )
        report.passes("boxes", "They lie in the frame, and where the calibration puts their people.")
    else:
        report.passes("boxes", "They lie in the frame.")


def _on_their_people(sensor: Sensor, low: Floats, high: Floats, locations_m: Floats) -> Bools:
    """Whether each box has its middle on a body that stands there. A box may hold any part of that body."""
    corners = np.array(list(product(*[(-_BODY_REACH_M, _BODY_REACH_M)] * 2, (0, _BODY_HEIGHT_M))))
    body = sensor.project(locations_m * (1, 1, 0) + corners[:, None])
    middle = (low + high) / 2
    within = ((middle >= body.min(axis=0)) & (middle <= body.max(axis=0))).all(axis=1)
    # A body that is partly behind the camera may be anywhere in its frame.
    behind = np.isnan(body[..., 0])
    return np.asarray(within | (behind.any(axis=0) & ~behind.all(axis=0)))


def _end_to_end(truth: GroundTruth, order: Ints, seen: Bools) -> tuple[Bools, Floats, Ints]:
    """Everyone's rows as one person's, with a blank after each unbroken run: observations, locations and who.

    A recording may hold thousands of people for a few seconds each, too many for a table of frames by people.
    """
    people = truth.people[order]
    breaks = np.flatnonzero((np.diff(people) != 0) | (np.diff(truth.frames[order]) > 1)) + 1
    return (
        np.insert(seen[order], breaks, False, axis=0)[:, None],
        np.insert(truth.locations_m[order], breaks, 0, axis=0)[:, None],
        np.insert(people, breaks, 0),
    )


def _check_tracklets(
    ids: list[str], frames: int, seen: Bools, locations_m: Floats, people: Ints, report: Report
) -> None:
    views = [rules.walking_tracklets(view, locations_m) for view in np.moveaxis(seen, -1, 0)]
    tracklets, walkers = list(map(len, views)), [len({people[row] for _, row in view}) for view in views]
    matched = rules.matched_tracklets(seen, locations_m).tolist()
    report.measures.update(tracklets=tracklets, people=walkers, matched_tracklets=matched)
    if frames < rules.TRACKLET_FRAMES:
        # No walk could pass, so the way out is not more people, and is the same for every camera.
        for rule in ("people", "tracklets", *["matched-tracklets"] * bool(matched)):
            report.breaks(rule, too_short(frames))
        return
    whole = f"{rules.TRACKLET_FRAMES} frames on end"
    for id, count in zip(ids, walkers, strict=True):
        if not count:
            report.breaks(
                "tracklets", f"{id} follows no walker for {whole}. Have people walk farther in plain view."
            )
        if count < rules.MIN_PEOPLE:
            report.breaks(
                "people",
                f"People who walk in {id}'s view for {whole}: {count}. Have {rules.MIN_PEOPLE} or more cross it.",
            )
    for (first, second), count in zip(pairwise(ids), matched, strict=True):
        if count < rules.MIN_MATCHED_TRACKLETS:
            report.breaks(
                "matched-tracklets",
                f"{first} and {second} share {count} of the {rules.MIN_MATCHED_TRACKLETS} tracklets that they need. "
                f"Have people walk where both see them for {whole}.",
            )
    report.passes("people", f"Walkers in each view: {', '.join(map(str, walkers))}.")
    report.passes("tracklets", f"In each view: {', '.join(map(str, tracklets))}.")
    if matched:
        report.passes(
            "matched-tracklets", f"Between each camera and the next: {', '.join(map(str, matched))}."
        )
