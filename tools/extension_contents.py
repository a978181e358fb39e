"""Which of the package's files go into the Blender extension: what its entry points import, and their data."""

import ast
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1] / "influx_addon"
ENTRY_POINTS = ("__init__.py", "cli/commands/videos.py", "cli/commands/presets.py", "cli/commands/export.py")
"""The add-on, and the handlers of `blender -c influx_rig`, which are imported by name."""
SOLVER = "calibration/matchmove/solving.py"
"""Comes along with what it imports, in a zip that has the wheels of `_SOLVERS`."""
_SOLVERS = {"av", "cv2"}
_BLENDERS = {"addon_utils", "blf", "bmesh", "bpy", "bpy_extras", "gpu", "gpu_extras", "mathutils", "numpy"}
_AVAILABLE = sys.stdlib_module_names | _BLENDERS | {"chardet", "yaml"}


def extension_files(*, solver: bool = False) -> list[Path]:
    modules = extension_modules() | (solver_modules() if solver else set())
    others = (
        path for path in PACKAGE.rglob("[!.]*") if path.is_file() and path.suffix not in (".py", ".pyc")
    )
    return sorted(modules | {path for path in others if _package_of(path) in modules})


@cache
def extension_modules() -> set[Path]:
    return _modules_from(ENTRY_POINTS, frozenset())


@cache
def solver_modules() -> set[Path]:
    return _modules_from([SOLVER], frozenset(_SOLVERS))


def _modules_from(entries: Sequence[str], bundled: frozenset[str]) -> set[Path]:
    """A module that is imported inside a function comes along if Blender can load it."""
    found: set[Path] = set()
    pending = [PACKAGE / name for name in entries]
    for entry in pending:
        if lacking := lacking_libraries(entry, bundled):
            raise SystemExit(f"{entry} cannot load in Blender: {lacking[0]}")
    while pending:
        found |= (fresh := _loaded_with(pending.pop()) - found)
        pending += [
            lazy
            for module in fresh
            for lazy in imported_modules(module)
            if not lacking_libraries(lazy, bundled)
        ]
    return found


@cache
def lacking_libraries(module: Path, bundled: frozenset[str]) -> list[str]:
    """What keeps a module from loading in Blender, such as `io/video.py imports av`."""
    return sorted(
        f"{each.relative_to(PACKAGE).as_posix()} imports {name}"
        for each in _loaded_with(module)
        for name in _imports(each, lazy=False)
        if isinstance(name, str) and name not in _AVAILABLE | bundled
    )


@cache
def imported_modules(module: Path, *, lazy: bool = True) -> set[Path]:
    """The package's own modules that it imports. With `lazy`, also those that only its functions import."""
    return {each for each in _imports(module, lazy=lazy) if isinstance(each, Path)}


@cache
def _loaded_with(module: Path) -> frozenset[Path]:
    found, pending = set(), [module]
    while pending:
        if (each := pending.pop()) not in found:
            found.add(each)
            pending += imported_modules(each, lazy=False)
    return frozenset(found)


@cache
def _imports(module: Path, *, lazy: bool) -> frozenset[Path | str]:
    """The package's modules by their paths, and libraries by their names."""
    found: set[Path | str] = set()
    places = [module.parts[:depth] for depth in range(len(PACKAGE.parts), len(module.parts))]
    for node in (node for node, in_function in _statements(module) if lazy or not in_function):
        if isinstance(node, ast.Import):
            found |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.level:
            base = (*module.parts[: -node.level], *(node.module.split(".") if node.module else ()))
            places += [base, *((*base, alias.name) for alias in node.names)]
        elif isinstance(node, ast.ImportFrom):
            found.add(str(node.module).partition(".")[0])
            if node.module == "importlib" and module.name == "__init__.py":
                # A registry, which imports its package's modules by name.
                found |= set(module.parent.glob("[!.]*.py"))
    found |= {_sources()[place] for place in places if place in _sources()}
    return frozenset(found)


@cache
def _sources() -> dict[tuple[str, ...], Path]:
    """By the parts of their dotted names, whose case counts on every system."""
    return {
        (path.parent if path.name == "__init__.py" else path.with_suffix("")).parts: path
        for path in PACKAGE.rglob("[!.]*.py")
    }


@cache
def _statements(module: Path) -> list[tuple[ast.AST, bool]]:
    """Its imports, and whether each is inside a function."""
    return list(_walk(ast.parse(module.read_bytes()), in_function=False))


def _walk(node: ast.AST, *, in_function: bool) -> Iterator[tuple[ast.AST, bool]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import | ast.ImportFrom):
            yield child, in_function
        elif not (
            isinstance(child, ast.expr) or getattr(getattr(child, "test", ""), "id", "") == "TYPE_CHECKING"
        ):
            yield from _walk(child, in_function=in_function or isinstance(child, ast.FunctionDef))


def _package_of(path: Path) -> Path:
    return next(each for folder in path.parents if (each := folder / "__init__.py").is_file())
