"""Rows as CSV or JSON Lines, in memory that does not grow with their number."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from tempfile import TemporaryFile
from typing import Any, TextIO

from .rows import Row

to_json = json.JSONEncoder(ensure_ascii=False, default=str).encode

_FORMULA_STARTS = frozenset("=+-@\t\r")
_SIGNED_NUMBER = re.compile(r"[+-](\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?%?")
_BLOCK_ROWS = 1000


def write_jsonl(rows: Iterable[Row], stream: TextIO) -> None:
    for row in rows:
        stream.write(to_json(row) + "\n")


def write_csv(
    rows: Iterable[Row], stream: TextIO, columns: Sequence[str], *, uniform: bool = False
) -> None:
    """Write `columns`, then every other column that any row has.

    The header is known only after the last row, so rows wait in a temporary file. With `uniform`
    the caller promises that the first row has every column, and they are written as they come.
    """
    writer = csv.writer(stream)
    header = dict.fromkeys(columns)
    rows = iter(rows)
    if uniform:
        first = list(islice(rows, 1))
        header.update(*first)
        writer.writerow(map(_as_text, header))
        writer.writerows(_cells(row, header) for row in chain(first, rows))
        return
    with TemporaryFile("w+", encoding="ascii") as waiting:
        while block := list(islice(rows, _BLOCK_ROWS)):
            for row in block:
                header |= row
            waiting.write(json.dumps([_cells(row, header) for row in block], default=str) + "\n")
        writer.writerow(map(_as_text, header))
        waiting.seek(0)
        for block_of_cells in map(json.loads, waiting):
            padding = [None] * (len(header) - len(block_of_cells[0]))
            writer.writerows(cells + padding for cells in block_of_cells)


def _cells(row: Row, header: Iterable[str]) -> list[Any]:
    return [
        (_as_text(value) if value[:1] in _FORMULA_STARTS else value)
        if type(value) is str
        else (to_json(value) if type(value) in (list, dict) else value)
        for value in map(row.get, header)
    ]


def _as_text(value: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    is_formula = value[:1] in _FORMULA_STARTS and not _SIGNED_NUMBER.fullmatch(value)
    return f"'{value}" if is_formula else value
