"""The conditions that results are given by."""

import re

from voxfuse.experiment.people import read_conditions
from voxfuse.io.columns import Column
from voxfuse.io.trials import Trials
from voxfuse.report.evaluation import POOLED, Conditions

_MOST_VALUES = 12  # A column with more holds ids or measurements.


def _in_order(column: Column) -> Conditions:
    """Numbers in names sort by value: 7 s, 15 s."""
    rows = column.rows_by_name()
    return {name: rows[name] for name in sorted(rows, key=lambda text: re.sub(r"\d+", lambda m: m[0].zfill(12), text))}


def conditions_of(trials: Trials, utt2condition: str, by: str = "") -> Conditions:
    """Those of the tests, and those in the key's further columns: the ones in `by`, or else each with few values."""
    conditions = {}
    if (of_tests := read_conditions(utt2condition, trials)) is not None:
        for name, rows in _in_order(Column.of(of_tests.tolist())).items():
            conditions[f"condition={name}" if name == POOLED else name] = rows
    if by:
        columns = {by.replace(",", ", "): Column.of(trials.conditions(by).tolist())}
    else:
        columns = {name: column for name, column in trials.columns.items() if 1 < len(column.names) <= _MOST_VALUES}
    for heading, column in columns.items():
        conditions |= {f"{heading}={value}": rows for value, rows in _in_order(column).items()}
    return conditions
