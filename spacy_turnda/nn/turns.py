"""Speakers reduced to turn-taking, so that neither their names nor their number matter."""

from collections.abc import Iterable
from typing import NamedTuple

FIRST, SAME, CHANGED, UNKNOWN = CHANGE_KINDS = range(4)


class Turn(NamedTuple):
    speaker: str | None
    label: int
    """0 or 1. It flips whenever the speaker changes."""
    change: int


def take_turns(speakers: Iterable[str | None], previous: Turn | None = None) -> list[Turn]:
    """Speakers `0 0 1 2 3 3 1` get the labels `0 0 1 0 1 1 0`."""
    turns = []
    for speaker in speakers:
        if previous is None:
            previous = Turn(speaker, 0, FIRST)
        else:
            changed = speaker != previous.speaker
            known = speaker is not None and previous.speaker is not None
            change = (CHANGED if changed else SAME) if known else UNKNOWN
            previous = Turn(speaker, previous.label ^ changed, change)
        turns.append(previous)
    return turns
