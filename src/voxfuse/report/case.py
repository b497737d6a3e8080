"""A case report: what was compared, what came of it and on what grounds, as one HTML page."""

import datetime
import math
from typing import NamedTuple

import numpy as np

from voxfuse import __version__
from voxfuse.report.case_pictures import Sound, Spans, ratio_scale, timeline
from voxfuse.report.markup import (
    Html,
    code,
    contents,
    definitions,
    document,
    note,
    notice,
    paragraph,
    section,
    table,
    tag,
)
from voxfuse.report.wording import count, some_of
from voxfuse.scores.calibration import Calibration

TITLE = "Speaker comparison"
_TURNS_IN_THE_RESULT = 12
_TERMS = {
    "Likelihood ratio": "How many times more probable the scores are if the known speaker is heard in the questioned "
    "recording than if only other people are. It is not the probability that it is the same person: that also depends "
    "on all the other evidence, and on how many people it could have been.",
    "Other people": "People like those of the system's development set, or of the reference if one was used. The ratio "
    "says nothing about a relative, an imitator, or a disguised or synthetic voice.",
    "Bounds": "The development trials are too few to support a ratio beyond these, so none is given.",
    "Withheld": "The system has no grounds for a ratio. That is evidence neither for nor against.",
    "Score": "The system's own measure of likeness. It is fit for ranking, and is not a ratio.",
    "Voices": "They were told apart by a program, which finds at most two in a channel and may take two like voices "
    "for one. Listen to the times that are given.",
}


class Answer(NamedTuple):
    score: float  # It is -inf if there is no speech.
    log_ratio: float | None
    seconds: float
    note: str
    decision: str = ""


class Voice(NamedTuple):
    name: str
    times: Spans
    answer: Answer
    parts: dict[str, float]  # Each part's score, before fusion.
    conditions: str


class Source(NamedTuple):
    name: str
    file: str
    sha256: str  # Empty if it is not known.


class Facts(NamedTuple):
    facts: dict[str, str]  # By their names.
    files: list[Source]


class Known(NamedTuple):
    seconds: float  # Of speech.
    recordings: dict[str, tuple[float, Sound]]  # The length and the speech of some, if that was kept.
    conditions: str


class Comparison(NamedTuple):
    model: str
    test: str
    answer: Answer
    voices: list[Voice]
    best: int  # The place of the voice that scored highest.
    seconds: float  # Of the questioned audio.
    sounds: list[Sound]
    known: Known
    calibration: Calibration | None  # The one that gave the ratio.


class Case(NamedTuple):
    calibrated: bool
    threshold: float | None
    counts: dict[str, int]  # Of all the comparisons, by their outcome in words.
    listed: list[tuple[str, str, Answer]]  # The highest scores.
    comparisons: list[Comparison]  # The first few of those.
    questioned: list[Source]
    known: list[Source]
    reference: Facts | None
    system: Facts


def _rounded(value: float) -> str:
    """To two figures, which is more than the trials behind a ratio can fix."""
    return f"{float(f'{value:.2g}'):,.10g}"


def _as_ratio(log_ratio: float) -> str:
    return _rounded(math.exp(log_ratio))


def _title(text: str) -> str:
    return text[:1].upper() + text[1:]


def _sentence(text: str) -> str:
    return f"{_title(text)}." if text else ""


def _times(turns: Spans, most: int) -> str:
    return some_of([f"{start:.1f}\N{EN DASH}{end:.1f}\N{NO-BREAK SPACE}s" for start, end in turns], most)


def _answer_cells(answer: Answer, calibrated: bool) -> list[str]:
    if answer.score == -math.inf:
        return ["no speech", "", ""]
    ratio = _as_ratio(answer.log_ratio) if answer.log_ratio is not None else "withheld" if calibrated else "none"
    return [ratio, f"{answer.score:.2f}", f"{answer.seconds:.1f}"]


def _finding(comparison: Comparison, case: Case) -> list[Html]:
    answer, model, test = comparison.answer, tag("b", comparison.model), tag("b", comparison.test)
    if answer.score == -math.inf:
        return [notice(tag("span", "No speech was found in ", test, ", so it was not compared with ", model, "."))]
    if answer.log_ratio is None:
        opening = tag("span", tag("b", "There is no likelihood ratio"), " for ", model, " and ", test, ".")
        caution = (
            f"The score of {answer.score:.2f} is not a ratio. By itself it says neither that the speakers are the same "
            "nor that they differ."
        )
        return [notice(opening, _sentence(answer.note), caution)]
    times = _rounded(math.exp(abs(answer.log_ratio)))
    same, other = ("is", "is not") if answer.log_ratio >= 0 else ("is not", "is")
    meaning = [f"The scores are about {times} times more probable if ", model, f" {same} heard in ", test]
    meaning.append(f" than if that speaker {other}.")
    if times == "1":
        meaning = ["The scores are about as probable whether or not ", model, " is heard in ", test, "."]
    parts = [paragraph(tag("b", f"The likelihood ratio is {_as_ratio(answer.log_ratio)}. "), *meaning)]
    if answer.note:
        parts.append(paragraph(_sentence(answer.note)))
    if len(comparison.voices) > 1:
        best = comparison.voices[comparison.best]
        parts.append(
            paragraph(f"{_title(best.name)} scored highest. It is heard at {_times(best.times, _TURNS_IN_THE_RESULT)}.")
        )
    if case.threshold is not None:
        parts.append(paragraph(f"Decision: {answer.decision}, at a threshold of {_as_ratio(case.threshold)}."))
    return parts


def _overview(case: Case) -> list[Html]:
    total = sum(case.counts.values())
    outcomes = ", ".join(f"{number:,} {outcome}" for outcome, number in case.counts.items() if number)
    decided = case.threshold is not None
    rows = [["Known", "Questioned", "Likelihood ratio", "Score", "Seconds of speech", *["Decision"] * decided, "Note"]]
    for model, test, answer in case.listed:
        rows.append([model, test, *_answer_cells(answer, case.calibrated), *[answer.decision] * decided, answer.note])
    parts = [
        paragraph(f"{count(total, 'comparison')}: {outcomes}."),
        notice(
            "Each ratio is for its own pair. Among many comparisons of different people, some ratios are high by "
            "chance, so the highest of a search is weaker evidence than it looks unless the prior odds allow for that."
        ),
        table(rows, labels=2),
    ]
    if total > len(case.comparisons):
        shown = f"The table has the {len(case.listed):,} highest scores. " * (total > len(case.listed))
        parts.append(note(f"{shown}The first {len(case.comparisons)} are set out below."))
    if case.threshold is not None:
        parts.append(note(f"A ratio above {_as_ratio(case.threshold)} is accepted."))
    return parts


def _speech(comparison: Comparison) -> list[Html]:
    caption = f"{comparison.test}: its sound, and what was taken as speech."
    parts = [tag("h3", "The speech"), timeline(comparison.sounds, comparison.seconds, caption)]
    for name, (seconds, sound) in comparison.known.recordings.items():
        parts.append(timeline([sound], seconds, f"{name}: what was enrolled of it. An enrolment keeps no audio."))
    return [*parts, note(f"{comparison.model} is known from {comparison.known.seconds:.1f} s of speech in all.")]


def _scores(comparison: Comparison, calibrated: bool) -> list[Html]:
    voices = [voice for voice in comparison.voices if voice.answer.score > -math.inf]
    ratios, scores, seconds = zip(*(_answer_cells(voice.answer, calibrated) for voice in voices), strict=True)
    rows = [["", *(_title(voice.name) for voice in voices)], ["Seconds of speech", *seconds]]
    rows += [[f"Score of “{part}”", *(f"{voice.parts[part]:.2f}" for voice in voices)] for part in voices[0].parts]
    parts = [
        tag("h3", "Scores"),
        table([*rows, ["The system's score", *scores], ["Likelihood ratio", *ratios]]),
        note("The parts' scores are from before fusion, and each is on a scale of its own."),
    ]
    if len(voices) > 1:
        if comparison.answer.log_ratio is not None:
            parts.append(paragraph("Any of the voices could be the known one, so the ratio is the mean of theirs."))
        remarks = {
            voice.name: f"Heard at {_times(voice.times, len(voice.times))}. {_sentence(voice.answer.note)}"
            for voice in voices
        }
        parts.append(definitions({_title(name): remark for name, remark in remarks.items()}))
    return parts


def _place(log_ratio: float, calibration: Calibration) -> list[Html]:
    bounds, targets, nontargets = calibration.bounds, calibration.targets, calibration.nontargets
    words = f"The development trials support ratios from {_as_ratio(bounds[0])} to {_as_ratio(bounds[1])}. "
    caption = "The ratio between its bounds"
    if len(targets):
        side, beyond = ("high", np.greater_equal) if log_ratio >= 0 else ("low", np.less_equal)
        same, different = (
            f"{beyond(ratios, log_ratio).sum():,} of {len(ratios):,}" for ratios in (targets, nontargets)
        )
        words += (
            f"A ratio at least this {side} came of {same} trials of the same speaker, and of {different} trials of "
            "different speakers. Those trials had one voice a side, and the calibration was fitted to them."
        )
        caption += (
            ", and the development trials' ratios before the bounds. Each class is drawn to its own height, "
            "and trials beyond the scale are not drawn"
        )
    else:
        words += "This system did not keep those trials, so the ratio's place among them cannot be shown."
    picture = ratio_scale(log_ratio, bounds, targets, nontargets, f"{caption}.")
    return [tag("h3", "The ratio among the validation trials"), paragraph(words), picture]


def _details(comparison: Comparison, case: Case) -> list[Html]:
    parts, log_ratio = _speech(comparison), comparison.answer.log_ratio
    if comparison.answer.score == -math.inf:
        return parts
    parts += _scores(comparison, case.calibrated)
    if log_ratio is not None and comparison.calibration:
        parts += _place(log_ratio, comparison.calibration)
    several = len(comparison.voices) > 1
    conditions = {"Known": comparison.known.conditions}
    conditions |= {_title(each.name) if several else "Questioned": each.conditions for each in comparison.voices}
    return [*parts, tag("h3", "Conditions"), definitions({side: _sentence(text) for side, text in conditions.items()})]


def _files(sources: list[Source]) -> Html:
    rows = [[each.name, each.file, code(each.sha256) if each.sha256 else "not known"] for each in sources]
    first = 0 if any(each.name for each in sources) else 1
    return table([row[first:] for row in (["Name", "File", "SHA-256"], *rows)], labels=3)


def _facts(facts: dict[str, str], files: list[Source]) -> list[Html]:
    listing = [tag("details", tag("summary", f"Its {count(len(files), 'file')}"), _files(files))] if files else []
    return [definitions(facts), *listing]


def case_page(case: Case) -> Html:
    first, today = case.comparisons[0], datetime.date.today()
    if sum(case.counts.values()) == 1:
        summary, sections = _finding(first, case), {"The comparison": _details(first, case)}
    else:
        summary = _overview(case)
        sections = {
            f"{place}. {each.model} and {each.test}": [*_finding(each, case), *_details(each, case)]
            for place, each in enumerate(case.comparisons, 1)
        }
    sections |= {
        "Files": [tag("h3", "Questioned"), _files(case.questioned), tag("h3", "Known"), _files(case.known)],
        "Reference": _facts(*case.reference) if case.reference else [paragraph("None was given.")],
        "System": _facts(*case.system),
        "Terms": [definitions(_TERMS)],
    }
    return document(
        TITLE,
        note(f"Made on {today.day} {today:%B %Y} by voxfuse {__version__}."),
        section("Result", *summary),
        contents(sections),
        *(section(heading, *parts) for heading, parts in sections.items()),
    )
