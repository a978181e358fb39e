"""Packs MakeHuman's base mesh and some of its targets, all CC0, into the add-on's body model.

python tools/pack_body_model.py DATA

DATA is the `data` folder of MPFB 2, with `3dobjs`, `rigs`, `targets` and `textures` in it. Each shape is
brought into the skeleton's rest pose and to its stature, so that any blend of them fits the gait.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from influx_addon.arrays import Floats, Ints, length, unit
from influx_addon.motion.people import skeleton as bones
from influx_addon.motion.people.body_model import AGES, ANCESTRIES, BUILDS, MASKS, PATH, SEXES, STEP_M

BODY = 13380
FINGERS = ("thumb", "index", "middle", "ring", "pinky")
FEATURES = [
    *(f"nose/nose-{name}" for name in ("scale-horiz-incr", "scale-vert-incr", "hump-incr", "point-up")),
    *(f"mouth/mouth-{name}" for name in ("scale-horiz-incr", "lowerlip-volume-incr", "angles-up")),
    *(f"chin/chin-{name}" for name in ("prominent-incr", "width-incr", "height-incr")),
    *(f"head/head-{name}" for name in ("oval", "round", "square", "fat-incr")),
]
BUILD_TARGETS = ("averagemuscle-maxweight", "averagemuscle-minweight", "maxmuscle-averageweight")


def in_our_axes(vectors: Floats) -> Floats:
    """MakeHuman's are decimetres, with y up and z forward."""
    return vectors[:, [2, 0, 1]] / 10


class Source:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        rows, corners, group = defaultdict(list), defaultdict(list), ""
        for kind, *words in filter(None, map(str.split, (folder / "3dobjs/base.obj").open(encoding="utf-8"))):
            if kind == "g":
                group = words[0]
            elif kind == "f":
                corners[group].append([word.split("/")[:2] for word in words])
            else:
                rows[kind].append(words)
        self.points, self.uvs = in_our_axes(np.array(rows["v"], float)), np.array(rows["vt"], float)
        self.corners = {name: np.array(faces, int) - 1 for name, faces in corners.items()}
        self.weights = {}
        listed = json.loads((folder / "rigs/standard/weights.game_engine.json").read_bytes())["weights"]
        for name, pairs in listed.items():
            self.weights[name] = np.zeros(len(self.points))
            for index, weight in pairs:
                self.weights[name][index] = weight
        total = np.maximum(sum(self.weights.values()), 1e-9)
        self.weights = {name: weights / total for name, weights in self.weights.items()}

    def target(self, name: str) -> Floats:
        shifts, rows = (
            np.zeros_like(self.points),
            np.loadtxt(self.folder / f"targets/{name}.target.gz", ndmin=2),
        )
        if rows.size:
            shifts[rows[:, 0].astype(int)] = in_our_axes(rows[:, 1:])
        return shifts

    def group(self, name: str) -> Ints:
        return np.unique(self.corners[name][..., 0])

    def mask(self, name: str) -> Floats:
        picture = np.asarray(cv2.imread(str(self.folder / f"textures/mpfb_{name}.jpg"), cv2.IMREAD_GRAYSCALE))
        vertex, uv = self.corners["body"].reshape(-1, 2).T
        x, y = (self.uvs[uv] * (np.array(picture.shape[::-1]) - 1)).round().astype(int).T
        return np.bincount(vertex, picture[::-1][y, x] / 255) / np.bincount(vertex)

    def skin_weights(self) -> Floats:
        names = {bones.PELVIS: ("pelvis",), bones.CHEST: ("spine_03", "clavicle"), bones.HEAD: ("head",)}
        limbs = {
            bones.THIGH: ("thigh",),
            bones.SHIN: ("calf",),
            bones.FOOT: ("foot", "ball"),
            bones.ARM: ("upperarm",),
            bones.FOREARM: ("lowerarm", "hand", *FINGERS),
        }
        weights = np.zeros((len(self.points), bones.BONES))
        for name, values in self.weights.items():
            for bone, starts in names.items():
                weights[:, bone] += values * name.startswith(starts)
            for pair, starts in limbs.items():
                weights[:, pair[name.endswith("_r")]] += values * name.startswith(starts)
        for name, lower, upper, share in (
            ("spine_01", bones.PELVIS, bones.CHEST, 0.25),
            ("spine_02", bones.PELVIS, bones.CHEST, 0.7),
            ("neck_01", bones.CHEST, bones.HEAD, 0.45),
        ):
            weights[:, [lower, upper]] += self.weights[name][:, None] * [1 - share, share]
        return weights[:BODY]


def at_rest(source: Source, points: Floats) -> Floats:
    """The body's points in the rest pose, and then its left shoulder, elbow, wrist, eye, and the eye's front."""
    points = points - [0, 0, points[:BODY, 2].min()]
    points *= bones.STATURE_M / points[:BODY, 2].max()
    shifts, marks = np.zeros_like(points), {}
    for side, letter in zip(bones.SIDES, "lr", strict=True):
        joints = {
            name.removeprefix(f"joint-{letter}-"): points[source.group(name)].mean(axis=0)
            for name in source.corners
            if name.startswith(f"joint-{letter}-")
        }
        for name, (turn, start, end) in limb_poses(joints, side).items():
            moved = turn.apply(points - joints[start]) + end
            shifts += source.weights[f"{name}_{letter}"][:, None] * (moved - points)
            marks[name, letter] = end
    eye = points[source.group("helper-l-eye")]
    centre = (eye.min(axis=0) + eye.max(axis=0)) / 2
    arm = [marks[name, "l"] for name in ("upperarm", "lowerarm", "hand")]
    posed = np.vstack([(points + shifts)[:BODY], *arm, centre, centre + np.ptp(eye[:, 2]) / 2 * np.eye(3)[0]])
    legs = np.array([marks[name, "l"] for name in ("foot", "calf", "thigh")])
    # A sole lifts the ankle a little.
    heights = [0.085, *bones.JOINTS_M[[bones.SHIN[0], bones.THIGH[0]], 2], bones.STATURE_M]
    posed[:, 2] = np.interp(posed[:, 2], [-1, *legs[:, 2], bones.STATURE_M], [-1, *heights])
    return posed - [legs[2, 0], 0, 0]


def limb_poses(joints: dict[str, Floats], side: int) -> dict[str, tuple[Rotation, str, Floats]]:
    """For each of MakeHuman's bones: its turn, the joint that it turns about, and where that joint goes."""
    poses: dict[str, tuple[Rotation, str, Floats]] = {}

    def hang(name: str, parent: str | None, start: str, turn: Rotation) -> None:
        above, pivot, place = poses[parent] if parent else (Rotation.identity(), start, joints[start])
        poses[name] = turn, start, above.apply(joints[start] - joints[pivot]) + place

    def aimed(
        start: str, end: str, towards: tuple[float, float, float], twist: Floats | None = None
    ) -> Rotation:
        goal, now = [unit(np.array(towards) * [1, side, 1])], [unit(joints[end] - joints[start])]
        if twist is None:
            return Rotation.align_vectors(goal, now)[0]
        return Rotation.align_vectors([*goal, [1, -0.3 * side, 0]], [*now, twist], [np.inf, 1])[0]

    hip = joints["upper-leg"]
    leg = length(hip - joints["knee"]) + length(joints["knee"] - joints["ankle"])
    down = (0, (bones.HIP_Y_M - abs(hip[1])) / leg, -1)
    hang("thigh", None, "upper-leg", aimed("upper-leg", "knee", down))
    hang("calf", "thigh", "knee", aimed("knee", "ankle", down))
    hang("foot", "calf", "ankle", Rotation.identity())
    hang("ball", "foot", "foot-1", Rotation.identity())
    knuckles = unit(joints["finger-2-1"] - joints["finger-5-1"])
    hang("clavicle", None, "clavicle", Rotation.from_rotvec([-0.06 * side, 0, 0]))
    hang("upperarm", "clavicle", "shoulder", aimed("shoulder", "elbow", (-0.05, 0.16, -1)))
    hang("lowerarm", "upperarm", "elbow", aimed("elbow", "hand", (0.02, 0.05, -1), knuckles))
    hang("hand", "lowerarm", "hand", aimed("hand", "finger-3-1", (0.02, 0.03, -1), knuckles))
    for number, finger in enumerate(FINGERS, 1):
        parent = "hand"
        for link in (1, 2, 3):
            start, end = f"finger-{number}-{link}", f"finger-{number}-{link + 1}"
            curl = (0.3 + 0.04 * number) * link - 0.15
            relaxed = (0.02 - 0.01 * number - 0.3 * np.sin(curl), -np.sin(curl), -np.cos(curl))
            towards = (0.6 - 0.17 * link, -0.5 + 0.1 * link, -1) if finger == "thumb" else relaxed
            above = poses[parent][0]
            now = above.apply(unit(joints[end] - joints[start]))
            turn = Rotation.align_vectors([unit(np.array(towards) * [1, side, 1])], [now])[0]
            hang(f"{finger}_0{link}", parent, start, turn * above)
            parent = f"{finger}_0{link}"
    return poses


def main() -> None:
    source = Source(Path(sys.argv[1]))

    def shape(*names: str) -> Floats:
        return at_rest(source, source.points + sum(map(source.target, names)))

    kinds = [shape(f"macrodetails/{a}-{sex}-{age}") for sex, age, a in product(SEXES, AGES, ANCESTRIES)]
    mean, builds = np.mean(kinds, axis=0), []
    for sex in SEXES:
        plain = f"macrodetails/caucasian-{sex}-young"
        for _, name in zip(BUILDS, BUILD_TARGETS, strict=True):
            builds.append(shape(plain, f"macrodetails/universal-{sex}-young-{name}") - shape(plain))
    features = [shape(name) - shape() for name in FEATURES]
    masks = dict(zip(MASKS, map(source.mask, ("lips", "fingernails", "ears", "eyelids")), strict=True))
    quads = source.corners["body"][..., 0]
    # The feet are in shoes, and the mouth is shut.
    quads = quads[
        (mean[quads, 2].max(axis=1) > 0.07) & (source.mask("inside-mouth")[quads].min(axis=1) < 0.9)
    ]
    used, quads = np.unique(quads, return_inverse=True)
    rows = np.append(used, np.arange(BODY, len(mean)))

    def packed(shapes: Sequence[Floats]) -> Ints:
        return np.rint(np.array(shapes)[:, rows] / STEP_M).astype(np.int16).swapaxes(1, 2)

    np.savez_compressed(
        PATH,
        mean=packed([mean]),
        kinds=packed([kind - mean for kind in kinds]),
        builds=packed(builds),
        features=packed(features),
        quads=quads.reshape(-1, 4).astype(np.uint16),
        weights=np.rint(255 * source.skin_weights()[used]).astype(np.uint8).T,
        masks=np.rint(255 * np.array(list(masks.values()))[:, used]).astype(np.uint8),
    )


if __name__ == "__main__":
    main()
