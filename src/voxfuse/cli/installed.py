"""The entry point of every installed tool. pip gives a plain script a first line that a space in the path breaks."""

import os
import runpy
import sys


def main() -> None:
    programs, name = os.path.split(os.path.realpath(sys.argv[0]))
    runpy.run_path(os.path.join(os.path.dirname(programs), "share/voxfuse/bin", name), run_name="__main__")
