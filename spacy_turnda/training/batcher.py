"""Batches made of chunks of conversations, presented as variously as users' text is."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from random import Random

import torch
from spacy.training import Example

from ..errors import TurndaError
from ..pipeline.examples import CHUNK, Chunk, input_doc, regroup
from ..pipeline.extensions import conversation_key
from .styles import STYLES, check_styles

SHORT_LENGTHS = (1, 1, 1, 2, 2, 3, 4, 6, 8)


@dataclass(frozen=True, kw_only=True)
class ConversationBatcher:
    """docs/training.md explains each setting."""

    size: int
    chunk_size: int
    styles: Sequence[str]
    short_chunks: float
    hide_inputs: float
    random: Random = field(default_factory=lambda: Random(torch.initial_seed()))
    """Its own, from spaCy's seed: merely importing some libraries draws from Python's."""

    def __post_init__(self) -> None:
        check_styles(self.styles)
        if self.size < 1 or self.chunk_size < 1:
            raise TurndaError("The batcher's size and chunk_size must be 1 or more.")

    def __call__(self, examples: Iterable[Example]) -> Iterator[list[Example]]:
        conversations = sorted(regroup(examples), key=_unshuffled)
        chunks = [(whole, rows) for whole in conversations for rows in self._cut(len(whole))]
        self.random.shuffle(chunks)
        batch: list[Example] = []
        for conversation, rows in chunks:
            # Close the batch wherever it comes nearer to its size.
            if batch and len(batch) + len(rows) / 2 > self.size:
                yield batch
                batch = []
            mark = self._mark(conversation, rows)
            for row in rows:
                conversation[row].predicted.user_data[CHUNK] = mark
                batch.append(conversation[row])
        if batch:
            yield batch

    def _cut(self, utterances: int) -> Iterator[range]:
        """Cut at a new offset each time. Some chunks crumble, to teach scant context."""
        size = self.chunk_size
        offset = self.random.randrange(size) if utterances > size else 0
        for start in range(-offset, utterances, size):
            chunk = range(utterances)[max(start, 0) : start + size]
            if self.random.random() >= self.short_chunks:
                yield chunk
                continue
            while chunk:
                length = self.random.choice(SHORT_LENGTHS)
                yield chunk[:length]
                chunk = chunk[length:]

    def _mark(self, conversation: list[Example], rows: range) -> Chunk:
        kinds = ("speaker", "role", "signals", "topic")
        hidden = {kind for kind in kinds if self.random.random() < self.hide_inputs}
        return Chunk(conversation, rows, STYLES[self.random.choice(self.styles)], hidden)


def _unshuffled(conversation: list[Example]) -> tuple[str, str]:
    first = input_doc(conversation[0])
    return str(conversation_key(first)), first.text
