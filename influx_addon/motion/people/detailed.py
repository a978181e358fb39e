"""The fine level of detail: a body with a face, hair and clothes that suit an appearance."""

import numpy as np
from numpy.random import Generator

from ...arrays import Floats
from . import face, hair
from . import skeleton as bones
from .appearance import HAIRS, Appearance
from .body_model import Physique, shape_body
from .clothes import dress
from .patches import Patch

_GREY_FROM = 0.45


def detailed_patches(look: Appearance, rng: Generator) -> tuple[list[Patch], Floats]:
    """The pieces of a figure of the skeleton's stature, and its joints."""
    male = bool(look.scale * bones.STATURE_M + rng.normal(0, 0.05) > 1.74)
    grey, fair, dark = np.ptp(look.hair) == 0, look.skin[0] > 0.45, look.skin[0] < 0.2
    age = rng.uniform(_GREY_FROM, 0.9) if grey else rng.uniform(0, _GREY_FROM)
    ancestry = rng.dirichlet((1.2, 0.8, 0.1) if fair else (0.2, 0.1, 3) if dark else (0.7, 0.7, 0.7))
    stout = np.interp(look.waist, (0.92, 1.05, 1.2), (-0.6, 0, 1))
    build = np.array([max(stout, 0), max(-stout, 0), male * rng.uniform(0, 0.4)])
    body = shape_body(Physique(float(male), age, ancestry, build), rng)
    colour = look.hair * ((0.65, 0.62, 0.58) if grey else (0.8, 0.72, 0.8))
    if not (fair or grey):
        colour = HAIRS[rng.integers(2)] * 0.8
    lips = np.array((0.85, 0.62, 0.65) if male or rng.random() < 0.6 else (0.75, 0.35, 0.42))
    body = face.complexion(
        body, 0.85 * np.minimum(look.skin, (0.6, 0.37, 0.27)), lips, male * rng.uniform(0.1, 0.7)
    )
    if male:
        styles = ["cropped", "curly"] if dark else ["short", "parted", "parted", "cropped", "curly"]
        styles += ["balding"] * 3 * bool(grey)
    else:
        styles = ["long", "long", "ponytail"] if look.long_hair else ["bob", "long", "ponytail", "bun"]
        styles += ["curly"] * 3 * bool(dark)
    hatted = look.hat is not None and rng.random() < 0.4
    patches = [
        *dress(body, look, male, rng),
        *face.eyes(body, colour, fair, 0.007 if male else 0.004, rng),
        *hair.hairstyle(body, rng.choice(styles), colour, hatted, rng),
    ]
    if hatted:
        patches += hair.hat(body, rng.choice([look.trousers, 0.6 * look.top]), rng)
    if male and rng.random() < 0.3:
        patches.append(hair.beard(body, colour, rng))
    if rng.random() < 0.15 + 0.4 * age:
        patches += face.glasses(body, rng)
    return patches, body.joints
