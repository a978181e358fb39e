"""The bones of a figure. At rest it stands on the origin, faces +x, has its left at +y and lets its arms hang."""

import numpy as np

from ...arrays import Floats

PELVIS, CHEST, HEAD = 0, 1, 2
THIGH, SHIN, FOOT, ARM, FOREARM = (3, 4), (5, 6), (7, 8), (9, 10), (11, 12)
"""The left bone and the right one."""
BONES = 13
SIDES = (1, -1)

STATURE_M = 1.75
"""Lengths here are those of a figure of this height. A figure's own `scale` multiplies them."""
HEEL_M, TOE_M = -0.06, 0.19
"""The ends of the sole, ahead of the ankle."""
HIP_Y_M, SHOULDER_Y_M = 0.088, 0.2


def _pair(y: float, z: float) -> list[tuple[float, float, float]]:
    return [(0, side * y, z) for side in SIDES]


JOINTS_M = np.array(
    [
        *((0, 0, z) for z in (0.92, 1.08, 1.51)),
        *(joint for z in (0.92, 0.5, 0.075) for joint in _pair(HIP_Y_M, z)),
        *(joint for z in (1.41, 1.11) for joint in _pair(SHOULDER_Y_M, z)),
    ]
)
"""Where each bone turns, at rest."""

# Bone, the two ends of a capsule at rest, and its radius.
_CAPSULES = [
    (PELVIS, (0, -0.06, 0.95), (0, 0.06, 0.95), 0.115),
    (CHEST, (0, -0.045, 1.05), (0, -0.06, 1.36), 0.11),
    (CHEST, (0, 0.045, 1.05), (0, 0.06, 1.36), 0.11),
    (HEAD, (0.005, 0, 1.59), (0.005, 0, 1.66), 0.088),
    *(
        capsule
        for n, side in enumerate(SIDES)
        for hip, shoulder in [(side * HIP_Y_M, side * SHOULDER_Y_M)]
        for capsule in (
            (THIGH[n], (0, hip, 0.85), (0, hip, 0.52), 0.076),
            (SHIN[n], (0, hip, 0.48), (0, hip, 0.11), 0.054),
            (FOOT[n], (-0.02, hip, 0.042), (0.15, hip, 0.042), 0.044),
            (ARM[n], (0, shoulder, 1.4), (0, shoulder, 1.12), 0.048),
            (FOREARM[n], (0, shoulder, 1.1), (0, shoulder, 0.74), 0.036),
        )
    ),
]
CAPSULE_BONES = np.array([capsule[0] for capsule in _CAPSULES])
CAPSULE_ENDS_M = np.array([capsule[1:3] for capsule in _CAPSULES], float)
CAPSULE_RADII_M = np.array([capsule[3] for capsule in _CAPSULES])
"""Round-ended capsules that stand in for the body where it blocks light."""


def posed_capsules(bones: Floats, scale: float) -> Floats:
    """(capsules, 2, 3) ends in the world, from each bone's 3×4 matrix."""
    matrices = bones[CAPSULE_BONES]
    return scale * CAPSULE_ENDS_M @ matrices[:, :, :3].swapaxes(1, 2) + matrices[:, None, :, 3]
