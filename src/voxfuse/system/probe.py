"""A short trial of a synthetic voice. Its score in the manifest shows whether a system still behaves as it did."""

import math
import os

from voxfuse.errors import InputError
from voxfuse.io.audio import read_audio
from voxfuse.io.recordings import Recording
from voxfuse.io.trials import Trials
from voxfuse.system.batch import Audio, Speaker
from voxfuse.system.engine import Engine

KNOWN, QUESTIONED = "probe/known.wav", "probe/questioned.wav"
_NAME = "voxfuse-probe"
_SECONDS = 4
_TOLERANCE = 0.01  # Another processor rounds otherwise, and may tip one frame's decision.


def write_probe(folder: str, rate: int) -> None:
    from voxfuse.arrays import seeded_by
    from voxfuse.frontend.resample import resample
    from voxfuse.io.audio import write_wav
    from voxfuse.simulate import voices  # It imports scipy, which a system at work does without.

    os.makedirs(os.path.join(folder, "probe"))
    for name in KNOWN, QUESTIONED:
        rng = seeded_by(name)
        voice = resample(voices.speak(_NAME, "m", _SECONDS, rng), voices.RATE, rate)
        write_wav(os.path.join(folder, name), voice * (2000 / voice.std()) + rng.normal(0, 20, len(voice)), rate)


def _read(path: str, key: str) -> Recording:
    samples, rate = read_audio(path)
    return Recording(key, samples[:, 0], rate, path)


def probe_scores(system: Engine, paths: dict[str, str]) -> dict[str, float]:
    """By gender."""
    known, questioned = _read(paths[KNOWN], f"{_NAME}-known"), _read(paths[QUESTIONED], f"{_NAME}-questioned")
    genders = system.manifest.genders or [""]
    speakers = {f"{_NAME}{gender}": Speaker(_NAME, gender, [known.key]) for gender in genders}
    enrolment = system.enroll_speakers(speakers, [known], check_band=False)
    trials = Trials.of([(name, questioned.key, None) for name in speakers])
    return dict(
        zip(
            genders,
            system.run_trials(enrolment, system.prepare(Audio({questioned.key: questioned})), trials)[0].tolist(),
            strict=True,
        )
    )


def is_same_score(found: float, expected: float) -> bool:
    return math.isclose(found, expected, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)


def check_probe(system: Engine, paths: dict[str, str]) -> None:
    for gender, found in probe_scores(system, paths).items():
        expected = system.manifest.probe_scores.get(gender, math.nan)
        if not is_same_score(found, expected):
            raise InputError(
                f"{system.folder} no longer behaves as it did when it was trained: its probe scores {found:.4f}, not "
                f"{expected:.4f}. Use voxfuse {system.manifest.written_by} and the programs that trained it, "
                "or run its recipe again"
            )
