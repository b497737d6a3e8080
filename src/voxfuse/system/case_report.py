"""Gathering what a case report shows. Its few detailed trials are examined again, which gives the same answers."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

import numpy as np

from voxfuse.arrays import Vector
from voxfuse.errors import InputError
from voxfuse.io.recordings import Recording
from voxfuse.io.streams import is_plain_file, open_output
from voxfuse.report import case
from voxfuse.report.case_pictures import COLUMNS, Sound
from voxfuse.stages.voices import Spans, spans_of
from voxfuse.system import manifest
from voxfuse.system.batch import Audio
from voxfuse.system.enrolment import Enrolment
from voxfuse.system.examining import NO_ROW, Examiner
from voxfuse.system.grounds import FILE as GROUNDS
from voxfuse.system.integrity import sha256
from voxfuse.system.listening import PRINTS, speech_finder
from voxfuse.system.program import Phase
from voxfuse.system.references import Reference
from voxfuse.system.verdicts import Results, Verdict, decision_of, verdicts
from voxfuse.system.voices import SIDES, file_hash

_LISTED, _DETAILED = 200, 10  # Trials.
_HEAD_BYTES = 1 << 16
_KNOWN_SHOWN = 5  # Recordings of a model that get a picture.
_PRINT_DECISIONS = 2  # Of 10 ms, in a row of a print.


@contextlib.contextmanager
def report_file(name: str) -> Iterator[BinaryIO]:
    """A forgotten argument must not cost a recording, so only an earlier report is ever replaced."""
    if os.path.isdir(name):
        raise InputError(f"{name} is a folder; give the report a file's name, such as case.html")
    if is_plain_file(name):
        with open(name, "rb") as earlier:
            if (start := earlier.read(_HEAD_BYTES)) and f"<title>{case.TITLE}</title>".encode() not in start:
                raise InputError(f"{name} exists and is not a case report; give the report another name")
    with open_output(name) as file:
        yield file


def _answer(verdict: Verdict) -> case.Answer:
    decision = "" if verdict.threshold is None else decision_of(verdict)
    return case.Answer(verdict.score, verdict.log_likelihood_ratio, verdict.test_seconds, verdict.note, decision)


def _in_words(voice: str) -> str:
    return ", ".join(f"side {mark}" if mark in SIDES else f"voice {mark}" for mark in voice) or "speech"


def _peaks(samples: Vector) -> Vector:
    if not len(samples):
        return np.zeros(1)
    starts = np.unique(np.arange(COLUMNS) * len(samples) // COLUMNS)
    return np.maximum.reduceat(np.abs(samples, dtype=np.float32), starts)


def _sounds(recording: Recording, speech: dict[str, Spans]) -> list[Sound]:
    """`speech` is by the voices' names."""
    sides = (
        {"": recording.samples} if recording.samples.ndim == 1 else dict(zip(SIDES, recording.samples.T, strict=True))
    )
    return [
        Sound("sound", _peaks(samples), {_in_words(name): own for name, own in speech.items() if name.startswith(side)})
        for side, samples in sides.items()
    ]


def _known_speech(enrolment: Enrolment, model: str) -> dict[str, tuple[float, Sound]]:
    """A print is zero outside the speech."""
    prints, pictures = enrolment.tables.get(PRINTS), {}
    for key in enrolment.speakers[model].recordings[:_KNOWN_SHOWN]:
        if prints is not None and key in prints and prints[key].size:
            marks = prints[key].any(axis=1).repeat(_PRINT_DECISIONS)
            pictures[key] = len(marks) / 100, Sound("", np.zeros(0), {"known speech": spans_of(marks)})
    return pictures


def _comparisons(
    examiner: Examiner, recording: Recording, results: Results, threshold: float | None
) -> Iterator[case.Comparison]:
    """`results` are of this recording alone."""
    engine, enrolment = examiner.engine, examiner.enrolment
    finder = speech_finder(engine.program.steps_of(Phase.QUESTIONED_RECORDING))
    keep = [*engine.part_scores, *([finder.output] if finder else [])]
    found = examiner(Audio({recording.key: recording}), results.trials, keep)
    seconds, speech = (
        len(recording.samples) / recording.rate,
        {each.name: each.speech for each in found.candidates.values()},
    )
    if "" in speech:
        speech[""] = spans_of(found.batch.table(finder.output)[recording.key] > 0) if finder else ((0, seconds),)
    sounds = _sounds(recording, speech)
    parts = {name.removeprefix("raw/").removesuffix(".txt"): found.part_scores(name) for name in engine.part_scores}
    by_voice = [verdict for _, _, verdict in verdicts(enrolment.seconds, found.by_voice)]
    for (model, test, verdict), own, best in zip(
        verdicts(enrolment.seconds, results, threshold), found.rows.tolist(), found.best.tolist(), strict=True
    ):
        accounts = {row: examiner.account(found, row) for row in own if row != NO_ROW}
        voices = [
            case.Voice(
                _in_words(by_voice[row].voice),
                by_voice[row].times,
                _answer(by_voice[row]),
                {name: float(scores[row]) for name, scores in parts.items() if scores[best] > -np.inf},
                account.questioned,
            )
            for row, account in accounts.items()
        ]
        known = case.Known(verdict.model_seconds, _known_speech(enrolment, model), accounts[best].known)
        yield case.Comparison(
            model, test, _answer(verdict), voices, own.index(best), seconds, sounds, known, accounts[best].calibration
        )


def _source(name: str, location: str, part: str = "") -> case.Source:
    return case.Source(name, (location or "not a file") + part, file_hash(location))


def _known_sources(enrolment: Enrolment, models: list[str]) -> list[case.Source]:
    return [
        case.Source(model, *enrolment.sources.get(key, (f"{key} (an earlier release kept no hash)", "")))
        for model in models
        for key in enrolment.speakers[model].recordings
    ]


def _reference_facts(reference: Reference) -> case.Facts:
    sizes = " and ".join(str(len(rows)) for rows in reference.groups)
    facts = {
        "Given as": reference.name,
        "Recordings used": str(len(reference.keys)),
        "Different people": str(reference.people),
        "Conditions": f"{len(reference.groups)}, with {sizes} people" if sizes else "None has enough people to serve",
        "Use": "A ratio rests on it only where its note says so.",
    }
    return case.Facts(facts, [_source("", each) for each in reference.locations()])


def _system_facts(examiner: Examiner) -> case.Facts:
    folder, own = examiner.engine.folder, examiner.engine.manifest
    path, grounds = (os.path.join(folder, name) for name in (manifest.FILE, GROUNDS))
    digest = sha256(path) if os.path.isfile(path) else hashlib.sha256(manifest.as_versioned(own).encode()).hexdigest()
    facts = {
        "Folder": folder,
        "Trained by": f"voxfuse {own.written_by or '0.1.0'}",
        "Manifest's SHA-256": digest if os.path.isfile(path) else f"{digest} (it has no manifest; this was derived)",
        "Sample rate": f"{own.sample_rate:,} Hz",
        "Calibration": "On a development set" if own.calibrated else "None: it had no development set",
        "Voices": "Two were looked for in each channel" if examiner.split else "Each channel was taken as one voice",
    }
    files = own.files | ({GROUNDS: sha256(grounds)} if os.path.isfile(grounds) else {})
    return case.Facts(facts, [case.Source("", name, digest) for name, digest in sorted(files.items())])


def case_report(
    examiner: Examiner,
    results: Results,
    threshold: float | None,
    read: Callable[[list[str]], Iterable[Recording]],
    place_of: Callable[[str], tuple[str, str]],
) -> bytes:
    """`read` gives tests' recordings again. `place_of` gives a test's wav.scp entry, if any, and `which_part`."""
    enrolment, order = examiner.enrolment, np.argsort(-results.scores, kind="stable")
    listed, detailed = results.where(order[:_LISTED]), results.where(order[:_DETAILED])
    rows_of, comparisons = detailed.trials.tests.rows_by_name(), dict[int, case.Comparison]()
    for recording in read(list(rows_of)):
        rows = rows_of[recording.key]
        comparisons.update(
            zip(rows.tolist(), _comparisons(examiner, recording, detailed.where(rows), threshold), strict=True)
        )
    silent, answered = np.isneginf(results.scores), ~np.isnan(results.log_ratios)
    counts = {"with a ratio": answered, "without a ratio": ~answered & ~silent, "with no speech": silent}
    content = case.Case(
        calibrated=examiner.engine.manifest.calibrated,
        threshold=threshold,
        counts={outcome: int(marks.sum()) for outcome, marks in counts.items()},
        listed=[(model, test, _answer(each)) for model, test, each in verdicts(enrolment.seconds, listed, threshold)],
        comparisons=[comparisons[row] for row in sorted(comparisons)],
        questioned=[_source(test, *place_of(test)) for test in sorted(listed.trials.tests.names)],
        known=_known_sources(enrolment, sorted(listed.trials.models.names)),
        reference=_reference_facts(examiner.reference) if examiner.reference else None,
        system=_system_facts(examiner),
    )
    return case.case_page(content).encode(errors="replace")
