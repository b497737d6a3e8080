"""From score files to the files of a report, for `make-report`."""

import os
from pathlib import Path

import numpy as np

from voxfuse.errors import InputError, located
from voxfuse.experiment.conditions import conditions_of
from voxfuse.experiment.people import PeopleOptions, people_of_tests
from voxfuse.io.streams import open_output
from voxfuse.io.text import read_map, text_blocks, write_lines
from voxfuse.io.trials import Trials, read_key, scores_for
from voxfuse.report import prose
from voxfuse.report.findings import Findings, Scored
from voxfuse.report.mistakes import Mistakes, Speaker
from voxfuse.report.page import Plots, page
from voxfuse.report.summary import TSV_HEADER, Summary
from voxfuse.report.tables import as_text, as_tsv
from voxfuse.scores.bootstrap import People
from voxfuse.scores.metrics import Costs, require_both_classes


def _if_there(path: Path) -> str:
    return str(path) if path.is_file() else ""


def _names_of(people: People, trials: Trials, files: PeopleOptions) -> list[str]:
    """Each person goes by the name that the files give one of their models, or else one of their tests."""
    names = [""] * people.size
    for column, numbers, known in (
        (trials.tests, people.of_tests, people_of_tests(files.utt2spk)),
        (trials.models, people.of_models, read_map(files.model2spk) if files.model2spk else {}),
    ):
        person_of = np.empty(len(column.names), int)
        person_of[column.codes] = numbers
        for key, person in sorted(zip(column.names, person_of.tolist(), strict=True), reverse=True):
            names[person] = known.get(key, key)
    return names


def read_set(name: str, trials_file: str, files: list[str], costs: Costs, calibrated: bool) -> Scored:
    """People and conditions come from the data directories around the trials."""
    trials, folder = read_key(trials_file), Path(trials_file).absolute().parent
    systems = {Path(file).name.removesuffix(".txt"): scores_for(trials, file) for file in files}
    if len(systems) < len(files):
        raise InputError("a system is named after its score file, so the files need different names")
    main = list(systems)[-1]
    scored = Scored(name, main, systems[main], calibrated)
    if trials.targets is None:
        return scored
    with located(trials_file):
        require_both_classes(trials.targets)
    enrolment = folder.parent / folder.name.replace("test", "enroll")
    lists = PeopleOptions(_if_there(enrolment / "model2spk"), _if_there(folder / "utt2spk"))
    people, conditions = lists.of(trials), conditions_of(trials, _if_there(folder / "utt2condition"))
    scored.summary = Summary(name, systems, trials.targets, people, conditions, costs, calibrated)
    scored.mistakes = Mistakes(
        scored.scores,
        trials.targets,
        people,
        _names_of(people, trials, lists),
        lambda row: (trials.models[row], trials.tests[row]),
    )
    return scored


def _draw(summary: Summary, title: str, folder: str) -> Plots:
    """Write each plot as PNG and PDF, and return the PNGs."""
    from voxfuse.report import plots  # matplotlib is slow to load.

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


def write_report(findings: Findings, title: str, costs: Costs, settings: dict[str, str], folder: str) -> list[str]:
    """Write every file, and return the lines of results.txt."""
    origin = " ".join([findings.data, *prose.swapped_in(findings.run)])
    plots = {
        summary.name: _draw(summary, f"{title} ({summary.name})\n{origin}", os.path.join(folder, "plots"))
        for summary in findings.summaries
    }
    text = [findings.data, *prose.cautions_of(findings)]
    for summary in reversed(findings.summaries):
        text += ["", summary.caption(), *as_text(summary.table())]
    if not findings.main.summary:
        text += ["", f"The {findings.main.name} set has no labels, so it has scores but no error rates."]
    results = [row for each in findings.summaries for row in each.tsv_rows(f"{origin} {findings.unfamiliar}")]
    files = {"results.tsv": as_tsv([TSV_HEADER, *results]), "results.txt": text}
    if mistakes := findings.main.mistakes:
        files["speakers.tsv"] = as_tsv([Speaker._fields, *mistakes.speakers])
    files["report.html"] = [page(title, findings, plots, costs, settings)]
    os.makedirs(folder, exist_ok=True)
    for name, lines in files.items():
        write_lines(os.path.join(folder, name), lines)
    return text
