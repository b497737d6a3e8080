import re
import sys
from pathlib import Path

import numpy as np
import pytest

from support import ROOT, assert_same_scores, fails, load, need, results, run, scores, sh

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"<!-- tested( with Kaldi)? -->\n```bash\n(.*?)```", re.DOTALL)


# For each page with examples: how many error rates they print, and what else they must print.
EXPECTED = {
    "casework.md": (1, [r"^suspect\tquestioned\t", r"^-?[\d.]+ -?[\d.]+ ", r"95%"]),
    "recipes.md": (0, [r"Stopped after stage 0"]),
    "swapping-stages.md": (5, [r"keeping your own .*/background/raw\.scp"]),
    "tutorial.md": (2, [r"no target is within one session"]),
    "two-voices.md": (0, [r"^SPEAKER call 1 .* call-voice2 ", r"^him\tcall\t.*\t2\t", r"Enrolled her "]),
    "watch-lists.md": (0, [r"^bob\teval000-test0\t", r"^1 cal ", r"Removed ann"]),
    "your-data.md": (0, [r"Combined 132 utterances of 60 speakers"]),
}


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_the_examples_run(demo, page):
    examples = EXAMPLE.findall(page.read_text("utf-8"))
    if any(kaldi for kaldi, _ in examples):
        need("compute-vad", "Kaldi's binaries; .ci/install_kaldi.sh installs them")
    Path("exp").mkdir()
    Path("exp/demo").symlink_to(demo)
    for name in "egs", "steps", "utils", "local", "conf", "path.sh":
        Path(name).symlink_to(ROOT / name)
    outcome = sh("\n".join(script for _, script in examples))
    count, patterns = EXPECTED[page.name]
    rates = [float(rate) for rate in re.findall(r"^(?:EER|gmm) +([\d.]+)%", outcome.stdout, re.MULTILINE)]
    assert len(rates) == count, outcome.stdout
    assert all(0 < rate < 35 for rate in rates)
    for pattern in patterns:
        assert re.search(pattern, outcome.stdout + outcome.stderr, re.MULTILINE), outcome.stdout + outcome.stderr
    if page.name == "swapping-stages.md":
        assert outcome.stderr.count("keeping your own") == 12
        assert "Files swapped in: feats/mfcc/background/raw.scp" in Path("exp/swap/report.html").read_text("utf-8")
        fails(
            "steps/enroll.sh", "exp/swap", "exp/demo/data/eval_enroll", "out", saying="was built on your own feats/mfcc"
        )


def edit(path, old, new):
    text = Path(path).read_text("utf-8")
    assert text.count(old) == 1, old
    Path(path).write_text(text.replace(old, new), "utf-8")


def apply_diff(path, diff):
    for hunk in diff.split("@@\n"):
        lines = hunk.splitlines(keepends=True)
        edit(path, *("".join(line[1:] for line in lines if line[0] != other) for other in "+-"))


@pytest.mark.slow
def test_swapping_two_detectors_and_adding_a_scorer(small_data):
    page = (ROOT / "docs/swapping-stages.md").read_text("utf-8")
    detector, finder, scorer = re.findall(r"<!-- tested (?:with its|on that) .*?```\w+\n(.*?)```", page, re.DOTALL)
    Path("my-data").symlink_to(small_data)
    sh(detector)
    for front_end, swapped in ("lpcc", True), ("mfcc", False):
        energy = load(f"scp:exp/mine/feats/{front_end}/eval_test/raw.scp")["eval000-test0"][:, 0]
        kept = load(f"scp:exp/mine/feats/{front_end}/eval_test/vad.scp", "vector")["eval000-test0"]
        heard = load("scp:exp/mine/speech/eval_test/speech.scp", "vector")["eval000-test0"][: len(energy)] > 0
        assert np.array_equal(kept, heard & (energy > np.median(energy))) == swapped
    printed = run("mine/run.sh", "--data", "my-data", "--exp", "exp/mine", "--dry-run", "true").stdout
    assert re.search(r"^local/louder_half.py .*/figure3/", printed, re.MULTILINE)

    def all_is_speech():
        return all(found.all() for found in load("scp:exp/mine/speech/eval_test/speech.scp", "vector").values())

    assert not all_is_speech()
    sh(finder)
    apply_diff("mine/run.sh", scorer)
    edit("mine/run.sh", 'manifest.py" "$exp" "$final/fusion.txt"', 'manifest.py" "$exp" "$final/perceptron.txt"')
    edit("mine/run.sh", 'mfcc "$exp" "$raw/fusion.txt"', 'mfcc "$exp" "$raw"/{gmm,svm,cosine}.txt')
    run("mine/run.sh", "--data", "my-data", "--exp", "exp/mine", "--stop-stage", "6")
    assert all_is_speech()
    assert float(results("exp/mine")["eval", "cosine"]["eer"]) < 0.35
    assert "cosine" in Path("exp/mine/fusion/perceptron.mdl").read_text("latin-1")

    trusting = "--run-own-stages", "true", "exp/mine"
    run(ROOT / "steps/enroll.sh", *trusting, "my-data/eval_enroll", "enrolled")
    table = run(ROOT / "steps/verify.sh", *trusting, "enrolled", "my-data/eval_test").stdout
    header, *rows = (line.split("\t") for line in table.splitlines())
    found = {(row[0], row[1]): float(row[header.index("score")]) for row in rows}
    assert_same_scores(found, scores("exp/mine/scores/eval/perceptron.txt"))


@pytest.mark.slow
def test_the_tools_page_is_current():
    run(sys.executable, ROOT / "docs/make_tools_page.py", "tools.md")
    assert Path("tools.md").read_bytes() == (ROOT / "docs/tools.md").read_bytes(), "run docs/make_tools_page.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_named_files_exist(page):
    text = page.read_text("utf-8")
    links = [page.parent / target for target in re.findall(r"\]\(([\w./-]+)(?:#.*?)?\)", text)]
    files = [
        ROOT / name
        for name in re.findall(r"(?<![\w/])(?:egs|steps|utils|local|conf|benchmarks)/[\w/]+\.(?:sh|py|conf)", text)
    ]
    made_by_an_example = re.findall(r"cat > \w+/(\S+)", text)
    assert [
        path for path in links + files if not path.exists() and path not in map(ROOT.joinpath, made_by_an_example)
    ] == []
