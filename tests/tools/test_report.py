import html
import json
import re
from pathlib import Path

import numpy as np
import pytest

from support import ROOT, fails, run, write
from voxfuse.experiment.conditions import conditions_of
from voxfuse.experiment.reporting import read_set
from voxfuse.io.datadir import DataDir
from voxfuse.io.trials import Trials, read_key
from voxfuse.report.findings import Findings
from voxfuse.report.page import page as report_page
from voxfuse.scores.metrics import Costs, evaluate


@pytest.mark.slow
def test_the_report_is_self_contained_and_keeps_text_as_text(rng):
    trials = [(f"m{m}", f"t{t}", m == t % 6) for m in range(6) for t in range(36)]
    write("eval_test/trials", *(f"{m} {t} {'target' if same else 'nontarget'}" for m, t, same in trials))
    write("eval_test/utt2condition", *(f"t{t} {'=1+1' if t < 18 else '<b>$x^$'}" for t in range(36)))
    systems = [
        write(f"{name}.txt", *(f"{m} {t} {rng.normal(3 * same)}" for m, t, same in trials)) for name in ("_a", "@<i>")
    ]
    printed = run("make-report", "--calibrated", "--data=<script>$\\x$", "eval_test/trials", *systems, "out").stdout
    page = Path("out/report.html").read_text("utf-8")
    assert printed.endswith("out/report.html\n")
    assert not re.search(r"<script|<i>|<b>\$|(src|href)=\"(?!data:|#)", page)
    assert "&lt;script&gt;" in page
    assert page.count("<img") == 3
    cells = [line.split("\t") for line in Path("out/results.tsv").read_text().splitlines()]
    assert {row[1] for row in cells[1:]} == {"_a", "'@<i>"}
    assert {row[2] for row in cells[1:]} == {"all", "'=1+1", "<b>$x^$"}
    for plot in "det", "tippett", "bayes_error":
        assert Path(f"out/plots/{plot}_eval.png").read_bytes().startswith(b"\x89PNG")
        assert Path(f"out/plots/{plot}_eval.pdf").read_bytes().startswith(b"%PDF")


def test_a_keys_further_columns_give_results_by_condition(rng):
    trials = [(f"m{m}", f"t{t}", m == t % 6, "fm"[m % 2], "ab"[t // 18]) for m in range(6) for t in range(36)]
    header = "modelid\tsegmentid\ttargettype\tgender\tsource\tsame_phone\tnumber\tcorpus"
    lines = [
        f"{m}\t{t}\t{'target' if same else 'nontarget'}\t{gender}\t{source}\t{'NY'[same and source == 'a']}\t{t}\tx"
        for m, t, same, gender, source in trials
    ]
    values = np.array([rng.normal(2 * trial[2]) for trial in trials])
    files = (
        write("s.txt", *(f"{t[0]} {t[1]} {v}" for t, v in zip(trials, values, strict=True))),
        write("key", header, *lines),
    )
    found = json.loads(run("evaluate", "--json", *files).stdout)
    assert list(found["conditions"]) == ["gender=f", "gender=m", "source=a", "source=b", "same_phone=N"]
    assert found["one_class_conditions"] == ["same_phone=Y"]
    women = [row for row, trial in enumerate(trials) if trial[3] == "f"]
    assert found["conditions"]["gender=f"] == evaluate(values[women], [trials[row][2] for row in women], Costs())
    crossed = conditions_of(read_key("key"), "", "gender,source")
    assert [len(rows) for rows in crossed.values()] == [54] * 4
    page = text_of(Findings("", "", read_set("eval", "key", ["s.txt"], Costs(), False), None, [], None))
    assert re.search(r"gender=f 18 90 ~\d.*Left out .*: same_phone=Y", page)


def scored(rng, name, people=20, gap=2.0, shift=0.0, calibrated=True, labelled=True, silent=0):
    """Ten tests of each person against every model. The scores are true log ratios, plus `shift`."""
    trials = [(f"m{m}", f"t{t}", m == t % people) for m in range(people) for t in range(10 * people)]
    write(f"{name}/trials", *(f"{m} {t} {['nontarget', 'target'][same] * labelled}" for m, t, same in trials))
    values = [rng.normal(gap**2 * (same - 0.5), gap) + shift for _, _, same in trials]
    values[:silent] = [-np.inf] * silent
    write(f"{name}/s.txt", *(f"{m} {t} {value}" for (m, t, _), value in zip(trials, values, strict=True)))
    return read_set(name, f"{name}/trials", [f"{name}/s.txt"], Costs(), calibrated)


def text_of(findings):
    made = report_page("Title", findings, {"eval": {}, "dev": {}}, Costs(), {})
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", made.partition("</style>")[2])).split())


@pytest.mark.parametrize(
    ("case", "says", "never"),
    [
        ({}, "Its equal error rate .* interval.*Their cost .* saying nothing\\. Evaluation results", "rough guide"),
        ({"calibrated": False}, "The scores are not calibrated", "meant as"),
        ({"shift": 9}, "do not read them as likelihood ratios", "misstate"),
        ({"shift": 2}, "they often misstate the evidence", "do not read"),
        ({"labelled": False}, "scored 4,000 evaluation trials. They have no labels", "Worst trials"),
        ({"people": 3}, "from only 3 people.*no threshold for 1% false alarms: that takes 1,000", "95% interval:"),
        ({"gap": 30}, "above every one.*does not mean that the system makes none", "0.0% to 0.0%"),
        ({"gap": 0.01}, "does little better", "rough guide"),
        ({"silent": 3}, "no speech in 3 trials", "-inf"),
        ({"silent": 4000}, "no speech in 4,000 trials", "-inf"),
    ],
)
def test_the_words_fit_the_case(rng, case, says, never):
    text = text_of(Findings("Calls.", "", scored(rng, "eval", **case), None, [0.01], None))
    assert re.search(says, text), text
    assert never not in text


def test_thresholds_come_from_dev_and_are_measured_on_eval(rng):
    dev, main = scored(rng, "dev"), scored(rng, "eval", shift=3, calibrated=False)
    findings = Findings("No sessions are known, so this may flatter.", "They are unfamiliar.", main, dev, [0.01], None)
    threshold, text = findings.points[0].threshold, text_of(findings)
    assert (dev.scores[~dev.summary.targets] >= threshold).sum() == 38
    accepted = (main.scores[~main.summary.targets] >= threshold).sum()
    assert accepted > 380
    assert re.search(rf"chosen on the development set for 1%.*accepted: [\d.]+% \({accepted} of 3,800\)", text)
    assert "They are unfamiliar. As the description of the data says, the error rates may be lower" in text
    findings.main = scored(rng, "eval", labelled=False)
    assert f"{(findings.main.scores >= threshold).sum()} of 4,000 1% (38 of 3,800)" in text_of(findings)


def test_errors_are_given_to_the_people_who_make_them():
    write("eval_enroll/model2spk", "a1 ann", "a2 ann", "b bob")
    write("eval_test/utt2spk", "x ann", "y bob", "z cy")
    values = {"a1 x": 5, "a2 x": -4, "b y": 6, "a1 y": -1, "a2 y": -2, "b x": -3, "a1 z": -5, "b z": 7}
    write("eval_test/trials", *(f"{trial} {'target' if n < 3 else 'nontarget'}" for n, trial in enumerate(values)))
    files = [write("s.txt", *(f"{trial} {value}" for trial, value in values.items()))]
    mistakes = read_set("eval", "eval_test/trials", files, Costs(), False).mistakes
    assert mistakes.speakers == [("ann", 1, 2, 0, 3, 0, 1), ("bob", 0, 1, 1, 2, 0, 2), ("cy", 0, 0, 0, 0, 1, 2)]
    assert mistakes.worst(True, 1) == [("a2", "x", "ann", "ann", -4)]
    assert mistakes.worst(False, 2) == [("b", "z", "bob", "cy", 7), ("a1", "y", "ann", "bob", -1)]


@pytest.mark.slow
def test_a_report_is_redrawn_only_when_something_has_changed(rng):
    scored(rng, "exp/data/eval_test", people=3)
    write("exp/data/description", "Calls.")
    page = Path("exp/report.html")

    def is_redrawn(**env):
        before = page.exists() and page.stat().st_mtime_ns
        run(ROOT / "steps/report.sh", "exp", "exp/data/eval_test/s.txt", env=env)
        return page.stat().st_mtime_ns != before

    assert is_redrawn()
    assert not is_redrawn(VOXFUSE_COMMAND_LINE="run.sh --nj 7")
    assert is_redrawn(VOXFUSE_FORCE="token")
    write("exp/data/eval_test/utt2condition", *(f"t{t} {t < 15}" for t in range(30)))
    assert is_redrawn()
    Path("exp/plots/det_eval.pdf").unlink()
    assert is_redrawn()
    write(page, "mine")
    fails(ROOT / "steps/report.sh", "exp", "exp/data/eval_test/s.txt", saying="report.html is your own file")


def test_people_who_are_only_tested_go_by_their_names():
    tests = {"t1": "zed", "t2": "ann", "t3": "zed"}
    trials = Trials.of([("ann", key, person == "ann") for key, person in tests.items()])
    DataDir({"utt2spk": tests}, trials).write("eval_test")
    write("system.txt", "ann t1 0", "ann t2 1", "ann t3 2")
    assert read_set("eval", "eval_test/trials", ["system.txt"], Costs(), False).mistakes.names == ["ann", "zed"]
