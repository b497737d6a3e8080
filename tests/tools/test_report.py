import re
from pathlib import Path

from support import run, write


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
