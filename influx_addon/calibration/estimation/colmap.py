"""pycolmap, which has no wheel for some machines and so may be absent."""

from ...errors import InfluxError


class NoColmap(InfluxError, ModuleNotFoundError):
    """One line for the command's user, and the usual error for a program that imports this package."""


try:
    import pycolmap
except ImportError as error:
    raise NoColmap(
        f"estimate needs pycolmap, which cannot be loaded ({error}). Install it with `pip install pycolmap` or, "
        "where pip has none, from conda-forge. The other commands work without it."
    ) from error

__all__ = ["pycolmap"]
