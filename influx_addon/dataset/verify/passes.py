"""Whether a pass's files hold sound values, and those that were rendered for their place."""

from pathlib import Path

from ...arrays import Size
from ...passes import Pass
from ...passes.files import checksum
from ..inventory import Inventory
from ..pass_files import read_values


def check_pass_file(video: Inventory, stored: Pass, path: Path, size: Size, number: int = 1) -> None:
    """Raises one of `sidecars.DAMAGE`. A file of the whole video has the number 1."""
    values = read_values(path, stored, size, video.frames)
    if path.suffix != ".json" and (fault := stored.fault(values)):
        raise ValueError(fault)
    place = stored.video_file if path.parent == video.folder else stored.folder
    if stored.checksummed and video.record:
        sums, found = video.record.get("pass_checksums", {}).get(place, []), checksum(path, values)
        if sums[number - 1 : number] != [found]:
            owner = f"frame {sums.index(found) + 1}'s" if found in sums else "changed, or from another render"
            raise ValueError(f"it is {owner}")
