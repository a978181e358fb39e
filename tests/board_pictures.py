"""Pictures and views of boards through a known camera, made with OpenCV alone."""

import av
import cv2
import numpy as np

from influx_addon.calibration.boards.aprilgrid import AprilGrid
from influx_addon.progress import Progress

SIZE = 480, 360
K = np.array([[500.0, 0, 245.5], [0, 500, 175.5], [0, 0, 1]])
"""With pixel centres at whole numbers."""

REPEATABLE_X264 = {"x264-params": "cpu-independent=1:threads=1"}
"""Otherwise a video's pixels depend on the machine's cores and instructions."""


class Notes(Progress):
    text = ""

    def note(self, message):
        self.text += f"{message}\n"


def turn(rng, tilt_deg=30):
    """A rotation that tilts a board by up to `tilt_deg` about each axis, and spins it in its plane."""
    tilt = cv2.Rodrigues(np.append(np.radians(tilt_deg) * rng.uniform(-1, 1, 2), 0))[0]
    return tilt @ cv2.Rodrigues(np.array([0, 0, rng.uniform(-np.pi, np.pi)]))[0]


def photograph(rotation, place=(0, 0, 150), bits=None):
    """A picture of a 5 × 4 grid whose centre lies at `place`, and the homography from its bits to pixels."""
    bits = AprilGrid(5, 4).bits() if bits is None else bits
    centred = np.array([[1, 0, -bits.shape[1] / 2], [0, 1, -bits.shape[0] / 2], [0, 0, 1]])
    to_pixels = K @ np.column_stack([rotation[:, :2], place]) @ centred
    texture = np.where(bits, 30, 220).astype(np.uint8).repeat(12, 0).repeat(12, 1)
    texel, thrice = (
        np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 12]]),
        np.array([[3, 0, 1], [0, 3, 1], [0, 0, 1]]),
    )
    large = cv2.warpPerspective(
        texture, thrice @ to_pixels @ texel, (3 * SIZE[0], 3 * SIZE[1]), borderValue=120
    )
    return cv2.resize(large, SIZE, interpolation=cv2.INTER_AREA), to_pixels


def capture(count, tilt_deg=30, seed=0):
    """Pictures from all around, many with part of the grid out of frame."""
    rng = np.random.default_rng(seed)
    return [
        photograph(turn(rng, tilt_deg), (*rng.uniform(-1, 1, 2) * [45, 30], 140))[0] for _ in range(count)
    ]


def save_photos(folder, pictures):
    folder.mkdir(exist_ok=True)
    for number, picture in enumerate(pictures):
        cv2.imwrite(str(folder / f"{number}.png"), picture)
    return folder


def save_video(path, pictures, rotation_deg=0, pixel_aspect=None):
    with av.open(str(path), "w") as movie:
        stream = movie.add_stream(
            "libx264", 24, options={"crf": "12", "preset": "ultrafast", **REPEATABLE_X264}
        )
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape
        if pixel_aspect:
            stream.codec_context.sample_aspect_ratio = pixel_aspect
        if rotation_deg:
            stream.set_display_rotation(rotation_deg)
        for picture in pictures:
            movie.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "gray")))
        movie.mux(stream.encode())
    return path
