"""DINOv2 with a head that tells a picture's focal length, principal point and k1.

The head speaks of a *lens*, four numbers that do not change when a picture is resized: ln(fx / width), the
principal point's offset from the middle in widths (two numbers), and the share by which distortion moves the
corners outwards. That share stands in for k1, which grows with the square of the focal length.
"""

import math
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel
from transformers.utils import logging

from influx_addon.errors import InfluxError

Floats = NDArray[np.floating]

LEVELS = 4
_WIDTH = 128
# About how large the offsets and the bend get.
_OTHERS_UNIT = 0.02


def lens_of(K: Floats, distortion: Floats, size: tuple[int, int]) -> Floats:
    width, height = size
    r2 = (width**2 + height**2) / (2 * K[0, 0]) ** 2
    bend = distortion[0] * r2 + distortion[1] * r2**2
    return np.array([np.log(K[0, 0] / width), K[0, 2] / width - 0.5, (K[1, 2] - height / 2) / width, bend])


def camera_of(lenses: Floats, size: tuple[int, int]) -> tuple[Floats, Floats]:
    """K and k1 for each of (n, 4) lenses, with square pixels."""
    (width, height), (log_focal, right, down, bend) = size, lenses.T
    focal = width * np.exp(log_focal)
    K = np.tile(np.eye(3), (len(lenses), 1, 1))
    K[:, 0, 0] = K[:, 1, 1] = focal
    K[:, 0, 2], K[:, 1, 2] = width * (0.5 + right), height / 2 + width * down
    return K, bend * (2 * focal) ** 2 / (width**2 + height**2)


class Backbone(nn.Module):
    """From (n, height, width) grey bytes to (n, patches, channels) features, taken at four depths."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        logging.disable_progress_bar()
        try:
            self.model: Any = AutoModel.from_pretrained(
                name, dtype=torch.float32, use_safetensors=True, trust_remote_code=False
            )
        except (OSError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise InfluxError(
                f"Cannot load {name}. Give --backbone a DINOv2 model or folder. {cause}"
            ) from None
        if not self.model.config.model_type.startswith("dinov2"):
            raise InfluxError(f"{name} is not DINOv2. Give --backbone one such as facebook/dinov2-small.")
        self.patch_px, self.channels = self.model.config.patch_size, LEVELS * self.model.config.hidden_size

    def forward(self, grey: Tensor) -> Tensor:
        mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], device=grey.device)
        pixels = (grey[:, None] / 255 - mean[:, None, None]) / deviation[:, None, None]
        states = self.model(pixels, output_hidden_states=True).hidden_states
        patches = (grey.shape[1] // self.patch_px) * (grey.shape[2] // self.patch_px)
        # The last layer knows what things are, and the earlier ones which way their edges run.
        chosen = [
            states[math.ceil((len(states) - 1) * (n + 1) / LEVELS)][:, -patches:] for n in range(LEVELS)
        ]
        return torch.cat([functional.layer_norm(state, state.shape[-1:]) for state in chosen], dim=-1)


class PooledFocal(nn.Module):
    """A linear probe on the mean of the patches. It has few weights, and so carries over best to real pictures."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.standardise, self.linear = (
            nn.BatchNorm1d(channels, affine=False),
            nn.Linear(channels, 1, bias=False),
        )
        nn.init.zeros_(self.linear.weight)

    def forward(self, features: Tensor) -> Tensor:
        # A batch of one has no spread of its own.
        self.standardise.train(self.training and len(features) > 1)
        pooled = self.standardise(features.mean(dim=1, dtype=torch.float32))
        return 0.1 * self.linear(functional.dropout(pooled, 0.3, self.training))


class Head(nn.Module):
    """From (n, patches, channels) features to (n, 4) lenses."""

    def __init__(self, channels: int, rows: int, columns: int, pooled: bool) -> None:
        super().__init__()
        self.narrow, self.normalise = nn.Linear(channels, _WIDTH), nn.BatchNorm2d(_WIDTH)
        # A slanted edge means one thing at the top of a picture and another at its side.
        self.place = nn.Parameter(torch.zeros(_WIDTH, rows, columns))
        self.focal, self.others = nn.Linear(3 * _WIDTH, 1), nn.Linear(9 * _WIDTH, 3)
        for parameter in (*self.focal.parameters(), *self.others.parameters()):
            nn.init.zeros_(parameter)
        self.pooled = PooledFocal(channels) if pooled else None

    def forward(self, features: Tensor) -> Tensor:
        patches = self.narrow(features.float()).mT.unflatten(2, self.place.shape[1:]).float()
        patches = functional.gelu(self.normalise(patches) + 10 * self.place)
        cells = functional.adaptive_avg_pool2d(functional.dropout2d(patches, 0.3, self.training), 3)
        # In bf16 a focal length could only change in steps of up to 0.8%.
        with torch.autocast(features.device.type, enabled=False):
            # Left and right tell the same about the focal length, but not about the principal point.
            log_focal = self.focal(cells.mean(dim=3).flatten(1))
            if self.pooled:
                log_focal = log_focal + self.pooled(features)
            return torch.cat([log_focal, _OTHERS_UNIT * self.others(cells.flatten(1))], dim=1)


def loss_of(estimated: Tensor, true: Tensor) -> Tensor:
    """Nearly the absolute error, so that the frames that show nothing of their lens do not rule the rest."""
    gaps = (estimated - true) / true.new_tensor([1, *[_OTHERS_UNIT] * 3])
    errors = functional.smooth_l1_loss(gaps, torch.zeros_like(gaps), reduction="none", beta=0.05).mean(dim=0)
    return errors[0] + 0.1 * errors[1:].sum()
