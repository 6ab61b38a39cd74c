"""Signals that any transcript with times holds: duration, pauses and overlap."""

from math import inf, log1p

from ..conversation import Conversation

_TENTHS = 10
_LONGEST = 600.0


def add_timing_signals(conversation: Conversation) -> None:
    """Add `timing:` signals in place, each from the utterance and those before it alone.

    `duration`, `pause` (since anyone spoke) and `own_pause` (since this speaker did) are
    log(1 + tenths of a second). `overlap` is the share of the utterance during which another
    speaker was still talking. Whatever the times at hand cannot give is left out.
    """
    own_ends: dict[str | None, float] = {}
    # The two speakers who stopped last: one of them is always somebody else.
    latest: list[tuple[str | None, float]] = []
    for utterance in conversation.utterances:
        speaker, start, end = utterance.speaker, utterance.start, utterance.end
        if start is None:
            continue
        found = {}
        if latest:
            found["pause"] = _log_time(start - latest[0][1])
        if speaker is not None and speaker in own_ends:
            found["own_pause"] = _log_time(start - own_ends[speaker])
        if end is not None:
            found["duration"] = _log_time(end - start)
            if speaker is not None and end > start:
                other_end = next((time for who, time in latest if who != speaker), -inf)
                found["overlap"] = min(max((other_end - start) / (end - start), 0.0), 1.0)
        # Chats have only the time of sending.
        stopped = start if end is None else end
        own_ends[speaker] = max(stopped, own_ends.get(speaker, -inf))
        ends = dict(latest) | {speaker: own_ends[speaker]}
        latest = sorted(ends.items(), key=lambda item: -item[1])[:2]

        named = {f"timing:{name}": value for name, value in found.items()}
        utterance.signals = (utterance.signals or {}) | named


def _log_time(seconds: float) -> float:
    return log1p(min(max(seconds, 0.0), _LONGEST) * _TENTHS)
