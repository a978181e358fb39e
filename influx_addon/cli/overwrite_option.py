"""`--overwrite`, which every command that writes has. `io.outputs` holds the rule."""

from argparse import ArgumentParser


def add_overwrite(*parsers: ArgumentParser) -> None:
    for parser in parsers:
        parser.add_argument(
            "--overwrite",
            action="store_true",
            help="also replace what is not this command's own output; an input is never replaced",
        )
