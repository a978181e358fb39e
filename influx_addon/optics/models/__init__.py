"""The camera models, under COLMAP's names."""

from .base import CameraModel
from .division import DIVISION
from .opencv import OPENCV

MODELS: dict[str, CameraModel] = {model.name: model for model in (OPENCV, DIVISION)}
