"""Aligns small patches with the way they looked when first seen.

Tracking from each frame to the next adds up its errors, and under a zoom those errors all lean one way. Matching
the first look under an affine warp does not drift. Brightness, contrast and a change of blur are fitted too.
"""

from dataclasses import dataclass, fields

import cv2
import numpy as np

from ....arrays import Bools, Floats

RADIUS_PX = 8
_OFFSETS = (
    np.mgrid[-RADIUS_PX : RADIUS_PX + 1, -RADIUS_PX : RADIUS_PX + 1][::-1].reshape(2, -1).astype(np.float32)
)
_WINDOW = np.exp(-(_OFFSETS**2).sum(axis=0) / (3 * RADIUS_PX**2), dtype=np.float32)
_STEPS = 3
_WARP_DAMPING = 0.02


@dataclass(frozen=True)
class Patches:
    pixels: Floats
    """In OpenCV's convention, with pixel centres at whole numbers."""
    warps: Floats
    """`(n, 2, 2)`, from the first look to the present one."""
    looks: Floats
    """`(n, 9, samples)`: the look's change with six affine terms and with blur, the look itself, and a constant."""
    inverses: Floats
    """Of the looks' normal matrices."""

    def __getitem__(self, chosen: Bools) -> "Patches":
        return Patches(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def __add__(self, other: "Patches") -> "Patches":
        return Patches(
            *(np.concatenate([getattr(each, f.name) for each in (self, other)]) for f in fields(self))
        )


def extract_patches(picture: Floats, pixels: Floats) -> Patches:
    warps = np.tile(np.eye(2, dtype=np.float32), (len(pixels), 1, 1))
    look, dx, dy, blur = (
        _sample(np.asarray(layer), pixels, warps)
        for layer in (
            picture,
            cv2.Sobel(picture, -1, 1, 0, ksize=1) / 2,
            cv2.Sobel(picture, -1, 0, 1, ksize=1) / 2,
            cv2.Laplacian(picture, -1),
        )
    )
    x, y = _OFFSETS / RADIUS_PX
    looks = (
        np.stack([dx, dy, dx * x, dx * y, dy * x, dy * y, blur, _centred(look), np.ones_like(look)], axis=1)
        * _WINDOW
    )
    normal = (looks @ looks.transpose(0, 2, 1)).astype(float)
    damping = np.diag([1e-4, 1e-4, *[_WARP_DAMPING / 8] * 4, 1e-2, 0, 0])
    normal += damping * (normal[:, :1, :1] + normal[:, 1:2, 1:2]) + 1e-3 * np.eye(9)
    return Patches(pixels, warps, looks, np.linalg.inv(normal).astype(np.float32))


def align_patches(picture: Floats, patches: Patches, pixels: Floats, warps: Floats) -> tuple[Patches, Floats]:
    """The patches refined from a guess, and the share of each one's contrast that is left unexplained."""
    for _ in range(_STEPS):
        seen = _centred(_sample(picture, pixels, warps)) * _WINDOW
        correlation = patches.looks @ seen[..., None]
        terms = patches.inverses @ correlation
        step = np.clip(terms[:, :6, 0] / np.maximum(terms[:, 7], 0.2), -1.5, 1.5)
        pixels = pixels - np.einsum("nij,nj->ni", warps, step[:, :2])
        warps = warps - warps @ step[:, 2:].reshape(-1, 2, 2) / RADIUS_PX
    unexplained = 1 - (terms * correlation).sum(axis=(1, 2)) / ((seen * seen).sum(axis=1) + 1e-3)
    return Patches(pixels, warps, patches.looks, patches.inverses), np.where(
        terms[:, 7, 0] > 0.3, unexplained, 1
    )


def _centred(samples: Floats) -> Floats:
    return samples - (samples @ _WINDOW**2 / (_WINDOW @ _WINDOW))[:, None]


def _sample(picture: Floats, pixels: Floats, warps: Floats) -> Floats:
    if not len(pixels):
        return np.empty((0, _OFFSETS.shape[1]), np.float32)
    places = (warps @ _OFFSETS + pixels[..., None]).astype(np.float32, copy=False)
    return np.asarray(
        cv2.remap(picture, places[:, 0], places[:, 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    )
