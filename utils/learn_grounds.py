#!/usr/bin/env python3
"""Learn a trained system's grounds from its development set, or borrow those of a system that scores alike.

Usage: utils/learn_grounds.py [options] <manifest> <grounds-out>
See also: steps/learn_conditions.sh
"""

import functools
import os
from typing import Annotated

from voxfuse.cli import progress, run, warn

import voxfuse
from voxfuse.io.validation import read_data_dir
from voxfuse.options import AT_LEAST_ONE
from voxfuse.system.development import TooLittleDevelopment, score_development
from voxfuse.system.grounds import Grounds, folder_of, read_grounds, write_grounds
from voxfuse.system.learning import learn_grounds
from voxfuse.system.manifest import read_manifest


def main(
    manifest: str,
    output: str,
    *,
    known: Annotated[str, "The development set's enrolment directory"] = "",
    questioned: Annotated[str, "Its test directory"] = "",
    borrow: Annotated[str, "Instead of those: another system's fusion/grounds.ark"] = "",
    nj: Annotated[int, "Processes to share the work", AT_LEAST_ONE] = 1,
) -> None:
    exp, grounds = os.path.dirname(os.path.abspath(manifest)), Grounds([], {})
    if borrow:
        if not (borrowed := read_grounds(folder_of(borrow))):
            warn(
                f"every ratio will be withheld, until the recipe of {folder_of(borrow)} is run again with this release"
            )
        grounds = borrowed or grounds
    elif not read_manifest(manifest).unusable:
        load = functools.partial(voxfuse.load, exp, run_own_stages=True)
        try:
            scored = score_development(load, read_data_dir(known), read_data_dir(questioned), nj, progress)
            grounds = learn_grounds(scored)
        except TooLittleDevelopment as error:
            warn(f"every ratio will be withheld, since the development set is too small: {error}")
    write_grounds(output, exp, grounds)


run(main)
