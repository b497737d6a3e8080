from pathlib import Path

import numpy as np
import pytest

from voxfuse.io.byte_rows import map_byte_rows
from voxfuse.io.tables import InMemory, Lookup
from voxfuse.io.trials import Trials
from voxfuse.io.writer import write_table
from voxfuse.stages.cohort import Cohort, CohortOptions, TrialScorer
from voxfuse.stages.scoring import ImpostorOptions, Impostors, Scorer, ScoringOptions

COHORT, COSINE = "ark:cohort.ark", ScoringOptions("cosine")


@pytest.fixture
def stored(rng):
    with write_table(COHORT, compress="one-byte") as table:
        for key in "c", "ann", "dead", "b":
            table[key] = rng.normal(1, 1, 0 if key == "dead" else 50).astype("f")
    return {key: vector for key, vector in sorted(Lookup(COHORT, "vector").items()) if vector.size}


def cosines(vector, others):
    return [vector @ other / np.linalg.norm(vector) / np.linalg.norm(other) for other in others]


def test_it_reads_what_any_reader_does_or_leaves_the_file_alone(stored):
    np.testing.assert_equal(dict(map_byte_rows(COHORT)), stored)
    whole = Path("cohort.ark").read_bytes()
    no_range = whole[:12] + np.float32("nan").tobytes() + whole[16:]
    for number, damaged in enumerate([whole[:-1], whole[:15], whole + whole, whole + b"x", no_range]):
        Path(f"{number}.ark").write_bytes(damaged)
        assert map_byte_rows(f"ark:{number}.ark") is None


def test_cohort_and_impostor_scores_are_plain_cosines(stored, rng):
    models = InMemory("models", ((name, rng.normal(size=50).astype("f")) for name in ("ann", "bob")))
    scorer, names, of_tests = Scorer(COSINE), list(models), {}
    of_models = dict(Impostors(scorer, COHORT).scores(models, names, ImpostorOptions().rivals(names, ["", ""])))
    np.testing.assert_allclose(of_models["bob"], cosines(models["bob"], stored.values()), atol=1e-6)
    np.testing.assert_allclose(of_models["ann"], cosines(models["ann"], [stored["b"], stored["c"]]), atol=1e-6)
    cohort = Cohort(CohortOptions(COHORT, "ark:unused"), COSINE)
    score = TrialScorer(scorer, cohort, models, models, Trials.every(["ann"], ["bob"]), [""])
    assert score(models.items(), of_tests.__setitem__) == pytest.approx(cosines(models["ann"], [models["bob"]]))
    np.testing.assert_allclose(of_tests["bob"], of_models["bob"], atol=1e-6)
