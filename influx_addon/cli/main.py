"""The list of commands, exit status and error messages."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from .. import __version__
from ..errors import InfluxError
from ..progress import STOPPED
from . import lens_parsers, video_parsers
from .columns import printable
from .registry import IS_EXTENSION, refuse_in_extension, run_command
from .terminal import use_utf8_output

_COMMANDS = (
    video_parsers.add_rendering,
    video_parsers.add_batch,
    video_parsers.add_dataset_tools,
    video_parsers.add_multicam,
    lens_parsers.add_board,
    lens_parsers.add_lut,
    lens_parsers.add_estimate,
    lens_parsers.add_score,
    lens_parsers.add_blur,
)
_EXTENSION_COMMANDS = ("render", "plan", "presets", "export")


class _Commands:
    """Hands argparse the commands that run here, and remembers the others."""

    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self._listed = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
        self.absent: set[str] = set()

    def add_parser(self, name: str, **options: Any) -> argparse.ArgumentParser:
        if name in _EXTENSION_COMMANDS or not IS_EXTENSION:
            return self._listed.add_parser(name, **options)
        self.absent.add(name)
        return argparse.ArgumentParser()


def _parser(program: str, command: str = "") -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=program,
        description="Videos with physical zoom and focus from any scene, with exact labels for every frame.",
    )
    parser.add_argument("--version", action="version", version=f"influx-rig {__version__}")
    commands = _Commands(parser)
    for add in _COMMANDS:
        add(commands)
    if command in commands.absent:
        refuse_in_extension(command)
    return parser


def main(argv: Sequence[str] | None = None, program: str = "influx-rig") -> int:
    """Run the command and return its exit status."""
    use_utf8_output()
    words = sys.argv[1:] if argv is None else argv
    try:
        arguments = _parser(program, *words[:1]).parse_args(words)
    except SystemExit as stop:
        return int(stop.code or 0)
    except InfluxError as error:
        return _fail(str(error))
    try:
        run_command(arguments)
    except InfluxError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        return _fail("Out of memory. Give a smaller input, or free some memory.")
    except KeyboardInterrupt:
        return _fail(STOPPED)
    return 0


def _fail(message: str) -> int:
    print(f"influx-rig: {printable(' '.join(message.splitlines()))}", file=sys.stderr)
    return 1


def run() -> None:
    """The console script."""
    status = main()
    if "bpy" in sys.modules:
        # bpy 4.5 can hang as Python shuts down, and takes seconds to free a large scene.
        sys.stdout.flush()
        sys.stderr.flush()
        # Blender's own temporary folder, which it would have removed. It is empty, or else it stays.
        with suppress(OSError):
            Path(sys.modules["bpy"].app.tempdir).rmdir()
        os._exit(status)
    sys.exit(status)
