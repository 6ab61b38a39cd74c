"""Putting Examples, which spaCy shuffles and sorts by length, back into conversations."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any
from weakref import WeakKeyDictionary

from spacy.tokens import Doc
from spacy.training import Example

from ..conversation import Conversation
from ..errors import TurndaError
from ..tagger import Tagger
from ..training.chunks import Chunk, ChunkBatcher, Lesson
from ..training.plan import BATCHER, READER
from . import extensions as keys
from .corpus import CHUNK, CorpusExamples

_SCATTERED = (
    "The training data has gaps or repeats in a conversation's utterance_index. Use the "
    f"reader {READER} and the batcher {BATCHER}, with accumulate_gradient = 1."
)
# By a conversation's first reference Doc: spaCy copies the predicted ones for every update.
_lessons: WeakKeyDictionary[Doc, dict[Tagger, Lesson]] = WeakKeyDictionary()


class ConversationBatcher(ChunkBatcher):
    """The trainer's batches, as Examples that are marked with their chunks."""

    def __call__(self, examples: Iterable[Example]) -> Iterator[list[Example]]:
        for chunks in self.epoch(sorted(_regroup(examples), key=_unshuffled)):
            batch = []
            for chunk in chunks:
                for row in chunk.rows:
                    chunk.whole[row].predicted.user_data[CHUNK] = chunk
                    batch.append(chunk.whole[row])
            yield batch


def input_doc(example: Example) -> Doc:
    """The Doc that has the inputs. spaCy's own reader leaves them on the reference only."""
    predicted = example.predicted
    return example.reference if keys.conversation_key(predicted.user_data) is None else predicted


def read_examples(
    examples: Iterable[Example], attribute: str, *, allow_gaps: bool = False
) -> list[Conversation]:
    if isinstance(examples, CorpusExamples):
        return examples.corpus.conversations(attribute)
    groups = _regroup(examples)
    if not allow_gaps:
        for group in groups:
            _require_unbroken(group)
    return [_conversation(group, attribute) for group in groups]


def training_chunks(
    examples: Iterable[Example], attribute: str, tagger: Tagger
) -> list[Chunk[Lesson]]:
    """A batch's chunks, in the batcher's order. Without it, a chunk is a whole conversation."""
    chunks: list[Chunk[Any]] = []
    for group in _regroup(examples, by_chunk=True):
        chunk = group[0].predicted.user_data.get(CHUNK) or Chunk(group, range(len(group)))
        _require_unbroken(group)
        if len(group) != len(chunk.rows):
            raise TurndaError(_SCATTERED)
        lessons = _lessons.setdefault(chunk.whole[0].reference, {})
        if len(lessons.get(tagger, ())) != len(chunk.whole):
            lessons[tagger] = Lesson(_conversation(chunk.whole, attribute), tagger)
        lessons[tagger].update(chunk.rows, _conversation(group, attribute))
        chunks.append(replace(chunk, whole=lessons[tagger]))
    return sorted(chunks, key=lambda chunk: chunk.number)


def docs_by_chunk(docs: Iterable[Doc]) -> list[list[Doc]]:
    """A training batch's Docs by chunk, each in the order it was said."""
    chunks = defaultdict(list)
    for doc in sorted(docs, key=lambda doc: doc.user_data.get(keys.UTTERANCE_INDEX, 0)):
        chunks[doc.user_data[CHUNK]].append(doc)
    return list(chunks.values())


def _regroup(examples: Iterable[Example], by_chunk: bool = False) -> list[list[Example]]:
    """Examples by conversation, each in the order it was said."""
    groups: dict[Any, list[Example]] = defaultdict(list)
    for example in examples:
        key = example.predicted.user_data.get(CHUNK) if by_chunk else None
        if key is None:
            key = keys.conversation_key(input_doc(example).user_data)
        groups[object() if key is None else key].append(example)
    return [sorted(group, key=lambda example: _index(example) or 0) for group in groups.values()]


def _conversation(group: list[Example], attribute: str) -> Conversation:
    utterances = []
    for example in group:
        doc, act = input_doc(example), keys.read_coded_act(example.reference.user_data, attribute)
        utterances.append(keys.read_utterance(doc.text, doc.user_data, act))
    first = input_doc(group[0]).user_data
    return Conversation(str(first.get(keys.CONVERSATION_ID)), utterances, first.get(keys.TOPIC))


def _require_unbroken(group: list[Example]) -> None:
    indexes = list(map(_index, group))
    if len(group) > 1 and None in indexes:
        raise TurndaError(
            "Training needs doc._.utterance_index to restore the order that spaCy shuffles. "
            f"make_docs and the reader {READER} both set it."
        )
    if any(later != earlier + 1 for earlier, later in pairwise(indexes)):
        raise TurndaError(_SCATTERED)


def _index(example: Example) -> Any:
    return input_doc(example).user_data.get(keys.UTTERANCE_INDEX)


def _unshuffled(conversation: list[Example]) -> tuple[str, str]:
    first = input_doc(conversation[0])
    return str(first.user_data.get(keys.CONVERSATION_ID)), first.text
