#!/usr/bin/env python3
"""Run a command so that Ctrl-C ends it. A script's background jobs ignore Ctrl-C, and bash 3.2 cannot undo that.

Usage: utils/interruptible.py <command>... &
"""

import os
import signal
import sys

for number in signal.SIGINT, signal.SIGQUIT, signal.SIGPIPE, signal.SIGXFSZ:  # Python ignores the last two itself.
    signal.signal(number, signal.SIG_DFL)
try:
    os.execvp(sys.argv[1], sys.argv[1:])
except OSError as error:
    sys.exit(f"ERROR (interruptible.py) cannot run {sys.argv[1]}: {error.strerror}")
