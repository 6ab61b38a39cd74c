"""Rows as CSV or JSON Lines, in memory that does not grow with their number."""

import csv
import json
import re
from collections.abc import Container, Iterable, Iterator
from itertools import chain, islice
from tempfile import TemporaryFile
from typing import Any, TextIO

from .rows import Row

to_json = json.JSONEncoder(ensure_ascii=False, default=str).encode

_FORMULA_STARTS = frozenset("=+-@\t\r")
_SIGNED_NUMBER = re.compile(r"[+-](\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?%?")
_BLOCK_ROWS = 1000


def cell_text(value: Any) -> str:
    """Any value as text that UTF-8 can hold."""
    text = to_json(value) if isinstance(value, list | dict) else str(value)
    return text.encode(errors="backslashreplace").decode()


def write_jsonl(rows: Iterable[Row], stream: TextIO) -> None:
    for row in rows:
        stream.write(to_json(row) + "\n")


def write_csv(rows: Iterable[Row], stream: TextIO, *, one_table: bool = False) -> None:
    """Write every column that any row has.

    That header is known only after the last row, so rows wait in a temporary file. Those of
    `one_table` are written as they come: a column that it fills late had no header there either.
    """
    writer = csv.writer(stream)
    header: Row = {}
    blocks = _blocks(iter(rows), header, one_table)
    with TemporaryFile("w+", encoding="ascii") as waiting:
        if one_table:
            blocks = chain(list(islice(blocks, 1)), blocks)
        else:
            waiting.writelines(json.dumps(block, default=str) + "\n" for block in blocks)
            waiting.seek(0)
            blocks = map(json.loads, waiting)
        writer.writerow(map(_as_text, header))
        for block in blocks:
            padding = [None] * (len(header) - len(block[0]))
            writer.writerows(cells + padding for cells in block)


def _blocks(rows: Iterator[Row], header: Row, one_table: bool) -> Iterator[list[list[Any]]]:
    """Blocks of cells under `header`, which grows with each new column."""
    left_out: Container[str] = ()
    while block := list(islice(rows, _BLOCK_ROWS)):
        names = dict.fromkeys(chain.from_iterable(block))
        header.update((name, None) for name in names if name not in left_out)
        yield [csv_cells(row, header) for row in block]
        if one_table:
            # A column that has repeated ours so far is the one that ours is read from.
            left_out = {f"input_{name}" for name in header}


def csv_cells(row: Row, header: Iterable[str]) -> list[Any]:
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
