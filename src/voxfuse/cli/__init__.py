"""What every tool shares: options, logging, progress, thread limits and the exit status."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from voxfuse.cli.meter import progress

from voxfuse.errors import InputError
from voxfuse.io.arguments import HelpWanted, UsageError, help_text, parse
from voxfuse.io.messages import log, warn

__all__ = ["log", "progress", "run", "warn"]

# Launchers only reserve cores, and BLAS would take the whole machine. It reads these as numpy loads.
for _variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
    os.environ[_variable] = "1"

# Importing makes many objects and little garbage, and searching for it would take a tenth of a tool's start.
gc.set_threshold(100_000)

# Freeing one large block makes glibc keep memory of that size for reuse. Otherwise each recording's arrays
# would come fresh from the system, and their page faults cost as much as a front end's arithmetic.
bytes(31 << 20)


def run(main: Callable[..., str | None], wraps_command: bool = False) -> NoReturn:
    """Call `main` with the command line, log the summary that it returns, and exit.

    Its positional parameters are the tool's arguments, and its keyword-only ones the options. The
    docstring of its file is the help. With `wraps_command`, options end at the first argument.
    """
    # Unwinding removes the temporary files of unfinished outputs.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        summary = _call(main, wraps_command)
        sys.stdout.flush()
    except UsageError as error:
        print(help_text(main) + "\n", file=sys.stderr)
        _fail(str(error))
    except InputError as error:
        _fail(str(error))
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        _fail("out of memory")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    if summary:
        log(summary)
    os._exit(0)  # Every output is closed, and tearing the interpreter down takes a tenth of a short job's time.


def _call(main: Callable[..., str | None], wraps_command: bool) -> str | None:
    try:
        positional, keywords = parse(main, sys.argv[1:], wraps_command)
    except HelpWanted:
        print(help_text(main))
        return None
    return main(*positional, **keywords)


def _fail(message: str) -> NoReturn:
    log(message, level="ERROR")
    sys.exit(1)
