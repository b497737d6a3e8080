#!/usr/bin/env python3
"""Print Longworth and Gales's Tables 1 to 3 from the scores of the sweeps, and draw their Figure 1.

Usage: local/sweep_tables.py [options] <data-dir> <scores-dir> <output-dir>
"""

from pathlib import Path
from typing import Annotated

from voxfuse.cli import run

from voxfuse.io.streams import open_output
from voxfuse.io.text import read_genders, write_lines
from voxfuse.io.trials import Trials, read_trials, scores_for
from voxfuse.report.plots import det_plot, render
from voxfuse.report.tables import as_text
from voxfuse.scores.metrics import Costs, evaluate

_COLUMNS = ["GMM EER", "minDCF", "A-GMM EER", "minDCF"]
_PRIOR_WEIGHTS = ["50", "100", "200", "500", "inf"]


def main(
    data: str, scores: str, output: str, *, costs: Costs, set_name: Annotated[str, "dev or eval"] = "eval"
) -> None:
    trials, folder = read_trials(f"{data}/{set_name}_test/trials"), Path(scores)
    if trials.targets is None:
        return
    sizes = sorted(int(path.name) for path in folder.iterdir() if path.name.isdigit())
    small = next(size for size in sizes if (folder / f"{size}/mmi-inf.txt").exists())
    large = max(size for size in sizes if (folder / f"{size}/agmm-0.txt").exists())

    def measure(file: Path, subset: Trials = trials) -> dict[str, float]:
        return evaluate(scores_for(subset, str(file)), subset.labels(), costs)

    def cells(*names: str) -> list[str]:
        results = (measure(folder / f"{name}.txt") for name in names)
        return [cell for own in results for cell in (f"{own['eer']:.2%}", f"{own['min_dcf_norm']:.4f}")]

    genders = read_genders(str(path)) if (path := Path(data, f"{set_name}_enroll/spk2gender")).exists() else {}
    men = trials.where(trials.models.isin({model for model in genders if genders[model] == "m"})) or trials
    mmi = [f"{measure(folder / f'{small}/mmi-{weight}.txt', men)['eer']:.2%}" for weight in _PRIOR_WEIGHTS]
    description = Path(data, "description").read_text("utf-8").strip()
    lines = [
        f"{set_name}, Table 1: MMI-MAP, {'men' if men is not trials else 'all trials'}, {small} components",
        *as_text([["τ^I", *_PRIOR_WEIGHTS], ["EER", *mmi]]),
        f"\n{set_name}, Table 2: τ = 25; minDCF is normalised",
        *as_text([["Components", *_COLUMNS], *([n, *cells(f"{n}/gmm-25", f"{n}/agmm-25")] for n in sizes)]),
        f"\n{set_name}, Table 3: {large} components",
        *as_text([["τ", *_COLUMNS], *([t, *cells(f"{large}/gmm-{t}", f"{large}/agmm-{t}")] for t in (0, 10, 25, 50))]),
        "",
    ]
    best = {}
    for label, name in ("GMM", "gmm"), ("A-GMM", "agmm"):
        file = min(
            (f for n in sizes for f in sorted(folder.glob(f"{n}/{name}-*.txt"))), key=lambda f: measure(f)["eer"]
        )
        setting = f"{label}, {file.parent.name} components, τ = {file.stem.partition('-')[2]}"
        best[setting] = scores_for(trials, str(file))
        lines.append(f"Best {setting}: EER {measure(file)['eer']:.2%}")
    for path in folder.glob("*-background"):
        eer, cost = cells(f"{path.name}/agmm-25")
        lines.append(
            f"A-GMM with background impostors, {path.name.partition('-')[0]} components: EER {eer}, minDCF {cost}"
        )
    figure = det_plot(
        best, trials.labels(), costs, False, f"Figure 1: the best GMM and A-GMM ({set_name})\n{description}"
    )
    for kind in "png", "pdf":
        with open_output(f"{output}/det_{set_name}.{kind}") as image:
            image.write(render(figure, kind))
    write_lines(f"{output}/tables_{set_name}.txt", [description, "", *lines])
    print(*lines, f"Figure 1: {output}/det_{set_name}.png", sep="\n")


run(main)
