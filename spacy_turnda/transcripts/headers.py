"""Which row of a table is its header, and a header for a table that has none."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from .columns import is_text_header
from .names import is_name
from .source import Source
from .times import CLOCK

KnownHeader = Callable[[str], bool]


def filled(cells: Sequence[Any]) -> int:
    return sum(str(cell).strip() != "" for cell in cells)


def count_known(cells: Sequence[Any], known: KnownHeader) -> int:
    return sum(map(known, {cell.strip() for cell in cells if isinstance(cell, str)}))


def find_header(top: Sequence[Sequence[Any]], known: KnownHeader) -> int:
    """The row with the most known headers, else the first that is about as full as the data."""
    widths = [filled(cells) for cells in top]
    widest = max(widths, default=0)

    def rank(index: int) -> tuple[int, bool]:
        count = count_known(top[index], known)
        # Among the data, a lone "user" or "text" is something said.
        among_data = count == 1 and widest > 1 and widest in widths[:index]
        return 0 if among_data else count, widths[index] * 2 > widest

    return max(range(min(len(top), 50)), key=rank, default=0)


def locate_header(
    source: Source, top: Sequence[Sequence[Any]], known: KnownHeader
) -> tuple[int, list[tuple[int, list[Any]]]]:
    """The first row to read, and the header to put before it if it is talk already."""
    if not top:
        return 0, []
    at = find_header(top, known)
    rows = [[str(cell).strip() for cell in cells] for cells in top]
    if any(map(is_text_header, rows[at])) or count_known(top[at], known) > 1:
        return at, []
    if header := _speaker_and_text([row for row in rows[at:] if filled(row) > 1], known):
        source.note(f"has no header, so its columns were read as {', '.join(header)}")
        return at, [(0, header)]
    if not count_known(top[at], known) and _is_list_of_talk(top):
        source.note("has no header, so each row was read as an utterance")
        return 0, [(0, ["text"])]
    return at, []


def _speaker_and_text(rows: list[list[str]], known: KnownHeader) -> list[str] | None:
    """The first row is talk if its speaker speaks again, and the longest column comes later."""
    rows = [row for row in rows if row is rows[0] or row != rows[0]]
    columns = list(zip(*rows, strict=False))
    text = max(range(len(columns)), key=lambda n: " ".join(columns[n]).count(" "), default=0)
    header = [f"column {n + 1}" for n in range(len(columns))]
    times = ["start", "end"]
    for n, (first, *others) in enumerate(columns[:text]):
        if re.fullmatch(CLOCK, first) and times:
            header[n] = times.pop(0)
        elif first in others and first[:1].isalpha() and (is_name(first) or known(first)):
            header[n], header[text] = "speaker", "text"
    return header if header.count("speaker") == 1 else None


def _is_list_of_talk(top: Sequence[Sequence[Any]]) -> bool:
    """One column of speech, though a comma and a space may have made more cells in some rows."""
    rows = [list(map(str, cells)) for cells in top if filled(cells)]
    if not rows or any(cell[:1].strip() for row in rows for cell in row[1:]):
        return False
    widths = Counter(width for width in map(filled, rows) if width > 1)
    if max(widths.values(), default=0) * 2 > len(rows):
        return False
    texts = [",".join(row).strip(", ") for row in rows]
    spoken = [" " in text or text.endswith((".", "?", "!")) for text in texts]
    is_header = texts[0][-1:].isalpha() and any(map(is_text_header, texts[0].split()[-1:]))
    return spoken[0] and not is_header and sum(spoken) * 2 > len(spoken)
