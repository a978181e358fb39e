"""A rolling shutter's projection as the manual defines it, with OpenCV alone."""

import cv2
import numpy as np


def row_pose(label, row):
    share = np.clip(2 * row / label["HW"][0] - 1, -1, 1)
    middle, edge = label["T"], label["T_top" if share < 0 else "T_bottom"]
    turn = cv2.Rodrigues(middle[:3, :3].T @ edge[:3, :3])[0]
    T = middle + abs(share) * (edge - middle)
    T[:3, :3] = middle[:3, :3] @ cv2.Rodrigues(abs(share) * turn)[0]
    return T


def lens_projection(label, local):
    lens = cv2.fisheye if label.get("model") == "OPENCV_FISHEYE" else cv2
    points = np.reshape(local, (-1, 1, 3))
    return lens.projectPoints(points, np.zeros(3), np.zeros(3), label["K"], label["distortion"])[0][:, 0]


def row_projection(label, point):
    """The pixel of a world point, or of a function that gives it at a time in frames from the frame's own."""
    pixel = label["HW"][::-1] / 2
    for _ in range(200):
        time = (np.clip(pixel[1] / label["HW"][0], 0, 1) - 0.5) * label["readout"]
        place = point(time) if callable(point) else point
        last, pixel = (
            pixel,
            lens_projection(label, (np.linalg.inv(row_pose(label, pixel[1])) @ [*place, 1])[:3])[0],
        )
        if abs(pixel[1] - last[1]) < 1e-6:
            return pixel
    raise AssertionError("the point outruns the readout")
