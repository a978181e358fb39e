"""The rules about the videos, and about their lenses."""

from collections import Counter

import numpy as np

from ...progress import clock
from .. import rules
from ..files import camera_name
from .contents import Contents
from .findings import Report
from .video_probe import Clip

_MAX_SHIFT_PX = 3.0


def check_videos(contents: Contents, report: Report) -> None:
    clips = list(contents.clips.values())
    report.measures["videos"] = [
        {"name": clip.name, "size": list(clip.size), "frames": clip.frames, "fps": clip.fps} for clip in clips
    ]
    for clip in clips:
        _check_clip(clip, report)
    if clips:
        _check_length(min(clips, key=lambda clip: clip.frames), report)
    if len(clips) > 1:
        _check_in_step(clips, report)
    _check_lenses(contents, report)


def _check_clip(clip: Clip, report: Report) -> None:
    wanted = "{}×{}".format(*rules.FRAME_SIZE)
    if clip.size != rules.FRAME_SIZE:
        report.breaks(
            "resolution", f"{clip.name} is {clip.size[0]}×{clip.size[1]}. Record or scale it to {wanted}."
        )
    report.passes("resolution", f"{wanted}.")
    if clip.shift_px is not None:
        if clip.shift_px > _MAX_SHIFT_PX:
            report.advises(
                "fixed-cameras",
                f"The picture in {clip.name} seems to shift by {clip.shift_px:.0f} px. Mount the camera firmly, "
                "and turn off its stabiliser.",
            )
        report.passes("fixed-cameras", "No picture shifts, among the frames that were sampled.")
    if clip.is_still:
        report.advises(
            "people", f"Nothing moves in the frames sampled from {clip.name}. Have people cross its view."
        )


def too_short(frames: int) -> str:
    return f"A tracklet takes {rules.TRACKLET_FRAMES} frames, and this recording has {frames}. Record for longer."


def _check_length(shortest: Clip, report: Report) -> None:
    seconds = shortest.frames / shortest.fps
    if shortest.frames < rules.TRACKLET_FRAMES:
        report.breaks("tracklets", too_short(shortest.frames))
    if round(seconds) < rules.ADVISED_S:
        report.advises(
            "duration", f"{shortest.name} lasts {clock(seconds)}. Record {clock(rules.ADVISED_S)} or more."
        )
    report.passes("duration", f"{clock(seconds)}.")


def _check_in_step(clips: list[Clip], report: Report) -> None:
    """Frames are paired by their numbers, so frame n must be shown at one time in all."""
    kinds = [(clip.frames, round(clip.fps, 2)) for clip in clips]
    usual = clips[kinds.index(Counter(kinds).most_common(1)[0][0])]
    for clip in clips:
        shared = min(clip.frames, usual.frames)
        apart = np.abs(clip.times_s[:shared] - usual.times_s[:shared]) * usual.fps > 0.75
        if apart.any():
            report.breaks(
                "synchronised",
                f"{clip.name} ({clip.fps:.5g} fps) is out of step with {usual.name} ({usual.fps:.5g} fps) from "
                f"frame {apart.argmax()}. Convert all to one constant frame rate.",
            )
        elif clip.frames != usual.frames:
            report.breaks(
                "synchronised",
                f"{clip.name} has {clip.frames:,} frames, and {usual.name} {usual.frames:,}. Trim all to the "
                "same first and last moment.",
            )
    report.passes("synchronised", f"{usual.frames:,} frames at {usual.fps:.5g} fps in each.")


def _check_lenses(contents: Contents, report: Report) -> None:
    for index, lens in contents.distortions.items():
        name, size = camera_name(index), contents.frame_size(index)
        if lens.folds(size):
            report.advises(
                "distortion",
                f"{name}'s lens model turns back {lens.reach_px():.0f} px from the centre, so the rectified "
                "corners are wrong. Check that k1 and k2 are for the full frame, or fit another model.",
            )
        report.passes("distortion", "Each lens model holds over the whole frame.")
