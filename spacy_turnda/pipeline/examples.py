"""Putting a batch of Examples, which spaCy has sorted by length, back into conversations."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example

from ..conversation import Utterance
from ..errors import TurndaError
from ..nn.network import Passage
from . import extensions as keys

# Where the batcher leaves a `Chunk` in the predicted Doc's user data.
CHUNK = "spacy_turnda.chunk"


@dataclass(eq=False, repr=False)
class Chunk:
    """Marks the Examples that train as one passage, and says how to present them."""

    conversation: list[Example]
    rows: range
    style: Callable[[str], str] = str
    hidden: Collection[str] = ()

    def present(self, passage: Passage) -> Passage:
        utterances = [
            Utterance(
                self.style(utterance.text),
                speaker=None if "speaker" in self.hidden else utterance.speaker,
                act=utterance.act,
                role=None if "role" in self.hidden else utterance.role,
                signals=None if "signals" in self.hidden else utterance.signals,
            )
            for utterance in passage.utterances
        ]
        return Passage(utterances, None if "topic" in self.hidden else passage.topic)

    def __deepcopy__(self, memo: Any) -> "Chunk":
        # spaCy copies each Doc's user data before an update, and the mark must stay one object.
        return self


def input_doc(example: Example) -> Doc:
    """The Doc that has the inputs. spaCy's own reader leaves them on the reference only."""
    predicted = example.predicted
    return example.reference if keys.conversation_key(predicted) is None else predicted


def coded_utterance(example: Example) -> tuple[Utterance, str | None]:
    doc = input_doc(example)
    act = example.reference.user_data.get(keys.ACT)
    names = act if isinstance(act, list | tuple) else () if act is None else [act]
    if not all(isinstance(name, str) for name in names):
        raise TurndaError(f"doc._.dialogue_act must be a name, several names or None, not {act!r}.")
    return keys.read_utterance(doc, act), doc.user_data.get(keys.TOPIC)


def regroup(examples: Iterable[Example], by_chunk: bool = False) -> list[list[Example]]:
    """Examples by conversation, each in the order it was said."""
    groups: dict[Any, list[Example]] = defaultdict(list)
    for example in examples:
        key = example.predicted.user_data.get(CHUNK) if by_chunk else None
        key = keys.conversation_key(input_doc(example)) if key is None else key
        groups[object() if key is None else key].append(example)
    for group in groups.values():
        if len(group) > 1:
            group.sort(key=_utterance_index)
    return list(groups.values())


def chunks_of(docs: Iterable[Doc]) -> list[list[Doc]]:
    """A training batch's Docs by chunk, each in the order it was said."""
    chunks = defaultdict(list)
    for doc in sorted(docs, key=lambda doc: doc.user_data.get(keys.UTTERANCE_INDEX, 0)):
        chunks[doc.user_data[CHUNK]].append(doc)
    return list(chunks.values())


def training_chunks(examples: Iterable[Example]) -> list[Chunk]:
    """One for each of `training_passages`. Without the batcher, a chunk is a whole conversation."""
    return [
        group[0].predicted.user_data.get(CHUNK) or Chunk(group, range(len(group)))
        for group in regroup(examples, by_chunk=True)
    ]


def training_passages(examples: Iterable[Example]) -> list[Passage]:
    passages = []
    for group in regroup(examples, by_chunk=True):
        chunk = group[0].predicted.user_data.get(CHUNK)
        gaps = any(_utterance_index(b) != _utterance_index(a) + 1 for a, b in pairwise(group))
        if gaps or (chunk is not None and len(group) != len(chunk.rows)):
            raise TurndaError(
                "A training batch has gaps or repeats in a conversation's utterance_index. Use the "
                "reader spacy_turnda.Corpus.v1 and the batcher "
                "spacy_turnda.ConversationBatcher.v1, with accumulate_gradient = 1."
            )
        utterances, topics = zip(*map(coded_utterance, group), strict=True)
        passage = Passage(utterances, topics[0])
        passages.append(passage if chunk is None else chunk.present(passage))
    return passages


def _utterance_index(example: Example) -> int:
    index = input_doc(example).user_data.get(keys.UTTERANCE_INDEX)
    if index is None:
        raise TurndaError(
            "Training needs doc._.utterance_index to restore the order that spaCy shuffles. "
            "make_docs and the reader spacy_turnda.Corpus.v1 both set it."
        )
    return index
