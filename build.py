"""Builds the Blender extension: `python build.py [DIR]` writes its zip into DIR, or into dist/."""

import argparse
import gzip
import json
import platform
import re
import subprocess
import sys
import tempfile
import tomllib
from importlib import import_module
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from tools.extension_contents import PACKAGE, extension_files

ROOT = Path(__file__).resolve().parent
LENSFUN_CATALOG = "formats/lensfun_catalog.json.gz"
PIP = [
    sys.executable,
    "-m",
    "pip",
    "download",
    "--quiet",
    "--disable-pip-version-check",
    "--only-binary=:all:",
]
# The last releases with one wheel for every Python from 3.11, and for numpy 1.26 as well as 2.
SOLVER_LIBRARIES = ("opencv-python-headless==4.11.*", "av==18.*")
PLATFORMS = {
    "linux-x64": ("manylinux2014_x86_64", "manylinux_2_28_x86_64"),
    "windows-x64": ("win_amd64",),
    "macos-arm64": ("macosx_14_0_arm64",),
    "macos-x64": ("macosx_13_0_x86_64",),
}
"""By Blender's names, with pip's."""
PAGE_HEAD = """<!doctype html><meta charset="utf-8"><title>InFlux Rig</title><style>
:root { color-scheme: light dark } body { font: 16px/1.5 system-ui; max-width: 56em; margin: 2em auto; padding: 0 1em }
img { max-width: 100% } pre { overflow: auto } table { border-collapse: collapse }
td, th { border: 1px solid #8886; padding: .3em .6em; text-align: left }
</style>"""


def download_wheel(requirement: str, scratch: Path, *options: str) -> Path:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    subprocess.run([*PIP, f"--dest={folder}", "--no-deps", *options, requirement], check=True)
    return next(folder.glob("*.whl"))


def this_platform() -> str:
    system = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)
    machine = platform.machine().lower()
    return f"{system}-{'x64' if machine in ('x86_64', 'amd64') else machine}"


def solver_wheels(name: str, scratch: Path) -> list[Path]:
    options = ["--python-version=3.11", "--abi=abi3", *(f"--platform={tag}" for tag in PLATFORMS[name])]
    return [download_wheel(library, scratch, *options) for library in SOLVER_LIBRARIES]


def vendor_yaml(files: dict[str, bytes], scratch: Path) -> dict[str, bytes]:
    """`files` with PyYAML's Python source as a sub-package, which they import instead.

    PyYAML has no pure-Python wheel, and none for Python 3.11 on Windows on ARM. The platform forbids altered wheels.
    """
    vendored = {"vendor/__init__.py": b""}
    for name, content in files.items():
        relative = b"from %bvendor import yaml" % (b"." * len(Path(name).parts))
        vendored[name] = (
            re.sub(rb"(?m)^import yaml\b", relative, content) if name.endswith(".py") else content
        )
    with ZipFile(download_wheel("pyyaml==6.*", scratch)) as wheel:
        for name in wheel.namelist():
            if name.endswith("/LICENSE"):
                vendored["vendor/yaml/LICENSE"] = wheel.read(name)
            elif re.fullmatch(r"yaml/(?!cyaml)\w+\.py", name):
                vendored[f"vendor/{name}"] = wheel.read(name)
    return vendored


def manual_pages(scratch: Path) -> dict[str, bytes]:
    """docs/ as pages for a browser, with their pictures, by their names in the zip."""
    sys.path.insert(0, str(download_wheel("markdown==3.*", scratch)))
    markdown, docs = import_module("markdown"), ROOT / "docs"
    extensions = [f"markdown.extensions.{name}" for name in ("tables", "fenced_code", "toc")]
    pages = {path: path.read_bytes() for path in docs.glob("images/[!.]*")}
    for path in docs.rglob("[!.]*.md"):
        text = path.read_text(encoding="utf-8")
        # What lies outside docs/ is not in the zip, so a link to it becomes its words.
        outside = re.escape("../" * len(path.relative_to(docs).parts))
        text = re.sub(rf"\[([^]]*)]\({outside}[^)]*\)", r"\1", text)
        text = re.sub(r"(]\([^):]*)\.md\b", r"\1.html", text)
        pages[path.with_suffix(".html")] = (
            PAGE_HEAD + markdown.markdown(text, extensions=extensions)
        ).encode()
    return {f"manual/{path.relative_to(docs).as_posix()}": content for path, content in pages.items()}


def without_lensfun(files: dict[str, bytes]) -> dict[str, bytes]:
    """With no data under CC BY-SA, since extensions.blender.org wants CC0 for an add-on's assets."""
    kept = {
        name: content
        for name, content in files.items()
        if not (name.startswith("presets/") and b"CC BY-SA" in content)
    }
    kept["blender_manifest.toml"] = re.sub(rb"(?m)^.*# Lensfun\r?\n", b"", files["blender_manifest.toml"])
    return kept | {LENSFUN_CATALOG: gzip.compress(b'{"lenses": []}', mtime=0)}


def build(folder: Path, *, lensfun: bool = True, solver: str | None = None, only_there: bool = False) -> Path:
    """With the wheels that solve footage on the platform `solver`. Blender passes over those that do not fit."""
    text = (ROOT / "blender_manifest.toml").read_text(encoding="utf-8")
    manifest = tomllib.loads(text)
    ending = f"-{solver}" * only_there + "-no-lensfun" * (not lensfun)
    path = folder / f"{manifest['id']}-{manifest['version']}{ending}.zip"
    # Blender wants the package's `__init__.py` beside the manifest.
    sources = {
        source.relative_to(PACKAGE).as_posix(): source for source in extension_files(solver=bool(solver))
    }
    sources |= {f"presets/{source.name}": source for source in (ROOT / "presets").glob("[!.]*.yaml")}
    sources |= {name: ROOT / name for name in ("LICENSE", "NOTICE")}
    with tempfile.TemporaryDirectory() as scratch:
        chardet = download_wheel("chardet==7.*", Path(scratch), "--platform=any")
        wheels = [chardet, *(solver_wheels(solver, Path(scratch)) if solver else ())]
        sources |= {f"wheels/{wheel.name}": wheel for wheel in wheels}
        files = vendor_yaml({name: source.read_bytes() for name, source in sources.items()}, Path(scratch))
        files |= manual_pages(Path(scratch))
    listed = "wheels = " + json.dumps([f"./wheels/{wheel.name}" for wheel in wheels])
    listed += f'\nplatforms = ["{solver}"]' * only_there
    files["blender_manifest.toml"] = text.replace("wheels = []", listed).encode()
    folder.mkdir(parents=True, exist_ok=True)
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, content in sorted((files if lensfun else without_lensfun(files)).items()):
            archive.writestr(name, content, ZIP_STORED if name.endswith(".whl") else ZIP_DEFLATED)
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "dist", metavar="DIR")
    parser.add_argument("--no-lensfun", action="store_true", help="leave out the data under CC BY-SA")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--platform", choices=[*PLATFORMS, "all"], help="a zip that installs only there")
    choice.add_argument("--no-solver", action="store_true", help="a small zip, without Solve Footage")
    arguments = parser.parse_args()
    names: list[str | None] = [*PLATFORMS] if arguments.platform == "all" else [arguments.platform]
    if not (arguments.platform or arguments.no_solver) and this_platform() in PLATFORMS:
        names = [this_platform()]
    for name in names:
        print(
            build(
                arguments.folder,
                solver=name,
                only_there=bool(arguments.platform),
                lensfun=not arguments.no_lensfun,
            )
        )
