"""A run's files. They are safetensors, so opening a stranger's runs no code."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from influx_addon.errors import InfluxError
from influx_addon.io.atomic import atomic_write

from .network import Backbone, Head

BEST, LAST = "best.safetensors", "last.safetensors"


@dataclass(frozen=True)
class Settings:
    """What a run must keep in order to resume."""

    backbone: str
    width: int
    height: int
    end_to_end: bool
    epochs: int
    views: int
    batch: int
    stride: int
    seed: int
    data: str = ""
    """A fingerprint of the training and validation videos."""
    sensor: bool = False
    pooled: bool = False
    """Whether the head has a `PooledFocal`."""

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height


@dataclass(frozen=True)
class Checkpoint:
    settings: Settings
    errors: list[float]
    """The validation scenes' mean of |ln(estimated fx / true fx)|, after each epoch so far."""
    tensors: dict[str, Tensor]

    def save(self, path: Path) -> None:
        notes = {"settings": json.dumps(asdict(self.settings)), "errors": json.dumps(self.errors)}
        with atomic_write(path) as partial:
            save_file(self.tensors, partial, notes)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        if not path.exists():
            raise InfluxError(f"{path} does not exist. Give the --out of a training that has ended an epoch.")
        try:
            with safe_open(path, "pt") as file:
                notes: Any = file.metadata()
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (it is no dict)
            return cls(Settings(**json.loads(notes["settings"])), json.loads(notes["errors"]), tensors)
        except (OSError, SafetensorError, KeyError, TypeError, ValueError):
            raise InfluxError(f"{path} is not a checkpoint of examples.train. Train again.") from None

    def restore(self, trained: nn.Module) -> None:
        try:
            trained.load_state_dict({name: self.tensors[name] for name in trained.state_dict()})
        except (KeyError, RuntimeError):
            raise InfluxError(
                f"The checkpoint needs the backbone {self.settings.backbone}. Give that."
            ) from None


def build(settings: Settings, backbone: Backbone) -> tuple[nn.Module, nn.Module]:
    """The whole network, and the part of it that is trained and saved."""
    columns, rows = (side / backbone.patch_px for side in settings.size)
    if not (columns.is_integer() and rows.is_integer()):
        raise InfluxError(
            f"The backbone's patches are {backbone.patch_px} px. Give --size in multiples of that."
        )
    head = Head(backbone.channels, int(rows), int(columns), settings.pooled)
    network = nn.Sequential(backbone, head)
    return network, network if settings.end_to_end else head
