"""The arguments of the commands that measure lenses and score estimates."""

from argparse import ArgumentParser
from typing import Any

from .argument_types import PAGES_MM, figure_path, focal_px, focus_m, page_mm, positive, size_mm, size_px
from .registry import add_command, add_group, add_path, add_render_options


def add_board(commands: Any) -> None:
    actions = add_group(commands, "board", "make a calibration board, or measure a lens from pictures of one")
    summary = "write an AprilGrid to print or to show on a screen"
    _add_make(add_command(actions, "make", "board.make", summary))
    summary = "measure intrinsics from photos or a video of a board"
    _add_calibrate(add_command(actions, "calibrate", "board.calibrate", summary))
    summary = "render a camera that is swept before a board on a screen"
    simulate = add_command(actions, "simulate", "board.simulate", summary)
    simulate.add_argument("--zoom-mm", type=positive, metavar="MM", help="LFL (default: the lens's widest)")
    simulate.add_argument(
        "--focus-m", type=positive, metavar="M", help="focus from the sensor (default: on the screen)"
    )
    simulate.add_argument("--tags", type=size_px, default="11x6", metavar="CxR", help="default: %(default)s")
    simulate.add_argument(
        "--screen-m", type=size_mm, default="5.45x3.06", metavar="WxH", help="default: %(default)s"
    )
    add_render_options(simulate, scene=None)


def _add_make(make: ArgumentParser) -> None:
    add_path(make, "--out", "FILE", "a .pdf or a .png", required=True)
    make.add_argument(
        "--tags", type=size_px, default="6x6", metavar="CxR", help="columns and rows (default: %(default)s)"
    )
    make.add_argument(
        "--tag-mm", type=positive, metavar="MM", help="a tag's side (default: the most that fits)"
    )
    make.add_argument(
        "--page",
        type=page_mm,
        metavar="NAME|WxH",
        help=f"for a PDF: {', '.join(PAGES_MM)} or mm (default: a4, or with --tag-mm as large as the board)",
    )
    make.add_argument("--screen", type=size_px, metavar="WxH", help="for a PNG: pixels (default: 1920x1080)")
    make.add_argument(
        "--screen-width-mm", type=positive, metavar="MM", help="for a PNG: the lit area's width"
    )


def _add_calibrate(calibrate: ArgumentParser) -> None:
    add_path(calibrate, "footage", "PHOTOS|VIDEO", "shot at one zoom and one focus")
    kind = calibrate.add_mutually_exclusive_group()
    kind.add_argument("--aprilgrid", type=size_px, metavar="CxR", help="its tags (default: found by itself)")
    kind.add_argument(
        "--chessboard", type=size_px, metavar="CxR", help="its inner corners (default: found by itself)"
    )
    calibrate.add_argument(
        "--gap", type=positive, default=0.3, metavar="TAGS", help="an AprilGrid's gap (default: %(default)s)"
    )
    calibrate.add_argument(
        "--model",
        default="auto",
        choices=("auto", "perspective", "fisheye"),
        help="OpenCV's k1, k2, p1, p2, or its fisheye's k1 to k4 (default: a fisheye if the views show one)",
    )
    calibrate.add_argument(
        "--hold",
        action="append",
        default=[],
        choices=("aspect", "centre", "k1", "k2", "k3", "k4", "tangential"),
        help="keep fy/fx at the pixel aspect that the file states, the principal point centred, "
        "or a distortion term at 0; may be repeated",
    )
    calibrate.add_argument(
        "--views", type=int, default=40, choices=range(3, 201), metavar="N", help="most views (default: 40)"
    )
    calibrate.add_argument("--zoom-mm", type=positive, metavar="MM", help="the zoom ring, for `lut build`")
    calibrate.add_argument(
        "--focus-m",
        type=focus_m,
        metavar="M",
        help="the focus ring, from the sensor, or inf; for `lut build`",
    )
    add_path(calibrate, "--out", "FILE", "write the result as JSON")
    add_path(calibrate, "--plot", "FILE", "the coverage plot, a PNG (default: beside --out)")
    calibrate.add_argument("--json", action="store_true", help="print the result as JSON")


def add_score(commands: Any) -> None:
    score = add_command(
        commands, "score", "score.score_files", "score estimated intrinsics or poses against the truth"
    )
    add_path(score, "truth", "TRUTH", "a folder of videos, InFlux ground truth, a calibration, or poses")
    summary = "an InFlux submission, an estimate, a CSV, a COLMAP model, or TUM or KITTI poses; several are compared"
    add_path(score, "predictions", "PREDICTION", summary, nargs="+")
    score.add_argument(
        "--image",
        type=size_px,
        metavar="WxH",
        help="the frames' size, if TRUTH has none (default: 3424x2202, if its principal points fit that)",
    )
    add_path(score, "--lut", "FILE", "count only this LUT's reliable frames for EPE")
    add_path(score, "--split-file", "FILE", "score only the videos of one split")
    score.add_argument("--split", metavar="NAME", help="which split of that file (default: test)")
    score.add_argument("--extrapolated", action="store_true", help="use the truth's extrapolated intrinsics")
    score.add_argument(
        "--by", action="append", default=[], choices=("video", "focal-length"), help="break the results down"
    )
    add_path(score, "--plot", "FILE", "draw the results and both breakdowns", type=figure_path)
    score.add_argument("--json", action="store_true", help="print the results as one JSON object")


def add_lut(commands: Any) -> None:
    actions = add_group(commands, "lut", "build or check a measured lens's table, or label footage with it")
    build = add_command(actions, "build", "lut.build", "turn calibrations on a zoom × focus grid into a LUT")
    summary = "files from `board calibrate` or folders of them, or one InFlux trials file"
    add_path(build, "sources", "SOURCE", summary, nargs="+")
    add_path(build, "--out", "FILE", "the LUT, as JSON", required=True)
    build.add_argument("--name", help="the lens's name (default: that of the LUT's file)")
    check = add_command(
        actions, "check", "lut.check", "predict each setting from the others, to see what to measure again"
    )
    add_path(check, "lut", "LUT", "a LUT, or an InFlux trials file")
    check.add_argument("--plot", "--out", type=figure_path, metavar="FILE", help="draw a heat map")
    check.add_argument("--json", action="store_true", help="print every setting's result as one JSON object")
    label = add_command(
        actions, "label", "lut.label", "turn a log of zoom and focus into InFlux ground truth"
    )
    add_path(label, "lut", "LUT", "a LUT, or an InFlux trials file")
    add_path(label, "log", "LOG", "ARRI's, RED's or Canon's, OpenTrackIO, or a CSV of zoom and focus")
    add_path(label, "--out", "FILE", "the ground truth, as JSON", required=True)
    label.add_argument("--video", metavar="NAME", help="the video's name (default: that of the log's file)")
    label.add_argument("--provenance", action="store_true", help="add each frame's vertices and weights")
    for action in (build, check, label):
        action.add_argument(
            "--sensor-mm", type=size_mm, metavar="WxH", help="the sensor, if the files lack it"
        )
        action.add_argument("--image", type=size_px, metavar="WxH", help="the image, if the files lack it")


def add_blur(commands: Any) -> None:
    parser = add_command(commands, "blur", "blur.blur_faces", "hide the faces in a video before it is shared")
    add_path(parser, "video", "VIDEO", "its frames, their times and their geometry stay")
    add_path(parser, "--out", "FILE", "an .mp4", required=True)
    parser.add_argument(
        "--threshold",
        type=float,
        default=0.6,
        metavar="SCORE",
        help="from 0.2 to 0.9; a lower one hides more faces, and more that is none (default: %(default)s)",
    )
    parser.add_argument("--keep-audio", action="store_true", help="copy the sound, voices included")


def add_estimate(commands: Any) -> None:
    parser = add_command(
        commands, "estimate", "estimate.estimate_footage", "estimate intrinsics from photos or a video alone"
    )
    add_path(parser, "footage", "PHOTOS|VIDEO", "a photo, a folder of photos, or a video")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--zoom", action="store_true", help="give each frame of a video a lens of its own")
    kind.add_argument(
        "--focal", type=focal_px, metavar="PX", help="skip the search, and refine this focal length in pixels"
    )
    parser.add_argument("--curve", action="store_true", help="show the score of each focal length tried")
    add_path(parser, "--plot", "FILE", "draw those scores, or with --zoom the focal length", type=figure_path)
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    add_path(parser, "--out", "FILE", "write that object, or with --zoom an InFlux submission")
    add_path(
        parser, "--colmap", "DIR", "write a COLMAP model: a camera and a pose for every frame, and points"
    )
    add_path(
        parser, "--mask", "PATH", "ignore what is black in this picture, or in a folder or video of masks"
    )
