"""Rows as a Parquet file."""

import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, islice
from typing import Any, BinaryIO

import pyarrow
from pyarrow import parquet

from .rows import Row
from .text_files import cell_text

_BLOCK_ROWS = 10_000
# A part in which one of these is empty must still fit the data set's other parts.
_TYPES = dict.fromkeys(["start", "end", "confidence", "seconds"], pyarrow.float64())
_TYPES |= dict.fromkeys(["file", "conversation", "speaker", "text", "act"], pyarrow.string())


def write_parquet(rows: Iterable[Row], stream: BinaryIO) -> None:
    """A column that mixes types becomes text. Rows wait in memory, in Arrow's compact form."""
    rows, blocks = iter(rows), []
    while block := list(islice(rows, _BLOCK_ROWS)):
        names = dict.fromkeys(chain.from_iterable(block))
        columns = {
            name: _array([row.get(name) for row in block], _TYPES.get(name)) for name in names
        }
        blocks.append(pyarrow.table(columns))
    for name in {name for table in blocks for name in table.column_names}:
        fields = [pyarrow.schema([t.field(name)]) for t in blocks if name in t.column_names]
        try:
            pyarrow.unify_schemas(fields, promote_options="permissive")
        except pyarrow.ArrowException:
            blocks = [_with_text_in(table, name) for table in blocks]
    table = pyarrow.concat_tables(blocks, promote_options="permissive")
    parquet.write_table(_with_types_of_input(table), stream)


def _array(values: list[Any], type: Any = None) -> Any:
    try:
        return pyarrow.array(values, type)
    except (pyarrow.ArrowException, OverflowError, UnicodeError):
        return _texts(values)


def _texts(values: list[Any]) -> Any:
    return pyarrow.array([None if v is None else cell_text(v) for v in values], pyarrow.string())


def _with_text_in(table: Any, name: str) -> Any:
    if name not in table.column_names:
        return table
    return table.set_column(table.column_names.index(name), name, _texts(table[name].to_pylist()))


def _with_types_of_input(table: Any) -> Any:
    """Values alone do not tell the type of a column that is empty in this part."""
    file = table["file"][0].as_py() or ""
    if not (file.endswith(".parquet") and os.path.isfile(file) and "index" in table.column_names):
        return table
    types = {field.name: field.type for field in parquet.read_schema(file)}
    for index, name in enumerate(table.column_names):
        own = types.get(name) or types.get(name.removeprefix("input_"))
        if own and name not in (*_TYPES, "index"):
            with suppress(pyarrow.ArrowException):
                table = table.set_column(index, name, table[name].cast(own))
    return table
