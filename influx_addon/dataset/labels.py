"""One frame's labels: the content of a sidecar. `docs/reference/output.md` defines each."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Floats, Size
from ..io.atomic import atomic_write
from ..optics.cameras import Camera
from ..optics.models import MODELS, OPENCV

ROLLING_KEYS = ("readout", "T_top", "T_bottom")


@dataclass(frozen=True)
class Label:
    K: Floats
    T: Floats
    HW: tuple[int, int]
    distortion: Floats
    LFL: float
    CFL: float
    focus_distance: float
    near: float
    far: float
    alpha: float
    f_number: float
    scene_frame: int
    sensor_mm: tuple[float, float]
    breathing: float
    chromatic_aberration: float
    vignetting: float
    iris_blades: int
    shutter: float
    focal_scale: float = 1.0
    """CFL at infinity over LFL. Only a measured lens, whose ring is nominal, has another than 1."""
    model: str = OPENCV.name
    readout: float = 0.0
    T_top: Floats | None = None
    T_bottom: Floats | None = None
    """Only a rolling shutter has these."""

    @property
    def size(self) -> Size:
        return self.HW[1], self.HW[0]

    @property
    def camera(self) -> Camera:
        edges = np.array([self.T_top, self.T_bottom]) if self.readout else None
        return Camera(self.K, self.distortion, self.size, MODELS[self.model], self.T, edges)

    def with_cfl(self, cfl_mm: float) -> "Label":
        """The same camera at another focal length."""
        K = self.K.copy()
        K[[0, 1], [0, 1]] = cfl_mm * np.array(self.size) / self.sensor_mm
        return replace(self, K=K, CFL=cfl_mm)

    def arrays(self) -> dict[str, Any]:
        """A sidecar names no OPENCV model and no global shutter, so the hashes of stored videos hold."""
        unsaid = ("model",) * (self.model == OPENCV.name) + ROLLING_KEYS * (not self.readout)
        return {f.name: np.asarray(getattr(self, f.name)) for f in fields(self) if f.name not in unsaid}

    def save(self, path: Path, **further: Any) -> None:
        with atomic_write(path) as partial, partial.open("wb") as file:
            np.savez(file, **self.arrays(), **further)


def column(labels: Sequence[Label], name: str) -> Floats:
    """One label over all frames."""
    return np.array([getattr(label, name) for label in labels], float)


def cameras_of(labels: Sequence[Label]) -> Camera:
    return Camera.stack([label.camera for label in labels])
