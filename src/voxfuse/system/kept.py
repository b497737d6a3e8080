"""What `steps/verify.sh --out` keeps: each front end's features, each scorer's scores, and the final scores."""

import contextlib
import itertools
import os
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from voxfuse.arrays import Vector
from voxfuse.io.recordings import Recording
from voxfuse.io.tables import InMemory
from voxfuse.io.text import numbered_lines, write_lines
from voxfuse.io.trials import Trials, read_scores, write_scores
from voxfuse.io.writer import TableWriter, write_table
from voxfuse.system.examining import Examination, Examiner
from voxfuse.system.manifest import check_name
from voxfuse.system.program import Phase
from voxfuse.system.trained import System
from voxfuse.system.verdicts import WHOLE, Results, Voice

_VOICES, _NOTES = "voices", "notes"
_RATIOS = "ratios.txt"  # Of logarithms, with 0 for a ratio that is withheld.
_WRITTEN = "work/written"


class KeptResults:
    def __init__(self, system: System, folder: str, features: bool) -> None:
        self._system, self._folder = system, os.path.abspath(folder)
        program = system.program
        recordings = program.steps_of(Phase.QUESTIONED_RECORDING)
        self._features = [step.output for step in recordings if features and step.output.startswith("feats/")]
        self._raw_scores = system.part_scores
        self._names = [*self._features, *self._raw_scores, _VOICES, _NOTES, _RATIOS, program.final]
        listing = self._path(_WRITTEN)
        earlier = [name for _, name in numbered_lines(listing)] if os.path.exists(listing) else []
        for name in *earlier, *self._names:  # An earlier run's files would pass for this one's.
            check_name(name)
            Path(self._path(name)).parent.mkdir(parents=True, exist_ok=True)
            Path(self._path(name)).unlink(missing_ok=True)
        write_lines(listing, self._names)

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, name)

    def _archive(self, scp: str) -> str:
        return self._path(scp).removesuffix(".scp") + ".ark"

    def score(self, examiner: Examiner, recordings: Iterable[Recording], trials: Trials) -> Results:
        raw = {name: np.full(len(trials), -np.inf) for name in self._raw_scores}
        writers: dict[str, TableWriter] = {}
        with contextlib.ExitStack() as files:

            def keep(examination: Examination, rows: Vector) -> None:
                for name, scores in raw.items():
                    scores[rows] = examination.part_scores(name)[examination.best]
                for name in self._features:
                    if isinstance(table := examination.batch.values.get(name), InMemory):
                        if name not in writers:
                            writers[name] = files.enter_context(write_table(f"ark:{self._archive(name)}"))
                        for key, array in table.items():
                            writers[name][key] = array

            results = examiner.score(recordings, trials, [*self._features, *raw], keep)
        for name, writer in writers.items():  # An `ark,scp:` specifier could not take a folder with a comma.
            write_lines(self._path(name), (f"{key} {self._archive(name)}:{at}" for key, at in writer.places.items()))
        tests, names = trials.tests.strings(), [voice.name or WHOLE for voice in results.voices]
        voices = dict(zip(zip(tests, names, strict=True), results.voices, strict=True))
        rows = ([*pair, voice.seconds, *itertools.chain(*voice.times)] for pair, voice in voices.items())
        write_lines(self._path(_VOICES), sorted(" ".join(map(str, row)) for row in rows))
        columns = trials.models.strings(), tests, results.log_ratios.tolist(), names, results.notes
        write_lines(self._path(_NOTES), (" ".join(map(str, row)) for row in zip(*columns, strict=True)))
        raw[_RATIOS] = np.nan_to_num(results.log_ratios)
        for name, scores in {**raw, self._system.program.final: results.scores}.items():
            write_scores(self._path(name), trials, scores)
        return results

    def join(self, parts: list[str]) -> Results:
        """From the folders in which jobs kept their shares."""
        for name in self._names:
            files = [path for part in parts if os.path.exists(path := os.path.join(part, name))]
            if files:
                write_lines(self._path(name), sorted(line for file in files for _, line in numbered_lines(file)))
        trials, scores = read_scores(self._path(self._system.program.final))
        voices = {}
        for _, line in numbered_lines(self._path(_VOICES)):
            test, name, seconds, *edges = line.split()
            times = tuple(zip(map(float, edges[::2]), map(float, edges[1::2]), strict=True))
            voices[test, name] = Voice(name.removeprefix(WHOLE), float(seconds), times)
        results = Results.empty(trials)._replace(scores=scores)
        for row, (_, line) in enumerate(numbered_lines(self._path(_NOTES))):  # It is sorted as the scores are.
            _, test, ratio, name, *note = line.split(maxsplit=4)
            results.log_ratios[row], results.notes[row] = float(ratio), sys.intern("".join(note))
            results.voices[row] = voices[test, name]
        return results
