"""Users' files as bytes, text or JSON, each within a stated size, and the checks on parsed JSON."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import InfluxError

# Left open, the guess for a short Western file is often a code page of another script.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# Far beyond any pixel or metre, and small enough that products of a few stay finite.
_LARGEST = 1e15


def visible_files(folder: Path) -> list[Path]:
    """Without folders and hidden files, such as the `._name` that macOS puts beside each file on a card or a share."""
    return [path for path in folder.iterdir() if not (path.name.startswith(".") or path.is_dir())]


def read_bytes(path: Path, max_bytes: int, what: str) -> bytes:
    if path.stat().st_size > max_bytes:
        raise InfluxError(f"{path} is over {max_bytes:,} bytes, too large for {what}")
    return path.read_bytes()


def read_text(path: Path, max_bytes: int, what: str) -> str:
    # The rig reads LUTs through this module, and needs only numpy.
    import chardet

    data = read_bytes(path, max_bytes, what)
    try:
        guess = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
        return data.decode(guess["encoding"] or "")
    except (LookupError, UnicodeError):
        raise InfluxError(f"{path} is not text. Save it as UTF-8.") from None


def parse_json(
    data: bytes | str, name: str, object_hook: Callable[[dict[str, Any]], Any] | None = None
) -> Any:
    """Bytes may be UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    try:
        return json.loads(data, object_hook=object_hook)
    except json.JSONDecodeError as error:
        raise InfluxError(f"{name}, line {error.lineno}: not valid JSON ({error.msg}).") from None
    except UnicodeDecodeError:
        raise InfluxError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError):
        raise InfluxError(f"{name} is nested too deeply, or holds a number of thousands of digits.") from None
    except MemoryError:
        raise InfluxError(
            f"{name} does not fit in this machine's memory. Split it into smaller files."
        ) from None


def numbers(value: Any, shape: tuple[int, ...], fault: str) -> Floats:
    """`value` as finite numbers in `shape`, where −1 is any length. Anything else raises `fault`."""
    try:
        array = np.array(value)
    except ValueError:
        raise InfluxError(fault) from None
    fits = array.ndim == len(shape) and all(
        wanted in (-1, found) for wanted, found in zip(shape, array.shape, strict=True)
    )
    if fits and array.dtype.kind == "U":
        raise InfluxError(f"{fault} Write each as a number, without quotes.")
    if not (fits and array.dtype.kind in "iuf" and (np.abs(array) < _LARGEST).all()):
        raise InfluxError(fault)
    return array.astype(float)


@contextmanager
def malformed(fault: str, lacker: str = "it") -> Iterator[None]:
    """Turn what parsed data of the wrong shape raises into one line that begins with `fault`."""
    try:
        yield
    except KeyError as error:
        raise InfluxError(f"{fault}: {lacker} lacks {error}") from None
    except (ValueError, TypeError, AttributeError, IndexError, OverflowError, RecursionError) as error:
        raise InfluxError(f"{fault}: {str(error)[:200]}") from None
