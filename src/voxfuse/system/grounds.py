"""What a system learnt from its development set, and so has grounds to say: `fusion/grounds.ark`.

It is an archive of matrices. Its last key holds a hash of the rest and of the manifest that it was made for.
"""

import hashlib
import os
from typing import Literal, NamedTuple, get_args

import numpy as np

from voxfuse.arrays import Matrix
from voxfuse.errors import InputError
from voxfuse.io.tables import Table
from voxfuse.io.writer import as_stored, write_table
from voxfuse.scores.calibration import Calibration
from voxfuse.scores.familiarity import Familiar, View
from voxfuse.system import manifest

FILE = "fusion/grounds.ark"
_SEAL = "format1-"
_TRIALS = "targets", "nontargets", "cut_nontargets"  # The fields of a Calibration that have entries of their own.

# Whose scores against a reference population normalise a trial's. The model's need references that are like the
# test, and the test's need references that are like the model.
Normalised = Literal["none", "model", "test", "both"]


class Grounds(NamedTuple):
    familiar: list[Familiar]
    calibrations: dict[Normalised, Calibration]  # Empty if the development set was too small for any.
    high_target_score: float = 0.0  # One development target trial in a hundred is above it.


def why_no_ratios(system: manifest.Manifest, grounds: Grounds | None) -> str:
    """Empty if the system can give some."""
    if not system.calibrated:
        return "the system had no development set, so its score is not a likelihood ratio"
    if grounds is None:
        return "the system does not know the conditions of its development set; rerun its recipe with this release"
    if not grounds.calibrations:
        return "the system's development set was too small to support a ratio; rerun its recipe with a larger one"
    return ""


def folder_of(path: str) -> str:
    """The system that a file of grounds belongs to."""
    return os.path.dirname(os.path.dirname(os.path.abspath(path)))


def _seal(folder: str, entries: dict[str, Matrix]) -> str:
    with open(os.path.join(folder, manifest.FILE), "rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    for key, values in entries.items():
        digest.update(key.encode() + as_stored(key, values).tobytes())
    return _SEAL + digest.hexdigest()


def write_grounds(path: str, folder: str, grounds: Grounds) -> None:
    """For the system in `folder`."""
    entries = {f"calibration/{name}": np.concatenate(each[:4])[None] for name, each in grounds.calibrations.items()}
    for name, calibration in grounds.calibrations.items():
        entries |= {f"{kind}/{name}": getattr(calibration, kind)[None] for kind in _TRIALS}
    entries["high_target_score"] = np.array([[grounds.high_target_score]])
    for index, each in enumerate(grounds.familiar):
        entries[f"familiar{index}/limits"] = np.array(
            [[each.least_seconds, view.usual, view.limit] for view in each.views]
        )
        entries[f"familiar{index}/values"] = each.values
        entries |= {f"familiar{index}/whitening{number}": view.whitening for number, view in enumerate(each.views)}
    with write_table(f"ark:{path}") as output:
        for key, values in entries.items():
            output[key] = values
        output[_seal(folder, entries)] = np.zeros((0, 0))


def _calibration(entries: dict[str, Matrix], name: str) -> Calibration:
    trials = [entries.get(f"{kind}/{name}", np.zeros(0)).ravel() for kind in _TRIALS]
    return Calibration(*np.split(entries[f"calibration/{name}"].reshape(12), [4, 8, 10]), *trials)


def read_grounds(folder: str) -> Grounds | None:
    """None if the system has none, or only those of an earlier run."""
    if not all(os.path.isfile(os.path.join(folder, name)) for name in (FILE, manifest.FILE)):
        return None
    entries = dict(Table(f"ark:{os.path.abspath(folder)}/{FILE}", "matrix", uniform=False, dtype=float))
    if not entries or entries.popitem()[0] != _seal(folder, entries):
        return None
    try:
        names = [name for name in get_args(Normalised) if f"calibration/{name}" in entries]
        calibrations = {name: _calibration(entries, name) for name in names}
        lengths = [key.removesuffix("/limits") for key in entries if key.endswith("/limits")]
        familiar = []
        for length in lengths:
            limits = entries[f"{length}/limits"].reshape(-1, 3).tolist()
            views = [View(entries[f"{length}/whitening{number}"], *row[1:]) for number, row in enumerate(limits)]
            familiar.append(Familiar(limits[0][0], entries[f"{length}/values"], views))
        return Grounds(familiar, calibrations, entries["high_target_score"].item())
    except (KeyError, ValueError):
        raise InputError(f"{folder}/{FILE} is damaged; run the recipe again") from None
