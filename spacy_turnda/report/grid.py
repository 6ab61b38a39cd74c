"""A small table of figures for a terminal."""

from collections.abc import Iterable, Sequence
from typing import TextIO

from rich.cells import cell_len

from .terminal import printable


def write_grid(header: Sequence[str], rows: Iterable[Sequence[object]], stream: TextIO) -> None:
    """Whole numbers and fractions stand to the right. No cell is ever cut short."""
    rows = list(rows)
    right = [isinstance(cell, int | float) for cell in (rows[0] if rows else header)]
    lines = [[_show(cell) for cell in row] for row in [header, *rows]]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [g + c if r else c + g for c, g, r in zip(line, gaps, right, strict=True)]
        print("  ".join(cells).rstrip(), file=stream)
    print(file=stream)


def _show(cell: object) -> str:
    if isinstance(cell, int):
        return f"{cell:,}"
    return f"{cell:.3f}" if isinstance(cell, float) else printable(str(cell))
