#!/usr/bin/env python3
"""Write Longworth and Gales's Tables 1 to 3 from the scores of the sweeps, and draw their Figure 1.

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
_TAUS = (0, 10, 25, 50)
_PRIOR_WEIGHTS = ["50", "100", "200", "500", "inf"]


def main(
    data: str,
    scores: str,
    output: str,
    *,
    costs: Costs,
    set_name: Annotated[str, "dev or eval"] = "eval",
    sizes_: Annotated[str, "The sizes that were swept"] = "128 256 512 1024",
    background_size: Annotated[int, "The size that also had background impostors; 0 for none"] = 0,
) -> None:
    trials, folder = read_trials(f"{data}/{set_name}_test/trials"), Path(scores)
    if trials.targets is None:
        return
    sizes = sizes_.split()
    small, large = sizes[0], sizes[-1]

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
        *as_text([["τ", *_COLUMNS], *([t, *cells(f"{large}/gmm-{t}", f"{large}/agmm-{t}")] for t in _TAUS)]),
        "",
    ]
    best = {}
    for label, name in ("GMM", "gmm"), ("A-GMM", "agmm"):
        everywhere = (10, 25) if name == "gmm" else (25,)
        swept = [(size, tau) for size in sizes for tau in (_TAUS if size == large else everywhere)]
        file = min((folder / f"{size}/{name}-{tau}.txt" for size, tau in swept), key=lambda file: measure(file)["eer"])
        setting = f"{label}, {file.parent.name} components, τ = {file.stem.partition('-')[2]}"
        best[setting] = scores_for(trials, str(file))
        lines.append(f"Best {setting}: EER {measure(file)['eer']:.2%}")
    if background_size:
        eer, cost = cells(f"{background_size}-background/agmm-25")
        lines.append(f"A-GMM with background impostors, {background_size} components: EER {eer}, minDCF {cost}")
    figure = det_plot(
        best, trials.labels(), costs, False, f"Figure 1: the best GMM and A-GMM ({set_name})\n{description}"
    )
    for kind in "png", "pdf":
        with open_output(f"{output}/det_{set_name}.{kind}") as image:
            image.write(render(figure, kind))
    write_lines(f"{output}/tables_{set_name}.txt", [description, "", *lines, f"Figure 1: sweeps/det_{set_name}.png"])


run(main)
