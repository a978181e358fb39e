"""Arguments, exit status and error messages. Heavy modules load only once a subcommand needs them."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .. import __version__
from ..errors import InfluxError
from ..io.outputs import direct_path
from ..progress import STOPPED
from .commands import board, datasets, estimate, lut, multicam, score
from .overwrite_option import add_overwrite
from .terminal import use_utf8_output


def _parser(program: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=program,
        description="Videos with physical zoom and focus from any scene, with exact labels for every frame.",
    )
    parser.add_argument("--version", action="version", version=f"influx-rig {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    render = commands.add_parser("render", help="render a video and its labels; run it again to resume")
    plan = commands.add_parser("plan", help="write a video's labels, and no pixels")
    render_multicam = multicam.add_parser(commands)
    for command in (render, plan, render_multicam):
        command.add_argument(
            "scene",
            nargs="?",
            default=command.get_default("scene") or "indoors",
            metavar="SCENE",
            help="a .blend, glTF, USD, OBJ, FBX, PLY, STL or Alembic file, or the built-in world indoors, "
            "nature or warehouse (default: %(default)s)",
        )
    for command in (render, plan, render_multicam, board.add_parser(commands)):
        command.add_argument(
            "--preset",
            default=command.get_default("preset") or "influx-synth",
            metavar="NAME|FILE",
            help="the settings (default: %(default)s)",
        )
        command.add_argument(
            "--set",
            action="append",
            default=[],
            dest="overrides",
            metavar="KEY=VALUE",
            help="change one setting, such as video.frames=48; the value is YAML",
        )
        command.add_argument("--seed", type=int, metavar="N", help="fixes every random draw (default: 0)")
        command.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to write to")
        add_overwrite(command)
    plan.add_argument(
        "--save-blend", type=Path, metavar="FILE", help="also save the scene with its rigged camera"
    )
    presets = commands.add_parser("presets", help="list the bundled presets, or show one")
    presets.add_argument("name", nargs="?", metavar="NAME|FILE", help="print this preset with every setting")
    presets.add_argument(
        "--set",
        action="append",
        default=[],
        dest="overrides",
        metavar="KEY=VALUE",
        help="change a setting first",
    )
    presets.add_argument("--settings", action="store_true", help="describe every setting")
    _add_batch(commands.add_parser("batch", help="render a whole dataset; run it again to resume"))
    datasets.add_parsers(commands)
    score.add_parser(commands)
    lut.add_parser(commands)
    estimate.add_parser(commands)
    add_overwrite(*(commands.choices[name] for name in ("batch", "report", "export", "score", "estimate")))
    return parser


def _add_batch(batch: argparse.ArgumentParser) -> None:
    batch.add_argument("recipe", metavar="RECIPE", help="a YAML file, or tiny, influx-synth or training")
    batch.add_argument("--out", type=Path, required=True, metavar="ROOT", help="the dataset's folder")
    where = batch.add_mutually_exclusive_group()
    where.add_argument(
        "--workers", type=_count, metavar="N", help="videos at a time (default: one per GPU, or else 1)"
    )
    where.add_argument("--slurm", action="store_true", help="render as a Slurm job array, and wait for it")
    batch.add_argument("--dry-run", action="store_true", help="only estimate the hours and the disk space")
    batch.add_argument(
        "--set",
        action="append",
        default=[],
        dest="overrides",
        metavar="KEY=VALUE",
        help="change one setting in every video",
    )


def _count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1024:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 1024")
    return int(text)


def main(argv: Sequence[str] | None = None, program: str = "influx-rig") -> int:
    """Run the command and return its exit status."""
    use_utf8_output()
    try:
        arguments = _parser(program).parse_args(argv)
    except SystemExit as stop:
        return int(stop.code or 0)
    try:
        for option in ("out", "plot", "save_blend"):
            if path := getattr(arguments, option, None):
                setattr(arguments, option, direct_path(path))
        if arguments.command == "presets":
            from .commands.presets import show_presets

            show_presets(arguments)
        elif arguments.command == "batch":
            from .commands.batch import make_dataset

            make_dataset(arguments)
        elif "work" in arguments:
            arguments.work(arguments)
        elif arguments.command in datasets.COMMANDS:
            datasets.run_command(arguments)
        else:
            from .commands.videos import make_video

            make_video(arguments)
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
    print(f"influx-rig: {' '.join(message.splitlines())}", file=sys.stderr)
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
