"""One row for each utterance: our columns, then those of the table it came from."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from ..conversation import Conversation

Row = dict[str, Any]

COLUMNS = ("file", "conversation", "index", "speaker", "start", "end", "text", "act", "confidence")

# A name that already has the prefix gets it again, so that two names never become one.
_TAKEN = re.compile(rf"(input_)*({'|'.join(COLUMNS)}|(?i:\s*(act|confidence)\s*))")


def utterance_rows(conversations: Iterable[Conversation]) -> Iterator[Row]:
    """Yield rows lazily. An input column with one of our names becomes `input_NAME`."""
    for conversation in conversations:
        repeats = _repeated_columns(conversation)
        for index, utterance in enumerate(conversation.utterances):
            confidence = utterance.confidence
            row = {
                "file": conversation.file,
                "conversation": conversation.id,
                "index": index,
                "speaker": utterance.speaker,
                "start": utterance.start and round(utterance.start, 3),
                "end": utterance.end and round(utterance.end, 3),
                "text": utterance.text,
                "act": utterance.predicted_act,
                "confidence": confidence and round(confidence, 4),
            }
            for name, value in (utterance.columns or {}).items():
                if name not in repeats:
                    # NaN, which differs from itself, is a missing value that JSON cannot hold.
                    row[_output_name(name)] = value if value == value else None
            yield row


@lru_cache(maxsize=4096)
def _output_name(name: str) -> str:
    return f"input_{name}" if _TAKEN.fullmatch(name) else name


def _repeated_columns(conversation: Conversation) -> set[str]:
    """Names of input columns that would only say again what ours of the same name say."""
    tabled = [(u, u.columns) for u in conversation.utterances if u.columns]
    repeats = {
        name
        for name in ("speaker", "start", "end", "text")
        if all(_adds_nothing(own.get(name), getattr(u, name)) for u, own in tabled)
    }
    if all(_adds_nothing(own.get("conversation"), conversation.id) for _, own in tabled):
        repeats.add("conversation")
    return repeats


def _adds_nothing(theirs: Any, ours: str | float | None) -> bool:
    if theirs is None or theirs == ours:
        return True
    words = str(theirs).split()
    try:
        return not words or words == str(ours).split() or float(theirs) == ours
    except (TypeError, ValueError):
        return False
