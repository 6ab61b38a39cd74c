"""Which row of a table is its header, and a header for a table that has none."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import dropwhile, takewhile, zip_longest
from typing import Any

from ..errors import InputError
from .columns import is_text_header
from .names import NAME, is_name
from .source import Source
from .times import CLOCK, parse_time

KnownHeader = Callable[[str], bool]

_QUOTED = re.compile(r'"(?:[^"]|"")*"')
# Neither a hashtag nor a speaker such as "#1".
_COMMENT = re.compile(r"#+(?:$|\s+(?!\s|\d+[:：\t,;])|[^\W\d]\w*[:=])")


def count_comments(lines: Sequence[str]) -> int:
    """How many lines a block of `#` comments takes up above the talk."""
    count = len(list(takewhile(lambda line: not line or _COMMENT.match(line), lines)))
    # Where the mark goes on, as in Markdown headings, it may name the speakers.
    return 0 if count == len(lines) or any(map(_COMMENT.match, lines[count:])) else count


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
    at = max(at, count_comments([",".join(row).rstrip(",") for row in rows]))
    header = _guess_header([row for row in rows[at:] if filled(row) > 1], known)
    if "speaker" in header:
        source.note(f"has no header, so its columns were read as {', '.join(header)}")
        return at, [(0, header)]
    if not count_known(top[at], known) and _is_list_of_talk(top):
        source.note("has no header, so each row was read as an utterance")
        return 0, [(0, ["text"])]
    return at, []


def _guess_header(rows: list[list[str]], known: KnownHeader) -> list[str]:
    """The speaker's column has colons, or holds names and stands before the text.

    Bare names after the text could as well be codes. A first name that never comes back could
    be a header.
    """
    rows = [row for row in rows if row is rows[0] or row != rows[0]]
    columns = dict(enumerate(zip(*rows, strict=False)))

    def having(pattern: str) -> list[int]:
        fits = re.compile(pattern).fullmatch
        return [
            n for n, c in columns.items() if fits(c[0]) and 2 * len([*filter(fits, c)]) > len(c)
        ]

    times = sorted(having(CLOCK), key=lambda n: parse_time(columns[n][0]) or 0)
    speakers = having(f"{NAME}[:：]")
    others = [n for n in columns if n not in times + speakers]
    text = max(others, key=lambda n: " ".join(columns[n]).count(" "), default=-1)
    named = {
        n: (first, rest)
        for n, (first, *rest) in columns.items()
        if n < text and first[:1].isalpha() and (is_name(first) or known(first))
    }
    speakers = speakers or [n for n, (first, rest) in named.items() if first in rest]
    if times and not speakers:
        # A row with a time is no header. Names that all differ and end in a number are ids.
        speakers = [
            n
            for n, (first, rest) in named.items()
            if len(set(rest)) < len(rest) or not first[-1].isdigit()
        ]
    found = dict(zip(times, ("start", "end"), strict=False)) | {text: "text"}
    if others and len(speakers) == 1:
        found[speakers[0]] = "speaker"
    return [found.get(n, f"column {n + 1}") for n in columns]


def timed_header(text: str, mark: str) -> list[str]:
    """A header for text whose lines are mostly three or more cells, one of them a time."""
    top = [_cells(line.rstrip(), mark) for line in text.split("\n", 50)[:50] if line.strip()]
    rows = [row for row in top if filled(row) > 2 and any(re.fullmatch(CLOCK, c) for c in row)]
    header = _guess_header(rows, lambda cell: False) if len(rows) * 2 > len(top) else []
    # Where only names look like text, this is no table that can be told by its cells.
    is_talk = "text" in header and not all(is_name(row[header.index("text")]) for row in rows)
    return header if "start" in header and (is_talk or "speaker" in header) else []


def has_cells_after_the_talk(lines: list[str]) -> bool:
    """Whether untimed lines are tab-separated cells, with sentences in a column before the last."""
    # Rules, fences and titles are no rows. A later line without cells may be wrapped talk.
    rows = [_cells(line.rstrip(), "\t") for line in lines if re.search(r"[^\W_]", line)]
    rows = list(dropwhile(lambda row: len(row) < 2 and not _is_sentence(row[0]), rows))
    if len(rows) < 3 or min(map(len, rows)) < 2 or any(re.fullmatch(CLOCK, c) for c in rows[0]):
        return False
    columns = list(zip_longest(*rows, fillvalue=""))
    ends = [sum(map(_is_sentence, column)) for column in columns]
    # One filled cell could be a stray tab in what was said.
    return not ends[-1] and filled(columns[-1]) > 1 and max(ends) * 2 > len(rows)


def _is_sentence(cell: str) -> bool:
    return cell.endswith((".", "?", "!")) and not is_name(cell)


def in_chat_order(source: Source, text: str) -> str:
    """Lines of tab-separated cells, put in Zoom's order: time, speaker, text."""
    header = timed_header(text, "\t")
    if "speaker" not in header and header[-1:] not in ([], ["text"]):
        cause = "has no header, and its cells do not show which column is the speaker"
        raise InputError(source.name, f"{cause}; add a header row with time, speaker and text")
    if "speaker" not in header or header == ["start", "speaker", "text"]:
        return text
    source.note(f"has no header, so its columns were read as {', '.join(header)}")

    def reordered(line: str) -> str:
        cells = _cells(line.rstrip(), "\t")
        said = slice(at := header.index("text"), at + 1 + max(0, len(cells) - len(header)))
        cells[said] = [" ".join(cells[said])]
        row = defaultdict(str, zip(header, cells, strict=False))
        time = f"{row['start']}-{row['end']}".rstrip("-")
        return f"{time}\t{row['speaker']}\t{row['text']}" if re.match(CLOCK, time) else line

    return "\n".join(map(reordered, text.split("\n")))


def _cells(line: str, mark: str) -> list[str]:
    # Between tabs, a quotation mark is text unless it encloses the cell.
    cells = line.split(mark) if mark == "\t" else next(csv.reader([line], delimiter=mark))
    return [c[1:-1].replace('""', '"') if _QUOTED.fullmatch(c) else c.strip() for c in cells]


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
