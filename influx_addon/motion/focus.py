"""Near, far, a random walk on α that prefers to land on surfaces, and an autofocus."""

from itertools import pairwise

import numpy as np

from ..arrays import Floats, length
from ..optics.cameras import Size, pixel_grid
from ..optics.thin_lens import reachable_focus
from ..preset.schema import Preset
from .curves import Keys, ease, key_times, rate_limited, smooth
from .view_filter import FINE_RAYS

PERCENTILES = (5, 95)
_EMPTY_VIEW_M = (1.0, 100.0)
_MIN_HITS = 4
_MAX_LOG_RATE_PER_S = 2.2
_SMOOTHING_S = 0.1
_PULL_S = 0.7
_ENOUGH_SHARP = 0.18
# Log weights of a step: for being sharp on the way, for landing on a surface, and for going somewhere.
_SHARP_PER_S = 9
_LANDING = 4
_STRIDE = 3.5
_SUBJECT = 2.0
_SURFACE_OPTIONS = 28
_EVEN_OPTIONS = 12
_CENTRE_RAYS = 12
_INFINITY_M = 1000.0
_TICK_S = 1 / 120
_SETTLED_S = 1.2
_LAG_S = (0.15, 0.5)
_DRIVE_RAD_S = (8.0, 16.0)
_HUNTS = 0.3


def near_and_far(depth: Floats, fps: float) -> tuple[Floats, Floats]:
    """Smooth curves in metres from (frames, rays) planar depths, which are infinite for sky."""
    hits = np.isfinite(depth).sum(axis=1)
    seen = np.flatnonzero(hits >= min(_MIN_HITS, max(1, hits.max())))
    if not seen.size:
        return np.full(len(depth), _EMPTY_VIEW_M[0]), np.full(len(depth), _EMPTY_VIEW_M[1])
    ordered = np.sort(depth[seen], axis=1)

    def curve(percentile: float) -> Floats:
        raw = ordered[np.arange(len(seen)), np.rint((hits[seen] - 1) * percentile / 100).astype(int)]
        logs = np.interp(np.arange(len(depth)), seen, np.log(np.maximum(raw, 1e-4)))
        return np.exp(smooth(rate_limited(logs, _MAX_LOG_RATE_PER_S / fps), _SMOOTHING_S * fps))

    near, far = (curve(percentile) for percentile in PERCENTILES)
    return near, np.maximum(far, near * 1.001)


def draw_pull(preset: Preset, subject_m: Floats) -> tuple[Floats, Floats]:
    """A pull to a subject early in the shot: the share of focus that it has at each frame, and its depth."""
    fps, frames = preset.video.fps, np.arange(len(subject_m))
    start = preset.rng("focus.pull").uniform(0, 0.2) * len(frames)
    return ease((frames - start) / (_PULL_S * fps)), smooth(subject_m, _SMOOTHING_S * fps, hold_ends=True)


def centre_depth(depth: Floats, size: Size) -> Floats:
    """What an autofocus measures in each frame's grid of depths: the nearer part of the picture's middle."""
    off_centre = length(pixel_grid(size, FINE_RAYS, min_side=3) - np.divide(size, 2))
    middle = np.sort(depth[:, np.argsort(off_centre, kind="stable")[:_CENTRE_RAYS]], axis=1)
    return middle[:, _CENTRE_RAYS // 3]


def autofocus(rng: np.random.Generator, target_m: Floats, sharp_dioptres: Floats, fps: float) -> Floats:
    """The focus distance at each frame, of a lens that rests until its target has been soft for a moment.

    Its drive is a spring in dioptres. In a share of the runs it hunts: it sets off the wrong way, and overshoots.
    """
    targets = 1 / np.clip(target_m, 1e-3, _INFINITY_M)
    lag_s, drive = rng.uniform(*_LAG_S), rng.uniform(*_DRIVE_RAD_S)
    seconds = min(1 / fps, _SETTLED_S)
    ticks = int(np.ceil(seconds / _TICK_S))
    tick_s = seconds / ticks
    focus = aim = float(targets[0])
    speed, soft_s, damping, reached = 0.0, 0.0, 1.0, []
    for target, tolerance in zip(targets.tolist(), sharp_dioptres.tolist(), strict=True):
        for _ in range(ticks):
            soft_s = soft_s + tick_s if abs(target - aim) > 0.6 * tolerance else 0.0
            if soft_s > lag_s:
                hunts = rng.random() < _HUNTS
                speed -= hunts * 0.7 * drive * (target - focus)
                aim, soft_s, damping = target, 0.0, 0.35 if hunts else 1.0
            speed += (drive**2 * (aim - focus) - 2 * damping * drive * speed) * tick_s
            focus += speed * tick_s
            if focus < 1 / _INFINITY_M:
                focus, speed = 1 / _INFINITY_M, 0.0
        reached.append(focus)
    return 1 / np.array(reached)


def draw_alpha(
    preset: Preset,
    depth: Floats,
    near: Floats,
    far: Floats,
    lfl_mm: Floats,
    sharp_dioptres: Floats,
    subject_m: Floats | None = None,
) -> Keys:
    """α as a walk with bounded steps, drawn with more weight the more frames it keeps sharp.

    Each key has a set of options. A backward pass sums the weight of all walks from each option on, so the
    forward draw never takes a step that leads into the air later. Most weight goes to the depth `subject_m`.
    """
    rng, focus, fps, frames = preset.rng("focus"), preset.focus, preset.video.fps, len(depth)
    times = key_times(rng, frames, np.array(focus.key_spacing_s) * fps)
    dioptres = np.sort(1 / np.maximum(depth, 1e-6), axis=1)
    sky = np.isinf(depth).sum(axis=1)
    # The same even options at every key, so that staying put is always possible.
    places = (np.arange(_EVEN_OPTIONS) + rng.random()) / _EVEN_OPTIONS
    even = focus.min_alpha + (focus.max_alpha - focus.min_alpha) * places

    def options(frame: int) -> Floats:
        surfaces = depth[frame][np.isfinite(depth[frame])]
        picked = rng.choice(surfaces, _SURFACE_OPTIONS) if surfaces.size else surfaces
        if subject_m is not None:
            inset = 1e-6 * (far[frame] - near[frame])
            low, high = near[frame] + (far[frame] - near[frame]) * np.array(
                [focus.min_alpha, focus.max_alpha]
            )
            picked = np.append(picked, np.clip(subject_m[frame], low + inset, high - inset))
        alphas = (picked - near[frame]) / (far[frame] - near[frame])
        return np.concatenate([even, alphas[(alphas > focus.min_alpha) & (alphas < focus.max_alpha)]])

    def log_weights(start: int, end: int, before: Floats, after: Floats) -> Floats:
        span = np.arange(start, min(end, frames - 1) + 1)
        span = span[np.unique(np.linspace(0, len(span) - 1, 9).round().astype(int))]
        steps = after[None] - before[:, None]
        alpha = before[:, None] + steps * ease((span - start) / max(1, end - start))[:, None, None]
        low, high, lens = (values[span, None, None] for values in (near, far, lfl_mm))
        focused = 1 / reachable_focus(low + (high - low) * alpha, lens)
        merit = np.zeros(steps.shape)
        for frame, plane in zip(span, focused, strict=True):
            edges = [plane - sharp_dioptres[frame], plane + sharp_dioptres[frame]]
            first, last = np.searchsorted(dioptres[frame, sky[frame] :], edges)
            sharp = np.minimum((last - first) / depth.shape[1] / _ENOUGH_SHARP, 1)
            if subject_m is not None:
                blur = np.abs(plane - 1 / subject_m[frame]) / sharp_dioptres[frame]
                sharp = 0.3 * sharp + _SUBJECT / np.hypot(1, blur)
            merit += sharp / len(span)
        rate = np.abs(np.diff(np.log(focused), axis=0)) * fps / np.diff(span)[:, None, None]
        haste = np.maximum(rate.max(axis=0, initial=0) / _MAX_LOG_RATE_PER_S - 1, 0)
        stride = np.minimum(np.abs(steps) / max(0.7 * focus.max_step, 1e-9), 1)
        weight = _SHARP_PER_S * max((end - start) / fps, 0.3) * merit + _LANDING * sharp
        weight += _STRIDE * stride - 6 * haste
        return np.where(np.abs(steps) <= focus.max_step, weight, -np.inf)

    choices = [options(min(time, frames - 1)) for time in times]
    if len(times) == 1:
        staying = np.diagonal(log_weights(0, 0, choices[0], choices[0]))
        return Keys.eased(times, choices[0][[np.argmax(staying + rng.gumbel(size=len(staying)))]])
    links = [log_weights(*span, *ends) for span, ends in zip(pairwise(times), pairwise(choices), strict=True)]
    onward = np.zeros(len(choices[-1]))
    for link in reversed(links):
        link += onward
        onward = np.logaddexp.reduce(link, axis=1)
    walk = [np.argmax(onward + rng.gumbel(size=len(onward)))]
    for link in links:
        walk.append(np.argmax(link[walk[-1]] + rng.gumbel(size=link.shape[1])))
    return Keys.eased(times, np.array([values[pick] for values, pick in zip(choices, walk, strict=True)]))
