"""The zip, in the running bpy and in a real Blender program."""

import json
import re
import shlex
import subprocess
import sys
import tomllib
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZipFile

import cv2
import numpy as np
import pytest
from packaging.requirements import Requirement

pytestmark = pytest.mark.program

CHECKOUT = Path(__file__).parents[2]
TINY = "format: 1\nvideo: {frames: 3, width: 64, height: 36}\nrender: {samples: 1}\n"

# Blender's start-up scene has a cube, a lamp and a camera.
SAVE_SCENE = """
import bpy, os
bpy.ops.mesh.primitive_plane_add(size=30, location=(0, 0, -1))
for x, y in ((4, 1), (-3, 3), (-2, -4), (1, 5)):
    bpy.ops.mesh.primitive_monkey_add(location=(x, y, 0))
bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("scene.blend"))
"""

LIFE_CYCLE = """
import importlib.util, os, sys
import bpy

def handlers():
    lists = [getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)]
    return [h for found in lists if isinstance(found, list) for h in found if "influx" in h.__module__]

def render(folder):
    bpy.ops.influx.load_preset(filepath="preview")
    bpy.ops.influx.load_preset(filepath="shot.yaml")
    bpy.ops.influx.attach_rig()
    bpy.ops.influx.key_lens()
    bpy.ops.influx.render(directory=folder)

for name in ("yaml", "chardet", "cv2", "av", "influx_addon"):
    assert importlib.util.find_spec(name) is None, f"{name} is present, and could hide a missing wheel"
module = "bl_ext.user_default.influx_rig"
bpy.ops.extensions.package_install_files(filepath=ZIP, repo="user_default", enable_on_install=True)
render("first")
assert importlib.import_module("chardet").__file__.startswith(os.environ["BLENDER_USER_RESOURCES"])
bpy.ops.preferences.addon_disable(module=module)
assert not dir(bpy.ops.influx) and not hasattr(bpy.context.scene, "influx") and not handlers()
bpy.ops.preferences.addon_enable(module=module)
render("second")
"""

IMPORT_EVERY_MODULE = """
import importlib, pathlib, sys, zipfile
package = "bl_ext.user_default.influx_rig"
for name in zipfile.ZipFile(ZIP).namelist():
    if name.endswith(".py"):
        parts = pathlib.PurePosixPath(name).with_suffix("").parts
        importlib.import_module(".".join([package, *parts]).removesuffix(".__init__"))
assert not {"yaml", "cv2", "av", "scipy", "PIL", "influx_addon"} & set(sys.modules)
(guide, _) = sys.modules[package + ".blender.ui.panels"]._GUIDES
assert guide.is_file()
"""

AN_ARTISTS_DAY = """
import bpy
ops, scene = bpy.ops.influx, bpy.context.scene
ops.load_preset(filepath="shot.yaml")
ops.add_world(world="warehouse", seed=1)
ops.choose_lens(name="Canon EF 50mm f/1.8 STM")
assert scene.camera.data["lfl"] == 50
ops.choose_lens(name="thin")
ops.load_intrinsics(filepath="log.csv")
for name in ("camera.chan", "camera.nk"):
    ops.export_camera(filepath=name)
ops.render(directory="clip")
try:
    ops.solve_footage(filepath="clip/preview.mp4")
except RuntimeError as error:
    assert "needs OpenCV and PyAV" in str(error)
else:
    raise AssertionError
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "shot.yaml").write_text(TINY)
    return tmp_path


@pytest.fixture
def saved(bare_program, folder):
    """The folder, with a small scene.blend."""
    bare_program.python(SAVE_SCENE, cwd=folder)
    return folder


def assert_is_a_video(folder, frames=3):
    images = [cv2.imread(str(path)) for path in sorted(folder.glob("Image/*.png"))]
    labels = [np.load(path) for path in sorted(folder.glob("camview/*.npz"))]
    assert [image.shape for image in images] == [(36, 64, 3)] * frames
    assert [tuple(label["HW"]) for label in labels] == [(36, 64)] * frames
    assert all(image.std() > 1 for image in images)


def documented(start):
    """The arguments of the line in the manual that starts so."""
    lines = (CHECKOUT / "docs/guides/scripting.md").read_text().splitlines()
    (line,) = (line for line in lines if line.startswith(start))
    return shlex.split(line)[1:]


def link_with_requirements(name, folder):
    package = distribution(name)
    for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
        if not (folder / top).exists():
            (folder / top).symlink_to(package.locate_file(top))
    for needed in map(Requirement, package.requires or ()):
        if needed.marker is None or needed.marker.evaluate({"extra": ""}):
            link_with_requirements(needed.name, folder)


def test_the_zip_passes_the_programs_validator(bare_program, extension_zip):
    assert "Success" in bare_program.run("-c", "extension", "validate", extension_zip).stdout


def test_the_zip_passes_bpys_validator(extension_zip):
    (script,) = (file for file in distribution("bpy").files if file.name == "blender_ext.py")
    subprocess.run([sys.executable, script.locate(), "validate", extension_zip], check=True)


def test_the_zip_has_the_presets_and_licences_and_nothing_bound_to_a_platform(extension_zip):
    with ZipFile(extension_zip) as archive:
        names, manifest = (
            set(archive.namelist()),
            tomllib.loads(archive.read("blender_manifest.toml").decode()),
        )
    assert {"LICENSE", "NOTICE", "vendor/yaml/LICENSE"} <= names
    assert {f"presets/{p.name}" for p in CHECKOUT.glob("presets/*")} <= names
    assert {wheel.removeprefix("./") for wheel in manifest["wheels"]} == {n for n in names if "wheels/" in n}
    assert all(wheel.endswith("-py3-none-any.whl") for wheel in manifest["wheels"])
    assert "platforms" not in manifest and not [n for n in names if n.endswith((".so", ".pyd"))]


def test_every_module_of_the_zip_loads_from_the_zip_alone(program, extension_zip):
    program.python(f"ZIP = {str(extension_zip)!r}{IMPORT_EVERY_MODULE}")


def test_a_world_a_lens_matched_footage_and_exports_work_from_the_zip_alone(program, folder):
    rows = [f"Entrée café,{frame},{fx},{fx},32,18" for frame, fx in enumerate((64, 80, 96))]
    (folder / "log.csv").write_text("\n".join(["video,frame,fx,fy,cx,cy", *rows]), encoding="cp1252")
    result = program.python(AN_ARTISTS_DAY, cwd=folder)
    assert "Traceback" not in result.stdout + result.stderr
    assert_is_a_video(folder / "clip")
    focals = [np.load(path)["K"][0, 0] for path in sorted(folder.glob("clip/camview/*.npz"))]
    assert focals == pytest.approx([64, 80, 96], rel=1e-4)
    assert len(np.loadtxt(folder / "camera.chan")) == 3 and "Camera" in (folder / "camera.nk").read_text()
    for to in ("frames", "stmap", "csv", "influx", "nuke", "jsx", "opentrackio", "tum"):
        program.run("-c", "influx_rig", "export", "clip", "--to", to, "--out", to, cwd=folder)
        assert (folder / to).exists()


def test_the_command_lists_what_runs_in_blender_and_refuses_the_rest_in_one_line(program):
    listed = re.findall(r"(?m)^    (\w+)  ", program.run("-c", "influx_rig", "--help").stdout)
    assert listed == ["render", "plan", "presets", "export"]
    assert "preview" in program.run("-c", "influx_rig", "presets").stdout
    for words in ("estimate take.mp4", "lut build --help", "export clip --to mp4 --out clip.mp4"):
        refused = program.run("-c", "influx_rig", *words.split(), check=False)
        (line,) = (line for line in refused.stderr.splitlines() if "influx" in line)
        assert refused.returncode == 1 and "does not run inside Blender" in line


def test_the_zip_without_lensfun_holds_none_of_its_data_and_says_so(bare_program, folder):
    subprocess.run([sys.executable, CHECKOUT / "build.py", "--no-lensfun", "--no-solver", folder], check=True)
    (path,) = folder.glob("*-no-lensfun.zip")
    with ZipFile(path) as archive:
        assert (
            "SPDX:CC-BY-SA-3.0"
            not in tomllib.loads(archive.read("blender_manifest.toml").decode())["license"]
        )
        assert not [
            n for n in archive.namelist() if n.startswith("presets/") and b"Lensfun" in archive.read(n)
        ]
    bare_program.run("-c", "extension", "validate", path)
    bare_program.run("-c", "extension", "install-file", "-r", "user_default", "-e", path)
    bare_program.run("-c", "influx_rig", "render", "--preset=shot.yaml", "--out=clip", cwd=folder)
    assert_is_a_video(folder / "clip")
    refused = bare_program.python("import bpy; bpy.ops.influx.choose_lens(name='Canon EF 50mm')", check=False)
    assert "built without Lensfun" in refused.stdout + refused.stderr


def test_it_installs_renders_disables_and_enables_in_the_program(bare_program, extension_zip, folder):
    result = bare_program.python(f"ZIP = {str(extension_zip)!r}{LIFE_CYCLE}", cwd=folder)
    assert "Traceback" not in result.stdout + result.stderr
    assert_is_a_video(folder / "first")
    assert_is_a_video(folder / "second")


def test_it_installs_renders_disables_and_enables_in_bpy_alone(extension_zip, folder):
    for name in ("packages", "user"):
        (folder / name).mkdir()
    link_with_requirements("bpy", folder / "packages")
    start = f"import sys; sys.path.append({str(folder / 'packages')!r}); ZIP = {str(extension_zip)!r}"
    result = subprocess.run(
        [sys.executable, "-I", "-S", "-c", start + LIFE_CYCLE],
        env={"BLENDER_USER_RESOURCES": str(folder / "user")},
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert result.returncode == 0 and "Traceback" not in result.stdout + result.stderr, result.stderr
    assert_is_a_video(folder / "first")
    assert_is_a_video(folder / "second")


def test_the_documented_command_renders_a_file_from_the_install(program, saved):
    tiny = ["--set=video.frames=3", "--set=video.width=64", "--set=video.height=36"]
    program.run(*documented("blender -c influx_rig"), *tiny, cwd=saved)
    assert_is_a_video(saved / "clip")


def test_the_command_renders_a_built_in_world_and_has_exit_statuses(program, folder):
    program.run("-c", "influx_rig", "render", "--preset", "shot.yaml", "--out", "clip", cwd=folder)
    assert_is_a_video(folder / "clip")
    failed = program.run("-c", "influx_rig", "render", "absent.blend", "--out", "x", cwd=folder, check=False)
    assert failed.returncode == 1 and "absent.blend" in failed.stderr and "Traceback" not in failed.stderr
    assert program.run("-c", "influx_rig", "render", check=False).returncode == 2


def test_the_documented_line_renders_and_exits_non_zero_on_failure(program, saved):
    before = (saved / "scene.blend").read_bytes()
    program.run(*documented("blender -b scene.blend"), cwd=saved)
    assert_is_a_video(saved / "clip")
    assert (saved / "scene.blend").read_bytes() == before
    for faulty, word in (("zoom: {min_mm: 500}", "zoom.min_mm"), ("zoom: {min_mm: 50}", "clip")):
        # The first fails to load. The second fails in the last step, since the folder holds another video.
        (saved / "shot.yaml").write_text(TINY + faulty)
        failed = program.run(*documented("blender -b scene.blend"), cwd=saved, check=False)
        assert failed.returncode == 1 and word in failed.stderr


def test_a_saved_rig_animates_with_no_add_on_and_scripts_off(program, bare_program, saved):
    settings = ["--set=video.frames=40", "--set=video.fps=8", "--save-blend=rigged.blend"]
    program.run("-c", "influx_rig", "plan", "scene.blend", *settings, "--out", "plan", cwd=saved)
    read = """
import bpy, json
assert not dir(bpy.ops.influx)
scene, rows = bpy.context.scene, []
for frame in range(scene.frame_start, scene.frame_end + 1):
    scene.frame_set(frame)
    data = scene.camera.data
    rows.append([data.lens, data.dof.focus_distance, data.dof.aperture_fstop, *scene.camera.matrix_world.translation])
assert not bpy.app.autoexec_fail
open("rows.json", "w").write(json.dumps(rows))
"""
    bare_program.python(read, "--disable-autoexec", "rigged.blend", cwd=saved)
    rows = np.array(json.loads((saved / "rows.json").read_text()))
    assert np.ptp(rows, axis=0)[:3].all()
    for row, path in zip(rows, sorted(saved.glob("plan/camview/*.npz")), strict=True):
        label = np.load(path)
        lfl, lto = float(label["LFL"]), float(label["focus_distance"])
        cfl = lfl * lto / (lto - lfl / 1000)
        assert row == pytest.approx([cfl, lto, label["f_number"] * cfl / lfl, *label["T"][:3, 3]], rel=1e-5)


def test_an_older_blender_refuses_distortion_and_points_to_the_loader(program, saved):
    version = re.search(r"Blender (\d+)\.(\d+)", program.run("--version").stdout).groups()
    if tuple(map(int, version)) >= (4, 5):
        pytest.skip("this Blender renders distortion")
    arguments = ["scene.blend", "--preset=shot.yaml", "--set=lens.distortion={k1: 0.05}", "--out=clip"]
    refused = program.run("-c", "influx_rig", "render", *arguments, cwd=saved, check=False)
    assert refused.returncode == 1 and "docs/guides/loader.md" in refused.stderr
    assert not (saved / "clip").exists()


RIG_FOR_RENDER_ANIMATION = """
import bpy
scene = bpy.context.scene
bpy.ops.influx.load_preset(filepath="shot.yaml")
bpy.ops.influx.attach_rig()
for frame, scene.camera.data["lfl"] in ((1, 30.0), (3, 60.0)):
    scene.camera.data.keyframe_insert('["lfl"]', frame=frame)
scene.render.engine, scene.render.filepath, scene["influx_sidecars"] = "CYCLES", "//own/", True
scene.cycles.samples, scene.cycles.use_denoising = 1, False
bpy.ops.wm.save_mainfile()
"""

RENDER_IN_THE_WINDOW = """
import bpy, os

def start():
    bpy.app.handlers.render_complete.append(lambda *_: os._exit(0))
    bpy.ops.render.render("INVOKE_DEFAULT", animation=True)

bpy.app.timers.register(start, first_interval=1)
"""


@pytest.mark.parametrize("where", ["background", "window"])
def test_blenders_own_render_animation_writes_sidecars(program, saved, where, request):
    program.python(RIG_FOR_RENDER_ANIMATION, "scene.blend", cwd=saved)
    if where == "background":
        program.run("-b", "scene.blend", "-a", cwd=saved)
    else:
        arguments = (saved / "scene.blend", "--python-expr", RENDER_IN_THE_WINDOW)
        with program.window(request.getfixturevalue("display"), *arguments, log=saved / "log") as window:
            assert window.wait(120) == 0
    frames = sorted(saved.glob("own/*.png"))
    assert [np.load(f"{frame}.npz")["LFL"] for frame in frames] == pytest.approx([30, 45, 60], rel=1e-4)
