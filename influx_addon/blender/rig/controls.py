"""The rig's controls: ID properties on the camera's data, and the simple drivers that read them.

Both work in a Blender without the add-on and with scripts off.
"""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Floats
from ...optics.lens_profile import RECTILINEAR, LensProfile
from ...optics.models import OPENCV_FISHEYE
from ...optics.thin_lens import PINHOLE_F_NUMBER
from ..scene import keys
from ..scene.timeline import decimal


@dataclass(frozen=True)
class Control:
    label: str
    help: str
    default: float
    limits: tuple[float, float]
    slider: tuple[float, float]


CONTROLS = {
    "lfl": Control(
        "Zoom (mm)",
        "Lens focal length (LFL): the focal length when focused at infinity",
        50,
        (1, 2000),
        (8, 200),
    ),
    "alpha": Control(
        "Focus",
        "α: where focus lies, from the nearest surfaces in view (0) to the farthest (1)",
        0.5,
        (0, 1),
        (0, 1),
    ),
    "near": Control("Near (m)", "Depth of the nearest surfaces in view", 1, (1e-4, 1e7), (0.1, 100)),
    "far": Control("Far (m)", "Depth of the farthest surfaces in view", 10, (1e-4, 1e7), (0.1, 1000)),
    "f_number": Control("F-Number", "LFL over the aperture's diameter", 4, (0.01, PINHOLE_F_NUMBER), (1, 22)),
    "focus_m": Control("Focus (m)", "Focus distance from the lens, set by hand", 3, (1e-3, 1e7), (0.1, 100)),
    "manual_focus": Control(
        "Manual Focus", "0 follows α, and 1 follows the focus distance", 0, (0, 1), (0, 1)
    ),
    "breathing": Control(
        "Breathing", "How far focus changes the focal length; 1 is a thin lens", 1, (0, 2), (0, 1)
    ),
    "chromatic_aberration": Control(
        "Chromatic Aberration", "Red's magnification over green's, less 1", 0, (-0.01, 0.01), (-0.003, 0.003)
    ),
    "vignetting": Control("Vignetting", "Share of the light lost in the corners", 0, (0, 0.9), (0, 0.9)),
    "shutter": Control("Shutter (frames)", "Motion blur: how long the shutter is open", 0, (0, 2), (0, 1)),
    "unit_m": Control("Unit (m)", "Length of one of the scene's units", 1, (1e-9, 1e9), (0.001, 10)),
}
MODEL = "influx_model"
DISTORTION = "influx_distortion"
KEYED_DISTORTION = ("influx_k1", "influx_k2", "influx_p1", "influx_p2")
"""A matched shot's distortion, which belongs to each frame and not to the zoom ring."""
FOCAL_SCALES, FOCAL_SCALE = "influx_focal_scales", "influx_focal_scale"
"""A named lens's real focal length over LFL: for each row of its distortion, and at the present zoom."""
TWIN = "influx_twin"
FOLLOWED = {"focus_m": "influx_object_depth", "manual_focus": "influx_follows_object"}
"""While there is a focus object, the drivers read these properties in place of these controls."""
DRIVEN_FOCUS = "influx_driven_focus"
CENTRE = ("centre_x", "centre_y")
_DECENTRING = (*CENTRE, "wander_x", "wander_y", "own_shift_x", "own_shift_y")

# Every driver reads ID properties alone. One that read a driven setting of the camera would be a dependency cycle.
LTO = "max(lerp(near + (far - near) * alpha, focus_m, manual_focus), lfl / 500)"


def lens_drivers(cfl_over_lfl: str) -> dict[str, str]:
    return {
        "lens": f"lfl * {cfl_over_lfl}",
        "dof.focus_distance": f"{LTO} / unit_m",
        # Cycles takes lens / fstop as the aperture in thousandths of a unit, but the iris belongs to the lens.
        "dof.aperture_fstop": f"f_number * unit_m * {cfl_over_lfl}",
    }


_THIN_LENS = f"(1 + breathing * lfl / (1000 * {LTO} - lfl))"
DRIVERS = lens_drivers(_THIN_LENS)
_LINEAR = 1
SHIFTS = ("shift_x", "shift_y")


def path(name: str) -> str:
    return f'["{name}"]'


def has_controls(data: Any) -> bool:
    return all(name in data for name in CONTROLS)


def is_rigged(camera: Any) -> bool:
    """Whether an object is a camera that the controls drive."""
    return bool(
        camera
        and camera.type == "CAMERA"
        and has_controls(camera.data)
        and keys.drivers(camera.data, DRIVERS)
    )


def add_controls(data: Any) -> None:
    for name, control in CONTROLS.items():
        data[name] = float(data.get(name, control.default))
        data.id_properties_ui(name).update(
            description=control.help,
            default=float(control.default),
            min=control.limits[0],
            max=control.limits[1],
            soft_min=control.slider[0],
            soft_max=control.slider[1],
            precision=4 if name == "chromatic_aberration" else 2,
        )
    _drive_lens(data)


def _drive_lens(data: Any) -> None:
    drivers = DRIVERS
    if (profile := profile_on(data)) and profile.focal_scales:
        look_up(data, FOCAL_SCALE, "lfl", np.array(profile.rows)[:, 0], np.array(profile.focal_scales))
        drivers = lens_drivers(f"{FOCAL_SCALE} * {_THIN_LENS}")
    for target, expression in drivers.items():
        drive(data, target, expression)


def _source(data: Any, name: str) -> str:
    return path(FOLLOWED[name] if name in FOLLOWED and FOLLOWED[name] in data else name)


def connect_focus(data: Any) -> None:
    """Point the drivers at the focus object's depth if the camera holds one, and else at the controls."""
    for curve in data.animation_data.drivers if data.animation_data else ():
        for name, stand_in in FOLLOWED.items():
            variable = curve.driver.variables.get(name)
            if variable and variable.targets[0].data_path in (path(name), path(stand_in)):
                variable.targets[0].data_path = _source(data, name)
    data.update_tag()


def stop_following(data: Any) -> None:
    if FOLLOWED["focus_m"] in data:
        remove_properties(data, *FOLLOWED.values())
        connect_focus(data)


def remove_properties(data: Any, *names: str) -> None:
    keys.clear(data, list(map(path, names)))
    for name in names:
        data.pop(name, None)
    # Else the evaluated camera keeps the earlier list of drivers, and the last of those that stay stands still.
    data.update_tag()


def remove_controls(data: Any) -> None:
    remove_properties(data, DRIVEN_FOCUS, *FOLLOWED.values())
    free_shifts(data)
    remove_twin(data)
    keys.clear(data, DRIVERS)
    set_distortion(data, None)
    remove_properties(data, *CONTROLS)


def remove_twin(data: Any) -> None:
    if TWIN in data:
        free_shifts(data)
        names = [name for name in data.keys() if re.fullmatch(r"twin_(column|\w+_wide|\w+_long)", name)]  # noqa: SIM118
        remove_properties(data, *names, TWIN)


def twin_value(name: str) -> str:
    """The expression for a measured lens's `cfl`, or its principal point's `x` or `y`, in mm."""
    return f"lerp(twin_{name}_wide, twin_{name}_long, twin_column - floor(twin_column))"


def shift_per_mm(data: Any) -> Floats:
    """The lens shift that moves the principal point right and down by 1 mm."""
    return np.array([-1, 1]) / (data.sensor_height if data.sensor_fit == "VERTICAL" else data.sensor_width)


def set_distortion(data: Any, profile: LensProfile | None) -> None:
    """The table stays on the camera, so that distortion follows a zoom that the artist edits."""
    was_scaled = FOCAL_SCALES in data
    remove_properties(data, DISTORTION, FOCAL_SCALES, FOCAL_SCALE, *KEYED_DISTORTION)
    if is_fisheye(data):
        del data[MODEL]
    if profile:
        if not profile.model.perspective:
            data[MODEL] = profile.model.name
        data[DISTORTION] = [float(cell) for row in profile.rows for cell in row]
        if profile.focal_scales:
            data[FOCAL_SCALES] = list(map(float, profile.focal_scales))
    if (was_scaled or FOCAL_SCALES in data) and keys.drivers(data, DRIVERS):
        _drive_lens(data)
    data.update_tag()


def is_fisheye(data: Any) -> bool:
    return bool(data.get(MODEL) == OPENCV_FISHEYE.name)


def profile_on(data: Any) -> LensProfile | None:
    if DISTORTION not in data:
        return None
    rows: Any = tuple(map(tuple, np.reshape(list(data[DISTORTION]), (-1, 5))))
    projection = "fisheye" if is_fisheye(data) else RECTILINEAR
    return LensProfile("", "", 0, 0, rows, tuple(data.get(FOCAL_SCALES, ())), projection)


def focal_scale_at(data: Any, lfl_mm: float) -> float:
    return float(profile.focal_scale(lfl_mm)) if (profile := profile_on(data)) else 1.0


def add_keyed_distortion(data: Any) -> tuple[str, ...]:
    for name in KEYED_DISTORTION:
        data[name] = 0.0
        data.id_properties_ui(name).update(
            description="Distortion, as OpenCV defines it", precision=4, step=0.1
        )
    return KEYED_DISTORTION


def has_keyed_distortion(data: Any) -> bool:
    return all(name in data for name in KEYED_DISTORTION)


def distortion_at(data: Any, lfl_mm: float) -> Floats:
    if has_keyed_distortion(data):
        return np.array([decimal(data[name]) for name in KEYED_DISTORTION])
    return profile.coefficients(lfl_mm) if (profile := profile_on(data)) else np.zeros(4)


def free_shifts(data: Any) -> None:
    """Leave the camera with its own shift alone."""
    if _DECENTRING[0] in data:
        for shift in SHIFTS:
            data.driver_remove(shift)
            setattr(data, shift, data[f"own_{shift}"])
            for curve in keys.curves(data, [path(f"own_{shift}")]):
                curve.data_path = shift
        keys.clear(data, list(map(path, CENTRE)))
        for name in _DECENTRING:
            del data[name]


def decentre(data: Any, centre: Floats, wander: Floats) -> None:
    """Add `centre` + `wander` · ln(LFL), in units of lens shift, and a twin's offset to the camera's own shift."""
    free_shifts(data)
    if not (centre.any() or wander.any() or TWIN in data):
        return
    for axis, shift, offset, drift in zip("xy", SHIFTS, centre.tolist(), wander.tolist(), strict=True):
        data[f"own_{shift}"], data[f"centre_{axis}"], data[f"wander_{axis}"] = (
            getattr(data, shift),
            offset,
            drift,
        )
        for curve in keys.curves(data, [shift]):
            curve.data_path = path(f"own_{shift}")
        measured = f" + {twin_value(axis)} * {shift_per_mm(data)[SHIFTS.index(shift)]:.9g}" * (TWIN in data)
        drive(data, shift, f"own_{shift} + centre_{axis} + wander_{axis} * log(lfl){measured}")


def drive(data: Any, target: str, expression: str) -> Any:
    """Drive a property by an expression of the rig's ID properties. Returns the driver's F-curve."""
    keys.clear(data, [target])
    curve = data.driver_add(target)
    curve.keyframe_points.clear()
    for name in dict.fromkeys(re.findall(r"\w+", expression)):
        if name in (*CONTROLS, *_DECENTRING, FOCAL_SCALE) or name.startswith("twin_"):
            variable = curve.driver.variables.new()
            variable.name = name
            source = variable.targets[0]
            source.id_type, source.id, source.data_path = "CAMERA", data, _source(data, name)
    curve.driver.expression = expression
    return curve


def look_up(data: Any, name: str, expression: str, places: Floats, values: Floats) -> None:
    """A property that is the broken line through `places` and `values`, read at `expression`."""
    data[name] = 0.0
    curve = drive(data, path(name), expression)
    curve.data_path = keys.ordered(curve.data_path)
    for modifier in list(curve.modifiers):
        curve.modifiers.remove(modifier)
    curve.extrapolation = "CONSTANT"
    curve.keyframe_points.add(len(places))
    curve.keyframe_points.foreach_set("co", np.column_stack([places, values]).astype(np.float32).ravel())
    curve.keyframe_points.foreach_set("interpolation", [_LINEAR] * len(places))
    curve.update()
