"""The headers and cells of signal tables."""

import math
import re
from collections.abc import Iterable

from ..errors import InputError
from ..transcripts import parse_time
from ..transcripts.columns import seconds_per_unit
from ..transcripts.table import Row

_NO_VALUE = re.compile(r"(?i)|-|n/?a|null|[-+]?nan(\(ind\))?")


def find_header(headers: Iterable[str], pattern: str) -> str | None:
    """The header that fits the earliest of the pattern's space-separated choices."""
    keys = {re.sub(r"[\W_]+", "", header).casefold(): header for header in headers}
    fitting = (key for choice in pattern.split() for key in keys if re.fullmatch(choice, key))
    return keys.get(next(fitting, None))  # type: ignore[arg-type]


def to_number(cell: object) -> float | None:
    """NaN for a cell with no value, and None for one with text."""
    text = "" if cell is None else str(cell).strip()
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return math.nan if _NO_VALUE.fullmatch(text) else {"true": 1, "false": 0}.get(text.lower())
    return number if math.isfinite(number) else math.nan


def read_time(file: str, line: int, row: Row, header: str) -> float:
    cell = row.get(header, "")
    if (time := parse_time(cell)) is None:
        raise InputError(file, f"{cell!r} under {header!r} is not a time", line)
    return time * seconds_per_unit(header)
