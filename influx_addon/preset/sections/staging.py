"""The scene, and where its cameras go."""

from dataclasses import dataclass

from ..kinds import (
    Choice,
    DrawnChoice,
    DrawnNumber,
    DrawnStyle,
    Flag,
    Number,
    Points,
    Span,
    Target,
)
from .declaration import SHARE, Pair, setting

Places = tuple[tuple[float, float, float], ...]


@dataclass(frozen=True)
class CameraPath:
    style: str | tuple[str, ...] = setting(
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
    clearance_m: float = setting(
        0.3, Number(low=0.001, high=100, unit="m"), "Clearance", "Least distance from the camera to a surface"
    )
    speed_m_s: float | None = setting(
        None,
        DrawnNumber(low=0.001, high=100, unit="m/s", optional=True),
        "Speed",
        "Mean speed, where there is room for it; otherwise it follows the style and the zoom",
    )
    height_m: Pair | None = setting(
        None,
        Span(low=0.01, high=1000, unit="m", optional=True),
        "Height",
        "Height over the floor; otherwise it follows the style",
    )
    pitch_deg: Pair | None = setting(
        None,
        Span(low=-88, high=88, unit="degrees", optional=True),
        "Pitch",
        "Range over which the camera tilts, where below 0 is down; otherwise it follows the style",
    )
    roll_deg: Pair | None = setting(
        None,
        Span(low=-180, high=180, unit="degrees", optional=True),
        "Roll",
        "Range within which the camera rolls, most often near its middle; otherwise it follows the style",
    )
    roving: bool = setting(
        False,
        Flag(),
        "Roving Gaze",
        "Keep turning to new views, and to far ones through a long lens, as tripod, drone and action always do",
    )
    max_sky: float = setting(0.5, SHARE, "Most Sky", "Largest share of a view that may be sky")
    max_flat: float = setting(0.9, SHARE, "Most Flat", "Largest share of a view that one plane may fill")
    waypoints: Places = setting([], Points(), "Waypoints", "Places that the camera passes, in order")
    box: Places = setting([], Points(count=2), "Box", "Opposite corners of a box that the camera stays in")
    look_at: str | tuple[float, float, float] | None = setting(
        None,
        Target(optional=True),
        "Look At",
        "An object, with its children, or a point that stays in view; otherwise the camera looks around",
    )
    framing: str = setting(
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
    subject_size: float | None = setting(
        None,
        Number(low=0.02, high=4, optional=True),
        "Subject Size",
        "Share of the picture's height or width that the subject fills, as far as the room and the zoom allow",
    )
    shake: float | None = setting(
        None,
        Number(low=0, high=10, optional=True),
        "Shake",
        "A multiple of the style's own shake; otherwise 1 on a planned path, and none is added to a kept one",
    )
    shake_style: str | None = setting(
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
    metres_per_unit: float | None = setting(
        None,
        Number(low=1e-5, high=1e5, unit="m", optional=True),
        "Unit",
        "Length of one unit of the scene; otherwise what the file says, or the likeliest if that is not believable",
    )
    up: str = setting(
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
    lighting: str = setting(
        "auto",
        Choice(options={"auto": "Light a scene that has no light", "keep": "Never add a light"}),
        "Lighting",
        "What to do with a scene that would render black",
    )
    people: Pair = setting(
        0,
        Span(low=0, high=100, whole=True),
        "People",
        "People who are added to walk, stand and talk near the camera",
    )
    time_of_day: str | tuple[str, ...] = setting(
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
    wind: Pair = setting(
        0, Span(low=0, high=20, unit="m/s"), "Wind", "Moves a built-in world's trees, grass and curtains"
    )
    rooms: Pair = setting(
        1, Span(low=1, high=4, whole=True), "Rooms", "Rooms of the indoors world, joined by open doorways"
    )
    vehicles: Pair = setting(
        0, Span(low=0, high=24, whole=True), "Vehicles", "Cars and buses that drive through the street world"
    )


@dataclass(frozen=True)
class Multicam:
    cameras: int = setting(
        4, Number(low=1, high=32, whole=True), "Cameras", "Fixed cameras that `multicam render` places"
    )
    placement: str = setting(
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
    height_m: Pair = setting(
        [3, 4.5],
        Span(low=0.5, high=20, unit="m"),
        "Height",
        "A planned camera's height, if the ceiling allows",
    )
    view_deg: Pair = setting(
        [70, 90],
        Span(low=20, high=120, unit="degrees"),
        "View",
        "A planned camera's horizontal field of view",
    )
    walkers: int = setting(12, Number(low=1, high=100, whole=True), "Walkers", "People who walk about")
    distortion: str = setting(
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
    corner_shift: Pair = setting(
        [-0.1, -0.05],
        Span(low=-0.12, high=0.2),
        "Corner Shift",
        "Share of their radius by which that model moves the corners, drawn per camera; below 0 is barrel",
    )
