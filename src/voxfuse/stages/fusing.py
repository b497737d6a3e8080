"""Combining systems' scores, by fixed weights or by a model that knows which systems it was trained on."""

import functools
import operator
import os
import re
from collections import Counter
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from voxfuse.arrays import Matrix, Vector
from voxfuse.errors import InputError, located
from voxfuse.io.messages import warn
from voxfuse.io.models import read_fusion
from voxfuse.io.streams import is_pipe
from voxfuse.options import Range
from voxfuse.scores.fusion import weighted_sum


def input_names(files: list[str]) -> tuple[str, ...]:
    """What tells each score file's path from the others', or nothing if there is no telling.

    So dev/gmm.txt and dev/svm.txt are 'gmm' and 'svm', as are gmm/eval.txt and svm/eval.txt.
    """
    if any(is_pipe(file) or file == "-" or file.startswith("/dev/") for file in files):
        return ()
    paths = [Counter(re.findall(r"[^\W_]+", os.path.abspath(file))) for file in files]
    common = functools.reduce(operator.and_, paths)
    names = tuple("_".join(path - common) or "_" for path in paths)
    return names if len(set(names)) == len(names) > 1 else ()


def _check_order(model: str, trained: tuple[str, ...], given: tuple[str, ...]) -> None:
    """A file is out of place if its name has more in common with another of the model's inputs than with its own."""
    if len(trained) != len(given) or trained == given:
        return
    recognised = True
    for place, name in enumerate(given):
        shared = [len(set(name.split("_")) & set(known.split("_"))) for known in trained]
        if max(shared) > shared[place]:
            raise InputError(
                f"{model} was trained on {', '.join(trained)}, in that order, but the score files are "
                f"{', '.join(given)}"
            )
        recognised &= shared.count(shared[place]) == 1
    if not recognised:
        warn(f"{model} was trained on {', '.join(trained)}; taking {', '.join(given)} for those, in that order")


@dataclass(frozen=True)
class FavourOptions:
    favour: Annotated[str, "NAME of the input NAME.txt that holds up best outside these trials' conditions"] = ""
    favour_factor: Annotated[float, "Multiply its trained weight by this, and calibrate again", Range(1, 100)] = 3

    def emphasis(self, files: list[str]) -> Vector | None:
        if not self.favour:
            return None
        is_favoured = [os.path.basename(file) == f"{self.favour}.txt" for file in files]
        if not any(is_favoured):
            raise InputError(f"--favour: no score file is called {self.favour}.txt")
        return np.where(is_favoured, self.favour_factor, 1)


@dataclass(frozen=True)
class FuseOptions:
    weights: Annotated[str, "A weight for each system, separated by commas; the default is their mean"] = ""
    model: Annotated[str, "Model from train-fusion, for the systems in the same order"] = ""

    def __post_init__(self) -> None:
        if self.weights and self.model:
            raise InputError("give --weights or --model, not both")


def parse_weights(text: str, count: int) -> Vector:
    if not text:
        return np.full(count, 1 / count)
    try:
        weights = np.array(text.split(","), float)
        if len(weights) == count and np.isfinite(weights).all():
            return weights
    except ValueError:
        pass
    raise InputError(f"--weights: expected {count} numbers, one for each score file, got '{text}'")


class Fuser:
    def __init__(self, files: list[str], options: FuseOptions) -> None:
        """`files` names the systems' scores, in the order of their columns."""
        self._name = options.model
        self._weights = parse_weights(options.weights, len(files))
        self._model = read_fusion(options.model) if options.model else None
        if self._model:
            _check_order(options.model, self._model.inputs, input_names(files))

    def __call__(self, scores: Matrix, seconds: Matrix | None) -> Vector:
        """`scores` is (trials, systems), and `seconds` is (trials, 2)."""
        if not self._model:
            return weighted_sum(scores, self._weights)
        with located(self._name):
            return self._model(scores, seconds)
