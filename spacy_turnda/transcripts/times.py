"""Times as people and programs write them, in seconds."""

import math
import re
from datetime import UTC, datetime, time, timedelta
from unicodedata import normalize

CLOCK = r"\d{1,3}(?::\d{1,2}){1,2}(?:[.,]\d+)?(?:\s?[AaPp]\.?[Mm]\b\.?)?"
"""A pattern for `1:02`, `01:02:03,500` or `2:15 PM`."""

_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:\.\d+)?)\s*(?:([ap])\.?m\.?)?")
_NUMBER = re.compile(r"(\d+(?:[. ]\d{3})*?)(?:\.(\d+))?")
_UNITS = re.compile(r"(?:(\d+) ?h)? ?(?:(\d+) ?m(?:in)?)? ?(?:(\d+(?:\.\d+)?) ?s(?:ec)?)?")
_SHEET_EPOCH = datetime(1899, 12, 31)


def parse_time(value: object) -> float | None:
    """Seconds, or None for a value that is empty or no time.

    Takes numbers, `1,5`, `1:02` (minutes and seconds), `1:02:03.5`, `2:15 PM`, `1m 5s`, ISO dates
    and spreadsheet times. A date gives seconds since 1970.
    """
    if isinstance(value, str) and ":" in value:
        return _parse_text(value)
    try:
        seconds = float(value)  # type: ignore[arg-type]
    except ValueError:
        return _parse_text(str(value))
    except TypeError:
        return _parse_object(value)
    return seconds if math.isfinite(seconds) else None


def _parse_text(text: str) -> float | None:
    text = normalize("NFKC", text).strip().strip("[]()").replace(",", ".")
    if clock := _CLOCK.fullmatch(text.lower()):
        hours, minutes, seconds, half = clock.groups()
        if half:
            hours, minutes, seconds = (hours, minutes, seconds) if hours else (minutes, seconds, 0)
            hours = int(hours) % 12 + (12 if half == "p" else 0)
    elif number := _NUMBER.fullmatch(text):
        return float(f"{re.sub('[. ]', '', number[1])}.{number[2] or 0}")
    elif text and (units := _UNITS.fullmatch(text)):
        hours, minutes, seconds = units.groups()
    else:
        try:
            return _parse_object(datetime.fromisoformat(text))
        except ValueError:
            return None
    return round(float(hours or 0) * 3600 + float(minutes or 0) * 60 + float(seconds or 0), 6)


def _parse_object(value: object) -> float | None:
    if isinstance(value, time):
        value = datetime.combine(_SHEET_EPOCH, value, None)
    if isinstance(value, datetime):
        if value.year > 1900 or value.tzinfo:
            return value.replace(tzinfo=value.tzinfo or UTC).timestamp()
        value = value - _SHEET_EPOCH  # A spreadsheet stores 25:00:00 as a date in 1900.
    return value.total_seconds() if isinstance(value, timedelta) else None
