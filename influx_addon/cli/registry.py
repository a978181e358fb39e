"""How a command is declared and run, and the options that commands share."""

import sys
from argparse import ArgumentParser, Namespace
from importlib import import_module
from pathlib import Path
from typing import Any

from ..errors import InfluxError
from ..io.outputs import direct_path
from .terminal import PlainProgress

IS_EXTENSION = (Path(__file__).parents[1] / "blender_manifest.toml").is_file()
"""The extension holds only the modules that Blender's own Python can run."""


def add_command(
    commands: Any, name: str, handler: str, summary: str, *, writes: bool = True
) -> ArgumentParser:
    """`handler` is `module.function` in `cli.commands`, and takes the arguments and a progress.

    It is imported only when its command runs, so that `--help` loads nothing heavy.
    """
    parser = commands.add_parser(name, help=summary)
    parser.set_defaults(handler=handler)
    if writes:
        parser.add_argument(
            "--overwrite",
            action="store_true",
            help="also replace what is not this command's own output; an input is never replaced",
        )
    return parser


def add_group(commands: Any, name: str, summary: str) -> Any:
    """A command whose actions are commands of their own."""
    return commands.add_parser(name, help=summary).add_subparsers(
        dest="action", required=True, metavar="ACTION"
    )


def refuse_in_extension(name: str) -> None:
    if IS_EXTENSION:
        raise InfluxError(
            f"{name} does not run inside Blender. Use the influx-rig command, which is installed separately."
        )


def run_command(arguments: Namespace) -> None:
    for option in ("out", "plot", "save_blend"):
        if path := getattr(arguments, option, None):
            setattr(arguments, option, direct_path(path))
    module, function = arguments.handler.split(".")
    progress = PlainProgress(sys.stderr)
    try:
        getattr(import_module(f".commands.{module}", __package__), function)(arguments, progress)
    finally:
        progress.end_line()


def add_path(parser: ArgumentParser, name: str, metavar: str, summary: str, **options: Any) -> None:
    parser.add_argument(name, metavar=metavar, help=summary, **{"type": Path, **options})


def add_overrides(parser: ArgumentParser, summary: str) -> None:
    parser.add_argument(
        "--set", action="append", default=[], dest="overrides", metavar="KEY=VALUE", help=summary
    )


def add_render_options(parser: ArgumentParser, scene: str | None, preset: str = "influx-synth") -> None:
    """`scene` and `preset` are the defaults. With no `scene`, the command takes none."""
    if scene:
        parser.add_argument(
            "scene",
            nargs="?",
            default=scene,
            metavar="SCENE",
            help="a .blend, glTF, USD, OBJ, FBX, PLY, STL or Alembic file, or the built-in world indoors, "
            "nature, street or warehouse (default: %(default)s)",
        )
    parser.add_argument(
        "--preset", default=preset, metavar="NAME|FILE", help="the settings (default: %(default)s)"
    )
    add_overrides(parser, "change one setting, such as video.frames=48; the value is YAML")
    parser.add_argument("--seed", type=int, metavar="N", help="fixes every random draw (default: 0)")
    add_path(parser, "--out", "DIR", "the folder to write to", required=True)


def preset_overrides(arguments: Namespace) -> list[str]:
    """Those of `--set` and `--seed`."""
    return [*arguments.overrides, *([] if arguments.seed is None else [f"video.seed={arguments.seed}"])]
