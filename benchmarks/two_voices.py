#!/usr/bin/env python3
"""Measure casework on calls with two voices, against the same speech alone; and the diarisation error.

<calls-dir> is a test directory of channel-free audio with its trials, such as base/eval_test of
benchmarks/unseen_conditions.py. Each call is cut into turns and mixed with another person's, whose trials are dropped.
The mixed calls are kept in <work-dir> and used again. A withheld ratio counts as 1.

The diarisation error needs pyannote.metrics. Its reference is model-labelled: find-speech on each clean track.

Usage: benchmarks/two_voices.py [options] <exp-dir> <enroll-dir> <calls-dir> <work-dir>
 e.g.: benchmarks/two_voices.py exp/custom exp/custom/data/eval_enroll exp/conditions/base/eval_test exp/two-voices
"""

import subprocess
from pathlib import Path
from typing import Annotated

from voxfuse.cli import progress, run

import numpy as np
import soundfile

import voxfuse
from dialogues import RATE, dialogues, heard
from peers import ROOT, print_header, print_row
from voxfuse.frontend.speech import SpeechOptions, find_speech
from voxfuse.io.rttm import Utterance, write_rttm
from voxfuse.io.segments import Segment
from voxfuse.io.speech_network import read_speech_network
from voxfuse.io.text import numbered_lines, read_map, write_map
from voxfuse.io.validation import read_data_dir
from voxfuse.scores.metrics import Costs, evaluate
from voxfuse.stages.voices import spans_of
from voxfuse.system.audio import BOTH, questioned_recordings, read_questioned
from voxfuse.system.enrolment import joined

_COLLAR = 0.5  # As pyannote counts it: 0.25 s on each side of a boundary.


def _make_calls(data, keys, folder, telephones):
    layers, facts, reference = read_speech_network(), {}, []
    for dialogue in progress(dialogues(data, keys), len(keys)):
        facts[dialogue.key] = f"{dialogue.other_person},{','.join(dialogue.kinds)}"
        for line, samples in heard(dialogue, telephones).items():
            (folder / line).mkdir(parents=True, exist_ok=True)
            soundfile.write(folder / line / f"{dialogue.key}.wav", samples, RATE)
        for who, track in enumerate(dialogue.tracks):
            spans = spans_of(find_speech(track, RATE, layers, SpeechOptions()))
            reference += [Utterance(Segment(dialogue.key, *span), str(who)) for span in spans]
    write_rttm(str(folder / "reference.rttm"), reference)
    write_map(str(folder / "calls"), facts)


def _results(system, enrolment, trials, folder, split):
    data = read_questioned([str(folder)], BOTH)
    recordings = progress(questioned_recordings(data, trials.tests.names, BOTH), len(trials.tests.names))
    return system.examiner(enrolment, split=split).score(recordings, trials)


def _eer(results, rows=slice(None)):
    return f"{evaluate(results.scores[rows], results.trials.targets[rows], Costs())['eer']:.2%}"


def _print_verification(results, kinds):
    print_header("Calls", "EER", "Cllr of the ratios (minimum)", "Withheld")
    for name, own in results.items():
        ratios = evaluate(np.nan_to_num(own.log_ratios), own.trials.targets, Costs())
        print_row(
            name,
            _eer(own),
            f"{ratios['cllr']:.3f} ({ratios['min_cllr']:.3f})",
            f"{np.isnan(own.log_ratios).mean():.1%}",
        )
    print()
    print_header("EER", *results)
    for kind, keys in kinds.items():
        print_row(kind, *(_eer(own, own.trials.tests.isin(keys)) for own in results.values()))
    print()


def _annotations(path):
    from pyannote.core import Annotation
    from pyannote.core import Segment as Span

    annotations = {}
    for number, line in numbered_lines(str(path)):
        _, key, _, start, seconds, _, _, speaker, *_ = line.split()
        annotations.setdefault(key, Annotation(key))[Span(float(start), float(start) + float(seconds)), number] = (
            speaker
        )
    return annotations


def _print_diarisation(folder, lines, kinds):
    from pyannote.metrics.diarization import DiarizationErrorRate

    reference = _annotations(folder / "reference.rttm")
    print_header("Calls", "Found to have two voices", "Diarisation error", "Confusion alone", "Error with no collar")
    for line in lines:
        write_map(str(folder / "wav.scp"), {key: str(folder / line / f"{key}.wav") for key in reference})
        subprocess.run([ROOT / "bin/split-speakers", "scp:wav.scp", "found.rttm", "segments"], cwd=folder, check=True)
        found = _annotations(folder / "found.rttm")
        for kind in "same gender", "different genders":
            lenient, strict = DiarizationErrorRate(_COLLAR), DiarizationErrorRate()
            for key in kinds[kind]:
                whole = (reference[key].get_timeline() | found[key].get_timeline()).extent()
                for metric in lenient, strict:
                    metric(reference[key], found[key], uem=whole)
            split = np.mean([len(found[key].labels()) == 2 for key in kinds[kind]])
            shares = split, abs(lenient), lenient["confusion"] / lenient["total"], abs(strict)
            print_row(f"{line}, {kind}", *(f"{share:.1%}" for share in shares))


def main(
    exp: str,
    enroll: str,
    calls: str,
    work: str,
    *,
    every: Annotated[int, "Use one in so many of the calls"] = 2,
    telephones: Annotated[bool, "Put the calls through the protocol's channels; if false, only mix them"] = True,
    lines: Annotated[str, "Those to measure, separated by commas"] = "one channel,own channels,stereo",
    unsplit: Annotated[bool, "Also measure the first of them with splitting off"] = True,
    diarisation: Annotated[bool, "Measure the diarisation error"] = True,
) -> None:
    system, folder, data = voxfuse.load(exp), Path(work).absolute(), read_data_dir(calls)
    if not (folder / "calls").exists():
        _make_calls(data, sorted(data.trials.tests.names)[::every], folder, telephones)
    facts = {key: text.split(",") for key, text in read_map(str(folder / "calls"), fields=None).items()}
    names = sorted({kind for _, *own in facts.values() for kind in own}, key=lambda kind: ("share" in kind, kind))
    kinds = {kind: {key for key, own in facts.items() if kind in own} for kind in names}
    enrolment = joined(list(system.enroll_data(read_data_dir(enroll))))
    wanted = [
        test in facts and facts[test][0] != enrolment.speakers[model].person for model, test, _ in data.trials.rows()
    ]
    trials, made = data.trials.where(np.array(wanted)), [line for line in lines.split(",") if (folder / line).exists()]
    print(f"{len(facts)} calls; {trials.targets.sum():,} target and {(~trials.targets).sum():,} non-target trials.\n")

    runs = {"alone": ("alone", False), **{line: (line, True) for line in made}}
    if unsplit:
        runs[f"{made[0]}, not split"] = made[0], False
    _print_verification(
        {name: _results(system, enrolment, trials, folder / line, split) for name, (line, split) in runs.items()}, kinds
    )
    if diarisation:
        _print_diarisation(folder, [line for line in made if line != "stereo"], kinds)


run(main)
