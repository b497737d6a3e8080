"""Classical speaker verification in Kaldi's shape. `voxfuse.load` opens a trained system."""

import os
from typing import TYPE_CHECKING

from voxfuse.errors import InputError

if TYPE_CHECKING:
    from voxfuse.system.trained import System

__all__ = ["InputError", "load"]
__version__ = "0.2.0"


def load(folder: str | os.PathLike[str], *, run_own_stages: bool = False) -> "System":
    """The trained system in the --exp folder of a finished recipe, which is only ever read.

    A system may hold programs of whoever trained it. They are run only with `run_own_stages`.
    """
    from voxfuse.system.loading import load_system  # Every tool imports this file, and few need that one.

    return load_system(os.path.abspath(folder), run_own_stages)
