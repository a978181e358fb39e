"""Named lenses: Lensfun's measured distortion, fitted with the coefficients that the labels hold.

`tools/fit_lensfun.py` writes the catalog. Like the Lensfun database, it is under CC BY-SA 3.0.
"""

import difflib
import gzip
import json
import re
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import InfluxError
from ..optics.lens_profile import LensProfile

CATALOG = Path(__file__).with_name("lensfun_catalog.json.gz")


@cache
def lensfun_profile(name: str) -> LensProfile:
    """The lens of this name, over the focal lengths and on the largest sensor that Lensfun measured."""
    return _profile(_find_lens(name))


@cache
def lensfun_profiles() -> tuple[LensProfile, ...]:
    """Every lens that has a profile, in the order of their names."""
    return tuple(_profile(lens) for lens in _lenses() if "profile" in lens)


def name_words(name: str) -> tuple[str, ...]:
    """Numbers, ranges and runs of letters, so that `XF18-55mmF2.8` equals `xf 18-55 mm f/2.8`."""
    return tuple(re.findall(r"\d+(?:[.-]\d+)*|mm|[^\W\d_]+|\+", name.casefold()))


@cache
def _lenses() -> list[dict[str, Any]]:
    return json.loads(gzip.decompress(CATALOG.read_bytes()))["lenses"]


def _profile(lens: dict[str, Any]) -> LensProfile:
    if "refusal" in lens:
        raise InfluxError(lens["refusal"])
    data = lens["profile"]
    rows, scales = tuple(map(tuple, data["rows"])), tuple(data["focal_scales"])
    return LensProfile(**{**data, "rows": rows, "focal_scales": scales})


def _find_lens(name: str) -> dict[str, Any]:
    wanted, lenses = name_words(name), _lenses()
    if not lenses:
        raise InfluxError("This extension was built without Lensfun's lenses. Use a LUT, or the full zip.")
    matches = [lens for lens in lenses if wanted == name_words(lens["name"])]
    matches = matches or [lens for lens in lenses if wanted in map(name_words, lens["models"])]
    matches = matches or [lens for lens in lenses if set(wanted) <= set(name_words(lens["name"]))]
    if len(matches) != 1:
        names = {" ".join(name_words(lens["name"])): lens["name"] for lens in matches or lenses}
        closest = difflib.get_close_matches(" ".join(wanted), names, n=3, cutoff=0)
        fault = (
            f"{len(matches)} Lensfun lenses match {name!r}" if matches else f"Lensfun has no lens {name!r}"
        )
        raise InfluxError(f"{fault}. The closest: {'; '.join(names[key] for key in closest)}.")
    return matches[0]
