#!/usr/bin/env python3
"""Run whole recipes in this checkout and in another, on the same data: their time, disk, queue waits and error rates.

The runs on two cores come last, and need an idle machine. The rest take one core. The other checkout runs in this
one's Python. The experiments stay in <work-dir>, which needs 30 GB beside release 0.1.0.

Usage: benchmarks/releases.py [options] <other-checkout> <data-folder> <work-dir>
 e.g.: benchmarks/releases.py ../voxfuse-0.1.0 exp/nist03/source exp/releases
"""

import shutil
import statistics
import threading
from pathlib import Path
from typing import Annotated, NamedTuple

from voxfuse.cli import run

from peers import AS_A_USER, ROOT, Cost, print_header, print_row, quoted, shell
from voxfuse.experiment.people import PeopleOptions
from voxfuse.io.trials import read_trials, scores_for
from voxfuse.scores.bootstrap import bootstrap, interval
from voxfuse.scores.metrics import Costs, evaluate
from voxfuse.workflow.disk import bytes_under

_RERUNS = 3
_DISK_POLL_SECONDS = 5
_COUNTING_LAUNCHER = '#!/usr/bin/env bash\necho >> {tally}\nexec {launcher} "$@"\n'


class Run(NamedTuple):
    exp: Path
    command: str
    cost: Cost
    peak_bytes: int


def _run_recipe(checkout: Path, recipe: str, data: Path, exp: Path, options: str) -> Run:
    shutil.rmtree(exp, ignore_errors=True)
    script = quoted(checkout / "egs" / recipe / "run.sh")
    command = f"{AS_A_USER}; {script} --data {quoted(data)} --exp {quoted(exp)} {options}"
    sizes, finished = [], threading.Event()

    def watch_disk() -> None:
        while not finished.wait(_DISK_POLL_SECONDS):
            sizes.append(bytes_under(str(exp)))

    threading.Thread(target=watch_disk, daemon=True).start()
    cost = shell(command, exp.parent, keep_blas_settings=True)
    finished.set()
    return Run(exp, command, cost, max([*sizes, bytes_under(str(exp))]))


def _queued(checkout: Path, recipe: str, data: Path, exp: Path) -> tuple[Run, int]:
    """The run through a launcher that counts its calls, each of which would be a wait in a cluster's queue."""
    launcher, tally = exp.with_suffix(".launcher"), exp.with_suffix(".tally")
    exp.parent.mkdir(parents=True, exist_ok=True)
    launcher.write_text(_COUNTING_LAUNCHER.format(tally=quoted(tally), launcher=quoted(checkout / "utils/run.py")))
    launcher.chmod(0o755)
    tally.write_text("")
    done = _run_recipe(checkout, recipe, data, exp, f"--nj 1 --cmd {quoted(launcher)}")
    return done, len(tally.read_text())


def _rerun_seconds(done: Run) -> float:
    return statistics.median(shell(done.command, done.exp.parent, keep_blas_settings=True).wall for _ in range(_RERUNS))


def _system_bytes(exp: Path) -> int:
    return bytes_under(str(exp / "model")) + bytes_under(str(exp / "fusion"))


def _compare(name: str, values: list[float], unit: str, digits: int = 0) -> None:
    ours, other = values
    print_row(name, f"{other:.{digits}f} {unit}", f"{ours:.{digits}f} {unit}", f"{ours / other:.3f}")


def _compare_errors(name: str, enroll: Path, test: Path, score_files: list[Path]) -> None:
    trials = read_trials(f"{test}/trials")
    people = PeopleOptions(f"{enroll}/model2spk", f"{test}/utt2spk").of(trials)
    systems = [scores_for(trials, str(file)) for file in score_files]
    ours, other = (evaluate(scores, trials.labels(), Costs()) for scores in systems)
    eers = bootstrap(systems, trials.labels(), people, Costs())[:, :, 0]
    cells = (f"{each['eer']:.2%}, {each['min_dcf']:.4f}" for each in (other, ours))
    print_row(name, *cells, "{:+.2%} to {:+.2%}".format(*interval(eers[:, 0] - eers[:, 1])))


def _compare_cores(recipe: str, data: Path, on_one_core: Run) -> None:
    one, two = on_one_core.cost, _run_recipe(ROOT, recipe, data, on_one_core.exp.with_name("two_cores"), "--nj 2").cost
    walls = f"{one.wall:.0f} s", f"{two.wall:.0f} s", f"{one.wall / two.wall:.2f}"
    print_row(recipe, *walls, f"{two.cpu:.0f} s", f"{two.megabytes:.0f} MB")


def _verify(checkout: Path, exp: Path, condition: Path) -> Path:
    """Put a condition's trials through a trained system, and return the score file."""
    steps, folder = quoted(checkout / "steps"), exp.parent / "unseen" / condition.name
    shutil.rmtree(folder, ignore_errors=True)
    script = f"""{AS_A_USER}
        {steps}/enroll.sh --nj 1 {quoted(exp)} {quoted(condition / "enroll")} enrolled
        {steps}/verify.sh --nj 1 --out scores {quoted(exp)} enrolled {quoted(condition / "test")} > verdicts.tsv
        rm -r enrolled"""
    shell(script, folder, keep_blas_settings=True)
    return folder / "scores/fusion.txt"


def main(
    other_checkout: str,
    data_folder: str,
    work_dir: str,
    *,
    two_cores: Annotated[bool, "Time --nj 2 against --nj 1 too"] = True,
    conditions: Annotated[str, "A folder from unseen_conditions.py, to put through both custom systems"] = "",
) -> None:
    data, work = Path(data_folder).absolute(), Path(work_dir).absolute()
    checkouts = {"ours": ROOT, "other": Path(other_checkout).absolute()}
    custom = [_run_recipe(path, "custom", data, work / name / "custom", "--nj 1") for name, path in checkouts.items()]
    print_header("With --nj 1", "The other", "This checkout", "Share")
    _compare("custom, CPU", [each.cost.cpu for each in custom], "s")
    _compare("custom, disk at its peak", [each.peak_bytes / 1e9 for each in custom], "GB", 2)
    _compare("custom, trained system", [_system_bytes(each.exp) / 1e6 for each in custom], "MB")
    _compare("custom, a rerun with nothing to do", [_rerun_seconds(each) for each in custom], "s", 1)
    nist03, waits = zip(
        *(_queued(path, "nist03", data, work / name / "queued") for name, path in checkouts.items()), strict=True
    )
    _compare("nist03, CPU", [each.cost.cpu for each in nist03], "s")
    _compare("nist03, disk at its peak", [each.peak_bytes / 1e9 for each in nist03], "GB", 2)
    _compare("nist03, waits in a queue", list(waits), "waits")

    print()
    print_header("Fusion's EER, minDCF", "The other", "This checkout", "Change in EER, 95%")
    for recipe, runs in ("custom", custom), ("nist03", nist03):
        for split in "dev", "eval":
            enroll, test = (runs[0].exp / f"data/{split}_{side}" for side in ("enroll", "test"))
            score_files = [each.exp / f"scores/{split}/fusion.txt" for each in runs]
            _compare_errors(f"{recipe}, {split}", enroll, test, score_files)
    for condition in sorted(Path(conditions).absolute().iterdir()) if conditions else ():
        score_files = [
            _verify(path, each.exp, condition) for path, each in zip(checkouts.values(), custom, strict=True)
        ]
        _compare_errors(f"custom, {condition.name}", condition / "enroll", condition / "test", score_files)

    if two_cores:
        print()
        print_header("This checkout", "Wall, --nj 1", "Wall, --nj 2", "Ratio", "CPU, --nj 2", "Largest process")
        _compare_cores("custom", data, custom[0])
        _compare_cores("nist03", data, _run_recipe(ROOT, "nist03", data, work / "ours/nist03", "--nj 1"))


run(main)
