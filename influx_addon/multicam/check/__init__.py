"""Tests a dataset against every rule that its files can show."""

from pathlib import Path

from ...errors import InfluxError
from ..comparison import Comparison, compare
from ..files import CALIBRATION, TRUTH_ZIP, Labels, find_truth, read_calibration
from .alignment import check_alignment
from .cameras import check_cameras
from .contents import Contents, read_folder, read_truth_files, with_map
from .findings import Report
from .people import check_people
from .videos import check_videos


def check_folder(path: Path) -> Report:
    """A dataset's folder. Given a `calibration.json` or a `ground_truth.zip`, only the rules about that."""
    report = Report()
    return _judged(read_folder(path, report) if path.is_dir() else read_truth_files(path, report), report)


def check_plan(labels: Labels) -> Report:
    """A dataset that has no files yet, as though its videos had been rendered."""
    return _judged(Contents.of_plan(labels), Report())


def compare_with(path: Path, estimate: Path) -> Comparison:
    """An estimated `calibration.json` against the truth in what `check_folder` takes."""
    if not (truth := find_truth(path, CALIBRATION)):
        raise InfluxError(
            f"{path} has no {TRUTH_ZIP} or {CALIBRATION}, so there is no truth to score against."
        )
    if estimate.is_dir():
        raise InfluxError(f"{estimate} is a folder. Give --against the estimated {CALIBRATION}, or its ZIP.")
    layout = with_map(Contents(), path, Report()).layout
    return compare(read_calibration(truth), read_calibration(estimate), layout)


def _judged(contents: Contents, report: Report) -> Report:
    for check in (check_videos, check_cameras, check_alignment, check_people):
        check(contents, report)
    return report
