"""Simulated calls as data directories: the benchmark's ten channels, and the rule that makes trials."""

import os
from collections.abc import Callable, Sequence
from typing import Annotated, NamedTuple, TypeVar

from voxfuse.cli import progress

from voxfuse.arrays import Vector, seeded_by
from voxfuse.io.audio import write_wav
from voxfuse.io.datadir import DataDir
from voxfuse.io.text import write_lines
from voxfuse.io.trials import Trials
from voxfuse.options import AT_LEAST_ONE
from voxfuse.simulate.channel import Channel, Resonance, add_noise, coloured_noise, transmit
from voxfuse.workflow.processes import map_in_processes

RATE = 8000
CHANNELS = [
    Channel((200, 3600), (), 0, "ULAW"),
    Channel((300, 3400), (Resonance(2500, 6),), 0, "ULAW"),
    Channel((300, 3400), (Resonance(700, 6),), 0, "ALAW"),
    Channel((400, 3200), (Resonance(1800, 9),), 2, "ULAW"),
    Channel((350, 3000), (Resonance(1200, 9),), 3, "ALAW"),
    Channel((250, 3500), (Resonance(2900, -6),), 0, "G721_32"),
    Channel((200, 3500), (Resonance(1500, 3),), 0, "GSM610"),
    Channel((300, 3400), (Resonance(2200, 8),), 0, "GSM610"),
    Channel((400, 3300), (Resonance(900, -6),), 1, "GSM610"),
    Channel((300, 3100), (Resonance(600, 6),), 2, "GSM610"),
]


class Call(NamedTuple):
    key: str
    part: str  # The data directory that it belongs to.
    speaker: str  # In an enrolment directory, the model.
    person: str
    gender: str
    session: str  # A model is never tested on a session that it was enrolled on.
    samples: Vector
    condition: str = ""


Recorded = tuple[Call, str, str]  # The call without its samples, its file and its channel.
Processes = Annotated[int, "Processes", AT_LEAST_ONE]
_Job = TypeVar("_Job")
Line = Callable[[Call], tuple[Vector, str]]


def telephone(call: Call) -> tuple[Vector, str]:
    """The call through its own channel, and that channel's label."""
    rng = seeded_by(call.key)
    index = int(rng.integers(len(CHANNELS)))
    noise = coloured_noise(len(call.samples), rng.uniform(0, 0.9), rng)
    noisy = add_noise(call.samples, noise, snr_db=rng.uniform(15, 35))
    return transmit(noisy, RATE, CHANNELS[index], level_dbfs=rng.uniform(-32, -22)), f"channel{index}"


def record(call: Call, folder: str, line: Line = telephone) -> Recorded:
    path = os.path.abspath(os.path.join(folder, call.part, f"{call.key}.wav"))
    os.makedirs(os.path.dirname(path), exist_ok=True)
    samples, channel = line(call)
    write_wav(path, samples, RATE)
    return call._replace(samples=call.samples[:0].copy()), path, channel


def record_all(record_speaker: Callable[[_Job], list[Recorded]], jobs: list[_Job], processes: int) -> list[Recorded]:
    return [row for rows in progress(map_in_processes(record_speaker, jobs, processes), len(jobs)) for row in rows]


def _trials(enrolment: list[Call], tests: list[Call]) -> Trials:
    used = {(call.speaker, call.session) for call in enrolment}
    return Trials.of([
        (model.speaker, test.key, model.person == test.person)
        for model in {call.speaker: call for call in enrolment}.values()
        for test in tests
        if model.gender == test.gender and (model.speaker, test.session) not in used
    ])  # fmt: skip


def write_data(recorded: Sequence[Recorded], folder: str, description: str) -> str:
    """One data directory for each part, and the line that says where the data came from."""
    for part in sorted({call.part for call, _, _ in recorded}):
        rows = [row for row in recorded if row[0].part == part]
        calls = [call for call, _, _ in rows]
        data = DataDir({
            "wav.scp": {call.key: path for call, path, _ in rows},
            "utt2spk": {call.key: call.speaker for call in calls},
            "spk2gender": {call.speaker: call.gender for call in calls},
        })  # fmt: skip
        if part == "background":
            data.tables["utt2channel"] = {call.key: channel for call, _, channel in rows}
        if part.endswith("_enroll"):
            data.tables["model2spk"] = {call.speaker: call.person for call in calls}
        if part.endswith("_test"):
            data.trials = _trials([c for c, _, _ in recorded if c.part == part.replace("_test", "_enroll")], calls)
        if calls[0].condition:
            data.tables["utt2condition"] = {call.key: call.condition for call in calls}
        data.write(os.path.join(folder, part))
    write_lines(os.path.join(folder, "description"), [description])
    return f"Made {len(recorded)} calls"
