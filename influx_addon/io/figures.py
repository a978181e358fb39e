"""Plots, in the format that their file's suffix names."""

from pathlib import Path
from typing import Any

from .atomic import atomic_write


def new_figure(width_in: float, height_in: float) -> Any:
    # matplotlib is slow to load, and most runs draw nothing.
    from matplotlib.figure import Figure

    return Figure(figsize=(width_in, height_in), layout="constrained")


def save_figure(figure: Any, path: Path, kind: str = "") -> None:
    with atomic_write(path) as partial:
        figure.savefig(partial, format=kind or path.suffix[1:].lower(), dpi=110)
