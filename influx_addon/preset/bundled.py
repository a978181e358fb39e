"""The YAML files that come with the product. Listing them loads nothing heavy."""

import re
from pathlib import Path


def bundled_presets() -> dict[str, Path]:
    """The presets that come with the product, by name."""
    return bundled_files("presets")


def bundled_files(name: str) -> dict[str, Path]:
    """The YAML files of a folder that lies in the installed package, or at the top of a checkout."""
    package = Path(__file__).parents[1]
    folder = package / name if (package / name).is_dir() else package.parent / name
    return {path.stem: path for path in sorted(folder.glob("[!.]*.yaml"))}


def menu_entry(path: Path) -> tuple[str, str]:
    """The group and the title of a preset in the window, which a line `# Menu: Looks > Title` gives."""
    text = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    found = re.search(r"^# Menu: (\w+) > (.+)$", text, re.MULTILINE)
    return (found[1], found[2].strip()) if found else ("Datasets", path.stem)


def summary(path: Path) -> str:
    """A preset's description: its first line, if that is a comment."""
    first = path.read_text(encoding="utf-8-sig", errors="replace").partition("\n")[0]
    return first.lstrip("# ").strip() if first.startswith("#") else ""
