"""How a setting is declared."""

from dataclasses import field
from typing import Any

from ..kinds import Kind, Number

Pair = tuple[float, float]
SHARE = Number(low=0, high=1)


def setting(default: Any, kind: Kind, label: str, help: str) -> Any:
    return field(default=kind.parse(default), metadata={"kind": kind, "label": label, "help": help})
