"""The trajectories of the TUM RGB-D benchmark: the optical centre's pose in the world, with OpenCV's axes."""

from .track import CameraTrack, quaternion


def tum_text(track: CameraTrack) -> str:
    lines = ["# timestamp tx ty tz qx qy qz qw"]
    for index, (position, rotation) in enumerate(zip(track.position_m, track.rotation, strict=True)):
        w, *axis = quaternion(rotation)
        lines.append(" ".join(f"{value:.9f}" for value in (index / track.fps, *position, *axis, w)))
    return "\n".join(lines) + "\n"
