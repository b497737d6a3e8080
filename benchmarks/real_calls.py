#!/usr/bin/env python3
"""Measure how far ringing, key tones, music and hum move a trained system's scores.

Every enrolment and test of one set gets 8 s of a sound before it, or hum under it, as loud as its speech.
They then go through steps/enroll.sh and steps/verify.sh.

Usage: benchmarks/real_calls.py [options] <exp-dir> <music-dir> <work-dir>
 e.g.: benchmarks/real_calls.py exp/custom /usr/share/asterisk/moh exp/real-calls
"""

import shutil
import subprocess
from pathlib import Path
from typing import Annotated

from voxfuse.cli import run

import numpy as np

from intrusions import GENERATED, music_from
from voxfuse.arrays import seeded_by
from voxfuse.io.audio import read_audio, write_wav
from voxfuse.io.text import read_map, write_map
from voxfuse.io.trials import read_trials, scores_for
from voxfuse.scores.metrics import Costs, evaluate
from voxfuse.simulate.channel import rms

_STEPS = Path(__file__).resolve().parents[1] / "steps"
_SECONDS = 8


def _alter(source, target, name, sound):
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("utt2dur", "work", "log", ".*"))
    files = read_map(str(source / "wav.scp"), fields=None)
    for key, file in files.items() if sound else ():
        audio, rate = read_audio(file)
        speech = audio[:, 0]
        added = sound(len(speech) if name == "hum" else _SECONDS * rate, rate, seeded_by(f"{name} {key}"))
        added = added * (rms(speech) / rms(added[added != 0]))
        files[key] = str(target / f"{key}.wav")
        write_wav(files[key], speech + added if name == "hum" else np.append(added, speech), rate)
    write_map(str(target / "wav.scp"), files)


def _scores(exp, split, final, folder, name, sound):
    shutil.rmtree(folder, ignore_errors=True)
    for side in "enroll", "test":
        _alter(Path(exp, "data", f"{split}_{side}"), folder / side, name, sound)
    for command in (
        [_STEPS / "enroll.sh", exp, folder / "enroll", folder / "enrolled"],
        [_STEPS / "verify.sh", "--out", folder / "out", exp, folder / "enrolled", folder / "test"],
    ):
        result = subprocess.run(command, capture_output=True, text=True)
        assert not result.returncode, result.stderr
    scores = scores_for(read_trials(f"{exp}/data/{split}_test/trials"), str(folder / "out" / f"{final}.txt"))
    shutil.rmtree(folder)
    return scores


def main(
    exp: str,
    music: str,
    work: str,
    *,
    split: Annotated[str, "The set to alter: dev or eval"] = "eval",
    final: Annotated[str, "The recipe's last system"] = "fusion",
    sounds: Annotated[str, "Sounds to try, separated by commas"] = "ring,keys,music,hum",
) -> None:
    targets = read_trials(f"{exp}/data/{split}_test/trials").targets
    makers = GENERATED | {"music": music_from(music), "nothing": None}
    print("| Added | EER | Cllr | The median trial moves by | The 99th percentile |\n|---|---|---|---|---|")
    clean = None
    for name in "nothing", *sounds.split(","):
        scores = _scores(exp, split, final, Path(work, name).absolute(), name, makers[name])
        clean = scores if clean is None else clean
        metrics = evaluate(scores, targets, Costs())
        median, tail = np.quantile(np.abs(scores - clean), [0.5, 0.99])
        print(f"| {name} | {metrics['eer']:.2%} | {metrics['cllr']:.3f} | {median:.3f} | {tail:.2f} |", flush=True)


run(main)
