"""The one error that reaches users as a message, and lists and counts for messages."""

from collections.abc import Sequence


class InfluxError(Exception):
    """A fault in the input or the set-up. Its text is one line that names the cause and the way out."""


def name_list(names: Sequence[str], most: int = 4) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
