"""One side of a call as a wav.scp entry.

Kaldi's `segments` has no place for a side, so we write the sox command that takes it. Kaldi runs that command. We
recognise it and take the side ourselves, so sox need not be installed, and need not know the file's format.
"""

import re
import shlex

from voxfuse.io.streams import is_pipe

_OUTPUT = "-t wav -b 16 -e signed - remix"
_FROM_COMMAND = re.compile(rf"(.+\|) sox -t wav - {_OUTPUT} ([12]) \|")
_FROM_FILE = re.compile(rf"""sox ([\w@%+=:,./-]+|(?:'[^']*'|"'")+) {_OUTPUT} ([12]) \|""")


def with_side(location: str, side: int) -> str:
    source = f"{location} sox -t wav -" if is_pipe(location) else f"sox {shlex.quote(location)}"
    return f"{source} {_OUTPUT} {side + 1} |"


def split_side(location: str) -> tuple[str, int]:
    """What `with_side` was given. Any other entry has the side -1."""
    if match := _FROM_COMMAND.fullmatch(location):
        return match[1], int(match[2]) - 1
    if (match := _FROM_FILE.fullmatch(location)) and not is_pipe(path := shlex.split(match[1])[0]):
        return path, int(match[2]) - 1
    return location, -1
