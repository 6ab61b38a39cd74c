"""Rows as an Excel workbook."""

import io
import math
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time
from itertools import chain
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from xlsxwriter import Workbook

from ..errors import TurndaError
from .rows import Row
from .text_files import cell_text

# Excel's own limits.
SHEET_ROWS = 1_048_575
SHEET_COLUMNS = 16_384
CELL_CHARACTERS = 32_767

_WIDTHS = {"file": 20, "conversation": 18, "speaker": 20, "text": 80, "act": 18}
_DATE_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss"}


def write_workbook(sheets: Mapping[str, Iterable[Row]], stream: BinaryIO) -> None:
    """Write each named sheet."""
    options = {"constant_memory": True, "remove_timezone": True, "use_zip64": True}
    # xlsxwriter hides a failed write behind errors of its own, so it is not given the stream.
    packed = io.BytesIO()
    # It keeps each sheet in a temporary file, which it removes only if it gets to the end.
    with TemporaryDirectory(prefix="turnda-", ignore_cleanup_errors=True) as folder:
        book = Workbook(packed, options | {"tmpdir": folder})
        for name, lazy_rows in sheets.items():
            rows = list(lazy_rows)
            header = list(dict.fromkeys(chain.from_iterable(rows)))
            if len(rows) > SHEET_ROWS or len(header) > SHEET_COLUMNS:
                size = f"{SHEET_ROWS:,} rows of {SHEET_COLUMNS:,} columns"
                raise TurndaError(f"Excel holds only {size}. Write CSV instead.")
            _write_sheet(book, name, header, rows)
        book.close()
    stream.write(packed.getbuffer())


def _write_sheet(book: Workbook, title: str, header: list[str], rows: list[Row]) -> None:
    sheet = book.add_worksheet(title)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(rows), len(header) - 1)
    bold = book.add_format({"bold": True})
    dates = {kind: book.add_format({"num_format": code}) for kind, code in _DATE_FORMATS.items()}
    for column, name in enumerate(header):
        sheet.set_column(column, column, _WIDTHS.get(name, min(len(name) + 4, 40)))
        sheet.write_string(0, column, cell_text(name), bold)
    for number, row in enumerate(rows, 1):
        for column, value in enumerate(map(row.get, header)):
            if value is None or value == "":
                continue
            if type(value) in dates:
                sheet.write_datetime(number, column, value, dates[type(value)])
            elif _is_exact_number(value):
                sheet.write(number, column, value)
            elif len(text := cell_text(value)) <= CELL_CHARACTERS:
                # Unlike `write`, this never turns text into a formula or a link.
                sheet.write_string(number, column, text)
            else:
                raise TurndaError(
                    f"{row['file']}: a cell of column '{header[column]}' has {len(text):,} "
                    f"characters and Excel holds only {CELL_CHARACTERS:,}. Write CSV instead."
                )


def _is_exact_number(value: Any) -> bool:
    """Excel keeps 15 digits, so a longer id has to stay text."""
    if isinstance(value, int):
        return abs(value) < 10**15
    return isinstance(value, float) and math.isfinite(value)
