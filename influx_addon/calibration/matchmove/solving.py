"""From a clip to all that Blender needs to match it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...arrays import Bools, Floats, Ints, length, nearest_rotation
from ...progress import Progress
from ..estimation import Shot, Solution, solve
from .ground import PAN_DISTANCE_M, Ground, find_ground
from .plate import differs, read_timing, write_plate
from .result import PLATE, Matchmove

_MAX_NAMED_CUTS = 8


def solve_clip(
    clip: Path, folder: Path, progress: Progress, *, mask: Path | None, camera_height_m: float
) -> Matchmove:
    """Writes the plate into `folder`, if the clip needs one."""
    solution = solve(clip, mask=mask, progress=progress)
    solved, timing = ~solution.failed, read_timing(clip)
    T, count = solution.cameras.pose_at().copy(), len(solved)
    edges, depths, shots, notes = np.stack([T, T], axis=1), np.ones(count), [], list(_notes(solution))
    for number, shot in enumerate(solution.shots, 1):
        own = np.s_[shot.frames.start : shot.frames.stop]
        ground = find_ground(T[own][solved[own]], shot.points, camera_height_m, parallax=shot.parallax)
        points, frames = ground.points(shot.points), np.arange(len(shot.frames))
        T[own] = _interpolated(ground.poses(T[own]), solved[own], frames)
        # A sensor that stood on its side read out columns, which a camera cannot hold.
        half = shot.readout / 2 * (timing.quarter_turns % 2 == 0)
        edges[own] = np.stack(
            [_interpolated(T[own], solved[own], frames + side * half) for side in (-1, 1)], 1
        )
        if len(shot.seen_frame):
            depths[own] = np.median(length(points[shot.seen_point] - T[shot.seen_frame, :3, 3]))
        shots.append((shot.frames, points))
        if note := _ground_note(shot, ground):
            notes.append(f"Shot {number}: " * (len(solution.shots) > 1) + note)
    posed = np.isfinite(T[:, 0, 0])
    T[~posed] = _interpolated(T, posed, np.flatnonzero(~posed))
    edges[~posed] = T[~posed, None]
    # A failed frame is undistorted as the solved one before it is.
    held = np.flatnonzero(solved)[np.maximum(np.cumsum(solved) - 1, 0)]
    filmed = replace(solution.cameras[held], T=T, T_edges=edges)
    if timing.quarter_turns or not timing.is_even or differs(filmed, depths.tolist()):
        write_plate(clip, filmed, depths.tolist(), timing, folder / PLATE, progress)
    if not timing.is_even:
        notes.append(
            "The clip's frame rate varies. Each of its frames is one of the scene's, at their mean rate."
        )
    summary = (
        f"Solved {solved.sum():,} of {count:,} frames to {max(shot.rms_px for shot in solution.shots):.2f} px. "
        f"The scale puts the camera {camera_height_m:g} m over the floor."
    )
    return Matchmove(replace(solution.cameras, T=T), timing.fps, tuple(shots), summary, tuple(notes))


def _interpolated(T: Floats, known: Bools, frames: Floats | Ints) -> Floats:
    """Poses at any frames from the `known` ones. Within a frame past an end, the motion goes on."""
    times, poses = np.flatnonzero(known), T[known]
    if len(times) == 1:
        return poses[np.zeros(len(frames), int)]
    before = np.clip(np.searchsorted(times, frames, "right") - 1, 0, len(times) - 2)
    past = (frames <= times[0] - 1) | (frames >= times[-1] + 1)
    share = (frames - times[before]) / np.diff(times)[before]
    share = np.where(past, np.clip(share, 0, 1), share)[:, None, None]
    blended = (1 - share) * poses[before] + share * poses[before + 1]
    blended[:, :3, :3] = nearest_rotation(blended[:, :3, :3])
    return blended


def _notes(solution: Solution) -> Iterator[str]:
    guessed = ~solution.focal_known & ~solution.failed
    if guessed.any():
        shot = next(shot for shot in solution.shots if guessed[shot.frames].any())
        yield (
            f"The focal length is a guess on {guessed.sum():,} frames, since {shot.weakness}. The points stick to "
            "the picture, but depths and angles may be stretched."
        )
    if cuts := [f"{shot.frames.start + 1}" for shot in solution.shots[1:]]:
        named = ", ".join(cuts[:_MAX_NAMED_CUTS]) + ", …" * (len(cuts) > _MAX_NAMED_CUTS)
        yield f"A new shot starts at the clip's frame {named}. Each has a floor and points of its own."


def _ground_note(shot: Shot, ground: Ground) -> str:
    if not shot.parallax:
        return (
            "The camera only turns, so the clip shows no depths and no floor. It is taken to be level, and the "
            f"points are put {PAN_DISTANCE_M:g} m away."
        )
    return (
        "" if ground.found else "No floor was found. The camera is taken to be level, over the lowest points."
    )
