"""Putting the page together. All that comes from the dataset enters it as JSON, and is shown as text."""

import base64
import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from ...errors import InfluxError
from ...io.atomic import atomic_write
from ...progress import Progress
from ..inventory import named_folders, take_inventory
from ..verify.batches import shortfall
from .clips import Clip, read_clip, rounded
from .statistics import MEASURES

REPORT = "report.html"
_SCRIPTS = ("drawing.js", "findings.js", "player.js", "browser.js", "navigation.js")
# Sidecars read in all, which bounds both the page's size and the time to write it.
_SAMPLES = 120_000
_SAMPLES_PER_VIDEO = (48, 2400)
# Frames in all whose passes the page carries, where they have no preview on disk.
_PREVIEWED_FRAMES = 1200


def write_report(root: Path, progress: Progress, out: Path | None = None) -> Path:
    """A video that cannot be read is listed with the cause. The page links to the clips where they lie."""
    folders, out = named_folders(root), out or root / REPORT
    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():
        raise InfluxError(f"{out} is not a page's name. Give a file that ends in .html.")
    samples = int(np.clip(_SAMPLES // len(folders), *_SAMPLES_PER_VIDEO))
    previews = max(_PREVIEWED_FRAMES // len(folders), 1)
    clips: dict[str, Clip] = {}
    for done, (name, folder) in enumerate(folders.items(), 1):
        try:
            clips[name] = read_clip(take_inventory(folder), out.parent, samples, previews)
        except (InfluxError, OSError) as error:
            progress.note(str(error))
            # The page may be passed on, so it tells nothing of this machine's folders.
            cause = str(error).replace(str(folder), name)
            clips[name] = _unshown("unreadable", cause)
        if len(folders) > 1:
            progress.count("Verifying and reading", done, len(folders))
    lacking = shortfall(root, folders.values())
    clips |= {name: _unshown("missing", fault) for name, fault in lacking.videos.items()}
    if faulty := sum(clip.entry["faulty"] for clip in clips.values()):
        progress.note(f"The page shows faults in {faulty:,} of {len(clips):,} videos")
    with atomic_write(out) as partial:
        partial.write_text(_page(root.resolve().name, clips, lacking.faults), encoding="utf-8")
    return out


def _unshown(state: str, cause: str) -> Clip:
    return Clip({"frames": 0, "faulty": True, "state": state}, {"error": cause}, {})


def _page(title: str, clips: dict[str, Clip], faults: list[str]) -> str:
    videos = [{"name": name, **clip.entry, "medians": {}, "counts": {}} for name, clip in clips.items()]
    measures = {}
    for key, measure in MEASURES.items():
        values = [clip.measures.get(key, np.empty(0)) for clip in clips.values()]
        edges = measure.edges(np.concatenate(values))
        measures[key] = asdict(measure) | {"edges": rounded(edges)}
        for video, own in zip(videos, values, strict=True):
            if own.size:
                video["medians"][key] = rounded([np.median(own)])[0]
                video["counts"][key] = np.histogram(own.clip(edges[0], edges[-1]), edges)[0].tolist()
    # Each video's curves are parsed only when it is chosen.
    blocks = [_data("index", {"title": title, "faults": faults, "measures": measures, "videos": videos})]
    blocks += [_data(f"curves-{index}", clip.curves) for index, clip in enumerate(clips.values())]
    script = "".join(map(_asset, _SCRIPTS))
    return Template(_asset("page.html")).substitute(
        style=_asset("page.css"),
        data="\n".join(blocks),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _data(name: str, value: Any) -> str:
    text = json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    return f'<script type="application/json" id="{name}">{text}</script>'


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
