"""Imports point one way, and folders stay small."""

import ast
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "influx_addon"
# Lowest first.
ORDER = (
    "errors",
    "arrays",
    "progress",
    "interrupts",
    "shell_quoting",
    "io",
    "optics",
    "passes",
    "sharing",
    "formats",
    "preset",
    "motion",
    "conventions",
    "dataset",
    "calibration",
    "scoring",
    "multicam",
    "blender",
    "batch",
    "cli",
)
BLENDER_ORDER = (
    "loading",
    "world_names",
    "changes",
    "versions",
    "worlds",
    "scene",
    "rig",
    "people",
    "shot",
    "render",
    "multicam",
    "ui",
)
MAX_FILES = 20


def module_name(path):
    return ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__")


def imports(path):
    """Whether it is our own, and the module's name, for each import in a file, those in functions too."""
    here = path.relative_to(PACKAGE).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((False, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield False, node.module
        elif isinstance(node, ast.ImportFrom):
            base = [*here[: len(here) - node.level + 1], *filter(None, [node.module])]
            for alias in node.names:
                submodule = ".".join([*base, alias.name])
                yield True, submodule if submodule in MODULES else ".".join(base)


MODULES = {module_name(path): path for path in PACKAGE.rglob("*.py") if path.stem != "__main__"}
# The add-on's entry point stands above everything.
del MODULES["__init__"]
IMPORTS = {module: set(imports(path)) for module, path in MODULES.items()}
OWN_IMPORTS = {module: {name for ours, name in found if ours and name} for module, found in IMPORTS.items()}


@pytest.mark.parametrize(
    ("prefix", "order"), [("", ORDER), ("blender.", BLENDER_ORDER)], ids=["all", "blender"]
)
def test_a_package_imports_only_those_below_it(prefix, order):
    part = {name: name.removeprefix(prefix).split(".")[0] for name in MODULES if name.startswith(prefix)}
    assert set(part.values()) == set(order)
    assert not [
        f"{module} imports {name}"
        for module in part
        for name in OWN_IMPORTS[module] & part.keys()
        if order.index(part[name]) > order.index(part[module])
    ]


def test_no_modules_import_each_other_in_a_cycle():
    assert set(TopologicalSorter(OWN_IMPORTS).static_order()) == set(MODULES)


def test_only_blender_imports_blender_and_our_own_imports_are_relative():
    faults = []
    for module, found in IMPORTS.items():
        barred = {"influx_addon"} | (
            set() if module.startswith("blender") else {"bpy", "bmesh", "mathutils", "gpu"}
        )
        faults += [
            f"{module} imports {name}" for ours, name in found if not ours and name.split(".")[0] in barred
        ]
    assert not faults


def test_no_folder_has_too_many_source_files():
    files = Counter(
        path.parent for path in PACKAGE.rglob("*") if path.suffix in (".py", ".js", ".css", ".html")
    )
    assert not [folder for folder, count in files.items() if count > MAX_FILES]


def test_the_package_and_the_commands_help_load_nothing_heavy():
    code = "import sys, influx_addon.cli.main as m; m.main(['presets']); print({'bpy', 'cv2', 'av'} & set(sys.modules))"
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert result.stdout.endswith("set()\n")
