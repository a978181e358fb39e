"""The frames, and how they are rendered."""

from dataclasses import dataclass

from ...passes import PASSES
from ..kinds import (
    Choice,
    Choices,
    DrawnNumber,
    Flag,
    Number,
)
from .declaration import setting

NOISE_LEVELS = {"draft": 0.15, "standard": 0.04, "reference": 0.01}
"""RMS noise of a pixel as a share of white, by `render.quality`."""
NEGLIGIBLE_ERRORS = {"draft": 0.01, "standard": 0.004}
"""The RMS error after denoising, as a share of white, that shared frames spend no more samples on."""
_PIXELS = Number(low=4, high=16384, unit="px", whole=True)


@dataclass(frozen=True)
class Video:
    frames: int = setting(240, Number(low=1, high=100_000, whole=True), "Frames", "Length of the video")
    fps: float = setting(24, DrawnNumber(low=0.1, high=1000, unit="fps"), "Frame Rate", "Frames per second")
    width: int = setting(1280, _PIXELS, "Width", "Width of each frame")
    height: int = setting(720, _PIXELS, "Height", "Height of each frame")
    pixel_aspect: float = setting(
        1, Number(low=0.1, high=10), "Pixel Aspect", "A pixel's width over its height, and so fy over fx"
    )
    seed: int = setting(
        0, Number(low=0, high=2**31 - 1, whole=True), "Seed", "Fixes every random draw, and a built-in world"
    )


@dataclass(frozen=True)
class Render:
    quality: str = setting(
        "standard",
        Choice(
            options={
                "draft": "As clean as plain Cycles gets from 15% noise before denoising",
                "standard": "As clean as plain Cycles gets from 4% noise before denoising",
                "reference": "Plain Cycles, with samples for about 1% noise before denoising",
            }
        ),
        "Quality",
        "Trades render time against noise",
    )
    samples: int | None = setting(
        None,
        Number(low=1, high=2**20, whole=True, optional=True),
        "Samples",
        "Exact samples per pixel, in place of the quality's",
    )
    denoise: bool = setting(True, Flag(), "Denoise", "Remove noise with OpenImageDenoise")
    sharing: str = setting(
        "auto",
        Choice(
            options={
                "auto": "Where it should save time, unless the samples are given",
                "always": "Wherever it can be done, even at a loss of time",
                "never": "Each frame is rendered alone",
            }
        ),
        "Share Samples",
        "Let neighbouring frames share samples before denoising, except at reference quality",
    )
    bake: str = setting(
        "auto",
        Choice(
            options={
                "auto": "Where the video is long enough to repay it",
                "always": "Every material that can be, even at a loss of time",
                "never": "Every material keeps its own nodes",
            }
        ),
        "Bake",
        "Render costly procedural materials from cached textures, except at reference quality",
    )
    bake_memory_mb: int = setting(
        2048,
        Number(low=1, high=2**20, unit="MB", whole=True),
        "Bake Memory",
        "Most memory for baked textures; a material that does not fit keeps its own nodes",
    )
    device: str = setting(
        "auto",
        Choice(
            options={
                "auto": "The best device present",
                "cpu": "The processor",
                "gpu": "The best GPU, or fail",
                "optix": "NVIDIA OptiX",
                "cuda": "NVIDIA CUDA",
                "hip": "AMD HIP",
                "metal": "Apple Metal",
                "oneapi": "Intel oneAPI",
            }
        ),
        "Device",
        "What Cycles renders on",
    )
    exposure: float | None = setting(
        None,
        DrawnNumber(low=-32, high=32, unit="stops", optional=True),
        "Exposure",
        "Fixed exposure; otherwise it is metered on a planned path and kept on the scene's own",
    )
    image_format: str = setting(
        "png",
        Choice(
            options={
                "png": "8-bit, as displayed",
                "exr": "Linear OpenEXR beside each PNG",
                "exr_alpha": "Linear OpenEXR with alpha, from Film Transparent, holdouts and shadow catchers",
            }
        ),
        "Format",
        "What each frame is saved as",
    )
    passes: tuple[str, ...] = setting(
        [],
        Choices(options={name: each.description for name, each in PASSES.items()}),
        "Passes",
        "Further labels of what each frame shows",
    )
