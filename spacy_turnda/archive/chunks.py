"""Labelling on workers, each of which gets whole conversations."""

import json
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from functools import lru_cache

from ..conversation import Conversation, Utterance, gather
from ..errors import TurndaError
from ..mapping import Mapping
from ..tagger import Tagger
from .fingerprint import fingerprint, locate_model
from .workers import Workers

# Chunks in flight for each worker: enough that none idles while the oldest is awaited.
AHEAD = 3

Chunk = list[Conversation]
Labels = list[tuple[str | None, float | None]]

_loading = threading.Lock()


def label_on_workers(
    workers: Workers,
    model: str | None,
    device: str | None,
    mapping: Mapping,
    conversations: Iterable[Conversation],
    advance: Callable[[int], object],
) -> Iterator[Conversation]:
    """In the order given, and in memory that does not grow with their number."""
    identity = locate_model(model), fingerprint(model), device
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

    for chunk in gather(conversations):
        labels = workers.executor.submit(_label_packed, *identity, _pack(chunk, mapping))
        flying.append((chunk, labels))
        while len(flying) > AHEAD * workers.size():
            yield from land()
    while flying:
        yield from land()


def _pack(chunk: Chunk, mapping: Mapping) -> bytes:
    """Only what the model reads, as one value that Dask need not search for tasks."""
    talk = [
        (
            c.topic,
            [(u.text, u.speaker, u.start, u.end, None, u.role, u.signals) for u in c.utterances],
        )
        for c in chunk
    ]
    return json.dumps([talk, mapping.to_dict()], default=float).encode()


def _label_packed(model: str | None, expected: str, device: str | None, packed: bytes) -> Labels:
    """What a worker runs."""
    talk, mapping = json.loads(packed)
    with _loading:
        tagger = _load_once(model, expected, device).with_mapping(Mapping.from_dict(mapping))
    chunk = [Conversation("", [Utterance(*row) for row in said], topic) for topic, said in talk]
    return [(u.predicted_act, u.confidence) for c in tagger.label(chunk) for u in c.utterances]


@lru_cache(maxsize=2)
def _load_once(model: str | None, expected: str, device: str | None) -> Tagger:
    if fingerprint(model) != expected:
        raise TurndaError(
            f"A worker's copy of {model or 'the bundled model'} differs from this one."
        )
    return Tagger.load(model, device)
