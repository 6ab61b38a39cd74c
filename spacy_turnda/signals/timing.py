"""Signals that any transcript with times holds: duration, pace, pauses and overlap."""

from collections.abc import Iterable
from math import inf, isnan, log1p
from operator import itemgetter

from ..conversation import Conversation, Utterance

TIMING = frozenset(
    f"timing:{name}" for name in ("duration", "pace", "pause", "own_pause", "overlap", "outlasted")
)
# A live stream can have endless speakers.
REMEMBERED_SPEAKERS = 1000

_TENTHS = 10
_LONGEST = 600.0
_PACE_LETTERS = 10

Ends = dict[str | None, float]
"""When each speaker last stopped."""


def add_timing_signals(conversation: Conversation) -> None:
    """Add `timing:` signals in place."""
    measured, _ = measure_timing(conversation.utterances, {})
    for utterance, found in zip(conversation.utterances, measured, strict=True):
        if found:
            utterance.signals = (utterance.signals or {}) | found


def measure_timing(
    utterances: Iterable[Utterance], before: Ends
) -> tuple[list[dict[str, float]], Ends]:
    """Each utterance's signals, from it and those before it alone; and the ends after the last.

    docs/signals.md defines them. Whatever the times at hand cannot give is left out.
    """
    measured: list[dict[str, float]] = []
    ends, latest = dict(before), _latest(before)
    for utterance in utterances:
        speaker, start, end = utterance.speaker, _known(utterance.start), _known(utterance.end)
        measured.append(found := {})
        if start is None:
            continue
        if latest:
            found["timing:pause"] = _log_time(start - latest[0][1])
        if speaker is not None and speaker in ends:
            found["timing:own_pause"] = _log_time(start - ends[speaker])
        if end is not None:
            found["timing:duration"] = _log_time(end - start)
            # Not characters: with the duration, their count would betray the punctuation.
            if letters := sum(map(str.isalnum, utterance.text)):
                found["timing:pace"] = _log_time((end - start) * _PACE_LETTERS / letters)
            if speaker is not None and end > start:
                other_end = next((time for who, time in latest if who != speaker), -inf)
                found["timing:overlap"] = min(max((other_end - start) / (end - start), 0.0), 1.0)
                found["timing:outlasted"] = _log_time(other_end - end)
        # Chats have only the time of sending.
        ends[speaker] = max(start if end is None else end, ends.pop(speaker, -inf))
        latest = _latest(dict(latest) | {speaker: ends[speaker]})
        if len(ends) > REMEMBERED_SPEAKERS:
            del ends[next(iter(ends))]
    return measured, ends


def _latest(ends: Ends) -> list[tuple[str | None, float]]:
    """The two speakers who stopped last: one of them is always somebody else."""
    return sorted(ends.items(), key=itemgetter(1), reverse=True)[:2]


def _known(time: float | None) -> float | None:
    """pandas gives a missing time as NaN."""
    return None if time is None or isnan(time) else time


def _log_time(seconds: float) -> float:
    return log1p(min(max(seconds, 0.0), _LONGEST) * _TENTHS)
