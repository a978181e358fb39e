"""The training benchmark's rendered sets: the two presets, and `wild` with one thing taken away."""

import json
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from influx_addon.dataset.catalog import SPLITS
from influx_addon.preset.schema import SETTINGS
from influx_addon.preset.sensor import PROCESSING

_FRAMES = {"train": 36, "val": 16}
_COMMON = {
    # Frames that lie 2 s apart differ in view and zoom, and so teach more than neighbours at 24 fps.
    "video": {"fps": 0.5, "width": 192, "height": 108},
    "render": {"samples": 1, "bake": "never"},
}
# Wind in a forest triples the time, and a single picture does not show it.
_IN_WORLD = {"nature": {"scene.wind": 0}}
_SPARSE_WILD = {
    # Its gaze roves, so its views differ sooner, and a long shot with people is slow to plan.
    "video.fps": 1,
    "zoom.key_spacing_s": [0.7, 1.5],
    # These would repeat a focal length, smear a frame over seconds, or give frames that the network skips.
    "zoom.style": "walk",
    "zoom.max_step_mm": 120,
    "lens.motion_blur": 0,
    "sensor.readout": 0,
    "lens.model": "perspective",
    # The loader draws the same sensor, anew for each view.
    **{key: SETTINGS[key].default for key in PROCESSING},
}


@dataclass(frozen=True)
class RenderedSet:
    preset: str
    worlds: dict[str, int]
    """Training videos in each."""
    settings: dict[str, Any] = field(default_factory=dict)

    def recipe(self, split: str) -> dict[str, Any]:
        """Its seed leaves the set out, so sets film the same worlds. Validation only shows that training works."""
        worlds = self.worlds if split == "train" else {"indoors": 1}
        return {
            "format": 1,
            "seed": 1000 + SPLITS.index(split),
            "splits": {name: 100 * (name == split) for name in SPLITS},
            "set": _COMMON | {"video": _COMMON["video"] | {"frames": _FRAMES[split]}},
            "videos": [
                {"partition": f"{world}_{split}", "scenes": world, "count": count, "preset": self.preset}
                | {"set": self.settings | _IN_WORLD.get(world, {})}
                for world, count in worlds.items()
            ],
        }

    def render(self, folder: Path, workers: int) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for split in _FRAMES:
            (path := folder / f"{split}.yaml").write_text(json.dumps(self.recipe(split), indent=1))
            words = ["batch", path, "--out", folder / split, "--workers", workers]
            if subprocess.run([sys.executable, "-m", "influx_addon", *map(str, words)]).returncode:
                sys.exit(f"{path} failed to render")


def link_subset(whole: Path, worlds: dict[str, int], folder: Path) -> None:
    """The first training videos of each world, and all of the validation."""
    videos = [
        path for world, count in worlds.items() for path in sorted(whole.glob(f"train/*/{world}_*"))[:count]
    ]
    for path in (*videos, whole / "val"):
        if not (link := folder / path.relative_to(whole)).exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path, target_is_directory=True)


HALF = {"street": 5, "indoors": 7, "nature": 4}
_STILL = _SPARSE_WILD | {"scene.people": 0, "scene.vehicles": 0, "scene.wind": 0}
SETS = {
    "influx-synth": RenderedSet("influx-synth", {"indoors": 18, "nature": 14}),
    "wild": RenderedSet("wild", {"street": 10, "indoors": 14, "nature": 8}, _SPARSE_WILD),
    "still": RenderedSet("wild", HALF, _STILL),
    "level": RenderedSet("wild", HALF, _STILL | {"path.pitch_deg": [-20, 5], "path.roll_deg": 0}),
}
