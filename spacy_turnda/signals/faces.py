"""OpenFace and py-feat output: one row a video frame."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from ..errors import InputError
from ..transcripts import Table, parse_time
from ..transcripts.source import Source
from .cells import find_header, to_number
from .names import plain_name
from .tracks import Track, merged

MIN_CONFIDENCE = 0.8
# The value from which a unit shows, by the ending of its header, in order of preference:
# OpenFace's own verdict, its intensity from 0 to 5, and py-feat's probability.
_SHOWS_FROM = {"c": 0.5, "r": 1.0, "": 0.5}
_FASTEST_CAMERA = 500
_CLOCK_AND_QUALITY = {
    "time": "timestamp time",
    "frame": "frame",
    "second": "approxtime",
    "success": "success",
    "confidence": "confidence facescore",
}


def is_face_table(table: Table) -> bool:
    has_units = find_header(table.headers, r"au\d\d?[rc]?")
    return bool(has_units and not find_header(table.headers, "end(time)?"))


def read_faces(
    source: Source, table: Table, names: Sequence[str], frame_rate: float | None
) -> list[Track]:
    if not (units := _find_units(source, table, names)):
        return []
    headers = {key: find_header(table.headers, how) for key, how in _CLOCK_AND_QUALITY.items()}
    headers |= {unit: header for unit, (header, _) in units.items()}
    frames = _read_numbers(source, table, {k: h for k, h in headers.items() if h})
    times = _times(source, frames, frame_rate)

    instants, which, faces = np.unique(times, return_inverse=True, return_counts=True)
    if (faces > 1).mean() > 0.5:
        raise InputError(source.name, "holds several faces a frame; give each speaker a file")
    steps = np.diff(instants)
    usual = np.median(steps)
    # A frame lasts until the next, unless frames were dropped there.
    lengths = np.r_[np.where(steps < 2 * usual, steps, usual), usual]
    spans = np.column_stack([times, times + lengths[which]])

    tracked = (faces[which] == 1) & (frames.get("success", 1) == 1)
    tracked &= frames.get("confidence", 1) >= MIN_CONFIDENCE
    tracks = []
    for unit, (_, threshold) in units.items():
        seen = tracked & ~np.isnan(frames[unit])
        shown = seen & (frames[unit] >= threshold)
        tracks.append(Track(unit, None, merged(spans[shown]), merged(spans[seen])))
    if tracked.mean() < 0.9:
        source.note(f"{1 - tracked.mean():.0%} of frames have no single, confidently tracked face")
    return tracks


def _find_units(source: Source, table: Table, names: Sequence[str]) -> dict[str, tuple[str, float]]:
    units = {}
    for unit in map(plain_name, names or ["AU04"]):
        if not re.fullmatch(r"AU\d\d", unit):
            continue
        for ending, threshold in _SHOWS_FROM.items():
            if header := find_header(table.headers, f"au0?{int(unit[2:])}{ending}"):
                units[unit] = header, threshold
                break
        else:
            raise InputError(source.name, f"has no column for {unit}; choose a unit with --signal")
    return units


def _read_numbers(source: Source, table: Table, headers: dict[str, str]) -> dict[str, np.ndarray]:
    """The columns under `headers`' values, by its keys. An empty cell is NaN."""
    try:
        rows = list(_plain_rows(source, list(headers.values())))
    except ValueError:
        rows = [(line, [row.get(header) for header in headers.values()]) for line, row in table]
    columns = {}
    for place, (key, header) in enumerate(headers.items()):
        parse = parse_time if key in ("time", "second") else to_number
        numbers = [parse(cells[place]) for _, cells in rows]
        if None in numbers:
            line, cells = rows[numbers.index(None)]
            raise InputError(source.name, f"{cells[place]!r} under {header!r} is no number", line)
        columns[key] = np.array(numbers, float)
    return columns


def _plain_rows(source: Source, headers: list[str]) -> Iterator[tuple[int, list]]:
    """A short cut for a file as its tool wrote it, which can run to a gigabyte."""
    if source.suffix != ".csv":
        raise ValueError
    with source.open() as file:
        top = [cell.strip() for cell in file.readline().split(",")]
        places = [top.index(header) for header in headers]
        for line, text in enumerate(file, 2):
            cells = text.split(",")
            if len(cells) != len(top) or '"' in text or cells[0].strip() in ("", top[0]):
                raise ValueError
            yield line, [cells[place].strip() for place in places]


def _times(source: Source, frames: dict[str, np.ndarray], rate: float | None) -> np.ndarray:
    times, numbers = frames.get("time", np.zeros(1)), frames.get("frame", np.zeros(1))
    is_numbered = np.ptp(numbers) > 0
    # Given a video whose rate it cannot find, OpenFace counts a millisecond a frame.
    is_too_fast = np.ptp(times) * _FASTEST_CAMERA < np.ptp(numbers)
    if np.ptp(times) > 0 and not (rate and is_too_fast):
        return times
    if not is_numbered:
        raise InputError(source.name, "has no run of times or frames: a still cannot be aligned")
    if not (rate := _rate_from_seconds(numbers, frames.get("second"), rate)):
        raise InputError(source.name, "numbers its frames but has no times; give --frame-rate")
    return (numbers - ("time" in frames)) / rate  # OpenFace counts from 1, py-feat from 0.


def _rate_from_seconds(
    numbers: np.ndarray, seconds: np.ndarray | None, given: float | None
) -> float | None:
    """py-feat rounds times down to whole seconds, so each frame bounds the rate both ways."""
    if seconds is None or not seconds.any():
        return given
    lowest = (numbers / (seconds + 1)).max()
    highest = (numbers[seconds > 0] / seconds[seconds > 0]).min()
    return given if lowest > highest * 1.01 else float(lowest + highest) / 2
