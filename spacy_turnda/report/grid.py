"""A small table of figures for a terminal."""

from collections.abc import Iterable, Sequence
from typing import TextIO

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from .terminal import printable

UNLIMITED = 1_000_000


def write_grid(header: Sequence[str], rows: Iterable[Sequence[object]], stream: TextIO) -> None:
    """Whole numbers and fractions stand to the right. No cell is ever cut short."""
    rows = list(rows)
    columns = [
        Column(_show(title), justify="right" if isinstance(cell, int | float) else "left")
        for title, cell in zip(header, rows[0] if rows else header, strict=True)
    ]
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(_show, row))
    for line in Console(width=UNLIMITED).render_lines(table, pad=False):
        print("".join(segment.text for segment in line).rstrip(), file=stream)
    print(file=stream)


def _show(cell: object) -> Text:
    """As `Text`, in which rich looks for no mark-up."""
    if isinstance(cell, int):
        return Text(f"{cell:,}")
    return Text(f"{cell:.3f}" if isinstance(cell, float) else printable(str(cell)))
