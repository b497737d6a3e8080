"""When a trained system gives a likelihood ratio, and when it withholds one."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy import signal

import voxfuse
from support import ROOT, fails, real_data, recipe, results, run, scores, write
from voxfuse.arrays import moving_average, seeded_by
from voxfuse.frontend.resample import resample
from voxfuse.io.audio import read_audio, write_wav
from voxfuse.io.text import read_map
from voxfuse.scores.metrics import cllr
from voxfuse.simulate import sounds
from voxfuse.simulate.augment import room_response
from voxfuse.simulate.channel import Channel, add_noise, rms, transmit
from voxfuse.simulate.voices import speak

ENROLL, VERIFY = ROOT / "steps/enroll.sh", ROOT / "steps/verify.sh"


def call(demo, key):
    files = read_map(str(demo / f"data/eval_{'enroll' if 'enroll' in key else 'test'}/wav.scp"), None)
    return read_audio(files[key])[0][:, 0]


def sound(samples):
    return np.asarray(samples, np.float32) / 32768, 8000


def in_a_hall(person, take, seconds, gender="m"):
    rng = seeded_by(f"{person} {take}")
    samples = signal.oaconvolve(speak(person, gender, seconds, rng), room_response(8000, 0.5, 0, rng))
    return add_noise(samples, rng.normal(size=len(samples)), 25) * (1500 / rms(samples))


def hall_reference(count):
    return [sound(in_a_hall(f"other{number}", 0, 10)) for number in range(count)]


def table(*arguments):
    header, *rows = (line.split("\t") for line in run(VERIFY, *arguments).stdout.splitlines())
    return {(row[0], row[1]): dict(zip(header, row, strict=True)) for row in rows}


def test_ringing_keys_and_hum_neither_join_two_people_nor_part_one(demo, system, rng):
    known = call(demo, "eval000-enroll0")
    ring = 3000 * np.sin(2 * np.pi * 425 * np.arange(64000) / 8000) * (np.arange(64000) % 32000 < 8000)
    keys, hum = sounds.keys(64000, rng) * 2000, np.sin(2 * np.pi * 50 * np.arange(len(known)) / 8000) * 2000
    changes = [lambda x: x, lambda x: np.append(ring, x), lambda x: np.append(keys, x), lambda x: x + hum[: len(x)]]
    for key in "eval000-test0", "eval002-test0":
        found = [
            system.verify(system.enroll(sound(change(known)), gender="m"), sound(change(call(demo, key))))
            for change in changes
        ]
        np.testing.assert_allclose([verdict.score for verdict in found], found[0].score, atol=0.7)
    model = system.enroll(sound(known), gender="m")
    assert {system.verify(model, sound(alone)).note for alone in (ring, keys, hum)} == {"no speech"}


def test_an_unfamiliar_side_withholds_the_ratio_and_says_why(demo, system):
    familiar, hall = (
        system.enroll(sound(x), gender="m") for x in (call(demo, "eval000-enroll0"), in_a_hall("ann", 0, 16))
    )
    assert system.verify(familiar, sound(call(demo, "eval000-test0"))).log_likelihood_ratio is not None
    for model, samples, side in (
        (familiar, in_a_hall("ann", 1, 8), "questioned"),
        (hall, call(demo, "eval000-test0"), "known"),
    ):
        verdict = system.verify(model, sound(samples))
        assert verdict.log_likelihood_ratio is None
        assert np.isfinite(verdict.score)
        assert all(words in verdict.note for words in (f"the {side} speech is", "more reverberant", "--reference"))


@pytest.mark.slow
def test_real_speech_gets_no_ratio_from_synthetic_voices_even_through_their_lines(system, rng):
    def over_the_line(files):
        samples = np.concatenate([read_audio(str(file))[0][:, 0] for file in files])
        noisy = add_noise(samples, rng.normal(size=len(samples)), 25)
        return sound(transmit(noisy, 8000, Channel((200, 3600), (), 0, "ULAW"), -26))

    for speaker in sorted(real_data("corpora/LibriSpeech/dev-clean").iterdir())[:8]:
        files = sorted(speaker.glob("*/*.opus"))
        verdict = system.verify(system.enroll(over_the_line(files[:3]), gender="m"), over_the_line(files[3:5]))
        assert verdict.log_likelihood_ratio is None, speaker


@pytest.mark.slow
def test_a_reference_calibrates_the_ratio_again_if_it_is_large_and_like_the_trial(demo, system):
    people = [f"person{number}" for number in range(8)]
    models = [system.enroll(sound(in_a_hall(person, 0, 16)), gender="m") for person in people]
    tests = [sound(in_a_hall(person, 1, 8)) for person in people]
    recordings = hall_reference(24)
    reference = system.read_reference(recordings)
    verdicts = [system.verify(model, test, reference=reference) for model in models for test in tests]
    ratios, targets = np.array([each.log_likelihood_ratio for each in verdicts], float), np.eye(8, dtype=bool).ravel()
    assert np.isnan(ratios).mean() < 0.15
    assert cllr(np.nan_to_num(ratios), targets) < 0.7 < cllr(np.array([each.score for each in verdicts]), targets)

    best = int(np.nanargmax(ratios[targets]))
    with_the_suspect = [*recordings, *(sound(in_a_hall(people[best], take, 10)) for take in (2, 3))]
    held = system.verify(models[best], tests[best], reference=with_the_suspect)
    assert held.log_likelihood_ratio == pytest.approx(ratios[targets][best], abs=0.7)

    calls = [sound(call(demo, f"eval{number:03d}-enroll0")) for number in range(20)]
    women = [sound(in_a_hall(f"woman{number}", 0, 10, "f")) for number in range(16)]
    for unfit, cause in (
        (recordings[:6] * 4, "people with speech: 6"),
        (calls, "the reference"),
        (women, "the reference"),
    ):
        verdict = system.verify(models[0], tests[0], reference=unfit)
        assert verdict.log_likelihood_ratio is None
        assert cause in verdict.note

    # The known speech is in the system's own conditions, and only the questioned speech needs the reference.
    mixed = system.verify(
        system.enroll(sound(call(demo, "eval000-enroll0")), gender="m"),
        tests[0],
        reference=reference,
        report="case.html",
    )
    assert mixed.log_likelihood_ratio < 2
    assert "on the reference" in mixed.note
    page = Path("case.html").read_text("utf-8")
    assert "the reference has recordings like it" in page
    assert "<dt>Recordings used</dt><dd>24</dd>" in page


@pytest.mark.slow
def test_a_folder_serves_as_a_reference_is_kept_and_no_trial_depends_on_another(demo):
    Path("others/.hidden").mkdir(parents=True)
    for number, (samples, rate) in enumerate(hall_reference(14)):
        soundfile.write(f"others/{number}.flac", samples, rate)
    write("others/notes.txt", "not audio")
    write("others/.hidden/junk.wav", "not audio")
    for name, take in ("ann", 0), ("bob", 0), ("ann", 1), ("bob", 1):
        write_wav(f"{name}{take or ''}.wav", in_a_hall(name, take, 10), 8000)
    run(ENROLL, "--gender", "m", demo, "ann.wav", "bob.wav", "enrolled")
    cache = Path(os.environ["XDG_CACHE_HOME"], "voxfuse/references")
    before = set(cache.glob("*"))
    jobs = "--nj", "2", "--cmd", "utils/run.py --max-jobs-run 1", "--out", "out"
    together = table(*jobs, "--reference", "others", demo, "enrolled", "ann1.wav", "bob1.wav")
    [kept] = set(cache.glob("*")) - before
    stamp = (kept / "enrolment.json").stat().st_mtime_ns
    alone = table("--reference", "others", "--trials", write("trials", "ann ann1"), demo, "enrolled", "ann1.wav")[
        "ann", "ann1"
    ]
    assert (kept / "enrolment.json").stat().st_mtime_ns == stamp
    assert kept.stat().st_mode & 0o077 == 0
    assert alone["note"] == together["ann", "ann1"]["note"]
    for ratio in together["ann", "ann1"]["log_likelihood_ratio"], scores("out/ratios.txt")["ann", "ann1"]:
        assert float(ratio) == pytest.approx(float(alone["log_likelihood_ratio"]), abs=1e-4)
    Path("empty").mkdir()
    fails(VERIFY, "--reference", "empty", demo, "enrolled", "ann1.wav", saying="this one has 0")


def test_a_copy_an_excerpt_and_a_re_encoding_get_no_ratio(demo, system):
    known = call(demo, "eval000-enroll0")
    model = system.enroll(sound(known), gender="m")
    soundfile.write("copy.mp3", resample(known / 32768, 8000, 16000), 16000)
    for questioned in sound(known), sound(known[30011:80000] * 0.5), "copy.mp3":
        verdict = system.verify(model, questioned)
        assert verdict.log_likelihood_ratio is None
        assert "shares audio" in verdict.note


def test_a_scrap_of_speech_does_not_veto_a_model(demo, system):
    known = [sound(call(demo, "eval000-enroll0")), sound(call(demo, "eval000-test3")[:7000])]
    assert system.verify(system.enroll(known, gender="m"), sound(call(demo, "eval000-test0"))).log_likelihood_ratio


@pytest.mark.slow
def test_one_process_learns_the_grounds_that_two_did(demo):
    sets = f"--known={demo}/data/dev_enroll", f"--questioned={demo}/data/dev_test"
    run(ROOT / "utils/learn_grounds.py", "--nj=1", *sets, f"{demo}/manifest.json", "alone.ark")
    assert "--nj=2" in Path(demo, "fusion/log/grounds.ark.1.log").read_text()
    assert Path("alone.ark").read_bytes() == Path(demo, "fusion/grounds.ark").read_bytes()


def test_grounds_that_are_changed_or_for_another_system_are_not_used(demo):
    shutil.copytree(demo, "exp", ignore=shutil.ignore_patterns("work", "feats"))
    assert np.exp(voxfuse.load("exp").grounds.calibrations["none"].bounds[1]) <= 1321
    stored = bytearray(Path("exp/fusion/grounds.ark").read_bytes())
    stored[60] ^= 1
    Path("exp/fusion/grounds.ark").write_bytes(stored)
    system = voxfuse.load("exp")
    verdict = system.verify(
        system.enroll(sound(call(demo, "eval000-enroll0")), gender="m"), sound(call(demo, "eval000-test0"))
    )
    assert verdict.log_likelihood_ratio is None
    assert "rerun its recipe" in verdict.note


@pytest.mark.slow
def test_a_recipe_calls_an_unlike_evaluation_uncalibrated_and_uses_its_reference(own_data, demo):
    assert "uncalibrated" not in (demo / "results.txt").read_text()
    for role, seconds in ("eval_enroll", 16), ("eval_test", 8):
        people = read_map(str(own_data / role / "utt2spk"))
        for key, person in people.items():
            write_wav(f"{key}.wav", in_a_hall(person, key, seconds), 8000)
        write(own_data / role / "wav.scp", *(f"{key} {key}.wav" for key in people))
    command = recipe("nfi_tno"), "--data", own_data, "--exp", "exp"
    assert "The evaluation's scores are uncalibrated" in run(*command).stdout
    assert not results("exp")["eval", "fusion"]["cllr"]
    assert results("exp")["dev", "fusion"]["cllr"]

    for number, (samples, rate) in enumerate(hall_reference(20)):
        soundfile.write(f"other{number}.wav", samples, rate)
    write(own_data / "reference/wav.scp", *(f"other{number} other{number}.wav" for number in range(20)))
    assert "Calibrated on the reference" in run(*command).stdout
    assert float(results("exp/referenced")["eval", "ratios"]["cllr"]) < 0.85


@pytest.mark.slow
def test_a_wide_band_system_learns_its_conditions_and_withholds_the_telephone_band(own_data, rng):
    for listing in own_data.glob("*/wav.scp"):
        files = read_map(str(listing), None)
        for key, file in files.items():
            wide = resample(read_audio(file)[0][:, 0], 8000, 16000)
            hiss = np.diff(rng.normal(0, 0.02, len(wide) + 4), 4)  # Mostly above 4 kHz.
            write_wav(f"{key}.wav", wide + hiss * moving_average(np.abs(wide), 80), 16000)
        write(listing, *(f"{key} {key}.wav" for key in files))
    shutil.copytree(ROOT / "conf", "conf")
    write("conf/augment.conf", "--speeds=1.1", "--copies=0")
    outcome = run(recipe("custom"), "--data", own_data, "--exp", "exp", "--conf-dir", "conf")
    assert "Working at 16000 Hz" in outcome.stderr
    assert "uncalibrated" not in outcome.stdout
    system = voxfuse.load("exp")
    model = system.enroll("eval000-enroll0.wav")
    assert system.verify(model, "eval000-test0.wav").log_likelihood_ratio is not None
    narrow = resample(resample(read_audio("eval000-test0.wav")[0][:, 0], 16000, 8000), 8000, 16000)
    verdict = system.verify(model, (narrow / 32768, 16000))
    assert verdict.log_likelihood_ratio is None
    assert "only the telephone band" in verdict.note
