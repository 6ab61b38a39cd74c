"""How much an utterance repeats another speaker, as restating and reflecting do.

The encoder reads each utterance alone, and a small set cannot teach the GRU to compare words.
"""

import re

from ..conversation import Conversation

ECHO = ("echo:both", "echo:own", "echo:theirs")
_ROWS_BACK = 3


def add_echo(conversation: Conversation) -> None:
    """Add signals in place: the shared words, as a share of both utterances' and of each one's."""
    said = [(u.speaker, set(re.findall(r"\w+", u.text.lower()))) for u in conversation.utterances]
    for place, (utterance, (speaker, own)) in enumerate(
        zip(conversation.utterances, said, strict=True)
    ):
        before = [item for item in said[max(place - _ROWS_BACK, 0) : place] if item[1]]
        if not before:
            continue
        shares = [
            [len(own & words) / max(len(whole), 1) for whole in (own | words, own, words)]
            for other, words in before
            if other != speaker or speaker is None
        ]
        largest = map(max, zip([0.0] * len(ECHO), *shares, strict=True))
        utterance.signals = (utterance.signals or {}) | dict(zip(ECHO, largest, strict=True))
