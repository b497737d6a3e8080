"""The parts of the page that say how a recipe made the scores."""

from collections.abc import Iterable

from voxfuse.report.markup import Html, code, definitions, lines, note, paragraph, table, tag
from voxfuse.report.run import OptionFile, Run, Stage

_ROLES = {
    "background": ("Background", "Trains the system"),
    "ubm": ("UBM", "Trains the model of speech in general"),
    "by_channel": ("Channels", "Trains a model of each channel"),
    "channels": ("Channel data", "Audio for the channel models"),
    "svm_background": ("SVM background", "The other speakers that each SVM is trained against"),
    "cohort": ("Cohort", "Other speakers, who set the scale of the scores"),
    "svm_cohort": ("SVM cohort", "Other speakers, who set the scale of the SVM's scores"),
    "reference": ("Reference", "Other speakers in the evaluation's conditions, for calibration"),
    "dev_enroll": ("Development enrolment", "Models of the trials that train the calibration"),
    "dev_test": ("Development tests", "Tests of those trials"),
    "eval_enroll": ("Evaluation enrolment", "Models of the trials that measure the system"),
    "eval_test": ("Evaluation tests", "Tests of those trials"),
}


def _hours(seconds: float) -> str:
    return "<0.01" if seconds < 36 else f"{seconds / 3600:,.2f}"


def data_section(run: Run) -> list[Html]:
    if not run.roles:
        return []
    order = [*_ROLES, *(role.name for role in run.roles)]
    rows: list[list[object]] = [["Role", "People", "Recordings", "Hours", "Use"]]
    for role in sorted(run.roles, key=lambda each: order.index(each.name)):
        name, use = _ROLES.get(role.name, (role.name, ""))
        people, hours = f"{role.people:,}" if role.people else "", _hours(role.seconds) if role.seconds else ""
        rows.append([name, people, f"{role.recordings:,}", hours, use])
    remarks = ["Roles may share recordings, and hours include silence."]
    if not all(role.people and role.seconds for role in run.roles):
        remarks.append("A cell is empty where the lists do not say.")
    if run.own_files or run.own_stages or run.borrowed:
        remarks.append("What came from outside this run (see the settings) may have been trained on other data.")
    return [table(rows), note(" ".join(remarks))]


def weights_section(run: Run) -> list[Html]:
    parts, calibrations = [], []
    for weights in reversed(run.weights):
        if len(weights.inputs) == 1 and not weights.durations:
            calibrations.append([weights.output, f"{weights.inputs[0][1]:#.4g}", f"{weights.offset:#.4g}"])
            continue
        offset = [] if weights.offset is None else [("constant", weights.offset)]
        terms = [[name, f"{weight:#.4g}"] for name, weight in [*weights.inputs, *weights.durations, *offset]]
        kind = "trained" if offset else "fixed"
        parts += [tag("h3", f"“{weights.output}”, by {kind} weights"), table([["Input", "Weight"], *terms])]
        if weights.durations:
            parts.append(note("Seconds are relative to the middle of the range that the fusion was trained on."))
    if parts:
        meaning = (
            "A fused score is the sum of its inputs times their weights. The inputs are the systems' scores before "
            "calibration, each on its own scale, so a larger weight need not mean a better system."
        )
        parts.insert(0, paragraph(meaning))
    if calibrations:
        parts += [tag("h3", "Calibration"), table([["System", "Score times", "Plus"], *reversed(calibrations)])]
    return parts


def _listed(words: Iterable[str]) -> Html:
    return lines(map(code, words))


def _stage_table(stages: list[Stage]) -> Html:
    rows = [[code(stage.program), _listed(stage.options), _listed(stage.outputs)] for stage in stages]
    return table([["Program", "Options", "Output of its step"], *rows], labels=3)


def _option_file_name(file: OptionFile) -> Html:
    return lines([code(file.name), tag("b", "changed from voxfuse's")]) if file.is_changed else code(file.name)


def settings_section(run: Run) -> list[Html]:
    """Read from the steps' records, so it has what was used and nothing else."""
    parts = []
    if run.own_stages:
        parts += [tag("h3", "Stages swapped in"), paragraph("These programs are not voxfuse's, or were edited.")]
        parts.append(_stage_table(run.own_stages))
    if run.own_files:
        parts += [
            tag("h3", "Files swapped in"),
            paragraph("These were put into the experiment's folder, and no stage made them."),
        ]
        parts.append(paragraph(_listed(run.own_files)))
    if run.outside:
        rows = [[code(path), _listed(made)] for path, made in run.outside.items()]
        parts += [tag("h3", "Inputs from outside the run"), table([["File or folder", "Used for"], *rows], labels=2)]
    if shipped := [stage for stage in run.stages if not stage.is_own]:
        remark = "An option that is not shown had its default. A star stands for several data sets."
        parts += [tag("h3", "voxfuse's stages"), note(remark), _stage_table(shipped)]
    if run.option_files:
        rows = [[_option_file_name(file), _listed(file.settings)] for file in run.option_files]
        parts += [tag("h3", "Option files"), table([["File", "Settings"], *rows], labels=2)]
    return parts


def given_settings(files: dict[str, str]) -> list[Html]:
    return [definitions({name: code(text) for name, text in files.items()})] if files else []
