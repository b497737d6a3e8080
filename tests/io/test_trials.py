import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import write
from voxfuse.errors import InputError
from voxfuse.io.trials import Trials, read_scores, read_trials, scores_for, write_scores

IDS = st.sampled_from(["1_2", "13_1", "007", "7", "é", "a%s", "1e3", "x"])


@given(st.dictionaries(st.tuples(IDS, IDS), st.floats(-9, 9, width=32) | st.just(-np.inf), min_size=1), st.randoms())
def test_scores_are_joined_by_key(table, random):
    write_scores("scores", Trials.of([(*pair, None) for pair in table]), np.array(list(table.values())))
    wanted = random.sample(list(table), random.randint(1, len(table)))
    found = scores_for(read_trials(write("trials", *map(" ".join, wanted))), "scores")
    np.testing.assert_allclose(found, [table[pair] for pair in wanted], rtol=1e-8)


@pytest.mark.parametrize(
    "lines", [["a x target", "a y nontarget"], ["a x TGT", "a y imp"], ["1 a x", "0 a y"], ["a x 1", "a y 0"]]
)
def test_both_orders_and_all_spellings(lines):
    assert read_trials(write("trials", *lines)).rows() == [("a", "x", True), ("a", "y", False)]


def test_models_named_0_and_1_are_not_labels():
    assert read_trials(write("trials", "1 x target", "0 x nontarget")).rows() == [("1", "x", True), ("0", "x", False)]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["1 x 0", "0 y 1"], "either could be the label"),
        (["a x target", "", "a y"], "trials:3: expected 3 fields"),
        (["a x target b", "a y"], "trials:1: expected 'model test"),
        (["a x target", "a y maybe"], "trials:2: expected target or nontarget, got 'maybe'"),
        (["a x", "b x", "a x"], "trials:3: the trial 'a x' is listed twice"),
        ([""], "empty"),
    ],
)
def test_faults_name_their_line(lines, message):
    with pytest.raises(InputError, match=message):
        read_trials(write("trials", *lines))


@pytest.mark.parametrize("score", ["nan", "inf", "0,5"])
def test_line_numbers_hold_across_blocks(score):
    lines = [f"model test{n} 0.5" if n % 1000 else "" for n in range(20000)]
    with pytest.raises(InputError, match=f"scores:20001: expected a score .* got '{score}'"):
        read_scores(write("scores", *lines, f"model last {score}"))
