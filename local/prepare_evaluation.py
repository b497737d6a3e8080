#!/usr/bin/env python3
"""Make SET_enroll and SET_test from a tree of SPHERE, WAV or FLAC files, its training list, index and key.

Columns are model, segment, side, gender, label, speaker, condition, or - to skip. A last column that ends
in ... takes the rest of its line. A key labels trials, or names each segment's true speaker. A list with
a header line, as NIST's have had since 2016, needs no columns named, and its key's further columns are kept.

Usage: local/prepare_evaluation.py [options] <corpus-dir> <train-list> <index> <data-dir>
 e.g.: local/prepare_evaluation.py --set-name=dev --key=key.txt sre02 train.txt detect.ndx roles
See also: local/prepare_role.py
"""

from dataclasses import replace
from typing import Annotated, Literal

from voxfuse.cli import run, warn

from sphere_corpus import Row, Tree, read_rows
from voxfuse.errors import InputError, located
from voxfuse.io.columns import Column
from voxfuse.io.text import write_lines
from voxfuse.io.trials import Trials, parse_label

_PUBLISHED = {
    "nist03": ("NIST SRE 2003", {"models": 356, "target trials": 2215, "non-target trials": 25945}),
    "nist02": ("NIST SRE 2002", {"male models": 139, "female models": 191, "tests": 3570, "trials": 11 * 3570}),
    "nfi_tno": ("NFI/TNO", {"target trials": 521, "non-target trials": 9676}),
}


def _pair(row: Row) -> tuple[str, str]:
    return row.fields["model"].lower(), row.utterance


def _further_columns(claims: list[Row], answers: list[Row]) -> dict[str, Column]:
    rows = {_pair(row): row for row in answers if row.further and "label" in row.fields}
    if any(_pair(claim) not in rows for claim in claims):
        return {}
    names = rows[_pair(claims[0])].further
    return {name: Column.of(rows[_pair(claim)].further.get(name, "") for claim in claims) for name in names}


def _labels(claims: list[Row], rows: list[Row], key: str, people: dict[str, str]) -> tuple[list[bool], dict[str, str]]:
    """Each claim's label, and each test's true speaker where the key names it."""
    by_speaker = not any("label" in row.fields for row in rows)
    speakers = {row.utterance: row.fields["speaker"].lower() for row in rows if "speaker" in row.fields}
    answers: dict[tuple[str, str], bool] = {}
    for row in [] if by_speaker else rows:
        with located(row.place):
            label = parse_label(row.fields["label"])
            if answers.setdefault(_pair(row), label) != label:
                raise InputError("this trial has the other label on an earlier line")
    pairs = list(map(_pair, claims))
    if by_speaker:
        answers = {(model, test): speakers[test] == people[model] for model, test in pairs if test in speakers}
    if missing := [row for row, pair in zip(claims, pairs, strict=True) if pair not in answers]:
        raise InputError(f"{missing[0].place}: this trial is not in {key} ({len(missing)} in all)")
    return [answers[pair] for pair in pairs], speakers


def _describe(evaluation: str, corpus: str, counts: dict[str, int]) -> str:
    if evaluation not in _PUBLISHED:
        return f"The corpus in {corpus}."
    name, published = _PUBLISHED[evaluation]
    if differences := [f"{counts[what]} {what}, not {n}" for what, n in published.items() if counts.get(what, n) != n]:
        warn(f"this is not the whole of {name}: it has {'; '.join(differences)}")
        return f"The corpus in {corpus}, whose counts differ from {name}'s: {'; '.join(differences)}."
    return f"{name}, from {corpus}."


def main(
    corpus: str,
    train_list: str,
    index: str,
    target: str,
    *,
    key: Annotated[str, "Answer key; without it the trials have no labels"] = "",
    train_columns: Annotated[
        str, "The training list's columns; with no model, each segment is one"
    ] = "model,segment...",
    index_columns: Annotated[str, "The index's columns"] = "model,segment",
    key_columns: Annotated[str, "The key's columns"] = "model,segment,label",
    set_name: Annotated[Literal["eval", "dev"], "Which set to write; dev trains fusion and calibration"] = "eval",
    evaluation: Annotated[str, "nist03, nist02 or nfi_tno, to check the counts against the published ones"] = "",
) -> str:
    tree, enrolments, people = Tree(corpus), {}, {}
    spelling: dict[str, str] = {}  # Lists may differ in letter case.
    for row in read_rows(train_list, train_columns, {"segment"}):
        model = row.fields.get("model", row.utterance)
        model = spelling.setdefault(model.lower(), model)
        enrolments[f"{model}-{row.utterance}"] = model, row
        people[model.lower()] = row.fields.get("speaker", model).lower()
    claims = list(read_rows(index, index_columns, {"model", "segment"}))
    if unknown := [row for row in claims if row.fields["model"].lower() not in people]:
        raise InputError(
            f"{unknown[0].place}: model {unknown[0].fields['model']} is not in {train_list} ({len(unknown)} such lines)"
        )
    needed = {"model", "segment", "label"} if "label" in key_columns else {"segment", "speaker"}
    answers = list(read_rows(key, key_columns, needed)) if key else []
    labels, speakers = _labels(claims, answers, key, people) if key else ([], {})

    with_gender = [row for row in answers + claims if row.fields["gender"] and "model" in row.fields]
    claimed_genders = {row.fields["model"].lower(): row.fields["gender"] for row in with_gender}
    for model, row in enrolments.values():
        row.fields["gender"] = row.fields["gender"] or claimed_genders.get(model.lower(), "")
    enrol = tree.data_dir(enrolments, with_genders=True)
    enrol.tables["model2spk"] = {spelling[model]: person for model, person in people.items()}
    test = tree.data_dir({row.utterance: (speakers.get(row.utterance, row.utterance), row) for row in claims}, False)
    test.trials = Trials.of(
        [
            (spelling[row.fields["model"].lower()], row.utterance, labels[n] if key else None)
            for n, row in enumerate(claims)
        ],
        index,
    )
    test.trials = replace(test.trials, columns=_further_columns(claims, answers))
    enrol.write(f"{target}/{set_name}_enroll")
    test.write(f"{target}/{set_name}_test")

    genders = list(enrol.genders.values())
    counts = {"models": len(people), "tests": len(test.utt2spk), "trials": len(claims)}
    counts |= {"male models": genders.count("m"), "female models": genders.count("f")}
    counts |= {"target trials": sum(labels), "non-target trials": len(labels) - sum(labels)} if key else {}
    if set_name == "eval":
        whole = evaluation if key or evaluation != "nfi_tno" else ""  # Its only published counts need the key.
        write_lines(f"{target}/description", [_describe(whole, corpus, counts)])
    return f"Wrote {len(people)} models and {len(claims)} trials"


run(main)
