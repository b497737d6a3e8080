"""The conditions that results are given by."""

import re

from voxfuse.experiment.people import read_conditions
from voxfuse.io.columns import Column
from voxfuse.io.trials import Trials
from voxfuse.report.evaluation import POOLED, Conditions


def _in_order(column: Column) -> Conditions:
    """Numbers in names sort by value: 7 s, 15 s."""
    rows = column.rows_by_name()
    return {name: rows[name] for name in sorted(rows, key=lambda text: re.sub(r"\d+", lambda m: m[0].zfill(12), text))}


def conditions_of(trials: Trials, utt2condition: str) -> Conditions:
    conditions = {}
    if (of_tests := read_conditions(utt2condition, trials)) is not None:
        for name, rows in _in_order(Column.of(of_tests.tolist())).items():
            conditions[f"condition={name}" if name == POOLED else name] = rows
    return conditions
