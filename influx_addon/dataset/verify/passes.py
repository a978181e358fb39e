"""Whether a pass's files hold sound values, and those that were rendered for their place."""

from pathlib import Path

import numpy as np

from ...arrays import Size
from ...optics.cameras import Camera
from ...passes import Pass
from ...passes.files import checksum
from ..inventory import Inventory
from ..pass_files import read_values


def check_pass_file(
    video: Inventory, stored: Pass, path: Path, size: Size, number: int = 1, camera: Camera | None = None
) -> None:
    """Raises one of `sidecars.DAMAGE`. A file of the whole video has the number 1, and no `camera`."""
    judged = values = read_values(path, stored, size, video.frames)
    if stored.nan_where_unlit and camera and not (lit := camera.lit_pixels()).all():
        if (np.isnan(values) == lit).any():
            raise ValueError("it is not NaN exactly outside the image circle that its sidecar gives")
        judged = values[lit]
    if path.suffix != ".json" and (fault := stored.fault(judged)):
        raise ValueError(fault)
    place = stored.video_file if path.parent == video.folder else stored.folder
    if stored.checksummed and video.record:
        sums, found = video.record.get("pass_checksums", {}).get(place, []), checksum(path, values)
        if sums[number - 1 : number] != [found]:
            owner = f"frame {sums.index(found) + 1}'s" if found in sums else "changed, or from another render"
            raise ValueError(f"it is {owner}")
