"""A solved clip, as it passes from the process that solves it to Blender's window."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...arrays import Floats
from ...optics.cameras import Camera
from ...optics.models import MODELS

PLATE = "plate.mp4"
"""The clip as a pinhole with a global shutter would have filmed it, in the solve's folder if that differs."""
_FILE = "matchmove.npz"


@dataclass(frozen=True)
class Matchmove:
    cameras: Camera
    """One for each frame, in metres with Z up. A failed frame's K is NaN, and its pose lies between its neighbours'."""
    fps: float
    shots: tuple[tuple[range, Floats], ...]
    """The frames between two cuts, and their points."""
    summary: str
    notes: tuple[str, ...]

    def save(self, folder: Path) -> None:
        cameras, spans = self.cameras, [(frames.start, frames.stop) for frames, _ in self.shots]
        facts = json.dumps([cameras.size, cameras.model.name, self.fps, spans, self.summary, self.notes])
        clouds = (points for _, points in self.shots)
        np.savez(folder / _FILE, *clouds, K=cameras.K, k=cameras.distortion, T=cameras.pose_at(), facts=facts)

    @classmethod
    def load(cls, folder: Path) -> "Matchmove":
        with np.load(folder / _FILE) as file:
            (width, height), model, fps, spans, summary, notes = json.loads(str(file["facts"]))
            cameras = Camera(file["K"], file["k"], (width, height), MODELS[model], file["T"])
            shots = tuple((range(*span), file[f"arr_{number}"]) for number, span in enumerate(spans))
        return cls(cameras, fps, shots, summary, tuple(notes))
