"""`influx-rig blur`."""

from argparse import Namespace

from ...dataset.blur import blur_video
from ...io.outputs import output_files
from ...progress import Progress


def blur_faces(arguments: Namespace, progress: Progress) -> None:
    video, out = arguments.video, arguments.out
    with output_files("blur", out, inputs=[video], overwrite=arguments.overwrite):
        hidden, frames = blur_video(
            video, out, progress, threshold=arguments.threshold, keep_audio=arguments.keep_audio
        )
    found = f"Blurred faces in {hidden:,} of {frames:,} frames" if hidden else f"No face in {frames:,} frames"
    progress.note(f"{found}. A detector can miss one, so watch it before you share it: {out}")
