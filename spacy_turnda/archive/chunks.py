"""Whole conversations in chunks, labelled here or by workers.

The chunks never depend on who labels them, so neither does the rounding inside the model.
"""

import json
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from ..conversation import Conversation, Utterance
from ..errors import TurndaError
from .fingerprint import fingerprint, locate_model
from .workers import Workers

if TYPE_CHECKING:
    from spacy.language import Language

CHUNK_UTTERANCES = 4000
# Chunks in flight for each worker: enough that none idles while the oldest is awaited.
AHEAD = 3

Chunk = list[Conversation]
Labels = list[tuple[str | None, float | None]]
Progress = Callable[[int], object]

_loading = threading.Lock()


def label_here(
    nlp: "Language", conversations: Iterable[Conversation], advance: Progress
) -> Iterator[Conversation]:
    """`advance` hears of utterances as the model takes them, also within one conversation."""
    from ..pipeline.labelling import label_conversations

    class Watched(list[Utterance]):
        def __iter__(self) -> Iterator[Utterance]:
            for utterance in super().__iter__():
                advance(1)
                yield utterance

    for chunk in _cut_chunks(conversations):
        watched = [replace(c, utterances=Watched(c.utterances)) for c in chunk]
        list(label_conversations(nlp, watched))
        yield from chunk


def label_on_workers(
    workers: Workers, model: str | None, conversations: Iterable[Conversation], advance: Progress
) -> Iterator[Conversation]:
    """In the order given, and in memory that does not grow with their number."""
    identity = locate_model(model), fingerprint(model)
    flying: deque[tuple[Chunk, Future[Labels]]] = deque()

    def land() -> Chunk:
        chunk, future = flying.popleft()
        while wait([future], timeout=1).not_done:
            advance(0)
        utterances = [utterance for conversation in chunk for utterance in conversation.utterances]
        for utterance, label in zip(utterances, future.result(), strict=True):
            utterance.predicted_act, utterance.confidence = label
        advance(len(utterances))
        return chunk

    for chunk in _cut_chunks(conversations):
        flying.append((chunk, workers.executor.submit(_label_packed, *identity, _pack(chunk))))
        while len(flying) > AHEAD * workers.size():
            yield from land()
    while flying:
        yield from land()


def _cut_chunks(conversations: Iterable[Conversation]) -> Iterator[Chunk]:
    chunk, size = [], 0
    for conversation in conversations:
        chunk.append(conversation)
        size += len(conversation.utterances)
        if size >= CHUNK_UTTERANCES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _pack(chunk: Chunk) -> bytes:
    """Only what the model reads, as one value that Dask need not search for tasks."""
    talk = [
        (c.topic, [(u.text, u.speaker, u.role, u.signals) for u in c.utterances]) for c in chunk
    ]
    return json.dumps(talk, default=float).encode()


def _label_packed(model: str | None, expected: str, packed: bytes) -> Labels:
    """What a worker runs."""
    with _loading:
        nlp = _load_once(model, expected)
    chunk = [
        Conversation("", [Utterance(t, who, role=r, signals=s) for t, who, r, s in said], topic)
        for topic, said in json.loads(packed)
    ]
    labelled = label_here(nlp, chunk, lambda count: None)
    return [(u.predicted_act, u.confidence) for c in labelled for u in c.utterances]


@lru_cache(maxsize=2)
def _load_once(model: str | None, expected: str) -> "Language":
    from ..pipeline.labelling import load_pipeline

    if fingerprint(model) != expected:
        raise TurndaError(
            f"A worker's copy of {model or 'the bundled model'} differs from this one."
        )
    return load_pipeline(model)
