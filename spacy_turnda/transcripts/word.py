"""The text and the tables of a Word document."""

import re
from xml.etree.ElementTree import Element, ParseError, fromstring
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from ..errors import InputError
from .source import Source, visible

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MARKS = {"br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
_NOT_TEXT = {"pPr", "drawing", "pict", "AlternateContent", "moveFrom", "del"}
_DETAIL = re.compile(r"(?i)(interview )?(date|duration|location)( of \w+)?:?")


def read_word(source: Source) -> tuple[str, list[list[list[str]]]]:
    """All of the text, one paragraph or table row a line, and each table's cells."""
    try:
        with ZipFile(source.path) as archive:
            document = fromstring(archive.read("word/document.xml"))
    except (BadZipFile, ParseError, ZlibError) as error:
        raise InputError(source.name, f"cannot be opened as a Word document ({error})") from None
    grids = []
    for table in list(document.iter(f"{_W}tbl")):
        grid = list(map(_cells, table.iter(f"{_W}tr")))
        if _is_cover_sheet(grid):
            source.note(f"skipped a table of details, starting with {grid[0][0][:60]!r}")
            table.clear()
        elif grid:
            grids.append(grid)
    return _text(document), grids


def _is_cover_sheet(grid: list[list[str]]) -> bool:
    """A short form, in which "Interviewer" and a name are not something said."""
    is_form = len(grid) < 15 and all(len(row) == 2 and len(row[1]) < 80 for row in grid)
    return is_form and any(_DETAIL.fullmatch(row[0]) for row in grid)


def _cells(row: Element) -> list[str]:
    return [" ".join(_text(cell).split()) for cell in row.iterfind(f"{_W}tc")]


def _text(element: Element) -> str:
    tag = element.tag.rpartition("}")[2]
    if tag == "t":
        return visible(element.text or "")
    if tag == "tr":
        return "\t".join(_cells(element)) + "\n"
    inner = "" if tag in _NOT_TEXT else "".join(map(_text, element))
    return _MARKS.get(tag, inner) + "\n" * (tag == "p")
