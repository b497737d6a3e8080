"""The people and conditions behind a trial list, for results and for cross-validation."""

import os
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from voxfuse.arrays import Vector
from voxfuse.io.kaldi_form import with_people_as_speakers
from voxfuse.io.text import read_map
from voxfuse.io.trials import Trials
from voxfuse.scores.bootstrap import People


def people_of_tests(utt2spk: str) -> dict[str, str]:
    """Where each test is its own speaker so as to sort as Kaldi wants, the utt2person beside it names the people."""
    tables = {"utt2spk": read_map(utt2spk) if utt2spk else {}}
    if utt2spk and os.path.isfile(utt2person := os.path.join(os.path.dirname(utt2spk), "utt2person")):
        tables["utt2person"] = read_map(utt2person)
    return with_people_as_speakers(tables)["utt2spk"]


@dataclass(frozen=True)
class PeopleOptions:
    model2spk: Annotated[str, "File of the person behind each model"] = ""
    utt2spk: Annotated[str, "File of the person who speaks each test"] = ""

    def of(self, trials: Trials) -> People:
        """Target trials fill the files' gaps: a test's person is its target's, and models that share one are one."""
        of_model, of_test = read_map(self.model2spk) if self.model2spk else {}, people_of_tests(self.utt2spk)
        same_as: dict[str, str] = {}

        def root(person: str) -> str:
            while person in same_as:
                person = same_as[person]
            return person

        owner: dict[str, str] = {}
        for model, test, _ in trials.where(trials.labels()).rows():
            person = of_model.get(model, model)
            first, second = sorted([root(person), root(owner.setdefault(test, person))])
            if first != second:
                same_as[second] = first
        models = [root(of_model.get(name, name)) for name in trials.models.names]
        tests = [root(owner.get(name) or of_test.get(name, name)) for name in trials.tests.names]
        numbers = np.unique(models + tests, return_inverse=True)[1]
        return People(numbers[: len(models)][trials.models.codes], numbers[len(models) :][trials.tests.codes])


def read_conditions(utt2condition: str, trials: Trials) -> Vector | None:
    """Each trial's condition, which is its test's."""
    if not utt2condition:
        return None
    table = read_map(utt2condition, fields=None)
    trials.require("test", table, utt2condition)
    return trials.tests.map(table.__getitem__)
