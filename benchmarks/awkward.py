"""Renders scenes that are as awkward as downloads, checks where the camera is, and makes a contact sheet.

python benchmarks/awkward.py --out DIR [--seeds 3] [NAME|FILE ...]
"""

import argparse
import json
import sys
from pathlib import Path

import bpy
import cv2
import numpy as np

from influx_addon.blender.scene.opening import start_empty
from influx_addon.cli.main import main as influx_rig

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from awkward_scenes import SCENES

WIDTH, HEIGHT, FRAMES = 112, 64, 4
# The preview's three seconds, as a few frames.
SETTINGS = [f"video.frames={FRAMES}", "video.fps=1", f"video.width={WIDTH}", f"video.height={HEIGHT}"]


def row(name: str, seeds: int, out: Path) -> np.ndarray:
    source, allowed = Path(name), None
    if name in SCENES:
        start_empty()
        allowed, source = SCENES[name](), out / f"{name}.blend"
        bpy.ops.wm.save_as_mainfile(filepath=str(source.resolve()), copy=True)
    strip, verdicts = np.zeros((HEIGHT + 14, seeds * (FRAMES * WIDTH + 6), 3), np.uint8), []
    for seed in range(seeds):
        folder = out / f"{source.name}-{seed}"
        settings = [f"--set={setting}" for setting in (*SETTINGS, "render.samples=3", "render.denoise=no")]
        if influx_rig(["render", str(source), f"--seed={seed}", f"--out={folder}", "--overwrite", *settings]):
            verdicts.append("refused")
            continue
        places = np.array([np.load(path)["T"][:3, 3] for path in sorted(folder.glob("camview/*.npz"))])
        places /= json.loads((folder / "video.json").read_bytes())["scene"]["metres_per_unit"]
        verdicts.append("good" if allowed is None or allowed(places).all() else "misplaced")
        left = seed * (FRAMES * WIDTH + 6)
        frames = [cv2.imread(str(path)) for path in sorted(folder.glob("Image/*.png"))]
        strip[14:, left : left + FRAMES * WIDTH] = np.hstack(frames)
    title = f"{source.stem}: {', '.join(verdicts)}"
    print(title, flush=True)
    return cv2.putText(strip, title, (2, 11), cv2.FONT_HERSHEY_PLAIN, 0.9, (255, 255, 255))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", default=list(SCENES))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    rows = [row(name, arguments.seeds, arguments.out) for name in arguments.scenes]
    cv2.imwrite(str(arguments.out / "sheet.png"), np.vstack(rows))


if __name__ == "__main__":
    main()
