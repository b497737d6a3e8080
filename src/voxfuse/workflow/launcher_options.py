"""A launcher's command line as Kaldi's steps write it: options on both sides of JOB=1:N, and some of Grid Engine's."""

import contextlib
import re
import sys
from collections.abc import Callable, Collection, Iterator

from voxfuse.errors import InputError
from voxfuse.io.arguments import config_settings, default_options
from voxfuse.io.messages import warn
from voxfuse.workflow.jobs import JOB_RANGE

_NEEDLESS = {"-V", "-sync"}  # We always pass the environment on, and wait.


def _options(unread: list[str], job_range: list[str]) -> Iterator[tuple[str, str | None]]:
    """Take each option's name and value off the front of `unread`, and move JOB=1:N to `job_range`."""
    while unread and unread[0] != "--":
        if not job_range and JOB_RANGE.fullmatch(unread[0]):
            job_range.append(unread.pop(0))
            continue
        if not unread[0].startswith("-"):
            return
        name, equals, value = unread.pop(0).partition("=")
        if name in ("-V", "-h", "--help") or not (equals or unread):
            yield name, None
        elif name == "-pe" and unread[1:]:  # As in `-pe smp 4`.
            unread.pop(0)
            yield "--num-threads", unread.pop(0)
        else:
            yield "--max-jobs-run" if name == "-tc" else name.replace("_", "-"), value if equals else unread.pop(0)
    del unread[:1]


def in_our_form(arguments: list[str], known: Collection[str], queues: bool) -> list[str]:
    """The same command line, with options first and each of them once. `known` are the launcher's own.

    A launcher that does not queue has no use for the options of those that do, whatever their names.
    """
    unread, job_range = list(arguments), list[str]()
    options: list[str] = []
    limits: list[int] = []
    for_sbatch: list[str] = []
    from_files: list[str] = []
    for name, value in _options(unread, job_range):
        if name == "--max-jobs-run" and re.fullmatch("[1-9][0-9]*", value or ""):
            limits.append(int(str(value)))
        elif name == "--sbatch-args" and value:
            for_sbatch.append(value)
        elif name.removeprefix("--") in known or name in ("--config", "-h", "--help") or (queues and name[1:2] == "-"):
            options.append(name if value is None else f"{name}={value}")
            if name == "--config" and value:
                with contextlib.suppress(InputError):  # Reading the options will say what is wrong with the file.
                    from_files += [text for _, key, text in config_settings(value) if key == "sbatch-args" and text]
        elif name not in _NEEDLESS and (queues or name.startswith("--")):
            warn(f"ignoring {name} {value}, which is for another kind of queue")
    if limits:
        options.append(f"--max-jobs-run={min(limits)}")
    if for_sbatch + from_files and queues:
        options.append(f"--sbatch-args={' '.join(from_files + for_sbatch)}")
    return [*options, "--", *job_range, *unread]


def rewrite_command_line(main: Callable[..., None], queues: bool) -> None:
    sys.argv[1:] = in_our_form(sys.argv[1:], default_options(main), queues)
