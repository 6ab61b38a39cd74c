"""Any table file as rows under their headers, whatever its dialect or title rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec, module_from_spec
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from statistics import mode
from typing import Any

from ..errors import InputError
from .columns import is_speaker_header, is_text_header
from .formats import detect_format, failing_as_input_error
from .headers import KnownHeader, count_known, filled, find_header, locate_header
from .source import Source
from .table import SAMPLE_ROWS, Row, Table

Grid = Iterable[tuple[int, list[Any]]]

_MAX_CELL = 2**24


def _csv_for_long_cells() -> Any:
    """A copy of the csv module's parser, since its limit on cells holds for the whole process."""
    spec: Any = find_spec("_csv")
    spec.loader.exec_module(parser := module_from_spec(spec))
    parser.field_size_limit(_MAX_CELL)
    return parser


csv = _csv_for_long_cells()


def read_tables(
    file: str | PathLike[str] | Source, known_header: KnownHeader = lambda header: False
) -> list[Table]:
    """The table in a CSV, TSV, JSON, JSON Lines or Parquet file, or each sheet of a workbook.

    `known_header` says which headers the caller expects, which helps to tell them from a title.
    """
    source = file if isinstance(file, Source) else Source(Path(file), str(file))
    with failing_as_input_error(source):
        match detect_format(source):
            case "workbook":
                return list(_read_workbook(source, known_header))
            case "parquet":
                return [Table(lambda only: _read_parquet(source, only))]
            case "json":
                from .records import Records

                return [Table(Records(source).rows)]
        return [_read_delimited(source, known_header)]


def grid_table(
    source: Source, cells: list[list[Any]], known: KnownHeader, sheet: str | None = None
) -> Table:
    first, supplied = locate_header(source, cells[:SAMPLE_ROWS], known)
    grid = [*supplied, *islice(enumerate(cells, 1), first, None)]
    return Table(lambda only: _name_cells(grid), sheet)


def _name_cells(
    grid: Grid, on_surplus: Callable[[int, list[str], list[str]], None] | None = None
) -> Iterator[tuple[int, Row]]:
    """Rows under the headers in the grid's first row."""
    rows = iter(grid)
    _, top = next(rows, (0, []))
    headers: list[str] = []
    for number, cell in enumerate(top, 1):
        header = " ".join(str(cell).split()) or f"column {number}"
        headers.append(f"{header} ({number})" if header in headers else header)
    width = len(headers)
    named = max((number for number, cell in enumerate(top, 1) if cell != ""), default=0)
    for line, cells in rows:
        if cells == top or not (cells and (str(cells[0]).strip() or filled(cells))):
            continue
        if len(cells) < width:
            cells = cells + [""] * (width - len(cells))
        elif len(cells) > width and on_surplus and filled(cells[width:]):
            on_surplus(line, headers, cells)
        if named < width and not filled(cells[named:]):
            cells = cells[:named]
        yield line, dict(zip(headers, cells, strict=False))


def _read_delimited(source: Source, known: KnownHeader) -> Table:
    lines = source.head.split("\n")[:SAMPLE_ROWS]
    tops = {mark: list(csv.reader(lines, delimiter=mark)) for mark in ",\t;|"}
    # Editors strip the tabs before a row's empty last cells.
    usual = mode([len(row) for row in tops["\t"] if len(row) > 1] or [0])
    tops["\t"] = [row + [""] * (usual - len(row)) if row[1:] else row for row in tops["\t"]]

    def fit(mark: str) -> tuple[int, int]:
        header = tops[mark][find_header(tops[mark], known)]
        widths = Counter(map(len, tops[mark]))
        return count_known(header, known), widths[len(header)] * (len(header) > 1)

    mark = max(tops, key=fit)
    header_at, supplied = locate_header(source, tops[mark], known)
    padded = any(cell.startswith(" ") for cell in tops[mark][header_at])
    quoting: Any = (
        csv.QUOTE_NONE if mark == "\t" and _has_bare_quotes(source) else csv.QUOTE_MINIMAL
    )

    def grid() -> Grid:
        line = 1
        with failing_as_input_error(source), source.open() as file:
            reader = csv.reader(
                file, delimiter=mark, quoting=quoting, skipinitialspace=padded, strict=not padded
            )
            try:
                for cells in reader:
                    yield line, cells
                    line = reader.line_num + 1
            except csv.Error as error:
                cause = f"a quotation mark is left open or stands inside a quoted cell ({error})"
                raise InputError(source.name, cause, line) from None

    def on_surplus(line: int, headers: list[str], cells: list[str]) -> None:
        last = len(headers) - 1
        if not is_text_header(headers[last]):
            cause = f"{len(cells)} cells under {len(headers)} headers; quote text that has {mark!r}"
            raise InputError(source.name, cause, line)
        cells[last:] = [(mark + " " * padded).join(cells[last:])]

    return Table(
        lambda only: _name_cells(chain(supplied, islice(grid(), header_at, None)), on_surplus)
    )


def _has_bare_quotes(source: Source) -> bool:
    """Spreadsheets quote tab-separated cells. Most other programs write quotes as plain text."""
    with source.open() as file:
        cells = (cell for line in file if '"' in line for cell in line.split("\t"))
        if not any(cell.startswith('"') for cell in cells):
            return False
        file.seek(0)
        rows = csv.reader(file, delimiter="\t", strict=True)
        try:
            return any("\n" in cell and "\t" in cell for row in rows for cell in row)
        except csv.Error:
            return True


def _read_workbook(source: Source, known: KnownHeader) -> Iterator[Table]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    source.check_size()
    try:
        with source.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            for index, about in enumerate(book.sheets_metadata):
                if about.visible != SheetVisibleEnum.Visible:
                    source.note(f"skipped the hidden sheet {about.name!r}")
                    continue
                sheet = book.get_sheet_by_index(index, load_merged_cells=False)
                if not sheet.start:
                    continue
                cells: list[list[Any]] = [[]] * sheet.start[0] + [
                    [int(c) if isinstance(c, float) and c.is_integer() else c for c in row]
                    for row in sheet.to_python()
                ]
                if gaps := _speaker_gaps(cells, known):
                    with suppress(CalamineError):  # It cannot tell an ODS file's merged cells.
                        merged = book.get_sheet_by_index(index, load_merged_cells=True)
                        _fill_merged(cells, gaps, merged.merged_cell_ranges, sheet.start[1])
                yield grid_table(source, cells, known, about.name)
    except CalamineError as error:
        raise InputError(source.name, f"cannot be opened as a workbook ({error})") from None


def _speaker_gaps(cells: list[list[Any]], known: KnownHeader) -> set[tuple[int, int]]:
    """Empty cells under a speaker's header, which may be merged with the name above."""
    top = find_header(cells[:SAMPLE_ROWS], known)
    columns = [n for n, header in enumerate(cells[top]) if is_speaker_header(str(header))]
    return {(row, n) for n in columns for row in range(top + 2, len(cells)) if cells[row][n] == ""}


def _fill_merged(
    cells: list[list[Any]], gaps: set[tuple[int, int]], ranges: Any, margin: int
) -> None:
    for (top, left), (bottom, _) in ranges or ():
        column = left - margin
        for row in range(top + 1, min(bottom + 1, len(cells))):
            if (row, column) in gaps:
                cells[row][column] = cells[row - 1][column]


def _read_parquet(source: Source, only: str | None) -> Iterator[tuple[int, Row]]:
    with failing_as_input_error(source, extra="parquet"):
        from pyarrow import ArrowException, parquet

        try:
            with parquet.ParquetFile(source.path, buffer_size=2**20, pre_buffer=False) as file:
                batches = file.iter_batches(4096, columns=only and [only], use_threads=False)
                yield from enumerate((row for batch in batches for row in batch.to_pylist()), 1)
        except ArrowException as error:
            raise InputError(source.name, f"cannot be opened as Parquet ({error})") from None
