import re
import sys
from pathlib import Path

import pytest

from support import ROOT, fails, need, run, sh

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"<!-- tested( with Kaldi)? -->\n```bash\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_the_examples_run(demo, page):
    examples = EXAMPLE.findall(page.read_text("utf-8"))
    if any(kaldi for kaldi, _ in examples):
        need("compute-vad", "Kaldi's binaries; .ci/install_kaldi.sh installs them")
    Path("exp").mkdir()
    Path("exp/demo").symlink_to(demo)
    for name in "egs", "steps", "utils", "conf":
        Path(name).symlink_to(ROOT / name)
    outcome = sh("\n".join(script for _, script in examples))
    rates = [float(rate) for rate in re.findall(r"^(?:EER|gmm) +([\d.]+)%", outcome.stdout, re.MULTILINE)]
    assert all(rate < 35 for rate in rates)
    if page.name == "swapping-stages.md":
        assert len(rates) == 5
        assert outcome.stderr.count("keeping your own") == 12
        assert "Files swapped in: feats/mfcc/background/raw.scp" in Path("exp/swap/report.html").read_text("utf-8")
        fails(
            "steps/enroll.sh", "exp/swap", "exp/demo/data/eval_enroll", "out", saying="was built on your own feats/mfcc"
        )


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
