"""The camera models, under COLMAP's names. Each is a module here, with its instance under its name in capitals."""

from importlib import import_module

from .base import CameraModel as CameraModel
from .opencv import OPENCV as OPENCV
from .opencv_fisheye import OPENCV_FISHEYE as OPENCV_FISHEYE

_NAMES = ("opencv", "division", "opencv_fisheye")
_INSTANCES = [getattr(import_module(f".{name}", __name__), name.upper()) for name in _NAMES]
MODELS: dict[str, CameraModel] = {model.name: model for model in _INSTANCES}
