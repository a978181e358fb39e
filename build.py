"""Builds the Blender extension: `python build.py [DIR]` writes its zip into DIR, or into dist/."""

import json
import re
import subprocess
import sys
import tempfile
import tomllib
from importlib import import_module
from itertools import product
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

ROOT = Path(__file__).resolve().parent
PYTHONS = ("3.11", "3.13")
WHEEL_PLATFORMS = {
    "linux-x64": "manylinux2014_x86_64",
    "macos-arm64": "macosx_11_0_arm64",
    "macos-x64": "macosx_11_0_x86_64",
    "windows-x64": "win_amd64",
}
PIP = [
    sys.executable,
    "-m",
    "pip",
    "download",
    "--quiet",
    "--disable-pip-version-check",
    "--only-binary=:all:",
]
PAGE_HEAD = """<!doctype html><meta charset="utf-8"><title>InFlux Rig</title><style>
:root { color-scheme: light dark } body { font: 16px/1.5 system-ui; max-width: 56em; margin: 2em auto; padding: 0 1em }
img { max-width: 100% } pre { overflow: auto } table { border-collapse: collapse }
td, th { border: 1px solid #8886; padding: .3em .6em; text-align: left }
</style>"""


def download_wheels(platforms: list[str], folder: Path) -> list[Path]:
    pip = [*PIP, f"--dest={folder}"]
    subprocess.run([*pip, "--platform=any", "chardet==7.*"], check=True)
    for platform, python in product(platforms, PYTHONS):
        target = [f"--platform={WHEEL_PLATFORMS[platform]}", f"--python-version={python}"]
        subprocess.run([*pip, *target, "pyyaml==6.*"], check=True)
    return sorted(folder.glob("*.whl"))


def manual_pages(scratch: Path) -> dict[str, bytes]:
    """docs/ as pages for a browser, with their pictures, by their names in the zip."""
    subprocess.run([*PIP, f"--dest={scratch}", "--no-deps", "markdown==3.*"], check=True)
    sys.path.insert(0, str(next(scratch.glob("*.whl"))))
    markdown, docs = import_module("markdown"), ROOT / "docs"
    extensions = [f"markdown.extensions.{name}" for name in ("tables", "fenced_code", "toc")]
    pages = {path: path.read_bytes() for path in docs.glob("images/[!.]*")}
    for path in docs.rglob("[!.]*.md"):
        text = path.read_text(encoding="utf-8")
        # What lies outside docs/ is not in the zip, so a link to it becomes its words.
        text = re.sub(r"\[([^]]*)]\(\.\./\.\./[^)]*\)", r"\1", text)
        text = re.sub(r"(]\([^):]*)\.md\b", r"\1.html", text)
        pages[path.with_suffix(".html")] = (
            PAGE_HEAD + markdown.markdown(text, extensions=extensions)
        ).encode()
    return {f"manual/{path.relative_to(docs).as_posix()}": content for path, content in pages.items()}


def build(folder: Path) -> Path:
    text = (ROOT / "blender_manifest.toml").read_text(encoding="utf-8")
    manifest, package = tomllib.loads(text), ROOT / "influx_addon"
    path = folder / f"{manifest['id']}-{manifest['version']}.zip"
    # Blender wants the package's `__init__.py` beside the manifest.
    sources = [source for source in package.rglob("[!.]*") if source.suffix in (".py", ".npz", ".gz", ".jpg")]
    files = {source.relative_to(package).as_posix(): source for source in sources}
    files |= {f"presets/{source.name}": source for source in (ROOT / "presets").glob("[!.]*.yaml")}
    files["LICENSE"] = ROOT / "LICENSE"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        wheels = {f"./wheels/{w.name}": w for w in download_wheels(manifest["platforms"], Path(scratch))}
        with ZipFile(path, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
            for name, source in sorted((files | wheels).items()):
                archive.write(source, name)
            for name, content in sorted(manual_pages(Path(scratch, "markdown")).items()):
                archive.writestr(name, content)
            listed = text.replace("wheels = []", f"wheels = {json.dumps(list(wheels), indent=2)}")
            archive.writestr("blender_manifest.toml", listed)
    return path


if __name__ == "__main__":
    print(build(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "dist"))
