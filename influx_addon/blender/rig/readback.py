"""Labels, read from the camera as Blender has evaluated it."""

import math
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...arrays import Floats
from ...dataset.labels import Label
from ...errors import InfluxError
from ...optics.cameras import intrinsic_matrix
from ...optics.models import MODELS, OPENCV, CameraModel
from ...optics.thin_lens import PINHOLE_F_NUMBER, lens_focal_length
from ..changes import Changes
from ..scene.keys import order_drivers
from ..scene.stand_ins import skip_skinning
from ..scene.timeline import (
    active_camera,
    decimal,
    frame_numbers,
    frame_size,
    metres_per_unit,
    pixel_aspect,
    shot_cameras,
    view_layer,
)
from .controls import CONTROLS, MODEL, distortion_at, focal_scale_at, has_controls
from .twin_drivers import twin_on

BLENDER_AXES = np.diag([1.0, -1.0, -1.0])
"""Turns OpenCV's camera axes into Blender's, and back."""

_MAX_SKEW = 2e-6


def fitted_sensor(data: Any, scene: Scene) -> tuple[float, float, float]:
    """The sensor's width and height in mm as the frame uses it, and one unit of lens shift in image widths."""
    width, height = frame_size(scene)
    shape = height / (width * pixel_aspect(scene))
    upright = data.sensor_fit == "VERTICAL" or (data.sensor_fit == "AUTO" and shape > 1)
    side = data.sensor_height if data.sensor_fit == "VERTICAL" else data.sensor_width
    return (side / shape, side, shape) if upright else (side, side * shape, 1.0)


def is_sheared(camera: Object) -> bool:
    axes = np.array(camera.matrix_world.to_3x3().normalized())
    return bool(np.abs(axes.T @ axes - np.eye(3)).max() > _MAX_SKEW)


def pose(camera: Object, unit_m: float) -> Floats:
    """T of an evaluated camera. Like Cycles, it ignores scale."""
    matrix = np.array(camera.matrix_world, float)
    if np.linalg.det(matrix[:3, :3]) <= 0:
        raise InfluxError(
            f"{camera.name} is mirrored or flattened by its scale, so no rigid pose describes it"
        )
    left, _, right = np.linalg.svd(matrix[:3, :3] / np.linalg.norm(matrix[:3, :3], axis=0))
    T = np.eye(4)
    T[:3, :3], T[:3, 3] = left @ right @ BLENDER_AXES, matrix[:3, 3] * unit_m
    return T


def read_label(scene: Scene, depsgraph: Depsgraph, camera: Object | None = None, model: str = "") -> Label:
    """The current frame's label, with the lens effects that our own render adds. `model` overrides the camera's."""
    obj = (camera or active_camera(scene)).evaluated_get(depsgraph)
    data: Any = obj.data
    if data.type != "PERSP":
        kind = data.bl_rna.properties["type"].enum_items[data.type].name.lower()
        raise InfluxError(f"{obj.name} is {kind}, which K cannot describe. Make it a perspective camera.")
    if (model := model or str(data.get(MODEL, OPENCV.name))) not in MODELS:
        raise InfluxError(f"{obj.name} has the camera model {model!r}. Choose from {', '.join(MODELS)}.")
    unit_m, (width, height), aspect = metres_per_unit(scene), frame_size(scene), pixel_aspect(scene)
    sensor_width, sensor_height, shift_unit = fitted_sensor(data, scene)
    cfl, T = data.lens, pose(obj, unit_m)
    fx = cfl * width / sensor_width
    centre_x = width / 2 - data.shift_x * shift_unit * width
    centre_y = height / 2 + data.shift_y * shift_unit * width * aspect
    focus = max(_focus_distance(data.dof, MODELS[model], T, unit_m, depsgraph), 1e-5)
    # A control is a double until a key has set it, and a label must not depend on which.
    controls = {name: decimal(data[name]) for name in CONTROLS} if has_controls(data) else {}
    if controls and (twin := twin_on(data)):
        lfl = controls["lfl"]
        (focal_scale, breathing), distortion = twin.thin_terms(lfl, focus, cfl), twin.at(lfl, focus)[3:]
    else:
        focal_scale = focal_scale_at(data, controls["lfl"]) if controls else 1.0
        breathing = controls.get("breathing", 1.0)
        lfl = _snapped(float(lens_focal_length(cfl / focal_scale, focus, breathing)), controls.get("lfl"))
        distortion = distortion_at(data, lfl)
    f_number = data.dof.aperture_fstop / unit_m * lfl / cfl if data.dof.use_dof else PINHOLE_F_NUMBER
    near, far = controls.get("near", math.nan), controls.get("far", math.nan)
    alpha = (focus - near) / (far - near) if far != near else 0.0
    if controls and math.isclose(near + (far - near) * controls["alpha"], focus, rel_tol=1e-6):
        alpha = controls["alpha"]
    return Label(
        K=intrinsic_matrix(fx, fx * aspect, centre_x, centre_y),
        T=T,
        HW=(height, width),
        distortion=distortion,
        LFL=lfl,
        CFL=cfl,
        focus_distance=focus,
        near=near,
        far=far,
        alpha=alpha,
        f_number=_snapped(f_number, controls.get("f_number")),
        scene_frame=scene.frame_current,
        sensor_mm=(sensor_width, sensor_height),
        breathing=breathing,
        chromatic_aberration=controls.get("chromatic_aberration", 0.0),
        vignetting=controls.get("vignetting", 0.0),
        iris_blades=data.dof.aperture_blades if data.dof.aperture_blades >= 3 else 0,
        shutter=controls.get("shutter", 0.0),
        focal_scale=focal_scale,
        model=model,
    )


def reading_cameras(changes: Changes, scene: Scene) -> None:
    """Make the scene ready to be stepped through for its cameras alone."""
    changes.keep_frame(scene)
    for tagged in shot_cameras(scene):
        order_drivers(changes, tagged.data)
        # Blender does not notice when a script sets a control.
        tagged.data.update_tag()
    if not any(each.parent or each.constraints for each in shot_cameras(scene)):
        skip_skinning(changes, scene)


def read_labels(scene: Scene, camera: Object | None = None) -> list[Label]:
    """The label of every frame: of one camera, or of whichever the markers make active."""
    with Changes() as changes:
        reading_cameras(changes, scene)
        labels = []
        for frame in frame_numbers(scene):
            scene.frame_set(frame)
            labels.append(read_label(scene, view_layer(scene).depsgraph, camera))
    return labels


def _focus_distance(dof: Any, model: CameraModel, T: Floats, unit_m: float, depsgraph: Depsgraph) -> float:
    if dof.focus_object is None:
        return dof.focus_distance * unit_m
    target = dof.focus_object.original.evaluated_get(depsgraph)
    matrix = target.matrix_world
    if target.pose and (bone := target.pose.bones.get(dof.focus_subtarget)):
        matrix = matrix @ bone.matrix
    return float(abs(model.depth((np.array(matrix.translation) * unit_m - T[:3, 3]) @ T[:3, :3])))


def _snapped(measured: float, control: float | None) -> float:
    """The control's own value where the camera obeys it, which spares the label a rounding error."""
    return control if control is not None and math.isclose(measured, control, rel_tol=2e-6) else measured
