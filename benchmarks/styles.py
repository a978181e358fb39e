"""The spread of pitch, roll and height that each camera style gives, with every frame checked again.

python benchmarks/styles.py [--seeds 2] [SCENE ...]
"""

import argparse
from collections import defaultdict

import numpy as np
from planning import SHARED, measure

from influx_addon.blender.rig.readback import read_labels
from influx_addon.blender.scene.opening import open_scene
from influx_addon.blender.shot.lens_keys import key_lens
from influx_addon.blender.shot.path_keys import plan_path
from influx_addon.blender.shot.setup import set_up_shot
from influx_addon.cli.terminal import quiet_blender
from influx_addon.dataset.labels import column
from influx_addon.errors import InfluxError
from influx_addon.motion.geometry.rays import UP
from influx_addon.optics.cameras import angles_of
from influx_addon.preset.files import load_preset
from influx_addon.progress import Progress

COMMON = [
    "video={frames: 10, fps: 1}",
    "zoom={style: operator, min_mm: 12, max_mm: 120}",
    "focus.style=autofocus",
    "path.max_sky=0.7",
]
STYLES = {
    "`handheld`": "path.style=handheld",
    "`handheld`, widened": "path={roving: yes, pitch_deg: [-45, 35], roll_deg: [-20, 20]}",
    "`tripod`": "path.style=tripod",
    "`drone`": "path.style=drone",
    "`action`": "path.style=action",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    scenes = ["indoors", "street", *map(str, sorted(SHARED.glob("*.glb")))]
    parser.add_argument("scenes", nargs="*", default=scenes)
    parser.add_argument("--seeds", type=int, default=2)
    arguments = parser.parse_args()
    poses, checks = defaultdict(list), defaultdict(list)
    with quiet_blender() as progress:
        for index, name in enumerate(arguments.scenes):
            first = 1000 + 100 * index
            scene = open_scene(name, first)
            surfaces = set_up_shot(scene, load_preset(overrides=COMMON), Progress())
            for number, (style, override) in enumerate(list(STYLES.items()) * arguments.seeds):
                preset = load_preset(overrides=[*COMMON, override, f"video.seed={first + number}"])
                try:
                    plan_path(scene, preset, surfaces, refresh=False)
                except InfluxError as error:
                    progress.note(f"{style}, seed {preset.video.seed}: {error}")
                    continue
                key_lens(scene, preset, surfaces)
                labels = read_labels(scene)
                T = column(labels, "T")
                height = surfaces.cast(T[:, :3, 3], -UP, 0).distance
                poses[style] += zip(*np.degrees(angles_of(T[:, :3, :3]))[:, 1:].T, height, strict=True)
                checks[style].append(measure(labels, surfaces, preset))
            progress.note(f"{name} is done")
    print("| Style | Plans | Pitch in ° | Roll in ° | Height in m | Frames too close | Bad views |")
    print("|---" * 7 + "|")
    for style, found in checks.items():
        pitch, roll, height = np.percentile(poses[style], [5, 50, 95], axis=0, method="nearest").T
        spreads = [", ".join(f"{value:z.0f}" for value in angles) for angles in (pitch, roll)]
        spreads.append(", ".join(f"{value:.1f}" for value in height))
        faults = [str(sum(each[key] for each in found)) for key in ("too close", "bad views")]
        plans = f"{len(found)} of {arguments.seeds * len(arguments.scenes)}"
        print(f"| {' | '.join([style, plans, *spreads, *faults])} |", flush=True)


if __name__ == "__main__":
    main()
