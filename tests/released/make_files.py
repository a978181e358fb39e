"""Makes `files.tar.xz`: what users of the released version have on disk, written by that version's code.

    python tests/released/make_files.py PYTHON_WITH_BPY_4.5 PYTHON_WITH_BPY_5.2

| File | Made by |
|---|---|
| `video/` | `render`, with distortion and passes, from `room.blend` and `shot.yaml` |
| `preset.yaml` | `presets shot.yaml`, which prints every setting |
| `lut.json` | `lut build`, from `calibrations/` |
| `shot.blend`, `twin.blend` | The operators, with a thin lens and the LUT. `shot/` and `twin/` are their renders. |
| `multicam/` | `multicam render`. `multicam-check.json` is what `multicam check` said of it. |
| `batch-4.5/`, `batch-5.2/` | `batch recipe.yaml` on each Blender, with one video finished and one half done |

It needs a clone with the released commit. The tests need only the archive.
"""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from itertools import product
from pathlib import Path

RELEASED = "4c127c2"
ARCHIVE = Path(__file__).with_name("files.tar.xz")

PRESET = """\
format: 1
extends: training
video: {frames: 4, fps: 4, width: 48, height: 28, seed: 5}
zoom: {min_mm: 18, max_mm: 40}
render: {samples: 1, denoise: no, device: cpu, passes: [depth, normal]}
"""
RECIPE = """\
format: 1
seed: 2
set:
  video: {frames: 4, fps: 4, width: 32, height: 18}
  zoom: {min_mm: 18, max_mm: 40}
  render: {samples: 1, denoise: no, device: cpu}
videos:
  - {partition: finished, scenes: room.blend}
  - {partition: begun, scenes: room.blend}
"""
ROOM = """
import bpy
bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
def box(place, size):
    bpy.ops.mesh.primitive_cube_add(size=1, location=place, scale=size)
box((0, 0, 2), (12, 10, 4))
for n, (x, y) in enumerate([(-5, -4), (-5, 0), (-5, 4), (0, 4), (5, 4), (5, 0), (5, -4), (0, -4)]):
    box((x, y, 0.5 + 0.15 * n), (1.2, 1.0, 1 + 0.3 * n))
bpy.ops.object.light_add(type="POINT", location=(0, 0, 3.4))
bpy.context.object.data.energy = 500
bpy.ops.wm.save_as_mainfile(filepath="room.blend", compress=False)
"""
RIG = """
import bpy, influx_addon
influx_addon.register()
bpy.ops.wm.open_mainfile(filepath="room.blend")
operators = bpy.ops.influx
operators.load_preset(filepath="{name}.yaml")
operators.attach_rig()
operators.plan_path()
operators.key_lens()
bpy.ops.wm.save_as_mainfile(filepath="{name}.blend", compress=False)
operators.render(directory="{name}")
"""


def make(code, folder, pythons):
    def run(*arguments, python=pythons[0], check=True):
        variables = {**os.environ, "PYTHONPATH": str(code), "INFLUX_CACHE": str(code / "cache")}
        variables["PWD"] = str(folder)  # Blender takes relative paths from here.
        command = [python, *arguments]
        return subprocess.run(command, cwd=folder, env=variables, check=check, stdout=subprocess.PIPE).stdout

    def influx(line, **options):
        return run("-m", "influx_addon", *line.split(), **options)

    def blender(script):
        # bpy 4.5 may hang as Python shuts down.
        run("-c", f"{script}\nimport os; os._exit(0)")
        # A .blend holds its own path.
        for path in folder.glob("*.blend"):
            here = bytes(folder)
            path.write_bytes(path.read_bytes().replace(here, b"/" + b"_" * (len(here) - 1)))

    (folder / "calibrations").mkdir()
    for zoom, focus in product((20, 28, 40), (0.6, 2, 20)):
        fx = 40 * zoom * (1.1 - 0.004 * focus)
        calibration = {"width": 1280, "height": 720, "zoom_mm": zoom, "focus_m": focus}
        calibration |= {"fx": fx, "fy": fx, "cx": 640 + 0.2 * zoom, "cy": 358}
        calibration |= {"k1": 0.004 * zoom - 0.15, "k2": 0.01, "p1": 0, "p2": 0}
        (folder / "calibrations" / f"{zoom}-{focus}.json").write_text(json.dumps(calibration))
    influx("lut build calibrations --sensor-mm 32x18 --out lut.json")

    (folder / "shot.yaml").write_text(PRESET)
    (folder / "preset.yaml").write_bytes(influx("presets shot.yaml"))
    (folder / "twin.yaml").write_text(
        "video: {frames: 4, fps: 4, width: 32, height: 18}\nlens: {profile: lut.json}\n"
        "render: {samples: 1, denoise: no, device: cpu}\n"
    )
    blender(ROOM)
    influx("render room.blend --preset shot.yaml --out video")
    for name in ("shot", "twin"):
        blender(RIG.format(name=name))
    run(
        *("-m", "influx_addon", "multicam", "render", "room.blend", "--out=multicam"),
        "--set=video={frames: 4, width: 96, height: 54}",
        "--set=multicam={cameras: 2, walkers: 2, distortion: radial}",
        "--set=render={samples: 1, denoise: no}",
    )

    # So short and small a dataset breaks some rules.
    (folder / "multicam-check.json").write_bytes(influx("multicam check multicam --json", check=False))

    # A video that is under way resumes only on the Blender that began it.
    (folder / "recipe.yaml").write_text(RECIPE)
    for version, python in zip(("4.5", "5.2"), pythons, strict=True):
        influx(f"batch recipe.yaml --out batch-{version}", python=python)
        interrupt(folder / f"batch-{version}")


def interrupt(batch):
    """Leave the second video as a run that is killed after two frames does."""
    [video] = (batch / "begun").iterdir()
    for path in [video / "preview.mp4", *sorted((video / "Image").iterdir())[2:]]:
        path.unlink()
    shutil.rmtree(batch / ".batch", ignore_errors=True)
    (batch / ".batch" / "work").mkdir(parents=True)
    video.rename(batch / ".batch" / "work" / f"begun.{video.name}")
    (batch / "begun").rmdir()
    (batch / "splits.json").unlink()


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def main(pythons):
    source = subprocess.check_output(["git", "archive", RELEASED], cwd=Path(__file__).parents[2])
    with tempfile.TemporaryDirectory() as scratch:
        code, folder = Path(scratch, "code"), Path(scratch, "files")
        with tarfile.open(fileobj=io.BytesIO(source)) as archive:
            archive.extractall(code, filter="data")
        folder.mkdir()
        make(code, folder, pythons)
        with tarfile.open(ARCHIVE, "w:xz") as archive:
            for path in sorted(folder.iterdir()):
                archive.add(path, path.name, filter=anonymous)


if __name__ == "__main__":
    main(sys.argv[1:])
