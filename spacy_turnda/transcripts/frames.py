"""A pandas or Polars data frame as a table."""

from collections.abc import Iterator
from typing import Any

from ..errors import InputError
from .table import Row, Table

FRAME_NAME = "data frame"

Frame = Any
"""Neither library is a dependency, so neither can be named here."""


def is_frame(value: object) -> bool:
    return hasattr(type(value), "columns")


def frame_table(native: Frame) -> Table:
    """Its rows count from 1."""
    columns = {str(column.name): _cells(column) for column in _collect(native).iter_columns()}

    def rows(only: str | None) -> Iterator[tuple[int, Row]]:
        for number, cells in enumerate(zip(*columns.values(), strict=True), 1):
            yield number, dict(zip(columns, cells, strict=True))

    return Table(rows)


def count_rows(native: Frame) -> int:
    return len(_collect(native))


def _collect(native: Frame) -> Any:
    """A pandas index that has a name becomes a column."""
    import narwhals

    try:
        frame: Any = narwhals.from_native(native)
        index = narwhals.maybe_get_index(frame)
        if index is not None and any(name and name not in frame.columns for name in index.names):
            frame = narwhals.from_native(frame.to_native().reset_index())
        return frame.lazy().collect()
    except (TypeError, ValueError) as error:
        raise InputError(FRAME_NAME, f"cannot be read ({error})") from None


def _cells(column: Any) -> list[Any]:
    """Python's own values, with None for every kind of missing one."""
    return [
        None if is_missing else cell.tolist() if hasattr(cell, "tolist") else cell
        for cell, is_missing in zip(column.to_list(), column.is_null().to_list(), strict=True)
    ]
