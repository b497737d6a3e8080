"""A report's findings in sentences, for a reader who has seen nothing else of the experiment."""

import re

import numpy as np

from voxfuse.report.evaluation import POOLED, is_rough
from voxfuse.report.findings import SET_NAMES, Findings, Scored
from voxfuse.report.run import Run
from voxfuse.report.summary import Summary
from voxfuse.report.wording import count, percent, share, some_of
from voxfuse.scores.thresholds import LEAST_ERRORS

_LEAST_PEOPLE = 10  # With fewer, resampling them says little of other people.
_SIGNIFICANT = 0.05
_NEAR_CHANCE = 0.45
_POOR_CALIBRATION = 0.15  # Bits of Cllr above its minimum.
_SAYS_IT_MAY_FLATTER = re.compile(r"\bmay\b[^.]*\bflatter")


def _enrolled_people(summary: Summary) -> int:
    return len(np.unique(summary.people.of_models[summary.targets]))


def _is_small(summary: Summary) -> bool:
    return is_rough(summary.results[POOLED, summary.main]) or _enrolled_people(summary) < _LEAST_PEOPLE


def _accuracy(summary: Summary) -> str:
    own = summary.results[POOLED, summary.main]
    trials = (
        f"The system “{summary.main}” was tried on {count(len(summary.targets), SET_NAMES[summary.name] + ' trial')}: "
        f"{own['num_target']:,} with the same speaker on both sides, "
        f"and {own['num_nontarget']:,} with different speakers."
    )
    if own["eer"] == 0:
        return f"{trials} It scored every trial of the first kind above every one of the second."
    rate = percent(own["eer"], 2 if _is_small(summary) else 3)
    low, high = (percent(bound, 2) for bound in own["eer_interval"])
    interval = "" if _is_small(summary) else f" (95% interval: {low} to {high})"
    meaning = "set to make both kinds of error equally often, it gets about that share of each kind of trial wrong"
    text = f"{trials} Its equal error rate (EER) is {rate}{interval}: {meaning}."
    if own["eer_interval"][1] >= _NEAR_CHANCE:
        text += " Guessing gives 50%, and these trials leave open that it does little better."
    return text


def _comparison(summary: Summary) -> str:
    eers = {name: summary.results[POOLED, name]["eer"] for name in list(summary.systems)[:-1]}
    if not eers:
        return ""
    best = min(eers, key=eers.__getitem__)
    test = summary.against(best)["eer"]
    who = "The other system" if len(eers) == 1 else f"The best of the other {len(eers)} systems"
    if test["difference"] == 0:
        return f"{who}, “{best}”, does as well."
    if _enrolled_people(summary) < _LEAST_PEOPLE:
        verdict = "the people are too few to say which is better"
    elif test["p_value"] >= _SIGNIFICANT:
        verdict = f"the difference could be chance (p = {test['p_value']:.2g})"
    else:
        better = summary.main if test["difference"] < 0 else best
        verdict = f"“{better}” is better by more than chance explains (p = {test['p_value']:.2g})"
    result = f"has an EER of {percent(eers[best], 2 if _is_small(summary) else 3)}" if eers[best] else "makes no error"
    return f"{who}, “{best}”, {result}; {verdict}."


def _decision(findings: Findings) -> str:
    """What one threshold does: that for the rate nearest 1%, of those that the trials support."""
    usable = [point for point in findings.points if point.threshold is not None]
    point = min(usable, key=lambda each: abs(np.log(each.rate / 0.01)), default=None)
    if not point or point.threshold is None or not (errors := findings.main.errors_at(point.threshold)):
        return ""
    where = "these same trials" if findings.chosen_on is findings.main else "the development set"
    return (
        f"A threshold chosen on {where} for {percent(point.rate)} false alarms gives these errors here. "
        f"Different speakers accepted: {share(errors.false_alarms, errors.nontargets)}. "
        f"Same speaker rejected: {share(errors.misses, errors.targets)}."
    )


def _scale(scored: Scored) -> str:
    if not scored.calibrated:
        return (
            "The scores are not calibrated. A higher one is more like the same speaker, but it is no likelihood ratio."
        )
    claim = "The scores are meant as natural-log likelihood ratios"
    if not scored.summary:
        return f"{claim}, which cannot be checked without labels."
    own = scored.summary.results[POOLED, scored.system]
    cost = f"{claim}. Their cost (Cllr) is {own['cllr']:.2g}, where 0 is perfect and 1 is as good as saying nothing"
    if own["cllr"] >= 1:
        return f"{cost}. So do not read them as likelihood ratios."
    if own["cllr"] - own["min_cllr"] > _POOR_CALIBRATION:
        return f"{cost}. The best calibration would give {own['min_cllr']:.2g}, so they often misstate the evidence."
    return f"{cost}."


def _training(run: Run | None) -> str:
    if not run:
        return ""
    sentences = []
    for role in run.roles:
        if role.name == "background" and role.people:
            recordings, people = count(role.recordings, "recording"), count(role.people, "person", "people")
            sentences.append(f"The run's background, its main training data, is {recordings} of {people}.")
    if run.borrowed:
        sentences.append(f"Made elsewhere, from data that is not known here: {some_of(run.borrowed)}.")
    return " ".join(sentences)


def summary_of(findings: Findings) -> list[str]:
    """Paragraphs."""
    main = findings.main
    if main.summary:
        paragraphs = [f"{_accuracy(main.summary)} {_comparison(main.summary)}", _decision(findings), _scale(main)]
    else:
        scored = count(len(main.scores), f"{SET_NAMES[main.name]} trial")
        paragraphs = [f"The system “{main.system}” scored {scored}. They have no labels, so they give no error rates."]
        paragraphs += [_scale(main)] + [_accuracy(summary) for summary in findings.summaries]
    return [text.strip() for text in [*paragraphs, _training(findings.run)] if text]


def _size_cautions(summary: Summary) -> list[str]:
    cautions = []
    trials, people = f"{SET_NAMES[summary.name]} trials", _enrolled_people(summary)
    if summary.results[POOLED, summary.main]["eer"] == 0:
        cautions.append(f"That no error shows in these {trials} does not mean that the system makes none.")
    elif is_rough(summary.results[POOLED, summary.main]):
        cautions.append(
            f"The {SET_NAMES[summary.name]} EER rests on fewer than {LEAST_ERRORS} errors of one kind, "
            "so it is only a rough guide."
        )
    if people < _LEAST_PEOPLE:
        cautions.append(
            f"The same-speaker {trials} come from only {count(people, 'person', 'people')}. "
            "Other people may fare very differently, and the intervals and p-values cannot be trusted."
        )
    return cautions


def swapped_in(run: Run | None) -> list[str]:
    """Sentences that every form of the results carries, since the system is then not the recipe's own."""
    if not run:
        return []
    swapped = {"Files": run.own_files, "Stages": list(dict.fromkeys(stage.program for stage in run.own_stages))}
    return [f"{kind} swapped in: {some_of(names)}." for kind, names in swapped.items() if names]


def cautions_of(findings: Findings) -> list[str]:
    """What limits the results, or changes their meaning."""
    cautions, main, run = [findings.unfamiliar], findings.main, findings.run
    if findings.summaries and _SAYS_IT_MAY_FLATTER.search(findings.data):
        cautions.append("As the description of the data says, the error rates may be lower here than in real use.")
    if run and run.also_in_training:
        cautions.append(
            f"The training or development data holds {run.also_in_training:,} of the evaluated people, "
            "so the results may flatter."
        )
    if findings.summaries:
        cautions += _size_cautions(findings.summaries[0])
    if silent := int(np.isneginf(main.scores).sum()):
        cautions.append(f"There was no speech in {count(silent, 'trial')}. Such a trial is rejected at any threshold.")
    return [text for text in [*cautions, *swapped_in(run)] if text]
