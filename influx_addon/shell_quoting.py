"""A command's words as a line to paste into a shell."""

import os
import re
import shlex
from collections.abc import Sequence
from typing import Literal

from .errors import InfluxError

Shell = Literal["sh", "PowerShell", "cmd"]

USUAL_SHELL: Shell = "PowerShell" if os.name == "nt" else "sh"
_BARE = re.compile(r"[\w./\\:=-]+", re.ASCII)
_MAX_CHARACTERS = {"cmd": 8191, "PowerShell": 32000}
_WAY_OUT = "Export the settings as a preset, and name that file with --preset."


def join_for(shell: Shell, words: Sequence[str]) -> str:
    """The line that hands the program `words[0]` exactly the other words."""
    if shell == "sh":
        return shlex.join(words)
    for word in words:
        # No spelling of these reaches the program alike in cmd, PowerShell 5 and PowerShell 7.
        if re.search(r'["\x00-\x1f]', word):
            raise InfluxError(
                f"{shell} cannot pass on the double quote or line break in {word!r}. {_WAY_OUT}"
            )
    quote = _for_cmd if shell == "cmd" else _for_powershell
    line = " ".join(word if _BARE.fullmatch(word) else quote(word) for word in words)
    if len(line) > _MAX_CHARACTERS[shell]:
        raise InfluxError(f"The command has {len(line):,} characters, more than {shell} takes. {_WAY_OUT}")
    # Without the call operator, PowerShell takes a quoted program for a string.
    return f"& {line}" if line.startswith("'") else line


def _for_powershell(word: str) -> str:
    # Typographic apostrophes end a string too.
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"


def _for_cmd(word: str) -> str:
    # cmd expands %NAME% even within quotes, but knows no %"NAME"%. A backslash would escape the quote after it.
    return "%".join('"' + re.sub(r"\\+$", r"\g<0>\g<0>", piece) + '"' for piece in word.split("%"))
