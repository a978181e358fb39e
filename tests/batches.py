"""Tiny recipes, the command that runs them, and a dataset's bytes."""

import os
import subprocess
import sys
from pathlib import Path

from influx_addon.io.locking import locked

CHECKOUT = Path(__file__).parents[1]
TINY = """
set:
  video: {frames: %d, width: 32, height: 18}
  render: {samples: 1, denoise: no, device: cpu}
"""


def write_recipe(path, text, frames=3):
    path.write_text(TINY % frames + text)
    return path


def start(*arguments, variables=None):
    """`influx-rig batch` as a process."""
    return subprocess.Popen(
        [sys.executable, "-m", "influx_addon", "batch", *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": str(CHECKOUT), **(variables or {})},
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process, timeout_s=300):
    """The exit status and the messages."""
    try:
        messages = process.communicate(timeout=timeout_s)[1]
    finally:
        process.kill()
    return process.returncode, messages


def batch(*arguments, **options):
    return finish(start(*arguments, **options))


def contents(root, pattern="*"):
    """Every file's bytes, hidden ones too."""
    return {
        path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob(pattern) if path.is_file()
    }


def differing(root, reference):
    ours, theirs = contents(root), contents(reference)
    return sorted(name for name in ours | theirs if ours.get(name) != theirs.get(name))


def held_back(root, video):
    """Take the lock that a video's worker waits for, so that no run on `root` can end within the block."""
    return locked(root / ".batch" / "locks", video.replace("/", "."))


def images(root):
    """The frames under a dataset, finished or not."""
    return [
        name
        for _, _, names in os.walk(root)
        for name in names
        if name.startswith("Image_") and ".png" in name
    ]


def assert_partitions_hold_whole_videos(root, frames):
    """As the paper's reader sees them: each visible folder of a partition has all its images and sidecars."""
    for video in root.glob("[!.]*/[!.]*/"):
        assert [len(list(video.glob(files))) for files in ("Image/[!.]*.png", "camview/[!.]*.npz")] == [
            frames
        ] * 2
