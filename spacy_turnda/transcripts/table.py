"""Rows under their headers, from whatever kind of file or frame."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

SAMPLE_ROWS = 200

Row = dict[str, Any]


@dataclass
class Table:
    """Iterating gives `(line, row)` for each row that is not blank, and can be repeated.

    Cells are strings in CSV, and keep their types elsewhere. In Parquet files and JSON arrays,
    `line` counts records.
    """

    read: Callable[[str | None], Iterator[tuple[int, Row]]]
    """Given a header, it may leave the other columns out."""
    sheet: str | None = None

    def __iter__(self) -> Iterator[tuple[int, Row]]:
        return self.read(None)

    @cached_property
    def sample(self) -> list[Row]:
        return [row for _, row in islice(self, SAMPLE_ROWS)]

    @cached_property
    def headers(self) -> list[str]:
        return list({header: None for row in self.sample for header in row})
