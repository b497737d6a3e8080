"""From score files to the files of a report, for `make-report`."""

import os
from pathlib import Path

from voxfuse.errors import InputError, located
from voxfuse.experiment.people import PeopleOptions, read_conditions
from voxfuse.io.streams import open_output
from voxfuse.io.text import text_blocks
from voxfuse.io.trials import read_trials, scores_for
from voxfuse.report import plots
from voxfuse.report.summary import Summary
from voxfuse.scores.metrics import Costs, require_both_classes


def _if_there(path: Path) -> str:
    return str(path) if path.is_file() else ""


def summarise(name: str, trials_file: str, files: list[str], costs: Costs, calibrated: bool) -> Summary | None:
    """None for trials with no labels. People and conditions come from the data directories around the trials."""
    trials, folder = read_trials(trials_file), Path(trials_file).absolute().parent
    systems = {Path(file).name.removesuffix(".txt"): scores_for(trials, file) for file in files}
    if len(systems) < len(files):
        raise InputError("a system is named after its score file, so the files need different names")
    if trials.targets is None:
        return None
    with located(trials_file):
        require_both_classes(trials.targets)
    enrolment = folder.parent / folder.name.replace("test", "enroll")
    people = PeopleOptions(_if_there(enrolment / "model2spk"), _if_there(folder / "utt2spk")).of(trials)
    conditions = read_conditions(_if_there(folder / "utt2condition"), trials)
    return Summary(name, systems, trials.targets, people, conditions, costs, calibrated)


def draw(summary: Summary, title: str, folder: str) -> dict[str, bytes]:
    """Write each plot as PNG and PDF, and return the PNGs."""
    systems, targets = summary.systems, summary.targets
    figures = {
        "det": plots.det_plot(systems, targets, summary.costs, summary.calibrated, title),
        "tippett": plots.tippett_plot(systems, targets, summary.calibrated, title),
    }
    if summary.calibrated:
        figures["bayes_error"] = plots.bayes_error_plot(systems, targets, summary.costs, title)
    os.makedirs(folder, exist_ok=True)
    rendered = {(name, kind): plots.render(figure, kind) for name, figure in figures.items() for kind in ("png", "pdf")}
    for (name, kind), image in rendered.items():
        with open_output(os.path.join(folder, f"{name}_{summary.name}.{kind}")) as file:
            file.write(image)
    return {name: rendered[name, "png"] for name in figures}


def read_settings(folder: str, command: str) -> dict[str, str]:
    files = sorted(file for file in Path(folder).iterdir() if file.is_file()) if folder else []
    settings = {file.name: "".join(text_blocks(str(file))) for file in files if file.suffix == ".conf"}
    return {"Command": command} | settings if command else settings
