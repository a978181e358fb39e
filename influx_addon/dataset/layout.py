"""Names of one video's files, as in InFlux++ Synth. Frames count from 1."""

from pathlib import Path

from ..passes import STORED

RECORD = "video.json"
PREVIEW = "preview.mp4"
BATCH = ".batch"
ALL_SPLITS = "splits.json"
"""At the root of a batch, these two hold its unfinished work and list its finished videos."""
IMAGE = "Image"
CAMVIEW = "camview"
KINDS = (IMAGE, CAMVIEW, *(stored.folder for stored in STORED.values() if stored.folder))


def frame_path(video: Path, kind: str, number: int, suffix: str) -> Path:
    """The file of one kind for frame `number`, such as `Image/Image_1_0_0001_0.png`."""
    return video / kind / f"{kind}_1_0_{number:04d}_0{suffix}"
