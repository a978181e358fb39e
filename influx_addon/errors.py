"""The one error that reaches users as a message, and lists of names for messages."""

from collections.abc import Sequence


class InfluxError(Exception):
    """A fault in the input or the set-up. Its text is one line that names the cause and the way out."""


def name_list(names: Sequence[str]) -> str:
    return ", ".join(names[:4]) + (f" and {len(names) - 4} more" if len(names) > 4 else "")
