"""Builds the Blender extension: `python build.py [DIR]` writes its zip into DIR, or into dist/."""

import json
import subprocess
import sys
import tempfile
import tomllib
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


def download_wheels(platforms: list[str], folder: Path) -> list[Path]:
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check"]
    pip += ["--only-binary=:all:", f"--dest={folder}"]
    subprocess.run([*pip, "--platform=any", "chardet==7.*"], check=True)
    for platform, python in product(platforms, PYTHONS):
        target = [f"--platform={WHEEL_PLATFORMS[platform]}", f"--python-version={python}"]
        subprocess.run([*pip, *target, "pyyaml==6.*"], check=True)
    return sorted(folder.glob("*.whl"))


def build(folder: Path) -> Path:
    text = (ROOT / "blender_manifest.toml").read_text(encoding="utf-8")
    manifest, package = tomllib.loads(text), ROOT / "influx_addon"
    path = folder / f"{manifest['id']}-{manifest['version']}.zip"
    # Blender wants the package's `__init__.py` beside the manifest.
    sources = [source for source in package.rglob("[!.]*") if source.suffix in (".py", ".npz")]
    files = {source.relative_to(package).as_posix(): source for source in sources}
    files |= {f"presets/{source.name}": source for source in (ROOT / "presets").glob("[!.]*.yaml")}
    files["LICENSE"] = ROOT / "LICENSE"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        wheels = {f"./wheels/{w.name}": w for w in download_wheels(manifest["platforms"], Path(scratch))}
        with ZipFile(path, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
            for name, source in sorted((files | wheels).items()):
                archive.write(source, name)
            listed = text.replace("wheels = []", f"wheels = {json.dumps(list(wheels), indent=2)}")
            archive.writestr("blender_manifest.toml", listed)
    return path


if __name__ == "__main__":
    print(build(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "dist"))
