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
        (["modelid,segmentid"], "empty"),
        (["modelid segmentid side", "a x c"], "trials:2: expected the side a or b"),
        (["modelid,segmentid,label", "a,x,1", "a,,0"], "trials:3: expected an id of one word"),
        (["modelid,segmentid,label,target", "a,x,1,0"], "label and target mean the same"),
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


@pytest.mark.parametrize(
    "lines",
    [
        ["a,x,target", ",,", "a, y, nontarget,"],
        ['"1";"a";"x"', '"0";"a";"y"'],
        ["", "modelid\tsegment\tside\ttargettype", "a\tx\ta\ttarget", "a y A nontarget"],
        [",Target Type,Segment ID,Model ID,note", '0,target,x,a,"so, so"', "1,nontarget,y,a,"],
        ["# model test label", "a x 1", "a y 0"],
    ],
)
def test_headers_and_separators(lines):
    assert read_trials(write("trials", *lines)).rows() == [("a", "x", True), ("a", "y", False)]


@pytest.mark.parametrize("line", ["a,1 x,2 target", "enroll test target", "model test nontarget"])
def test_a_first_trial_is_not_taken_for_a_header_or_split_at_its_commas(line):
    assert read_trials(write("trials", line)).rows()[0][:2] == tuple(line.split()[:2])


KEY = [
    "modelid\tsegmentid\tside\ttargettype\tgender\tsource_type",
    "1001\tx.sph\ta\ttarget\tmale\tpstn",
    "1001\tx.sph\tb\tnontarget\tmale\tvoip",
    "1002\ty.flac\ta\ttarget\tfemale\tvoip",
]


@pytest.mark.parametrize(
    "lines",
    [
        ["modelid\tsegmentid\tside\tLLR", "1002\ty.flac\ta\t3", "1001\tx.sph\tb\t-2", "1001\tx.sph\ta\t1.5"],
        ["1001 x-a 1.5", "1001 x-b -2", "1002 y-a 3"],
        ["1.5,1001,x", "-2,1001,x:B", "3,1002,y"],
        ["1001 x.sph 1.5 target", "1001 x.sph:b -2 nontarget", "1002 y.flac 3 target"],
    ],
)
def test_a_nist_key_finds_its_scores_side_by_side(lines):
    assert scores_for(read_trials(write("key", *KEY)), write("scores", *lines)).tolist() == [1.5, -2, 3]


def test_further_columns_give_conditions():
    key = read_trials(write("key", *KEY))
    assert key.where(np.array([2, 1])).conditions("gender,source_type").tolist() == ["female, voip", "male, voip"]
    with pytest.raises(InputError, match="its further columns are gender, source_type"):
        key.conditions("language")


@pytest.mark.parametrize(
    "lines", [["m x 1", "m y-a 2"], ["m x.wav 1", "m x.sph 1", "m y.wav 2"], ["m x-b 1", "m y-b 2"]]
)
def test_a_name_that_is_only_similar_finds_no_score(lines):
    with pytest.raises(InputError, match="have no score"):
        scores_for(read_trials(write("trials", "m x", "m y")), write("scores", *lines))


@pytest.mark.parametrize(
    "lines", [["7 8 0.5", "7 9 2"], ["0.5 7 8", "2 7 9x"], ["score,model,test", "0.5,7,8", "2,7,9"]]
)
def test_ids_that_are_numbers_are_not_scores(lines):
    trials, scores = read_scores(write("scores", *lines))
    assert (trials.rows()[0][:2], scores.tolist()) == (("7", "8"), [0.5, 2])


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["0.5 7 8"], "could be the score"),
        (["1 a x", "0 a y"], "expected a score"),
        (["1001 x target"], "expected a score"),
        (KEY, "no column of scores"),
    ],
)
def test_what_may_not_be_scores_is_refused(lines, message):
    with pytest.raises(InputError, match=message):
        read_scores(write("scores", *lines))


@given(st.sampled_from("\t,; "), st.permutations(range(4)), st.lists(st.tuples(IDS, IDS), min_size=1, unique=True))
def test_any_order_of_named_columns_reads_alike(separator, order, pairs):
    rows = [("modelid", "segmentid", "targettype", "room"), *((*pair, "target", "hall") for pair in pairs)]
    key = read_trials(write("key", *(separator.join(row[column] for column in order) for row in rows)))
    assert (key.rows(), key.columns["room"].names) == ([(*pair, True) for pair in pairs], ["hall"])


def test_a_decimal_comma_is_not_taken_for_a_label():
    write("scores", "a,x,2,0", "a,y,-3,5")
    with pytest.raises(InputError, match=r"scores:2: .*four fields"):
        read_scores("scores")
