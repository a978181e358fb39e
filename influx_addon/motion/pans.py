"""Where a camera on a tripod looks: it holds a view, pans and tilts to a new one, and holds again."""

import numpy as np

from ..arrays import Floats, Ints, length
from .curves import ease
from .gaze import GazePlanner, wrap_angles

_PAN_S = (1.0, 3.0)
_HOLD_S = (0.7, 2.5)
_TARGETS = 32
_FINALISTS = 5
_JUDGED_EVERY_S = 0.3


def pan_and_hold(gazer: GazePlanner, positions: Floats, frames: Ints, ends: Floats | None = None) -> Floats:
    """(frames, 2) yaw and pitch. `ends` pins the first, or the first and the last."""
    rng, fps, count = gazer.rng, gazer.fps, len(frames)
    gaze, level = np.zeros((count, 2)), np.zeros(2)
    views = [] if ends is None else [ends[0]]
    done = 0
    while done < count:
        pan = max(1, round(rng.uniform(*_PAN_S) * fps)) if views else 1
        # The video begins anywhere in a hold.
        hold = int(rng.uniform(*_HOLD_S) * fps * (1 if views else rng.random()))
        span = np.arange(done, min(done + pan + hold, count))
        arrival = min(done + pan - 1, count - 1)
        if views:
            reach = gazer.stride(frames[arrival]) * pan / fps
            targets = _targets(gazer, views[-1], positions[arrival], frames[arrival], reach)
            trail = np.tile(views, (len(targets), 1, 1))
            worth = -gazer.staleness(targets, trail, frames[arrival])
            progress = ease((span - done + bool(done)) / pan)[:, None, None]
            moves = views[-1] + (targets - views[-1]) * progress
        else:
            targets = gazer.first_options(positions[0], frames[0], level)
            worth, moves = np.zeros(len(targets)), np.tile(targets, (len(span), 1, 1))
        worth += gazer.judge(targets, positions[arrival], frames[arrival], level)[0]
        # The first target is to stay put, which may be the only way not to sweep over a blank wall.
        finalists = np.union1d(np.argsort(-worth)[:_FINALISTS], [0])
        judged = np.union1d(span[:: max(1, round(_JUDGED_EVERY_S * fps))], span[-1:])
        on_the_way = [gazer.faults(moves[i - done, finalists], positions[i], frames[i]) for i in judged]
        best = finalists[np.argmax(worth[finalists] - 20 * np.sum(on_the_way, axis=0))]
        gaze[span], done = moves[:, best], span[-1] + 1
        views.append(targets[best])
    if ends is not None and len(ends) > 1:
        gaze += wrap_angles(ends[1] - gaze[-1]) * ease(np.linspace(0, 1, count))[:, None]
    return gaze


def _targets(gazer: GazePlanner, view: Floats, position: Floats, frame: int, reach: float) -> Floats:
    """The view itself, and others within `reach` radians: landmarks, and places near the pitch wished for."""
    turns = gazer.rng.uniform(-reach, reach, (_TARGETS, 2)) * [1, 0.3]
    if gazer.pitch is not None:
        turns[:, 1] += np.clip(gazer.pitch[frame] - view[1], -0.7 * reach, 0.7 * reach)
    turns[::2] = gazer.toward_landmarks(view + turns[::2], position, 0.3 * reach) + turns[::2]
    turns[0] = 0
    return gazer.levelled(view + turns * np.minimum(1, reach / (length(turns) + 1e-9))[:, None])
