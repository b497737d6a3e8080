"""An experiment's report, as one HTML page."""

import datetime

from voxfuse import __version__
from voxfuse.report import prose, run_sections
from voxfuse.report.evaluation import POOLED, by_condition
from voxfuse.report.findings import SET_NAMES, Findings
from voxfuse.report.markup import (
    Html,
    contents,
    definitions,
    document,
    figures,
    note,
    notice,
    paragraph,
    section,
    table,
    tag,
)
from voxfuse.report.mistakes import Mistakes
from voxfuse.report.summary import Summary
from voxfuse.report.terms import terms
from voxfuse.report.wording import count, percent, share, some_of
from voxfuse.scores.metrics import Costs
from voxfuse.scores.thresholds import LEAST_ERRORS, Errors

Plots = dict[str, bytes]  # PNGs, by their kind.
_SHOWN = 10  # People, and trials of each class.
_SYSTEMS_ACROSS = 5  # More would run off a printed page.
_CAPTIONS = {
    "det": "DET curves: misses against false alarms, at every threshold. Lower left is better.",
    "tippett": "Tippett plot: the share of trials that reach each score. The wider the gap between solid and dashed, "
    "the better.",
    "bayes_error": "Errors of decisions made with the ratios, at each prior. Above 1, the ratios do harm. The gap to "
    "the dashed curve is the cost of miscalibration.",
}


def _conditions(summary: Summary) -> list[Html]:
    if not summary.conditions:
        return []
    measured = by_condition(summary.conditions, summary.targets)
    parts = [tag("h3", "By condition")]
    if measured:
        lead = f"For “{summary.main}”. An EER marked ~ rests on fewer than {LEAST_ERRORS} errors of one kind."
        parts += [paragraph(lead), table(summary.conditions_table())]
    if measured and len(summary.systems) > 1:
        parts.append(paragraph("The EER of each system:"))
        systems = list(summary.systems)
        for start in range(0, len(systems), _SYSTEMS_ACROSS):
            parts.append(table(summary.eers_by_condition(systems[start : start + _SYSTEMS_ACROSS])))
    if others := [name for name in summary.conditions if name not in measured]:
        parts.append(note(f"Left out for lack of target or of non-target trials: {some_of(others, _SHOWN)}."))
    return parts


def _results(summary: Summary, plots: Plots, findings: Findings) -> list[Html]:
    own = summary.results[POOLED, summary.main]
    counts = f"{own['num_target']:,} target and {own['num_nontarget']:,} non-target trials"
    parts = [paragraph(f"{counts}. Lower is better in every column."), table(summary.table(pooled_only=True))]
    if summary.name == "dev" and summary.calibrated and findings.run:
        parts.append(note("Each of these trials was fused and calibrated by weights trained without its people."))
    parts.append(figures({_CAPTIONS[kind]: png for kind, png in plots.items()}))
    parts += _conditions(summary)
    if len(summary.systems) > 1:
        meaning = (
            f"The figures of “{summary.main}” less those of each other system. Below zero, “{summary.main}” is better."
        )
        parts += [tag("h3", "Paired tests"), paragraph(meaning), table(summary.paired_tests())]
    return parts


def _error_cells(errors: Errors) -> list[str]:
    return [share(errors.false_alarms, errors.nontargets), share(errors.misses, errors.targets)]


def _thresholds(findings: Findings) -> list[Html]:
    main, chosen_on = findings.main, findings.chosen_on
    sets = [main] if chosen_on is main else [main, chosen_on]
    header = ["False alarms aimed at", "Accept from"]
    for scored in sets:
        columns = ["false alarms", "misses"] if scored.summary else ["trials accepted"]
        header += [f"{SET_NAMES[scored.name].capitalize()}: {column}" for column in columns]
    rows, parts = [header], []
    for point in findings.points:
        if point.threshold is not None:
            rows.append([percent(point.rate), str(point.threshold)])
            for scored in sets:
                accepted = f"{(scored.scores >= point.threshold).sum():,} of {len(scored.scores):,}"
                rows[-1] += _error_cells(errors) if (errors := scored.errors_at(point.threshold)) else [accepted]
    if rows[1:]:
        how = (
            "They were chosen on the very trials that they are measured on, so expect more errors on others."
            if chosen_on is main
            else "They were chosen on the development trials, and then applied to the evaluation's."
        )
        parts += [paragraph(f"Thresholds on the scores of “{main.system}”. {how}"), table(rows, labels=0)]
        parts.append(note(f"Fewer than {LEAST_ERRORS} errors support no rate, and are given only as a count."))
    for point in findings.points:
        if point.threshold is None:
            needed = f"{point.nontargets_needed:,} non-target {SET_NAMES[chosen_on.name]} trials with speech"
            parts.append(
                paragraph(f"There is no threshold for {percent(point.rate)} false alarms: that takes {needed}.")
            )
    return parts


def _speakers(mistakes: Mistakes, system: str) -> list[Html]:
    erring = [each for each in mistakes.speakers if each.misses or each.impostors_accepted or each.accepted_as_another]
    if not erring:
        return [paragraph(f"With a threshold of {mistakes.threshold}, “{system}” makes no error on anyone here.")]
    errors = Errors.at(mistakes.threshold, mistakes.scores, mistakes.targets)
    rows = [["Speaker", "Missed", "Others accepted as them", "Accepted as others"]]
    for each in erring[:_SHOWN]:
        counts = (
            (each.misses, each.target_trials),
            (each.impostors_accepted, each.impostor_trials),
            (each.accepted_as_another, each.trials_as_impostor),
        )
        rows.append([each.speaker, *(f"{wrong:,} of {trials:,}" if trials else "" for wrong, trials in counts)])
    lead = (
        f"With a threshold of {mistakes.threshold}, where its two error rates are about equal, “{system}” makes "
        f"{count(errors.misses, 'miss', 'misses')} and {count(errors.false_alarms, 'false alarm')}. These people have "
        "the largest part in them. The file speakers.tsv has everyone."
    )
    return [paragraph(lead), table(rows)]


def _worst_trials(mistakes: Mistakes) -> list[Html]:
    parts = [paragraph("Check these first: a wrong label, a second voice or a copied recording may be among them.")]
    if targets := mistakes.worst(True, _SHOWN):
        rows = [[trial.model, trial.test, trial.model_person, f"{trial.score:.3f}"] for trial in targets]
        parts += [
            tag("h3", "Same speaker, lowest scores"),
            table([["Model", "Test", "Speaker", "Score"], *rows], labels=3),
        ]
    if others := mistakes.worst(False, _SHOWN):
        header = ["Model", "Test", "Model's speaker", "Test's speaker", "Score"]
        rows = [[*trial[:-1], f"{trial.score:.3f}"] for trial in others]
        parts += [tag("h3", "Different speakers, highest scores"), table([header, *rows], labels=4)]
    return parts


def page(title: str, findings: Findings, plots: dict[str, Plots], costs: Costs, settings: dict[str, str]) -> Html:
    """`plots` is by set. `settings` has texts to show, such as the command line, by their names."""
    main, run = findings.main, findings.run

    def results(summary: Summary | None) -> dict[str, list[Html]]:
        if not summary:
            return {}
        return {f"{SET_NAMES[summary.name].capitalize()} results": _results(summary, plots[summary.name], findings)}

    sections = {
        **results(main.summary),
        "Thresholds": _thresholds(findings),
        "Errors by speaker": _speakers(main.mistakes, main.system) if main.mistakes else [],
        "Worst trials": _worst_trials(main.mistakes) if main.mistakes else [],
        **results(findings.dev.summary if findings.dev else None),
        "Training and test data": run_sections.data_section(run) if run else [],
        "Weights": run_sections.weights_section(run) if run else [],
        "Terms": [definitions(terms(costs))],
        "Settings": run_sections.given_settings(settings) + (run_sections.settings_section(run) if run else []),
    }
    sections = {heading: parts for heading, parts in sections.items() if parts}
    cautions, today = prose.cautions_of(findings), datetime.date.today()
    return document(
        title,
        note(f"Speaker verification report, made on {today.day} {today:%B %Y} by voxfuse {__version__}."),
        section(
            "Summary",
            paragraph(tag("b", "Data. "), findings.data),
            *map(paragraph, prose.summary_of(findings)),
            notice(*cautions) if cautions else "",
        ),
        contents(sections),
        *(section(heading, *parts) for heading, parts in sections.items()),
    )
