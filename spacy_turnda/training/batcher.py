"""Batches made of chunks of conversations, presented as variously as users' text is."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from spacy.training import Example

from ..conversation import Utterance
from ..errors import TurndaError
from ..nn.network import Passage
from ..pipeline.examples import CHUNK, Chunk, regroup
from .styles import STYLES, check_styles

SHORT_LENGTHS = (1, 1, 1, 2, 2, 3, 4, 6, 8)


@dataclass(frozen=True, kw_only=True)
class ConversationBatcher:
    """docs/training.md explains each setting. Randomness comes from spaCy's seed."""

    size: int
    chunk_size: int
    styles: Sequence[str]
    short_chunks: float
    hide_inputs: float

    def __post_init__(self) -> None:
        check_styles(self.styles)
        if self.size < 1 or self.chunk_size < 1:
            raise TurndaError("The batcher's size and chunk_size must be 1 or more.")

    def __call__(self, examples: Iterable[Example]) -> Iterator[list[Example]]:
        chunks = [chunk for said in regroup(examples) for chunk in self._cut(said)]
        random.shuffle(chunks)
        batch: list[Example] = []
        for chunk in chunks:
            # Close the batch wherever it comes nearer to its size.
            if batch and len(batch) + len(chunk) / 2 > self.size:
                yield batch
                batch = []
            mark = self._mark(len(chunk))
            for example in chunk:
                example.predicted.user_data[CHUNK] = mark
            batch += chunk
        if batch:
            yield batch

    def _cut(self, conversation: list[Example]) -> Iterator[list[Example]]:
        """Cut at a new offset each time. Some chunks crumble, to teach scant context."""
        size = self.chunk_size
        offset = random.randrange(size) if len(conversation) > size else 0
        for start in range(-offset, len(conversation), size):
            chunk = conversation[max(start, 0) : start + size]
            if random.random() >= self.short_chunks:
                yield chunk
                continue
            while chunk:
                length = random.choice(SHORT_LENGTHS)
                yield chunk[:length]
                chunk = chunk[length:]

    def _mark(self, size: int) -> Chunk:
        kinds = ("speaker", "role", "signals", "topic")
        hidden = {kind for kind in kinds if random.random() < self.hide_inputs}
        return Chunk(size, partial(_present, style=random.choice(self.styles), hidden=hidden))


def _present(passage: Passage, style: str, hidden: set[str]) -> Passage:
    utterances = [
        Utterance(
            STYLES[style](utterance.text),
            speaker=None if "speaker" in hidden else utterance.speaker,
            act=utterance.act,
            role=None if "role" in hidden else utterance.role,
            signals=None if "signals" in hidden else utterance.signals,
        )
        for utterance in passage.utterances
    ]
    return Passage(utterances, None if "topic" in hidden else passage.topic)
