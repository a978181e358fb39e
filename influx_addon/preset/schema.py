"""Every setting, declared once. YAML checks, `--set`, Blender's properties and the reference derive from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from operator import attrgetter
from typing import Any

import numpy as np

from ..passes import PASSES
from .kinds import (
    Choice,
    Choices,
    Distortion,
    DrawnChoice,
    DrawnNumber,
    DrawnStyle,
    Flag,
    Kind,
    Number,
    Points,
    Profile,
    RealLens,
    Span,
    Target,
)

Pair = tuple[float, float]
Places = tuple[tuple[float, float, float], ...]


def _setting(default: Any, kind: Kind, label: str, help: str) -> Any:
    return field(default=kind.parse(default), metadata={"kind": kind, "label": label, "help": help})


NOISE_LEVELS = {"draft": 0.15, "standard": 0.04, "reference": 0.01}
"""RMS noise of a pixel as a share of white, by `render.quality`."""
NEGLIGIBLE_ERRORS = {"draft": 0.01, "standard": 0.004}
"""The RMS error after denoising, as a share of white, that shared frames spend no more samples on."""

DRAWN_AT_ONCE = ("video.fps", "zoom.style", "focus.style", "path.style", "path.speed_m_s", "render.exposure")
"""Settings that are drawn before a video is begun, so that its record holds what was drawn."""

_PIXELS = Number(low=4, high=16384, unit="px", whole=True)
_FOCAL = Number(low=1, high=2000, unit="mm")
_SHARE = Number(low=0, high=1)
_SPACING = Span(low=0.05, high=600, unit="s")


@dataclass(frozen=True)
class Video:
    frames: int = _setting(240, Number(low=1, high=100_000, whole=True), "Frames", "Length of the video")
    fps: float = _setting(24, DrawnNumber(low=0.1, high=1000, unit="fps"), "Frame Rate", "Frames per second")
    width: int = _setting(1280, _PIXELS, "Width", "Width of each frame")
    height: int = _setting(720, _PIXELS, "Height", "Height of each frame")
    pixel_aspect: float = _setting(
        1, Number(low=0.1, high=10), "Pixel Aspect", "A pixel's width over its height, and so fy over fx"
    )
    seed: int = _setting(
        0, Number(low=0, high=2**31 - 1, whole=True), "Seed", "Fixes every random draw, and a built-in world"
    )


@dataclass(frozen=True)
class Sensor:
    width_mm: Pair = _setting(
        32, Span(low=1, high=300, unit="mm"), "Sensor Width", "Size of the sensor along the image's width"
    )
    readout: Pair = _setting(
        0,
        Span(low=0, high=1, unit="frames"),
        "Readout",
        "Rolling shutter: the time from the first row to the last; 0 is a global shutter",
    )
    shot_noise: Pair = _setting(
        0, Span(low=0, high=0.2), "Shot Noise", "The noise of white at a gain of 1, as a share of white"
    )
    read_noise: Pair = _setting(
        0, Span(low=0, high=0.05), "Read Noise", "The noise of black at a gain of 1, as a share of white"
    )
    max_gain: Pair = _setting(
        32, Span(low=1, high=1024), "Most Gain", "Dim light is amplified by up to this, and its noise with it"
    )
    exposure_bias: Pair = _setting(
        0,
        Span(low=-8, high=8, unit="stops"),
        "Exposure Bias",
        "Added to the exposure, however that was found",
    )
    auto_exposure: Pair = _setting(
        0, Span(low=0, high=1), "Auto Exposure", "Share of each frame's metering error that is corrected"
    )
    auto_white_balance: Pair = _setting(
        0, Span(low=0, high=1), "Auto White Balance", "Share of each frame's colour cast that is corrected"
    )
    lag_s: Pair = _setting(
        0.5, Span(low=0, high=60, unit="s"), "Lag", "Time in which those two follow 63% of a change"
    )
    warmth: Pair = _setting(
        0, Span(low=-2, high=2, unit="stops"), "Warmth", "Error of the white balance: red over blue"
    )
    tint: Pair = _setting(
        0, Span(low=-1, high=1, unit="stops"), "Tint", "Error of the white balance: magenta over green"
    )
    glare: Pair = _setting(
        0, Span(low=0, high=0.5), "Glare", "Share of the light that is scattered into a wide halo"
    )
    tone_curve: str | tuple[str, ...] = _setting(
        "scene",
        DrawnChoice(
            options={"scene": "The scene's view transform", "camera": "sRGB with a shoulder, as cameras have"}
        ),
        "Tone Curve",
        "How light becomes the picture's levels",
    )
    headroom: Pair = _setting(
        2,
        Span(low=0, high=8, unit="stops"),
        "Headroom",
        "How far above white the camera's tone curve clips; 0 is plain sRGB",
    )
    contrast: Pair = _setting(
        1, Span(low=0.25, high=3), "Contrast", "Power to which light is raised, about middle grey"
    )
    saturation: Pair = _setting(
        1, Span(low=0, high=3), "Saturation", "Multiplies each colour's distance from grey"
    )
    sharpening: Pair = _setting(0, Span(low=0, high=5), "Sharpening", "Amount of an unsharp mask")
    jpeg_quality: Pair = _setting(
        100,
        Span(low=1, high=100, whole=True),
        "JPEG Quality",
        "Frames look as if they had been JPEGs of this quality; 100 is no compression",
    )


@dataclass(frozen=True)
class Zoom:
    style: str | tuple[str, ...] = _setting(
        "walk",
        DrawnStyle(
            options={
                "walk": "A random walk that never rests",
                "operator": "Holds, ramps and snaps, with equal time per doubling",
            }
        ),
        "Style",
        "How the lens zooms",
    )
    min_mm: float = _setting(8, _FOCAL, "Widest", "Shortest lens focal length (LFL)")
    max_mm: float = _setting(100, _FOCAL, "Longest", "Longest lens focal length (LFL)")
    max_step_mm: float = _setting(
        30, Number(low=0, high=2000, unit="mm"), "Largest Step", "Most that LFL changes from key to key"
    )
    scale: str = _setting(
        "linear",
        Choice(options={"linear": "Equal time per millimetre", "log": "Equal time per doubling"}),
        "Scale",
        "How the zoom's time is spread over its range",
    )
    key_spacing_s: Pair = _setting([1, 2], _SPACING, "Key Spacing", "Time between zoom keys, drawn per key")


@dataclass(frozen=True)
class Focus:
    style: str | tuple[str, ...] = _setting(
        "walk",
        DrawnStyle(
            options={
                "walk": "A random walk on α, from surface to surface",
                "autofocus": "Follows the subject or the middle of the picture, late, and now and then hunts",
            }
        ),
        "Style",
        "How the lens focuses",
    )
    min_alpha: float = _setting(0, _SHARE, "Nearest α", "Lowest focus fraction; 0 is the nearest surface")
    max_alpha: float = _setting(1, _SHARE, "Farthest α", "Highest focus fraction; 1 is the farthest surface")
    max_step: float = _setting(0.4, _SHARE, "Largest Step", "Most that α changes from key to key")
    key_spacing_s: Pair = _setting(
        [0.4, 1], _SPACING, "Key Spacing", "Time between focus keys, drawn per key"
    )
    distance_m: float | None = _setting(
        None,
        Number(low=0.002, high=1e6, unit="m", optional=True),
        "Hold Focus",
        "Hold the focus distance (LTO) here, in place of a walk on α",
    )


@dataclass(frozen=True)
class Lens:
    animation: str = _setting(
        "random",
        Choice(
            options={
                "random": "Draw the lens, its zoom and its focus from these settings",
                "keep": "Use the camera's own sensor, lens and keys, and ignore these settings",
            }
        ),
        "Animation",
        "Where the command takes zoom and focus from",
    )
    model: str | tuple[str, ...] = _setting(
        "perspective",
        DrawnChoice(
            options={
                "perspective": "A pinhole's projection, with Brown-Conrady distortion",
                "fisheye": "OpenCV's fisheye, which sees past 180°",
            }
        ),
        "Model",
        "How the lens projects",
    )
    fisheye_view_deg: Pair | None = _setting(
        None,
        Span(low=60, high=220, unit="degrees", optional=True),
        "Fisheye View",
        "Makes a fisheye a prime with this view along the frame's longer side; otherwise it follows the zoom, "
        "or has 110 to 200 if the model is drawn from a list",
    )
    f_number: Pair = _setting(
        [2.8, 8], Span(low=0.5, high=10_000), "F-Number", "LFL over the diameter of the aperture"
    )
    profile: str | RealLens = _setting(
        "thin", Profile(), "Profile", "A real lens, which sets the zoom range, the sensor and the distortion"
    )
    distortion: str | tuple[float, ...] = _setting(
        "none",
        Distortion(),
        "Distortion",
        "Constant coefficients (k1, k2, p1, p2, or a fisheye's k1 to k4), or a sampled lens",
    )
    breathing: Pair = _setting(
        1,
        Span(low=0, high=2),
        "Breathing",
        "How far focus changes the focal length: 1 is a thin lens, 0 none",
    )
    decentring: Pair = _setting(
        0,
        Span(low=0, high=0.05, unit="image widths"),
        "Decentring",
        "Farthest that the principal point lies off centre as it wanders with zoom",
    )
    chromatic_aberration: Pair = _setting(
        0,
        Span(low=-0.01, high=0.01),
        "Chromatic Aberration",
        "Red is magnified by 1 plus this about the principal point, and blue by 1 minus this",
    )
    vignetting: Pair = _setting(
        0, Span(low=0, high=0.9), "Vignetting", "Share of the light that is lost in the corners"
    )
    iris_blades: Pair = _setting(
        0,
        Span(low=0, high=16, whole=True),
        "Iris Blades",
        "Sides of the aperture, and so of the blur; under 3 it is round",
    )
    motion_blur: Pair = _setting(
        0,
        Span(low=0, high=2, unit="frames"),
        "Motion Blur",
        "Time that the shutter is open, centred on the labelled instant",
    )


@dataclass(frozen=True)
class CameraPath:
    style: str | tuple[str, ...] = _setting(
        "handheld",
        DrawnStyle(
            options={
                "handheld": "Carried slowly, looking around, with a slight shake",
                "walking": "Worn by someone who walks and mostly looks ahead",
                "vehicle": "Low, fast and steady, looking along its route",
                "dolly": "A straight, level track",
                "orbit": "An arc around a subject",
                "tripod": "Pans, tilts and holds from one spot",
                "drone": "High and smooth, often looking down",
                "action": "Fast, rolling and shaking",
                "keep": "The scene's own camera and its animation",
            }
        ),
        "Style",
        "How the camera moves",
    )
    clearance_m: float = _setting(
        0.3, Number(low=0.001, high=100, unit="m"), "Clearance", "Least distance from the camera to a surface"
    )
    speed_m_s: float | None = _setting(
        None,
        DrawnNumber(low=0.001, high=100, unit="m/s", optional=True),
        "Speed",
        "Mean speed, where there is room for it; otherwise it follows the style and the zoom",
    )
    height_m: Pair | None = _setting(
        None,
        Span(low=0.01, high=1000, unit="m", optional=True),
        "Height",
        "Height over the floor; otherwise it follows the style",
    )
    pitch_deg: Pair | None = _setting(
        None,
        Span(low=-88, high=88, unit="degrees", optional=True),
        "Pitch",
        "Range over which the camera tilts, where below 0 is down; otherwise it follows the style",
    )
    roll_deg: Pair | None = _setting(
        None,
        Span(low=-180, high=180, unit="degrees", optional=True),
        "Roll",
        "Range within which the camera rolls, most often near its middle; otherwise it follows the style",
    )
    roving: bool = _setting(
        False,
        Flag(),
        "Roving Gaze",
        "Keep turning to new views, and to far ones through a long lens, as tripod, drone and action always do",
    )
    max_sky: float = _setting(0.5, _SHARE, "Most Sky", "Largest share of a view that may be sky")
    max_flat: float = _setting(0.9, _SHARE, "Most Flat", "Largest share of a view that one plane may fill")
    waypoints: Places = _setting([], Points(), "Waypoints", "Places that the camera passes, in order")
    box: Places = _setting([], Points(count=2), "Box", "Opposite corners of a box that the camera stays in")
    look_at: str | tuple[float, float, float] | None = _setting(
        None,
        Target(optional=True),
        "Look At",
        "An object, with its children, or a point that stays in view; otherwise the camera looks around",
    )
    framing: str = _setting(
        "centre",
        Choice(
            options={
                "centre": "In the middle of the picture",
                "thirds": "On the third that leaves room ahead of it",
                "left": "On the left third",
                "right": "On the right third",
            }
        ),
        "Framing",
        "Where the subject lies in the picture",
    )
    subject_size: float | None = _setting(
        None,
        Number(low=0.02, high=4, optional=True),
        "Subject Size",
        "Share of the picture's height or width that the subject fills, as far as the room and the zoom allow",
    )
    shake: float | None = _setting(
        None,
        Number(low=0, high=10, optional=True),
        "Shake",
        "A multiple of the style's own shake; otherwise 1 on a planned path, and none is added to a kept one",
    )
    shake_style: str | None = _setting(
        None,
        Choice(
            options={
                "handheld": "The drift and tremor of hands",
                "walking": "The bounce and roll of steps",
                "vehicle": "A fine, fast vibration",
            },
            optional=True,
        ),
        "Shake Style",
        "Whose shake that is; otherwise the path's own style's, and handheld on a kept path",
    )


@dataclass(frozen=True)
class SceneSettings:
    metres_per_unit: float | None = _setting(
        None,
        Number(low=1e-5, high=1e5, unit="m", optional=True),
        "Unit",
        "Length of one unit of the scene; otherwise what the file says, or the likeliest if that is not believable",
    )
    up: str = _setting(
        "auto",
        Choice(
            options={
                "auto": "The format's own, unless the scene clearly lies on its side",
                "y": "The file's y axis",
                "z": "The file's z axis",
                "-y": "Against its y axis, as in many scans",
                "-z": "Against its z axis",
            }
        ),
        "Up",
        "The axis of a scene's file that points up",
    )
    lighting: str = _setting(
        "auto",
        Choice(options={"auto": "Light a scene that has no light", "keep": "Never add a light"}),
        "Lighting",
        "What to do with a scene that would render black",
    )
    people: Pair = _setting(
        0,
        Span(low=0, high=100, whole=True),
        "People",
        "People who are added to walk, stand and talk near the camera",
    )
    time_of_day: str | tuple[str, ...] = _setting(
        "day",
        DrawnChoice(
            options={
                "day": "Sunlight",
                "dusk": "The glow after sunset, with the lamps on",
                "night": "Moon, stars and lamps",
            }
        ),
        "Time of Day",
        "The light of a built-in world, and the sky of a scene that has no light",
    )
    wind: Pair = _setting(
        0, Span(low=0, high=20, unit="m/s"), "Wind", "Moves a built-in world's trees, grass and curtains"
    )
    rooms: Pair = _setting(
        1, Span(low=1, high=4, whole=True), "Rooms", "Rooms of the indoors world, joined by open doorways"
    )
    vehicles: Pair = _setting(
        0, Span(low=0, high=24, whole=True), "Vehicles", "Cars and buses that drive through the street world"
    )


@dataclass(frozen=True)
class Render:
    quality: str = _setting(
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
    samples: int | None = _setting(
        None,
        Number(low=1, high=2**20, whole=True, optional=True),
        "Samples",
        "Exact samples per pixel, in place of the quality's",
    )
    denoise: bool = _setting(True, Flag(), "Denoise", "Remove noise with OpenImageDenoise")
    sharing: str = _setting(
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
    bake: str = _setting(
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
    bake_memory_mb: int = _setting(
        2048,
        Number(low=1, high=2**20, unit="MB", whole=True),
        "Bake Memory",
        "Most memory for baked textures; a material that does not fit keeps its own nodes",
    )
    device: str = _setting(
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
    exposure: float | None = _setting(
        None,
        DrawnNumber(low=-32, high=32, unit="stops", optional=True),
        "Exposure",
        "Fixed exposure; otherwise it is metered on a planned path and kept on the scene's own",
    )
    image_format: str = _setting(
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
    passes: tuple[str, ...] = _setting(
        [],
        Choices(options={name: each.description for name, each in PASSES.items()}),
        "Passes",
        "Further labels of what each frame shows",
    )


@dataclass(frozen=True)
class Multicam:
    cameras: int = _setting(
        4, Number(low=1, high=32, whole=True), "Cameras", "Fixed cameras that `multicam render` places"
    )
    placement: str = _setting(
        "auto",
        Choice(
            options={
                "auto": "The scene's own if it has just that many, and otherwise planned ones",
                "plan": "Planned cameras",
                "keep": "All of the scene's own",
            }
        ),
        "Placement",
        "Which cameras film the walkers",
    )
    height_m: Pair = _setting(
        [3, 4.5],
        Span(low=0.5, high=20, unit="m"),
        "Height",
        "A planned camera's height, if the ceiling allows",
    )
    view_deg: Pair = _setting(
        [70, 90],
        Span(low=20, high=120, unit="degrees"),
        "View",
        "A planned camera's horizontal field of view",
    )
    walkers: int = _setting(12, Number(low=1, high=100, whole=True), "Walkers", "People who walk about")
    distortion: str = _setting(
        "none",
        Choice(
            options={
                "none": "Pinholes",
                "simple_divisional": "The division model",
                "simple_radial": "A polynomial with k1",
                "radial": "A polynomial with k1 and k2",
            }
        ),
        "Distortion",
        "The fixed cameras' lens model",
    )
    corner_shift: Pair = _setting(
        [-0.1, -0.05],
        Span(low=-0.12, high=0.2),
        "Corner Shift",
        "Share of their radius by which that model moves the corners, drawn per camera; below 0 is barrel",
    )


@dataclass(frozen=True)
class Preset:
    video: Video = Video()
    sensor: Sensor = Sensor()
    zoom: Zoom = Zoom()
    focus: Focus = Focus()
    lens: Lens = Lens()
    path: CameraPath = CameraPath()
    scene: SceneSettings = SceneSettings()
    render: Render = Render()
    multicam: Multicam = Multicam()
    chosen: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    """The keys that the user set, as against a bundled preset."""

    def changed(self, values: Mapping[str, Any]) -> "Preset":
        """A copy with already parsed values put at dotted keys. `load_preset` is the checked way in."""
        preset = self
        for key, value in values.items():
            section, name = key.split(".")
            preset = replace(preset, **{section: replace(getattr(preset, section), **{name: value})})
        return preset

    def rng(self, purpose: str) -> np.random.Generator:
        """A generator of its own for each purpose, so that one setting never shifts another's draws."""
        return np.random.default_rng([self.video.seed, *purpose.encode()])

    def draw(self, key: str) -> Any:
        """This seed's value of a setting that may be a range or a list to draw from."""
        kind, held, rng = SETTINGS[key].kind, SETTINGS[key].of(self), self.rng(key)
        if isinstance(kind, Span) and held:
            low, high = held
            return int(rng.integers(low, high + 1)) if kind.whole else float(rng.uniform(low, high))
        if isinstance(kind, DrawnChoice) and isinstance(held, tuple):
            return held[rng.integers(len(held))]
        if isinstance(kind, DrawnNumber) and isinstance(held, tuple):
            return round(float(rng.uniform(*held)), 3) if len(held) == 2 else held[rng.integers(len(held))]
        return held

    def drawn(self) -> "Preset":
        """One video's preset, in which each setting of `DRAWN_AT_ONCE` is a single value."""
        return self.changed({key: self.draw(key) for key in DRAWN_AT_ONCE})


@dataclass(frozen=True)
class Setting:
    key: str
    kind: Kind
    label: str
    help: str
    default: Any

    def of(self, preset: Preset) -> Any:
        return attrgetter(self.key)(preset)


SETTINGS = {
    key: Setting(key, default=entry.default, **entry.metadata)
    for section in fields(Preset)
    if is_dataclass(section.default)
    for entry in fields(getattr(Preset(), section.name))
    for key in [f"{section.name}.{entry.name}"]
}
