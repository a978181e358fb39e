"""A sound multi-camera dataset, worked out with plain numpy and none of the product's code.

Cameras stand in a ring and look at the origin, around which people walk in circles.
"""

import json
import zipfile
from dataclasses import dataclass
from fractions import Fraction

import av
import numpy as np
from board_pictures import REPEATABLE_X264
from PIL import Image

K = np.array([[1100.0, 0, 960], [0, 1100, 540], [0, 0, 1]])
FRAMES = 100
SPOTS = np.array([[-3, -2.5], [3, -2], [2.5, 3], [-2, 2.5], [0.5, -0.5], [-1, 1.0]])


def looking(position, target=(0, 0, 0)):
    """[R t] of a level camera."""
    forward = np.subtract(target, position) / np.linalg.norm(np.subtract(target, position))
    right = np.cross(forward, (0, 0, 1))
    right /= np.linalg.norm(right)
    R = np.array([right, np.cross(forward, right), forward])
    return np.column_stack([R, -R @ position])


def pixels(extrinsic, points):
    points = np.pad(points, [(0, 0), (0, 3 - np.shape(points)[1])])
    image = (points @ extrinsic[:, :3].T + extrinsic[:, 3]) @ K.T
    return image[:, :2] / image[:, 2:]


def sensor(id, extrinsic, K=K, size=(1920, 1080)):
    return {
        "id": id,
        "intrinsicMatrix": K.tolist(),
        "extrinsicMatrix": extrinsic.tolist(),
        "cameraMatrix": (K @ extrinsic / -7).tolist(),
        "attributes": [
            {"name": "frameWidth", "value": str(size[0])},
            {"name": "frameHeight", "value": str(size[1])},
        ],
    }


def ring(count):
    return [looking((9 * np.cos(angle), 9 * np.sin(angle), 4)) for angle in 0.3 + 1.2 * np.arange(count)]


def formula(points, lens, width, height):
    """The source of each rectified pixel index, as NVIDIA publishes it."""
    centre = np.array([width // 2, height // 2])
    offsets = np.asarray(points, float) - centre
    r2, k1 = (offsets**2).sum(axis=-1, keepdims=True), lens["k1"]
    if lens["model"] == "simple_divisional":
        with np.errstate(invalid="ignore"):
            s = np.where(
                abs(k1 * r2) < 1e-9, 1, (1 - np.sqrt(np.maximum(0, 1 - 4 * k1 * r2))) / (2 * k1 * r2)
            )
    else:
        s = 1 + k1 * r2 + lens.get("k2", 0) * r2**2
    return centre + s * offsets


def write_video(path, images, stamps=None, fps=30, pixel_format="yuv420p", **options):
    with av.open(str(path), "w") as movie:
        options = {"preset": "ultrafast", "crf": "10", **REPEATABLE_X264, **options}
        stream = movie.add_stream("libx264", fps, options=options)
        codec = stream.codec_context
        (codec.height, codec.width), codec.pix_fmt = images[0].shape[:2], pixel_format
        for stamp, image in zip(stamps or range(len(images)), images, strict=True):
            frame = av.VideoFrame.from_ndarray(image, format="rgb24")
            frame.pts, frame.time_base = stamp, 1 / Fraction(fps)
            movie.mux(stream.encode(frame))
        movie.mux(stream.encode())


def write_repeated(path, still, stamps, fps=30):
    """A long video at no cost: the key frame of `still`, and then its second frame again and again."""
    with av.open(str(still)) as source, av.open(str(path), "w") as movie:
        stream = movie.add_stream_from_template(source.streams.video[0])
        key, unchanged, *_ = map(bytes, source.demux(video=0))
        for stamp in stamps:
            packet = av.Packet(unchanged if stamp else key)
            packet.stream, packet.time_base, packet.is_keyframe = stream, 1 / Fraction(fps), stamp == 0
            packet.pts, packet.dts, packet.duration = stamp, stamp, 1
            movie.mux(packet)


@dataclass
class Dataset:
    """The files' contents, for a test to spoil before it writes them."""

    sensors: list
    truth: dict
    alignment: list
    scale: dict

    @classmethod
    def sound(cls, cameras=3, people=10):
        extrinsics, truth = ring(cameras), {str(frame): [] for frame in range(FRAMES)}
        for person in range(people):
            radius = 1.2 + 0.2 * person
            angles = person + np.arange(FRAMES) * 0.04 / radius
            feet = radius * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
            ends = [(pixels(e, feet + np.array([0, 0, 1.7])), pixels(e, feet)) for e in extrinsics]
            boxes = [
                np.hstack([np.minimum(*pair) - (25, 0), np.maximum(*pair) + np.array([25, 0])]).tolist()
                for pair in ends
            ]
            for frame, foot in enumerate(feet.tolist()):
                truth[str(frame)].append(
                    {
                        "object id": person,
                        "object type": "person",
                        "object name": f"walker {person}",
                        "3d location": foot,
                        "2d bounding box visible": {f"cam_{n:02}": box[frame] for n, box in enumerate(boxes)},
                    }
                )
        views = [*(pixels(extrinsic, SPOTS) for extrinsic in extrinsics[:2]), SPOTS * (20, -20) + (200, 160)]
        sensors = [sensor(f"cam_{n:02}", extrinsic) for n, extrinsic in enumerate(extrinsics)]
        return cls(
            sensors, truth, np.stack(views, 1).tolist(), {"pixels_per_metre": 20, "origin_m": [-10, -9]}
        )

    def observations(self, people=range(100), frames=range(FRAMES)):
        """The boxes of some people in some frames."""
        entries = (entry for frame in frames for entry in self.truth[str(frame)])
        return [entry["2d bounding box visible"] for entry in entries if entry["object id"] in people]

    def write(self, folder, still, videos=None):
        for index in range(len(self.sensors) if videos is None else videos):
            write_repeated(folder / f"cam_{index:02}.mp4", still, range(FRAMES))
        Image.new("L", (400, 340)).save(folder / "layout.png")
        (folder / "layout.json").write_text(json.dumps(self.scale))
        (folder / "alignment_data.json").write_text(json.dumps(self.alignment))
        with zipfile.ZipFile(folder / "ground_truth.zip", "w") as archive:
            archive.writestr("calibration.json", json.dumps({"sensors": self.sensors}))
            archive.writestr("ground_truth.json", json.dumps(self.truth))
        return folder
