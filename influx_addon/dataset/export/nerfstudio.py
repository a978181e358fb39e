"""nerfstudio's `transforms.json`. Its cameras have y up and look along −z, and its pixel centres are ours."""

import json
from typing import Any

import numpy as np

from ...optics.ray_map import ray_map
from .folders import Files
from .points import Point, surface_points
from .source import IMAGE_FOLDER, Source

_OPENGL_AXES = np.diag([1.0, -1.0, -1.0, 1.0])
_POINTS = "points.ply"


def nerfstudio_files(source: Source, transforms_name: str) -> Files:
    source.need_poses()
    yield from source.images()
    frames, masked = [], not all(label.camera.lit_pixels().all() for label in source.labels.values())
    for number, label in source.labels.items():
        lens, name = label.camera.parameters(), source.image_name(number)
        frame = {"file_path": f"{IMAGE_FOLDER}/{name}", "w": label.size[0], "h": label.size[1]}
        frame |= {"fl_x": lens.pop("fx"), "fl_y": lens.pop("fy"), **lens}
        frame["transform_matrix"] = (label.T @ _OPENGL_AXES).tolist()
        if (edges := label.camera.T_edges) is not None:
            top, bottom = (edges @ _OPENGL_AXES).tolist()
            frame |= {
                "readout": label.readout,
                "transform_matrix_top": top,
                "transform_matrix_bottom": bottom,
            }
        if source.has_depth:
            frame["depth_file_path"] = f"depths/{name}"
            yield f"depths/{name}", _depth_png(source, number)
        if masked:
            frame["mask_path"] = f"masks/{name}"
            yield f"masks/{name}", _png(label.camera.lit_pixels().astype(np.uint8) * 255)
        frames.append(frame)
    transforms: dict[str, Any] = {"camera_model": label.model, "frames": frames}
    if points := surface_points(source):
        transforms["ply_file_path"] = _POINTS
        yield _POINTS, _ply(points)
    yield transforms_name, json.dumps(transforms, indent=1).encode()


def _depth_png(source: Source, number: int) -> bytes:
    """Planar depth, as nerfstudio takes it from any lens: whole millimetres in 16 bits, with 0 for unknown."""
    camera, depth_m = source.labels[number].camera, source.depth(number).astype(float)
    depth_mm = np.rint(1000 * (depth_m if camera.model.perspective else depth_m * ray_map(camera)[2]))
    return _png(np.where((depth_mm > 0) & (depth_mm < 2**16), depth_mm, 0).astype(np.uint16))


def _png(grey: Any) -> bytes:
    import cv2

    return cv2.imencode(".png", grey)[1].tobytes()


def _ply(points: list[Point]) -> bytes:
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(points)}"]
    header += [f"property float {axis}" for axis in "xyz"]
    header += [f"property uchar {channel}" for channel in ("red", "green", "blue")]
    rows = np.array([(point.position_m, point.colour) for point in points], "3<f4, 3u1")
    return "\n".join([*header, "end_header\n"]).encode() + rows.tobytes()
