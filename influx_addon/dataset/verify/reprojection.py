"""Which frames are to blame where neighbours do not reproject onto each other.

A misfit alone proves nothing, since objects move. It is a fault only if something about the labels explains
it: another focal length or readout, the next frame's labels, or one frame that is at odds with a still scene.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ..depth_reprojection import DepthReprojection, View, dense_reprojection
from ..labels import Label
from .diagnosis import better_readouts, better_zooms, explains, rules_out_zooms, zoomed
from .findings import Findings

_FITS = 0.9
_AGREE = 0.5
_DISAGREE = 0.1
_MAX_ZOOM_ERROR = 0.005
_MAX_READOUT_ERROR = 0.05
_GAPS = (1, 4, 16, 64)
_PAIRS_PER_GAP = 3


@dataclass(frozen=True)
class Shot:
    labels: dict[int, Label]
    """Of the frames that have a pose and a sound depth, by number."""
    depth: Callable[[int], Floats]
    still: bool
    """The scene is known to move nothing."""

    def view(self, number: int, zoom: float = 0) -> View:
        return View(zoomed(self.labels[number], zoom), self.depth(number))

    def overlap(self, first: int, second: int) -> DepthReprojection:
        return dense_reprojection(self.view(first), self.view(second))


def check_reprojection(shot: Shot, findings: Findings) -> None:
    """A pair of neighbours goes by the number of its first frame."""
    pairs = [number for number in shot.labels if number + 1 in shot.labels]
    shares: dict[int, float] = {}
    # How much more the second frame's focal length has to grow than the first's, where the depth tells.
    steps: dict[int, float] = {}
    readouts: dict[int, float] = {}
    for pair in pairs:
        if (overlap := shot.overlap(pair, pair + 1)).comparable:
            if overlap.share < _FITS and (factors := better_readouts(overlap, still=shot.still)):
                wrong = {n: f for n, f in enumerate(factors, pair) if abs(f - 1) > _MAX_READOUT_ERROR}
                readouts |= wrong
                if wrong:
                    continue
            shares[pair] = overlap.share
            if overlap.share > _AGREE and rules_out_zooms(overlap, 0, 1):
                steps[pair] = 0.0
    for number, factor in readouts.items():
        findings.add(
            number, f"by the depth, the camera moves {factor:.2g} times as far as from T_top to T_bottom"
        )
    confirmed = set(steps)
    for pair in sorted(set(shares) - confirmed):
        overlap = shot.overlap(pair, pair + 1)
        still = shot.still or _is_brief(pair, set(shares) - confirmed, confirmed)
        if zooms := better_zooms(overlap, together=False, still=still):
            steps[pair] = zooms[1] - zooms[0]
            del shares[pair]
        elif overlap.share < _AGREE and (shift := _better_shift(shot, overlap, pair)):
            for number in (pair, pair + 1):
                findings.add(number, f"its depth fits the labels of frame {number + shift}, and not its own")
    for run in _runs(steps):
        for number, zoom in _corrections(shot, run).items():
            if abs(zoom) > _MAX_ZOOM_ERROR:
                findings.add(number, f"its focal length is off by {np.expm1(-zoom):+.1%}, by the depth")
    for number in shares:
        if _is_outlier(shot, number, shares):
            findings.add(number, "it reprojects onto neither neighbour, though they do onto each other")
    findings.pairs, findings.pairs_confirmed = len(pairs), sum(share > _AGREE for share in shares.values())


def _is_brief(pair: int, doubted: set[int], confirmed: set[int]) -> bool:
    """Whether the misfit lasts for two pairs at most in a scene that stands still, as no real motion does."""
    first, last = pair - (pair - 1 in doubted), pair + (pair + 1 in doubted)
    beside = {first - 1, last + 1}
    return last - first < 2 and not beside & doubted and bool(beside & confirmed)


def _better_shift(shot: Shot, overlap: DepthReprojection, pair: int) -> int:
    for shift in (1, -1):
        first, second = shot.labels.get(pair + shift), shot.labels.get(pair + 1 + shift)
        if first and second and explains(overlap, overlap.misfit(first, second), still=shot.still):
            return shift
    return 0


def _runs(steps: dict[int, float]) -> Iterator[dict[int, float]]:
    """Frames whose focal lengths the depth ties together, with the zoom that each needs against the first."""
    for number in sorted(pair for pair in steps if pair - 1 not in steps):
        run = {number: 0.0}
        while number in steps:
            run[number + 1] = run[number] + steps[number]
            number += 1
        yield run


def _corrections(shot: Shot, run: dict[int, float]) -> dict[int, float]:
    """Neighbours give the ratios of focal lengths. What all are off by shows best between distant frames."""
    middle = float(np.median(list(run.values())))
    zooms, numbers = {number: zoom - middle for number, zoom in run.items()}, list(run)
    votes, against = [], 0
    for gap in sorted({min(gap, len(run) - 1) for gap in _GAPS}):
        for start in np.unique(np.linspace(0, len(run) - 1 - gap, _PAIRS_PER_GAP).astype(int)):
            first, second = numbers[start], numbers[start + gap]
            overlap = dense_reprojection(shot.view(first, zooms[first]), shot.view(second, zooms[second]))
            if rules_out_zooms(overlap, 1, 1):
                against += 1
            elif better := better_zooms(overlap, together=True, still=shot.still):
                votes.append(better[0])
    common = float(np.median(votes)) if len(votes) > against else 0.0
    return {number: zoom + common for number, zoom in zooms.items()}


def _is_outlier(shot: Shot, number: int, shares: dict[int, float]) -> bool:
    if max(shares.get(number - 1, 1), shares[number]) > _DISAGREE:
        return False
    # Something that swings is in the same place just before and just after it turns.
    if max(shares.get(number - 2, 0), shares.get(number + 1, 0)) < _AGREE:
        return False
    # Something that flits past the lens is far nearer than what it hides.
    errors = shot.overlap(number, number + 1).labelled.error
    return np.nanmedian(np.abs(errors)) < 0.25 and shot.overlap(number - 1, number + 1).share > _AGREE
