"""Aligns small patches with the way they looked when first seen.

Tracking from each frame to the next adds up its errors, and under a zoom those errors all lean one way. Matching
the first look under an affine warp does not drift. Brightness, contrast and a change of blur are fitted too.
"""

from dataclasses import dataclass, replace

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
    covariances: Floats
    """`(n, 2, 2)` of the pixels, if what the last alignment left unexplained were white noise. 0 before any."""

    def __getitem__(self, chosen: Bools) -> "Patches":
        return Patches(*(array[chosen] for array in vars(self).values()))

    def __add__(self, other: "Patches") -> "Patches":
        return Patches(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))


def extract_patches(image: Floats, pixels: Floats) -> Patches:
    warps = np.tile(np.eye(2, dtype=np.float32), (len(pixels), 1, 1))
    slopes = (cv2.Sobel(image, -1, x, 1 - x, ksize=1) / 2 for x in (1, 0))
    layers = image, *slopes, cv2.Laplacian(image, -1)
    look, dx, dy, blur = (_sample(np.asarray(layer), pixels, warps) for layer in layers)
    x, y = _OFFSETS / RADIUS_PX
    terms = dx, dy, dx * x, dx * y, dy * x, dy * y, blur, _centred(look), np.ones_like(look)
    looks = np.stack(terms, axis=1) * _WINDOW
    normal = (looks @ looks.transpose(0, 2, 1)).astype(float)
    damping = np.diag([1e-4, 1e-4, *[_WARP_DAMPING / 8] * 4, 1e-2, 0, 0])
    normal += damping * (normal[:, :1, :1] + normal[:, 1:2, 1:2]) + 1e-3 * np.eye(9)
    return Patches(pixels, warps, looks, np.linalg.inv(normal).astype(np.float32), 0 * warps)


def align_patches(image: Floats, patches: Patches, pixels: Floats, warps: Floats) -> tuple[Patches, Floats]:
    """The patches refined from a guess, and the share of each one's contrast that is left unexplained."""
    for _ in range(_STEPS):
        seen = _centred(_sample(image, pixels, warps)) * _WINDOW
        correlation = patches.looks @ seen[..., None]
        terms = patches.inverses @ correlation
        step = np.clip(terms[:, :6, 0] / np.maximum(terms[:, 7], 0.2), -1.5, 1.5)
        pixels = pixels - np.einsum("nij,nj->ni", warps, step[:, :2])
        warps = warps - warps @ step[:, 2:].reshape(-1, 2, 2) / RADIUS_PX
    contrast = (seen * seen).sum(axis=1) + 1e-3
    unexplained = np.where(terms[:, 7, 0] > 0.3, 1 - (terms * correlation).sum(axis=(1, 2)) / contrast, 1)
    covariances = warps @ patches.inverses[:, :2, :2] @ warps.transpose(0, 2, 1)
    covariances *= (np.abs(unexplained) * contrast / (_WINDOW @ _WINDOW))[:, None, None]
    return replace(patches, pixels=pixels, warps=warps, covariances=covariances), unexplained


def _centred(samples: Floats) -> Floats:
    return samples - (samples @ _WINDOW**2 / (_WINDOW @ _WINDOW))[:, None]


def _sample(image: Floats, pixels: Floats, warps: Floats) -> Floats:
    if not len(pixels):
        return np.empty((0, _OFFSETS.shape[1]), np.float32)
    places = (warps @ _OFFSETS + pixels[..., None]).astype(np.float32, copy=False)
    return np.asarray(
        cv2.remap(image, places[:, 0], places[:, 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    )
