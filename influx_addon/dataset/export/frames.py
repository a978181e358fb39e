"""A video's frames as one sequence of multilayer EXRs, under the scene's frame numbers."""

from importlib.util import find_spec

import numpy as np

from ...arrays import Floats
from ...io.exr import decode_exr, encode_exr
from ...io.png import decode_own_png
from ...passes import PASSES
from ..completeness import IMAGES, LINEAR_IMAGES
from ..frame_files import frame_bytes, memory_map_pass
from ..inventory import readable
from ..sidecars import is_rigid
from .folders import Files
from .source import Source, scene_frames

_SKY_DEPTH = 1e10
"""As Cycles has it. An infinity, or the NaN outside an image circle, would spread through a compositor's filters."""


def frame_sequence(source: Source, stem: str) -> Files:
    for number, frame in zip(source.labels, scene_frames(list(source.labels.values())), strict=True):
        label, channels = source.labels[number], _colours(source, number)
        channels.setdefault("A", np.ones_like(channels["R"]))
        if (depth := _pass(source, "depth", number, ())) is not None:
            channels["depth.Z"] = np.fmin(depth, _SKY_DEPTH)
        if (normal := _pass(source, "normal", number, (3,))) is not None and is_rigid(label.T):
            world = normal @ np.swapaxes(
                label.camera.pose_at(np.arange(len(normal)) + 0.5)[..., :3, :3], -1, -2
            )
            channels |= {f"normal.{axis}": world[..., index] for index, axis in enumerate("XYZ")}
        aspect = label.K[1, 1] / label.K[0, 0]
        yield f"{stem}.{frame:04d}.exr", encode_exr(channels, "influx-rig export --to frames", aspect)


def frame_notes(source: Source) -> list[str]:
    notes, stops = [], source.video.record.get("exposure")
    if LINEAR_IMAGES not in source.video.kinds:
        notes.append(
            f"{source.name} has only PNGs, so its frames are opaque and keep their view transform, with just "
            "the sRGB curve undone. For scene-linear light, render it with render.image_format set to exr."
        )
    elif isinstance(stops, float) and stops:
        notes.append(f"{source.name} is scene-linear. Its PNGs show it at {stops:+.2f} stops.")
    if not source.has_depth:
        notes.append(f"{source.name} has no depth. To get it, render it with depth in render.passes.")
    return notes


def _colours(source: Source, number: int) -> dict[str, Floats]:
    video, label = source.video, source.labels[number]
    if LINEAR_IMAGES in video.kinds:
        with readable(video.path(LINEAR_IMAGES, number)) as path:
            channels = decode_exr(frame_bytes(path, label.size), label.size)
            return {name: channels[name] for name in "RGB" + "A" * ("A" in channels)}
    with readable(video.path(IMAGES, number)) as path:
        own = decode_own_png(frame_bytes(path, label.size), label.size)
        if own is None and not find_spec("cv2"):
            raise ValueError("another program saved it, and only the influx-rig from pip decodes such a PNG")
    levels = np.arange(256) / 255
    linear = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    pixels = linear[video.pixels(number, label) if own is None else own]
    return dict(zip("RGB", np.moveaxis(pixels, -1, 0), strict=True))


def _pass(source: Source, name: str, number: int, channels: tuple[int, ...]) -> Floats | None:
    chosen, video = PASSES[name], source.video
    if (kind := (chosen.folder, chosen.suffix)) not in video.kinds:
        return None
    with readable(video.path(kind, number)) as path:
        values = memory_map_pass(path, source.labels[number].size, channels)
    return values if video.record else chosen.from_synth(values)
