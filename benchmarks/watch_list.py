#!/usr/bin/env python3
"""How well and how fast a list of people is searched.

The list has each evaluation speaker's first model. The calls are the evaluation's tests, less those of an enrolled
chapter. Each is searched for in the whole list, and again as an unenrolled caller, with its speaker left out.

For the timings, the list is filled up with generated people: real models with their values' signs flipped at random.
To save disk, they have no print, which is read only for a likely match, and nothing to be modelled again from.

Usage: benchmarks/watch_list.py [options] <exp-dir> <work-dir>
 e.g.: benchmarks/watch_list.py exp/custom exp/watch-list
"""

import shutil
import statistics
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from voxfuse.cli import run

import numpy as np

import voxfuse
from peers import ROOT, Cost, print_header, print_row, quoted, shell
from voxfuse.io.audio import read_audio, write_wav
from voxfuse.io.trials import Trials
from voxfuse.io.validation import read_data_dir
from voxfuse.scores.identification import of_any_voice
from voxfuse.system.audio import recordings_of
from voxfuse.system.batch import Audio
from voxfuse.system.draft import Draft
from voxfuse.system.enrolment import Source
from voxfuse.system.entries import Known, entries_of_data
from voxfuse.system.listening import PRINTS
from voxfuse.system.store import open_folder
from voxfuse.system.voices import VoiceChoice
from voxfuse.system.watch_list import editing

_PRIOR = 0.5
_LEVELS = 0.5, 0.9
_RUNS = 3
_CALL_SECONDS = 30


def enrol(system, known, folder):
    first = {known.person(model): model for model in sorted(known.spk2utt, reverse=True)}
    data = known.of_speakers(first.values())
    with editing(folder) as editor:
        editor.add(system, data.spk2utt, lambda: entries_of_data(system, data, system.intake(VoiceChoice())))
    return system.read_enrolment(str(folder))


def answers(system, enrolment, questioned):
    """For each call: whether its best match is right; and that match's posterior, with its speaker and without."""
    models = sorted(enrolment.speakers)
    people = np.array([enrolment.speakers[model].person for model in models])
    # A model is named after its chapter, and so is each test.
    tests = [key for key in questioned.utt2spk if key.rpartition("-")[0] not in models]
    tests = [key for key in tests if questioned.utt2spk[key] in people]
    examiner = system.examiner(enrolment)
    for recording in recordings_of(questioned, tests):
        found = examiner(Audio({recording.key: recording}), Trials.every(models, [recording.key]))
        scores, ratios = found.results.scores, found.results.log_ratios
        own = people == questioned.utt2spk[recording.key]
        by_voice, seconds = (
            found.by_voice,
            [enrolment.seconds[model] for model in found.by_voice.trials.models.strings()],
        )
        at_face_value = examiner.at_face_value(
            by_voice.scores, np.column_stack([seconds, [each.seconds for each in by_voice.voices]])
        )
        row = [own[scores.argmax()]]
        for listed in np.ones_like(own), ~own:
            rows, best = found.rows[listed].T, scores[listed].argmax()
            answer = of_any_voice(by_voice.log_ratios[rows], at_face_value[rows], np.arange(listed.sum()), _PRIOR)
            row.append(answer.people[best] if answer and not np.isnan(ratios[listed][best]) else np.nan)
        yield row


def print_accuracy(system, enrolment, questioned):
    right, enrolled, unenrolled = np.array(list(answers(system, enrolment, questioned))).T
    print(f"{len(enrolment.speakers)} people and {len(right)} calls. The best match is right for {right.mean():.1%}.")
    print(
        f"Its posterior is withheld for {np.isnan(enrolled).mean():.1%} of enrolled callers "
        f"and {np.isnan(unenrolled).mean():.1%} of unenrolled ones.\n"
    )
    print_header("Posterior above", "Enrolled callers named rightly", "Named wrongly", "Unenrolled callers named")
    for level in _LEVELS:
        shares = (enrolled > level) & (right == 1), (enrolled > level) & (right == 0), unenrolled > level
        print_row(level, *(f"{share.mean():.1%}" for share in shares))
    print()


def fill(system, folder, people):
    stored, rng = open_folder(str(folder)), np.random.default_rng(0)
    real = [stored.entry(name, for_modelling=False) for name in stored.records]
    draft = Draft(str(folder), system.basis, stored)
    for number in range(people - len(real)):
        entry, name = real[number % len(real)], f"generated{number:05d}"
        parts = {
            table: array if "impostors" in table else array * (2 * rng.integers(2, size=array.shape, dtype=np.int8) - 1)
            for table, array in entry.parts.items()
        }
        described = entry.recordings[0].for_scoring | {PRINTS: np.zeros((0, 0), np.float32)}
        recordings = [Known(name, f"{number:024x}", described, {}, Source(f"{name}.wav", f"{number:064x}"))]
        draft.put(replace(entry, name=name, person=name, parts=parts, recordings=recordings))
    draft.commit()


def print_times(exp, folder, questioned, people):
    calls = sorted(key for key in questioned.utt2spk if questioned.seconds([key]) >= _CALL_SECONDS)
    for name, key in ("new", calls[0]), ("call", calls[-1]):
        [recording] = recordings_of(questioned, [key])
        write_wav(str(folder / f"{name}.wav"), recording.samples[: _CALL_SECONDS * recording.rate], recording.rate)
    halves = [
        read_audio(str(folder / f"{name}.wav"))[0][: _CALL_SECONDS // 2 * recording.rate, 0] for name in ("new", "call")
    ]
    write_wav(str(folder / "two.wav"), np.concatenate(halves), recording.rate)
    steps, exp = quoted(ROOT / "steps"), quoted(Path(exp).absolute())
    commands = {
        "`identify.sh`, one 30 s call": f"{steps}/identify.sh {exp} list call.wav > best.tsv",
        "The same, with two voices": f"{steps}/identify.sh {exp} list two.wav > best.tsv",
        "`verify.sh`, the first call against all": f"{steps}/verify.sh {exp} list call.wav > all.tsv",
        "Adding a person": f"{steps}/enroll.sh --gender m {exp} new.wav list",
        "Removing one from a full shelf": f"{steps}/enroll.sh --remove generatedNUMBER {exp} list",
    }
    size = sum(file.stat().st_size for file in (folder / "list").rglob("*"))
    print_header(f"{people:,} people, in {size / 1e9:.1f} GB", "Wall", "CPU", "Memory")
    for title, command in commands.items():
        costs = []
        for number in range(_RUNS):
            costs.append(shell(command.replace("NUMBER", f"{number:05d}"), folder))
            if title.startswith("Adding"):
                shell(f"{steps}/enroll.sh --remove new {exp} list", folder)
        cpu, wall, megabytes = Cost(*map(statistics.median, zip(*costs, strict=True)))
        print_row(title, f"{wall:.2f} s", f"{cpu:.2f} s", f"{megabytes:.0f} MB")


def main(
    exp: str,
    work: str,
    *,
    people: Annotated[int, "Size of the list that is timed; 0 for no timings"] = 10000,
    accuracy: Annotated[bool, "Measure the accuracy"] = True,
    data: Annotated[str, "Folder with eval_enroll and eval_test, if not the experiment's own"] = "",
) -> None:
    system, folder = voxfuse.load(exp), Path(work).absolute()
    known, questioned = (read_data_dir(f"{data or exp + '/data'}/eval_{side}") for side in ("enroll", "test"))
    (folder / "list").mkdir(parents=True)
    try:
        enrolment = enrol(system, known, folder / "list")
        if accuracy:
            print_accuracy(system, enrolment, questioned)
        if people:
            fill(system, folder / "list", people)
            print_times(exp, folder, questioned, people)
    finally:
        shutil.rmtree(folder / "list")


run(main)
