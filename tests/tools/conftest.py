import numpy as np
import pytest

from support import random_gmm, run, sample, save, write
from voxfuse.io.models import read_gmm, write_gmm
from voxfuse.io.origin import Origin


class World:
    """A UBM, six enrolled speakers, and tests of which one has no speech, as files in the working folder."""

    def __init__(self, rng):
        write_gmm("ubm", random_gmm(rng, 8, 4), Origin())
        self.ubm = read_gmm("ubm")[0]
        voices = {f"s{n}": rng.normal(0, 0.4, (8, 4)) for n in range(6)}
        self.enrolment = {name: sample(rng, self.ubm, 300, voice) for name, voice in voices.items()}
        self.tests = {f"t{name[1]}": sample(rng, self.ubm, 120, voice) for name, voice in voices.items()}
        self.genders = {name: "mf"[int(name[1]) % 2] for name in voices}
        save("enrol.ark", self.enrolment)
        save("tests.ark", self.tests | {"silent": np.zeros((0, 0))})
        write("spk2gender", *map(" ".join, self.genders.items()))
        self.trials = [(model, test) for model in ("s0", "s1") for test in (*self.tests, "silent")]
        write("trials", *(f"{m} {t} {'target' if m[1] == t[1] else 'nontarget'}" for m, t in self.trials))
        run("map-adapt", "ubm", "ark:enrol.ark", "ark:models.ark")


@pytest.fixture
def world(rng):
    return World(rng)
