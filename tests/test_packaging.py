import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from influx_addon import __version__
from tools.extension_contents import (
    PACKAGE,
    SOLVER,
    extension_files,
    extension_modules,
    imported_modules,
    solver_modules,
)

CHECKOUT = Path(__file__).parents[1]


def test_the_extension_and_its_manual_have_the_packages_version():
    assert tomllib.loads((CHECKOUT / "blender_manifest.toml").read_text())["version"] == __version__
    assert f"influx_rig-{__version__}.zip" in (CHECKOUT / "docs/guides/scripting.md").read_text()


def test_the_extension_lacks_only_what_its_commands_skip_or_refuse():
    shipped = extension_modules()
    lacking = {lazy for module in shipped for lazy in imported_modules(module)} - shipped
    assert lacking == {PACKAGE / "dataset/preview.py", PACKAGE / "io/video.py", PACKAGE / SOLVER}
    assert PACKAGE / "calibration/estimation/__init__.py" in solver_modules()
    assert {*PACKAGE.glob("blender/ui/**/*.py"), *PACKAGE.glob("passes/*.py")} <= shipped


def test_the_extension_has_the_data_of_its_modules_and_of_no_others():
    names = {path.relative_to(PACKAGE).as_posix() for path in extension_files()}
    data = {
        "blender/ui/thumbnails/nature.jpg",
        "formats/lensfun_catalog.json.gz",
        "motion/people/body_model.npz",
    }
    assert data <= names
    assert not [name for name in names if name.startswith(("dataset/report/", "batch/", "scoring/"))]


@pytest.mark.program
@pytest.mark.parametrize("editable", [[], ["--editable"]])
def test_an_install_finds_the_presets_away_from_the_checkout(tmp_path, editable):
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", site], check=True)
    python = site / "bin" / "python"
    install = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet"]
    subprocess.run([*install, "numpy", "pyyaml"], check=True)
    subprocess.run([*install, "--no-deps", *editable, CHECKOUT], check=True)
    listed = subprocess.check_output(
        [site / "bin" / "influx-rig", "presets"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": ""},
        text=True,
    )
    names = {line.split()[0] for line in listed.splitlines()}
    assert names == {path.stem for path in CHECKOUT.glob("presets/*.yaml")}


@pytest.mark.parametrize(
    ("system", "machine", "python", "left_out"),
    [
        ("linux", "x86_64", "3.11", set()),
        ("linux", "x86_64", "3.12", {"bpy"}),
        ("win32", "AMD64", "3.13", set()),
        ("darwin", "arm64", "3.13", set()),
        ("darwin", "x86_64", "3.11", set()),
        ("darwin", "x86_64", "3.13", {"bpy"}),
        ("linux", "aarch64", "3.11", {"bpy", "opengl-basisu"}),
        ("win32", "ARM64", "3.13", {"dracopy", "meshopt", "opengl-basisu"}),
    ],
)
def test_a_platform_asks_only_for_libraries_that_have_wheels_there(system, machine, python, left_out):
    assert (
        requirements() - requirements(sys_platform=system, platform_machine=machine, python_version=python)
        == left_out
    )


def requirements(**platform):
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    needs = map(Requirement, project["dependencies"])
    return {need.name for need in needs if not (platform and need.marker) or need.marker.evaluate(platform)}


def test_the_checkout_asks_for_a_python_that_has_blender():
    python = (CHECKOUT / ".python-version").read_text().strip()
    assert "bpy" in requirements(sys_platform="darwin", platform_machine="x86_64", python_version=python)


@pytest.mark.skipif(sys.platform != "linux", reason="the packages are Debian's")
def test_a_missing_system_library_gets_one_line_that_says_what_to_install(tmp_path):
    (tmp_path / "bpy.so").write_bytes(b"a library that the system cannot load")
    result = subprocess.run(
        [sys.executable, "-m", "influx_addon", "plan", "--out", tmp_path / "out"],
        env={**os.environ, "PYTHONPATH": os.pathsep.join([str(tmp_path), str(CHECKOUT)])},
        capture_output=True,
        text=True,
    )
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert (
        line[line.index("sudo apt install libx11-6") :] in (CHECKOUT / "docs/guides/install.md").read_text()
    )
