"""Renders the pictures that Add World shows: `python -m tools.world_thumbnails [WORLD[=SEED] ...]`."""

import sys
import tempfile
from pathlib import Path

from PIL import Image

from influx_addon.blender.render.video import render_video
from influx_addon.blender.scene.opening import open_scene
from influx_addon.blender.shot.setup import set_up_shot
from influx_addon.blender.ui.operators.worlds import THUMBNAILS
from influx_addon.blender.world_names import WORLDS
from influx_addon.preset.files import load_preset
from influx_addon.progress import Progress

SETTINGS = [
    "video={width: 192, height: 192, frames: 1}",
    "zoom={min_mm: 26, max_mm: 26}",
    "lens.f_number=16",
    "render={samples: 12, bake: never}",
]


def render_thumbnail(world: str, seed: int) -> None:
    preset = load_preset(overrides=[*SETTINGS, f"video.seed={seed}"])
    scene = open_scene(world, seed)
    set_up_shot(scene, preset, Progress())
    with tempfile.TemporaryDirectory() as folder:
        render_video(scene, preset, Path(folder), Progress())
        with Image.open(next(Path(folder).glob("Image/*.png"))) as frame:
            frame.convert("RGB").save(THUMBNAILS / f"{world}.jpg", quality=88)


if __name__ == "__main__":
    THUMBNAILS.mkdir(exist_ok=True)
    for word in sys.argv[1:] or WORLDS:
        name, _, number = word.partition("=")
        render_thumbnail(name, int(number or 0))
