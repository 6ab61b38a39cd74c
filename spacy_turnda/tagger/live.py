"""Labelling a conversation while it is still going on."""

import numpy

from ..conversation import Utterance
from ..errors import TurndaError
from ..nn.encoder import Memo
from ..nn.network import Passage
from .inputs import NO_HISTORY, History
from .stream import BLOCK, LOOKAHEAD, Stream

# At most LOOKAHEAD, so that these all lie after the latest cut between blocks.
REVISABLE = 64

Bookmarks = dict[int, History]
"""The history before some of the utterances, by their place. Reading can start at any of them."""


class LiveStream:
    """One conversation, for one thread at a time.

    Each utterance gets the scores that a batch would give it as the conversation's last. Where
    nothing said later can change how earlier utterances were read, only the new one is read.
    """

    def __init__(self, stream: Stream, topic: str | None) -> None:
        self.count = 0
        self.acts = stream.network.inventory.acts
        self._stream = stream
        self._topic = topic
        self._said: list[Utterance] = []
        self._bookmarks: Bookmarks = {0: NO_HISTORY}

    def label(self, utterance: Utterance) -> None:
        """Add an utterance, and set its `predicted_act` and `confidence`."""
        self._stream.set_labels([utterance], self.add(utterance))

    def add(self, utterance: Utterance) -> numpy.ndarray:
        """(1, acts) probabilities. After an error, the state is as it was."""
        stream, said, bookmarks = self._stream, [*self._said, utterance], dict(self._bookmarks)
        latest = bookmarks[max(bookmarks)]
        if not latest.cast.items() <= stream.inputs.cast([utterance], latest).items():
            # An earlier speaker has a role only now, as when the teacher first speaks.
            bookmarks = {0: bookmarks[0]}
        if len(said) == BLOCK + LOOKAHEAD:
            if BLOCK not in bookmarks:
                self._read(said, bookmarks, 0, bookmark_at=BLOCK)
            said, bookmarks = _without_first(BLOCK, said, bookmarks)
        is_incremental = stream.network.is_incremental
        if is_incremental:
            stream.memo = Memo()
        scores = self._read(said, bookmarks, len(said) - 1, len(said) if is_incremental else 0)
        stale = len(said) - REVISABLE - 1
        if stale >= 0 and is_incremental and not stream.inputs.roles:
            said, bookmarks = _without_first(stale + 1, said, bookmarks)
        elif stale not in (0, BLOCK):
            bookmarks.pop(stale, None)
        self._said, self._bookmarks = said, bookmarks
        self.count += 1
        return scores

    def revise(self, count: int) -> numpy.ndarray:
        """Probabilities for the latest `count` utterances, or as many as there are."""
        if not 0 < count <= REVISABLE:
            raise TurndaError(f"Between 1 and {REVISABLE} utterances can be revised, not {count}.")
        if not self._said:
            return numpy.empty((0, len(self.acts)))
        return self._read(self._said, self._bookmarks, max(len(self._said) - count, 0))

    def _read(
        self, said: list[Utterance], bookmarks: Bookmarks, first: int, bookmark_at: int = 0
    ) -> numpy.ndarray:
        """Probabilities from the place `first` on, read from the nearest bookmark before it."""
        start = max(place for place in bookmarks if place <= first)
        passage = Passage(said[start:], self._topic, carry_after=max(bookmark_at - start, 0))
        scores, history = self._stream.score([passage], bookmarks[start])
        if bookmark_at:
            bookmarks[bookmark_at] = history
        return scores[first - start :]


def _without_first(
    count: int, said: list[Utterance], bookmarks: Bookmarks
) -> tuple[list[Utterance], Bookmarks]:
    kept = {place - count: history for place, history in bookmarks.items() if place >= count}
    return said[count:], kept
