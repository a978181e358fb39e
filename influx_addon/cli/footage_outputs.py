"""The output rule for the commands that read a video or a folder of photos."""

from contextlib import AbstractContextManager
from pathlib import Path

from PIL import Image

from ..dataset.footage import photo_folder
from ..io.image_sequence import BAD_IMAGE, IMAGE_SUFFIXES
from ..io.outputs import Inputs, output_files
from ..io.signatures import is_output_of


def footage_outputs(
    command: str, footage: Path, *paths: Path | None, overwrite: bool, others: Inputs = ()
) -> AbstractContextManager[None]:
    """A photo may have any name, so it is known by its content. The command's own plot is none."""
    inputs = [footage]
    if footage.is_dir():
        folder = photo_folder(footage)
        taken = [path for path in paths if path and path.is_file() and not is_output_of(path, command)]
        images = list(filter(_is_image, taken))
        inputs = [file for file in folder.iterdir() if file.is_file() and any(map(file.samefile, images))]
    return output_files(command, *paths, inputs=[*inputs, *others], overwrite=overwrite)


def _is_image(path: Path) -> bool:
    try:
        Image.open(path).close()
    except BAD_IMAGE:
        # A damaged photo is an input too.
        return path.suffix.lower() in IMAGE_SUFFIXES
    return True
