"""Bodies of any sex, age, ancestry and build: blends of MakeHuman's shapes, in the skeleton's rest pose."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import Floats, Ints
from . import skeleton as bones
from .patches import Patch

PATH = Path(__file__).with_suffix(".npz")
"""`tools/pack_body_model.py` writes it."""
STEP_M = 1e-4
SEXES, AGES, ANCESTRIES = ("female", "male"), ("young", "old"), ("caucasian", "asian", "african")
BUILDS = ("heavy", "thin", "muscular")
MASKS = ("lips", "nails", "ears", "eyelids")
_MARKS = 5


@dataclass(frozen=True)
class Physique:
    male: float
    age: float
    """0 is 25 years, and 1 is 90."""
    ancestry: Floats
    """Shares of `ANCESTRIES`."""
    build: Floats
    """How much of each of `BUILDS`."""


@dataclass(frozen=True)
class Body:
    """Of the skeleton's stature. Places that come in pairs are the left ones."""

    skin: Patch
    masks: dict[str, Floats]
    """For each of `MASKS`, the share that each vertex has in it."""
    shoulder: Floats
    elbow: Floats
    wrist: Floats
    eye: Floats
    eye_radius_m: float

    @property
    def joints(self) -> Floats:
        joints = bones.JOINTS_M.copy()
        for pair, left in ((bones.ARM, self.shoulder), (bones.FOREARM, self.elbow)):
            joints[list(pair)] = left, left * [1, -1, 1]
        joints[bones.HEAD] = self.eye[0] - 0.11, 0, self.eye[2] - 0.08
        return joints


@cache
def _model() -> dict[str, Ints]:
    with np.load(PATH) as stored:
        return dict(stored)


def shape_body(physique: Physique, rng: np.random.Generator) -> Body:
    """A body with a face of its own."""
    model, sex = _model(), np.array([1 - physique.male, physique.male])
    shares = {
        "mean": np.ones(1),
        "kinds": np.einsum("s,a,n->san", sex, [1 - physique.age, physique.age], physique.ancestry),
        "builds": np.outer(sex, physique.build),
        "features": rng.uniform(-0.3, 0.5, len(model["features"])),
    }
    points: Any = STEP_M * sum(
        np.einsum("k,kiv->vi", share.ravel(), model[name]) for name, share in shares.items()
    )
    shoulder, elbow, wrist, eye, cornea = points[-_MARKS:]
    weights = model["weights"].T / model["weights"].sum(axis=0)[:, None]
    triangles = model["quads"][:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3).astype(int)
    skin = Patch.of(points[:-_MARKS], triangles, weights, chart=STEP_M * model["mean"][0].T[:-_MARKS])
    masks = dict(zip(MASKS, model["masks"] / 255, strict=True))
    return Body(skin, masks, shoulder, elbow, wrist, eye, float(cornea[0] - eye[0]))
