"""How much an utterance repeats another speaker, as restating and reflecting do.

The encoder reads each utterance alone, and a small set cannot teach the GRU to compare words.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from ..conversation import Utterance

ECHO = ("echo:both", "echo:own", "echo:theirs")
ROWS_BACK = 3


def with_echo(utterances: Sequence[Utterance], before: Sequence[Utterance] = ()) -> list[Utterance]:
    """Copies with more signals: the shared words, as a share of both utterances' and of each one's.

    `before` is what was said just before them. A value that an utterance already has stands.
    """
    said = [(u.speaker, set(re.findall(r"\w+", u.text.lower()))) for u in (*before, *utterances)]
    copies = []
    for place, utterance in enumerate(utterances, len(before)):
        (speaker, own), signals = said[place], utterance.signals
        if earlier := [item for item in said[max(place - ROWS_BACK, 0) : place] if item[1]]:
            shares = [
                [len(own & words) / max(len(whole), 1) for whole in (own | words, own, words)]
                for other, words in earlier
                if other != speaker or speaker is None
            ]
            largest = map(max, zip([0.0] * len(ECHO), *shares, strict=True))
            signals = dict(zip(ECHO, largest, strict=True)) | (signals or {})
        copies.append(replace(utterance, signals=signals))
    return copies
