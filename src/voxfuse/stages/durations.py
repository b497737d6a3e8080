"""The seconds of speech behind each trial, for fusion with duration terms."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from voxfuse.arrays import Matrix
from voxfuse.errors import InputError
from voxfuse.io.text import read_map
from voxfuse.io.trials import Trials


def read_seconds(name: str) -> dict[str, float]:
    seconds = {}
    for key, text in read_map(name).items():
        try:
            seconds[key] = float(text)
        except ValueError:
            seconds[key] = math.nan
        if not 0 <= seconds[key] < math.inf:
            raise InputError(f"{name}: {key}: expected a number of seconds, got '{text}'")
    return seconds


def seconds_by_trial(trials: Trials, of_model: dict[str, float], of_test: dict[str, float]) -> Matrix:
    """Shape (trials, 2): the model's seconds, then the test's."""
    return np.column_stack([trials.models.map(of_model.__getitem__), trials.tests.map(of_test.__getitem__)])


@dataclass(frozen=True)
class DurationOptions:
    model_seconds: Annotated[str, "File of each model's seconds of speech, from measure-speech"] = ""
    test_seconds: Annotated[str, "File of each test's seconds of speech"] = ""

    def of(self, trials: Trials) -> Matrix | None:
        if bool(self.model_seconds) != bool(self.test_seconds):
            raise InputError("--model-seconds and --test-seconds go together")
        if not self.model_seconds:
            return None
        of_model, of_test = read_seconds(self.model_seconds), read_seconds(self.test_seconds)
        trials.require("model", of_model, self.model_seconds)
        trials.require("test", of_test, self.test_seconds)
        return seconds_by_trial(trials, of_model, of_test)
