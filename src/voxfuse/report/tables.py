"""Rows of cells as aligned text and as TSV. Users' text stays text in each."""

from collections.abc import Sequence

Rows = Sequence[Sequence[object]]


def as_text(rows: Rows) -> list[str]:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in cells]


def _tsv_cell(cell: object) -> str:
    if not isinstance(cell, str):
        return f"{cell:.6g}" if isinstance(cell, float) else str(cell)
    text = " ".join(cell.split())
    return f"'{text}" if text.startswith(("=", "+", "-", "@", '"')) else text  # A spreadsheet would run it.


def as_tsv(rows: Rows) -> list[str]:
    return ["\t".join(map(_tsv_cell, row)) for row in rows]
