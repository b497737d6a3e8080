#!/usr/bin/env python3
"""Prepare conditions that a system trained on the open-speech protocol has not met, for benchmarks/ratios.py.

Each is a folder of enroll/, test/ and reference/. The reference is one recording of each of 25 other people.
Those in tuning/ have the development speakers, and are for choosing settings. Those in held_out/ have the
evaluation's, or speechocean762's. It needs sox with AMR support.

Usage: benchmarks/unseen_conditions.py [options] <librispeech-dir> <speechocean762-dir> <out-dir>
"""

import io
import sys
from pathlib import Path

from voxfuse.cli import run

import numpy as np
import soundfile
from scipy import signal

from intrusions import GENERATED, audio_files, read_mono
from unseen_channels import room, room_and_amr
from voxfuse.arrays import seeded_by, to_int16
from voxfuse.io.text import read_genders
from voxfuse.io.validation import read_data_dir
from voxfuse.simulate.channel import Channel, add_noise, coloured_noise, rms, transmit

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "local"))
from calls import RATE, Call, record, telephone, write_data
from librispeech import Protocol, prepare

_REFERENCES = 25
_ENROLMENT_SECONDS = 60


def _levelled(samples):
    return to_int16(samples * (1500 / rms(samples)))


def clean(call, rng, voices):
    return _levelled(call.samples)


def room_and_hum(call, rng, voices):
    samples = signal.oaconvolve(call.samples, room(rng))[: len(call.samples)]
    samples = add_noise(samples, coloured_noise(len(samples), 0.95, rng), rng.uniform(20, 30))
    return _levelled(add_noise(samples, GENERATED["hum"](len(samples), RATE, rng), rng.uniform(5, 20)))


def babble_and_opus(call, rng, voices):
    others = (np.roll(voices[index], rng.integers(10 * RATE)) for index in rng.choice(len(voices), 5, replace=False))
    babble = sum(np.resize(voice / rms(voice), len(call.samples)) for voice in others)
    encoded = io.BytesIO()
    samples = _levelled(add_noise(call.samples, babble, rng.uniform(8, 18)))
    soundfile.write(encoded, samples, RATE, "OPUS", format="OGG", compression_level=0.995)
    encoded.seek(0)
    return soundfile.read(encoded, dtype="int16")[0]


def rooms_and_amr(call, rng, voices):
    return room_and_amr(call)[0]


def street(call, rng, voices):
    noisy = add_noise(call.samples, GENERATED["swelling noise"](len(call.samples), RATE, rng), rng.uniform(5, 12))
    return telephone(call._replace(samples=noisy))[0]


def radio(call, rng, voices):
    noisy = add_noise(call.samples, rng.standard_normal(len(call.samples)), rng.uniform(18, 28))
    return transmit(noisy, RATE, Channel((550, 2500), (), rng.uniform(5, 9), "ULAW"), -22)


def noise_gate(call, rng, voices):
    """Noise, and then a handset that suppresses it by spectral subtraction."""
    noisy = add_noise(call.samples, coloured_noise(len(call.samples), 0.7, rng), rng.uniform(8, 18))
    spectrum = signal.stft(noisy, nperseg=256)[2]
    floor = np.quantile(np.abs(spectrum), 0.2, axis=1, keepdims=True)
    cleaned = signal.istft(spectrum * np.maximum(1 - 2.5 * floor / (np.abs(spectrum) + 1e-9), 0.05), nperseg=256)[1]
    return transmit(cleaned, RATE, Channel((250, 3500), (), 0, "ALAW"), -26)


def lost_packets(call, rng, voices):
    """On the protocol's own lines, a tenth of the 20 ms packets repeat the one before."""
    packets = telephone(call)[0][: len(call.samples) // 160 * 160].reshape(-1, 160)
    arrived = np.where(rng.random(len(packets)) < 0.1, 0, np.arange(len(packets)))
    return packets[np.maximum.accumulate(arrived)].ravel()


def engine(call, rng, voices):
    """A car: rumble, and the harmonics of an engine whose speed wanders."""
    count = len(call.samples)
    phase = (
        2 * np.pi / RATE * np.cumsum(rng.uniform(60, 110) + 15 * np.sin(np.arange(count) / RATE * rng.uniform(0.3, 1)))
    )
    noise = add_noise(coloured_noise(count, 0.98, rng), sum(np.sin(order * phase) / order for order in range(1, 9)), 3)
    return transmit(
        add_noise(call.samples, noise, rng.uniform(0, 8)), RATE, Channel((120, 3700), (), 0, "G721_32"), -24
    )


def echo(call, rng, voices):
    """A speakerphone on a desk: one strong reflection, and a late echo from the far end."""
    response = np.zeros(RATE // 4)
    response[[0, rng.integers(8, 30), rng.integers(RATE // 8, RATE // 4)]] = 1, 0.7, 0.3
    return telephone(call._replace(samples=signal.oaconvolve(call.samples, response)[: len(call.samples)]))[0]


def _no_channel(call):
    return call.samples, ""


def _calls(base, part):
    data = read_data_dir(str(base / part))
    for key, speaker in sorted(data.utt2spk.items()):
        samples = read_mono(data.tables["wav.scp"][key], RATE)
        yield Call(key, part, speaker, data.person(speaker), data.genders[speaker], key.rpartition("-")[0], samples)


def _librispeech_calls(base, split, other_split):
    calls = [
        call._replace(samples=call.samples[: _ENROLMENT_SECONDS * RATE]) for call in _calls(base, f"{split}_enroll")
    ]
    calls += list(_calls(base, f"{split}_test"))[::3]
    others = list({call.person: call for call in _calls(base, f"{other_split}_test")}.values())
    return calls + [call._replace(part="reference") for call in others[:_REFERENCES]], others[_REFERENCES:]


def _home_calls(corpus):
    """It has no sessions. Ten utterances make a model or a reference, and five a test."""
    genders = read_genders(f"{corpus}/spk2gender")
    for number, person in enumerate(seeded_by("home").permutation(sorted(genders)).tolist()[: _REFERENCES + 70]):
        said = [read_mono(file, RATE) for file in audio_files(Path(corpus, person))]
        parts = [("eval_enroll", said[:10]), ("eval_test", said[10:15]), ("eval_test", said[15:20])]
        for index, (part, utterances) in enumerate([("reference", said[:10])] if number < _REFERENCES else parts):
            key = f"{person}-{index}"
            yield Call(key, part, person, person, genders[person], key, np.concatenate(utterances))


def _write(folder, calls, condition, voices):
    def line(call):
        return condition(call, seeded_by(f"{condition.__name__} {call.key}"), voices), ""

    calls = [call._replace(part=call.part.replace("dev_", "eval_")) for call in calls]
    write_data([record(call, str(folder / "audio"), line) for call in calls], str(folder), condition.__name__)
    for side in "enroll", "test":
        (folder / f"eval_{side}").rename(folder / side)


def main(librispeech: str, speechocean: str, out: str) -> None:
    base = Path(out, "base")
    prepare(librispeech, str(base / "audio"), str(base), Protocol(train_parts=","), _no_channel)
    tuning = [clean, room_and_hum, babble_and_opus]
    for name, splits, conditions in (
        ("tuning", ("dev", "eval"), tuning),
        ("held_out", ("eval", "dev"), [*tuning, rooms_and_amr, street, radio, noise_gate, lost_packets, engine, echo]),
    ):
        calls, bystanders = _librispeech_calls(base, *splits)
        for condition in conditions:
            _write(Path(out, name, condition.__name__), calls, condition, [call.samples for call in bystanders])
    home_calls = list(_home_calls(speechocean))
    _write(Path(out, "held_out", "home_microphones"), home_calls, clean, [])
    _write(Path(out, "held_out", "home_in_rooms_and_amr"), home_calls, rooms_and_amr, [])


run(main)
