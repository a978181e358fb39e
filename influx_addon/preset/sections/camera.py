"""The sensor and the lens."""

from dataclasses import dataclass

from ..kinds import (
    Choice,
    Distortion,
    DrawnChoice,
    DrawnStyle,
    Number,
    Profile,
    RealLens,
    Span,
)
from .declaration import SHARE, Pair, setting

_FOCAL = Number(low=1, high=2000, unit="mm")
_SPACING = Span(low=0.05, high=600, unit="s")


@dataclass(frozen=True)
class Sensor:
    width_mm: Pair = setting(
        32, Span(low=1, high=300, unit="mm"), "Sensor Width", "Size of the sensor along the image's width"
    )
    readout: Pair = setting(
        0,
        Span(low=0, high=1, unit="frames"),
        "Readout",
        "Rolling shutter: the time from the first row to the last; 0 is a global shutter",
    )
    shot_noise: Pair = setting(
        0, Span(low=0, high=0.2), "Shot Noise", "The noise of white at a gain of 1, as a share of white"
    )
    read_noise: Pair = setting(
        0, Span(low=0, high=0.05), "Read Noise", "The noise of black at a gain of 1, as a share of white"
    )
    max_gain: Pair = setting(
        32, Span(low=1, high=1024), "Most Gain", "Dim light is amplified by up to this, and its noise with it"
    )
    exposure_bias: Pair = setting(
        0,
        Span(low=-8, high=8, unit="stops"),
        "Exposure Bias",
        "Added to the exposure, however that was found",
    )
    auto_exposure: Pair = setting(
        0, Span(low=0, high=1), "Auto Exposure", "Share of each frame's metering error that is corrected"
    )
    auto_white_balance: Pair = setting(
        0, Span(low=0, high=1), "Auto White Balance", "Share of each frame's colour cast that is corrected"
    )
    lag_s: Pair = setting(
        0.5, Span(low=0, high=60, unit="s"), "Lag", "Time in which those two follow 63% of a change"
    )
    warmth: Pair = setting(
        0, Span(low=-2, high=2, unit="stops"), "Warmth", "Error of the white balance: red over blue"
    )
    tint: Pair = setting(
        0, Span(low=-1, high=1, unit="stops"), "Tint", "Error of the white balance: magenta over green"
    )
    glare: Pair = setting(
        0, Span(low=0, high=0.5), "Glare", "Share of the light that is scattered into a wide halo"
    )
    tone_curve: str | tuple[str, ...] = setting(
        "scene",
        DrawnChoice(
            options={"scene": "The scene's view transform", "camera": "sRGB with a shoulder, as cameras have"}
        ),
        "Tone Curve",
        "How light becomes the picture's levels",
    )
    headroom: Pair = setting(
        2,
        Span(low=0, high=8, unit="stops"),
        "Headroom",
        "How far above white the camera's tone curve clips; 0 is plain sRGB",
    )
    contrast: Pair = setting(
        1, Span(low=0.25, high=3), "Contrast", "Power to which light is raised, about middle grey"
    )
    saturation: Pair = setting(
        1, Span(low=0, high=3), "Saturation", "Multiplies each colour's distance from grey"
    )
    sharpening: Pair = setting(0, Span(low=0, high=5), "Sharpening", "Amount of an unsharp mask")
    jpeg_quality: Pair = setting(
        100,
        Span(low=1, high=100, whole=True),
        "JPEG Quality",
        "Frames look as if they had been JPEGs of this quality; 100 is no compression",
    )


@dataclass(frozen=True)
class Zoom:
    style: str | tuple[str, ...] = setting(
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
    min_mm: float = setting(8, _FOCAL, "Widest", "Shortest lens focal length (LFL)")
    max_mm: float = setting(100, _FOCAL, "Longest", "Longest lens focal length (LFL)")
    max_step_mm: float = setting(
        30, Number(low=0, high=2000, unit="mm"), "Largest Step", "Most that LFL changes from key to key"
    )
    scale: str = setting(
        "linear",
        Choice(options={"linear": "Equal time per millimetre", "log": "Equal time per doubling"}),
        "Scale",
        "How the zoom's time is spread over its range",
    )
    key_spacing_s: Pair = setting([1, 2], _SPACING, "Key Spacing", "Time between zoom keys, drawn per key")


@dataclass(frozen=True)
class Focus:
    style: str | tuple[str, ...] = setting(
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
    min_alpha: float = setting(0, SHARE, "Nearest α", "Lowest focus fraction; 0 is the nearest surface")
    max_alpha: float = setting(1, SHARE, "Farthest α", "Highest focus fraction; 1 is the farthest surface")
    max_step: float = setting(0.4, SHARE, "Largest Step", "Most that α changes from key to key")
    key_spacing_s: Pair = setting([0.4, 1], _SPACING, "Key Spacing", "Time between focus keys, drawn per key")
    distance_m: float | None = setting(
        None,
        Number(low=0.002, high=1e6, unit="m", optional=True),
        "Hold Focus",
        "Hold the focus distance (LTO) here, in place of a walk on α",
    )


@dataclass(frozen=True)
class Lens:
    animation: str = setting(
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
    model: str | tuple[str, ...] = setting(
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
    fisheye_view_deg: Pair | None = setting(
        None,
        Span(low=60, high=220, unit="degrees", optional=True),
        "Fisheye View",
        "Makes a fisheye a prime with this view along the frame's longer side; otherwise it follows the zoom, "
        "or has 110 to 200 if the model is drawn from a list",
    )
    f_number: Pair = setting(
        [2.8, 8], Span(low=0.5, high=10_000), "F-Number", "LFL over the diameter of the aperture"
    )
    profile: str | RealLens = setting(
        "thin", Profile(), "Profile", "A real lens, which sets the zoom range, the sensor and the distortion"
    )
    distortion: str | tuple[float, ...] = setting(
        "none",
        Distortion(),
        "Distortion",
        "Constant coefficients (k1, k2, p1, p2, or a fisheye's k1 to k4), or a sampled lens",
    )
    breathing: Pair = setting(
        1,
        Span(low=0, high=2),
        "Breathing",
        "How far focus changes the focal length: 1 is a thin lens, 0 none",
    )
    decentring: Pair = setting(
        0,
        Span(low=0, high=0.05, unit="image widths"),
        "Decentring",
        "Farthest that the principal point lies off centre as it wanders with zoom",
    )
    chromatic_aberration: Pair = setting(
        0,
        Span(low=-0.01, high=0.01),
        "Chromatic Aberration",
        "Red is magnified by 1 plus this about the principal point, and blue by 1 minus this",
    )
    vignetting: Pair = setting(
        0, Span(low=0, high=0.9), "Vignetting", "Share of the light that is lost in the corners"
    )
    iris_blades: Pair = setting(
        0,
        Span(low=0, high=16, whole=True),
        "Iris Blades",
        "Sides of the aperture, and so of the blur; under 3 it is round",
    )
    motion_blur: Pair = setting(
        0,
        Span(low=0, high=2, unit="frames"),
        "Motion Blur",
        "Time that the shutter is open, centred on the labelled instant",
    )
