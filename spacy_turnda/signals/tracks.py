"""When one thing showed in one person, and when it could have been seen at all."""

from dataclasses import dataclass

import numpy as np

# Wide enough for seconds since 1970, and small enough to keep microseconds.
_ALWAYS = 1e10
_LEAST_SEEN = 0.5


@dataclass(frozen=True)
class Track:
    """`shown` and `seen` hold a row of start and end for each span, in any order."""

    name: str
    speaker: str | None
    shown: np.ndarray
    seen: np.ndarray


def merged(spans: np.ndarray) -> np.ndarray:
    """The same time as sorted spans that do not touch."""
    if not len(spans):
        return spans
    starts, ends = spans[spans[:, 0].argsort()].T
    reach = np.maximum.accumulate(ends)
    gap = starts[1:] > reach[:-1]
    return np.column_stack([starts[np.r_[True, gap]], reach[np.r_[gap, True]]])


def outside(spans: np.ndarray) -> np.ndarray:
    return np.r_[-_ALWAYS, merged(spans).ravel(), _ALWAYS].reshape(-1, 2)


def showed(tracks: list[Track], times: np.ndarray, window: float) -> np.ndarray:
    """For the window before each time: 1, 0, or NaN where under half of it was seen."""
    shown = merged(np.concatenate([track.shown for track in tracks]))
    seen = merged(np.concatenate([track.seen for track in tracks]))
    if not len(seen):
        return np.full(times.shape, np.nan)
    begun = np.searchsorted(shown[:, 0], times, "right")
    over = np.searchsorted(shown[:, 1], times - window, "right")
    seen_by_edge = np.r_[0, np.diff(seen).cumsum()].repeat(2)[1:-1]
    at_end, at_start = np.interp([times, times - window], seen.ravel(), seen_by_edge)
    absent = np.where(at_end - at_start >= window * _LEAST_SEEN, 0, np.nan)
    return np.where(begun > over, 1, absent)
