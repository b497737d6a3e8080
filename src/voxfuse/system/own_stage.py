"""Running a program of the user's on a batch, through files in a temporary folder."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Collection
from pathlib import Path

import soundfile

from voxfuse.errors import InputError
from voxfuse.io.audio import FULL_SCALE
from voxfuse.io.objects import BINARY
from voxfuse.io.recordings import AudioOptions, Recordings
from voxfuse.io.streams import open_input
from voxfuse.io.tables import Table
from voxfuse.io.text import read_map, write_map
from voxfuse.io.trials import read_scores, write_scores, write_trials
from voxfuse.io.writer import write_table
from voxfuse.stages.durations import read_seconds
from voxfuse.system.batch import Audio, Batch, Scores, Seconds
from voxfuse.system.manifest import MODEL_LISTS, TRIALS, Step, Word

_SHOWN_LINES = 12


def _write_list(batch: Batch, name: str, path: str) -> None:
    speakers = batch.speakers.items()
    lists = {
        "spk2utt": {model: " ".join(speaker.recordings) for model, speaker in speakers},
        "utt2spk": {key: model for model, speaker in speakers for key in speaker.recordings},
        "model2spk": batch.people(batch.speakers),
        "spk2gender": {model: speaker.gender for model, speaker in speakers},
    }
    write_map(path, lists[os.path.basename(name)])


def _write_audio(audio: Audio, path: str) -> None:
    files = {key: f"{path}.{number}.wav" for number, key in enumerate(audio)}
    for key, recording in audio.items():
        if recording.samples.dtype.kind == "f":
            soundfile.write(files[key], recording.samples / FULL_SCALE, recording.rate, "FLOAT")
        else:
            soundfile.write(files[key], recording.samples, recording.rate, "PCM_16")
    write_map(path, files)


def _wspecifier(word: Word, path: str) -> str:
    return f"ark,scp:{path}.ark,{path}" if word.specifier.startswith("scp") else word.specifier + path


def _write_input(batch: Batch, word: Word, path: str) -> None:
    value = batch.values.get(word.name)
    if word.name in MODEL_LISTS:
        _write_list(batch, word.name, path)
    elif word.name == TRIALS:
        write_trials(path, batch.trials)
    elif isinstance(value, Audio):
        _write_audio(value, path)
    elif isinstance(value, Scores):
        write_scores(path, *value)
    elif isinstance(value, Seconds):
        write_map(path, {key: f"{seconds:.2f}" for key, seconds in value.items()})
    else:
        table = batch.table(word.name)
        kind = word._replace(specifier="scp:" if word.name.endswith(".scp") else "ark:")
        with write_table(_wspecifier(kind, path)) as output:
            for key, array in table.items():
                output[key] = array


def _holds_audio(scp: str) -> bool:
    with open_input(next(iter(read_map(scp, fields=None).values()), scp)) as first:
        return not first.read(2).startswith((BINARY, b" [", b"["))


def _read_output(batch: Batch, word: Word, path: str) -> None:
    if not word.specifier:
        batch.put(
            word.name, Seconds(read_seconds(path)) if word.name.startswith("seconds/") else Scores(*read_scores(path))
        )
    elif word.specifier == "scp:" and _holds_audio(path):
        recordings = Recordings(f"scp:{path}", 0, AudioOptions())
        batch.put(word.name, Audio({recording.key: recording for recording in recordings.at_their_own_rates()}))
        recordings.check()
    else:
        batch.put_table(word.name, Table(word.specifier + path, kind=None, uniform=False))


def _environment() -> dict[str, str]:
    """The program finds this Python and this library, as it did in the recipe."""
    search = [os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath)]
    modules = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")]
    return os.environ | {
        "PATH": os.pathsep.join(search),
        "PYTHONPATH": os.pathsep.join(filter(None, modules)),
        "PYTHONDONTWRITEBYTECODE": "1",  # The system's folder is only ever read.
    }


def run_own_stage(step: Step, paths: dict[str, str], made: Collection[str], batch: Batch) -> None:
    with tempfile.TemporaryDirectory(prefix="voxfuse.") as scratch:
        command = [paths.get(step.tool, step.tool)]
        for number, text in enumerate(step.arguments[:-1]):
            word = Word.of(text)
            if word.name in made:
                path = os.path.join(scratch, f"{number}.{os.path.basename(word.name)}")
                _write_input(batch, word, path)
                command.append(word.naming(path))
            else:
                command.append(word.naming(paths.get(word.name, word.name)))
        output = Word.of(step.arguments[-1])
        path = os.path.join(scratch, os.path.basename(output.name))
        command.append(output.option + _wspecifier(output, path))
        try:
            outcome = subprocess.run(
                command, cwd=scratch, env=_environment(), stdin=subprocess.DEVNULL, capture_output=True
            )
        except OSError as error:
            raise InputError(f"cannot run {command[0]}: {error.strerror}") from None
        if outcome.returncode:
            ending = outcome.stderr.decode(errors="replace").splitlines()[-_SHOWN_LINES:]
            raise InputError("\n  ".join([f"{step.tool} ended with status {outcome.returncode}", *ending]))
        _read_output(batch, output, path)
