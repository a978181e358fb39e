"""Names of one video's files, as in InFlux++ Synth. Frames count from 1."""

from pathlib import Path

RECORD = "video.json"
PREVIEW = "preview.mp4"
BATCH = ".batch"
ALL_SPLITS = "splits.json"
"""At the root of a batch, these two hold its unfinished work and list its finished videos."""
IMAGE = "Image"
CAMVIEW = "camview"
DEPTH = "Depth"
DEPTH_SHARP = "DepthSharp"
NORMAL = "SurfaceNormal"
NORMAL_SHARP = "SurfaceNormalSharp"
KINDS = (IMAGE, CAMVIEW, DEPTH, DEPTH_SHARP, NORMAL, NORMAL_SHARP)
PASS_KINDS = {"depth": (DEPTH_SHARP, DEPTH), "normal": (NORMAL_SHARP, NORMAL)}
"""The two folders of each of `render.passes`: without defocus, and with it."""


def frame_path(video: Path, kind: str, number: int, suffix: str) -> Path:
    """The file of one kind for frame `number`, such as `Image/Image_1_0_0001_0.png`."""
    return video / kind / f"{kind}_1_0_{number:04d}_0{suffix}"
