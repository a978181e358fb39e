"""Renders the frames behind the pictures in the README and the manual, as sheets in a folder.

python docs/make_pictures.py FOLDER [worlds] [warehouse] [night] [zoom] [clip] [lenses] [labels] [sensor]
    [--set KEY=VALUE]
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector
from PIL import Image, ImageDraw

from influx_addon.blender.render.video import render_video
from influx_addon.blender.scene.opening import open_scene
from influx_addon.blender.shot.lens_keys import key_lens
from influx_addon.blender.shot.setup import set_up_shot
from influx_addon.cli.terminal import quiet_blender
from influx_addon.dataset.inventory import take_inventory
from influx_addon.dataset.loader.sensor import sensor_preset
from influx_addon.dataset.pass_files import read_preview
from influx_addon.io.png import write_png
from influx_addon.preset.files import load_preset
from influx_addon.preset.schema import Preset
from influx_addon.progress import Progress

EFFECTS = {
    "barrel": "lens.distortion={k1: -0.22, k2: 0.04}",
    "pincushion": "lens.distortion={k1: 0.25}",
    "fisheye": "lens={model: fisheye, fisheye_view_deg: 200}",
    "decentring": "lens.decentring=0.05",
    "chromatic-aberration": "lens.chromatic_aberration=0.008",
    "vignetting": "lens.vignetting=0.8",
    "motion-blur": "lens.motion_blur=2",
}


def frames(preset: Preset, numbers: range) -> list[np.ndarray]:
    """Some frames of the open scene's shot, counted from 1."""
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = numbers[0], numbers[-1]
    with tempfile.TemporaryDirectory() as folder:
        render_video(scene, preset, Path(folder), Progress())
        images = [bpy.data.images.load(str(path)) for path in sorted(Path(folder).glob("Image/*.png"))]
        pixels = [np.reshape(image.pixels[:], (*image.size[:][::-1], 4))[::-1, :, :3] for image in images]
    scene.frame_start, scene.frame_end = 1, preset.video.frames
    return [np.rint(255 * frame).astype(np.uint8) for frame in pixels]


def shot(world: str, *overrides: str) -> Preset:
    preset = load_preset("influx-synth", ["video={width: 384, height: 216}", *overrides])
    set_up_shot(open_scene(world, preset.video.seed, preset), preset, Progress())
    return preset


def sheet(tiles: list[np.ndarray], columns: int) -> np.ndarray:
    framed = [np.pad(tile, [(2, 2), (2, 2), (0, 0)], constant_values=255) for tile in tiles]
    return np.vstack([np.hstack(framed[row : row + columns]) for row in range(0, len(framed), columns)])


def worlds(folder: Path, overrides: list[str]) -> None:
    for world in ("indoors", "nature", "street"):
        tiles = [
            frames(
                shot(world, f"video.seed={seed}", "video.frames=24", "zoom.scale=log", *overrides),
                range(12, 13),
            )[0]
            for seed in range(10)
        ]
        write_png(folder / f"{world}.png", sheet(tiles, 5))


def warehouse(folder: Path, overrides: list[str]) -> None:
    tiles = []
    for seed, place, target in ((0, (-4.5, -9.5, 4.2), (2, 1, 0.3)), (1, (-3, 2, 4.2), (7, -6, 0.6))):
        fixed = [
            "path.style=keep",
            "zoom={min_mm: 19, max_mm: 19}",
            "focus.distance_m=10",
            "render.samples=16",
        ]
        preset = load_preset(
            "influx-synth", ["video={width: 480, height: 270, frames: 1}", *fixed, *overrides]
        )
        scene = open_scene("warehouse", seed)
        bpy.ops.object.camera_add(location=place)
        scene.camera = bpy.context.object
        scene.camera.rotation_euler = (Vector(target) - Vector(place)).to_track_quat("-Z", "Y").to_euler()
        set_up_shot(scene, preset, Progress())
        tiles += frames(preset, range(1, 2))
    write_png(folder / "warehouse.png", sheet(tiles, 2))


def night(folder: Path, overrides: list[str]) -> None:
    """Dusk above, and night below."""
    wide = ["video.frames=2", "zoom={min_mm: 18, max_mm: 28}", "lens.f_number=8", "scene.vehicles=8"]
    tiles = [
        frames(
            shot(world, *wide, f"video.seed={seed}", f"scene.time_of_day={time}", *overrides), range(1, 2)
        )[0]
        for time, seeds in (("dusk", (1, 5, 0, 3)), ("night", (0, 2, 3, 1)))
        for world, seed in zip(("street", "nature", "indoors", "warehouse"), seeds, strict=True)
    ]
    write_png(folder / "night.png", sheet(tiles, 4))


def zoom(folder: Path, overrides: list[str]) -> None:
    preset = shot("indoors", "video={frames: 10, fps: 1, seed: 10}", "lens.f_number=2.8", *overrides)
    write_png(folder / "zoom.png", sheet(frames(preset, range(1, 11)), 5))


def clip(folder: Path, overrides: list[str]) -> None:
    """The README's animation. Each frame is captioned from its own sidecar."""
    video = "video={width: 400, height: 224, frames: 36, fps: 6, seed: 10}"
    preset = shot("indoors", video, "lens.f_number=2.8", "render.samples=4", *overrides)
    with tempfile.TemporaryDirectory() as scratch:
        render_video(bpy.context.scene, preset, Path(scratch), Progress())
        pictures = [Image.open(path).convert("RGB") for path in sorted(Path(scratch).glob("Image/*.png"))]
        for picture, path in zip(pictures, sorted(Path(scratch).glob("camview/*.npz")), strict=True):
            with np.load(path) as labels:
                zoom_mm, focus_m, fx = labels["LFL"], labels["focus_distance"], labels["K"][0, 0]
            caption = f"zoom {zoom_mm:.0f} mm   focus {focus_m:.2f} m   fx {fx:.1f} px"
            ImageDraw.Draw(picture).text((8, 204), caption, font_size=13, stroke_width=1, stroke_fill="black")
    there_and_back = pictures[1:] + pictures[-2:0:-1]
    pictures[0].save(
        folder / "clip.webp", save_all=True, append_images=there_and_back, duration=110, quality=80
    )


def lenses(folder: Path, overrides: list[str]) -> None:
    def variant(base: list[str], *changes: str) -> np.ndarray:
        preset = load_preset("influx-synth", ["video={width: 384, height: 216}", *base, *overrides, *changes])
        key_lens(bpy.context.scene, preset)
        return frames(preset, range(6, 7))[0]

    wide = ["video={frames: 12, fps: 6, seed: 10}", "zoom={min_mm: 22, max_mm: 22}", "focus.distance_m=3"]
    wide.append("render.exposure=0.5")
    shot("indoors", *wide)
    plain = variant(wide)
    for name, effect in EFFECTS.items():
        write_png(folder / f"{name}.png", sheet([plain, variant(wide, effect)], 2))
    near = [*wide, "zoom={min_mm: 60, max_mm: 60}", "focus.distance_m=0.3", "lens.f_number=22"]
    write_png(folder / "breathing.png", sheet([variant(near, f"lens.breathing={b}") for b in (0, 1)], 2))
    for x, y in np.random.default_rng(0).uniform(-1, 1, (14, 2)):
        bpy.ops.mesh.primitive_ico_sphere_add(radius=0.002, location=(0.2 * x, 0.11 * y, -0.9))
        bpy.context.object.parent = bpy.context.scene.camera
        bpy.context.object.data.materials.append(glow := bpy.data.materials.new("Fairy light"))
        glow.use_nodes = True
        glow.node_tree.nodes["Principled BSDF"].inputs["Emission Strength"].default_value = 150
    blurred = [*near, "lens.f_number=2.8", "render={samples: 48}"]
    write_png(
        folder / "iris-blades.png", sheet([variant(blurred, f"lens.iris_blades={n}") for n in (0, 5)], 2)
    )


def labels(folder: Path, overrides: list[str]) -> None:
    passes = ("flow", "instance", "tracks")
    settings = (
        "video.frames=3",
        "video.fps=8",
        "video.seed=1000",
        "zoom={min_mm: 20, max_mm: 40}",
        "scene.people=3",
    )
    preset = shot("indoors", *settings, f"render.passes=[{', '.join(passes)}]", *overrides)
    with tempfile.TemporaryDirectory() as scratch:
        render_video(bpy.context.scene, preset, Path(scratch), Progress())
        video = take_inventory(Path(scratch))
        label = video.label(2)
        previews = [read_preview(video.folder, name, 2, label.size, video.frames) for name in passes]
        write_png(folder / "motion-labels.png", sheet([video.pixels(2, label), *previews], 2))


def sensor(folder: Path, overrides: list[str]) -> None:
    """Day above, and night below: plain, and two draws."""
    tiles = []
    for time in ("day", "night"):
        wide = ["video.frames=1", "zoom={min_mm: 24, max_mm: 24}", "render.samples=4"]
        plain = shot("street", *wide, f"scene.time_of_day={time}", *overrides)
        typical = replace(plain, sensor=sensor_preset(True).sensor)
        for preset in (plain, *(typical.changed({"video.seed": seed}) for seed in (1, 2))):
            tiles += frames(preset, range(1, 2))
    write_png(folder / "sensor.png", sheet(tiles, 3))


def main() -> None:
    makers = {
        maker.__name__: maker for maker in (worlds, warehouse, night, zoom, clip, lenses, labels, sensor)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sheets", nargs="*", default=list(makers))
    parser.add_argument("--set", action="append", default=[], dest="overrides")
    arguments = parser.parse_args()
    with quiet_blender():
        for name in arguments.sheets:
            makers[name](arguments.folder, arguments.overrides)


if __name__ == "__main__":
    main()
