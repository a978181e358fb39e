"""Setting bad frames aside, so that the next render makes them again. Nothing is deleted."""

import os
import tempfile
from pathlib import Path

from ...errors import InfluxError
from .. import layout
from ..inventory import Inventory
from .findings import Findings

QUARANTINE = ".set-aside-"


def quarantine(video: Inventory, findings: Findings) -> int:
    """Move the bad files, and a preview that shows them, into a new hidden folder. Returns their number."""
    if findings.faults and not video.record:
        # Less its last frame, such a video would look finished.
        raise InfluxError(f"nothing was set aside: with no {layout.RECORD}, no render can complete it")
    paths = [
        video.path(kind, number)
        for number in findings.faults
        # Images go first: a frame that has its image counts as finished.
        for kind in sorted(video.kinds, key=lambda kind: kind[0] != layout.IMAGE)
        if video.has(kind, number)
    ]
    others = dict.fromkeys([video.folder / layout.PREVIEW] * bool(paths) + list(findings.other_faults))
    paths += filter(os.path.lexists, others)
    if paths:
        aside = Path(tempfile.mkdtemp(prefix=QUARANTINE, dir=video.folder))
        for path in paths:
            # With no folder named Image or camview, no reader takes this for a video.
            path.rename(aside / f"{path.parent.name}-{path.name}")
    return len(paths)
