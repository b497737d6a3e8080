"""The entry point of every installed tool. pip gives a plain script a first line that a space in the path breaks."""

import os
import runpy
import sys


def main() -> None:
    programs, name = os.path.split(os.path.realpath(sys.argv[0]))
    tool = os.path.join(os.path.dirname(programs), "share/voxfuse/bin", name)
    if not os.path.exists(tool):  # An editable install leaves the tools in the checkout.
        tool = os.path.normpath(os.path.join(__file__, "../../../../bin", name))
    runpy.run_path(tool, run_name="__main__")
