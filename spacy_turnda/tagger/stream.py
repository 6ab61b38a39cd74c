"""Labelling conversations of any length in bounded memory.

A long conversation is cut at fixed positions, so the result never depends on a batch size.
The forward state crosses each cut, and the backward direction starts beyond it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

import numpy
import torch

from ..conversation import Conversation, Utterance
from ..nn.encoder import Memo
from ..nn.network import BARRED, Network, Passage
from .inputs import NO_HISTORY, History, Inputs

BLOCK = 2048
LOOKAHEAD = 128
BATCH_SIZE = 1000

Item = TypeVar("Item")


@dataclass(slots=True)
class Block(Generic[Item]):
    """Items to label, and those after them that are only context so far."""

    items: list[Item]
    ahead: list[Item]


def cut_blocks(conversation: Iterable[Item]) -> Iterator[Block[Item]]:
    items = iter(conversation)
    held = list(islice(items, BLOCK + LOOKAHEAD))
    while len(held) == BLOCK + LOOKAHEAD:
        yield Block(held[:BLOCK], held[BLOCK:])
        held = held[BLOCK:] + list(islice(items, BLOCK))
    if held:
        yield Block(held, [])


def fill_batches(conversations: Iterable[Iterable[Item]], size: int) -> Iterator[list[Block[Item]]]:
    """A block whose conversation goes on ends its batch, as the next one needs its carry."""
    batch: list[Block[Item]] = []
    used = 0
    for conversation in conversations:
        for block in cut_blocks(conversation):
            batch.append(block)
            used += len(block.items)
            if used >= size or block.ahead:
                yield batch
                batch, used = [], 0
    if batch:
        yield batch


def best_acts(scores: numpy.ndarray, acts: Sequence[str]) -> list[tuple[str | None, float | None]]:
    """Each row's act and its confidence. A speaker whose role nobody coded has neither."""
    best = zip(scores.argmax(1).tolist(), scores.max(1).tolist(), strict=True)
    return [
        (acts[column], confidence) if confidence else (None, None) for column, confidence in best
    ]


class Stream:
    """Scores one stream. It holds all the state, so that a network can serve many at once."""

    def __init__(self, network: Network, inputs: Inputs, exact: bool) -> None:
        self.network = network
        self.inputs = inputs
        self.exact = exact
        self.memo = Memo()
        self._history = NO_HISTORY

    def score(self, passages: list[Passage], before: History) -> tuple[numpy.ndarray, History]:
        """(utterances, acts) probabilities, and the history at the last passage's `carry_after`.

        `before` is the first passage's history. The others each start a conversation.
        """
        histories = [before] + [NO_HISTORY] * (len(passages) - 1)
        completed = [
            Passage(self.inputs.complete(p.utterances, known), p.topic, known.carry, p.carry_after)
            for p, known in zip(passages, histories, strict=True)
        ]
        with torch.inference_mode():
            logits, carry = self.network(completed, memo=self.memo, exact=self.exact)
        scores = (logits.softmax(1) * (logits > BARRED)).cpu().numpy()
        if carry is None:
            return scores, NO_HISTORY
        last = passages[-1]
        return scores, self.inputs.history(
            last.utterances[: last.carry_after], histories[-1], carry
        )

    def score_batch(
        self, batch: list[Block[Item]], read: Callable[[list[Item]], Passage]
    ) -> numpy.ndarray:
        """Probabilities for the items of the next batch from `fill_batches`."""
        # Cleared first, so that the batch after a failed one starts afresh.
        before, self._history = self._history, NO_HISTORY
        passages = [read(block.items + block.ahead) for block in batch]
        last = batch[-1]
        if last.ahead:
            passages[-1].carry_after = len(last.items)
        scores, self._history = self.score(passages, before)
        return scores[: len(scores) - len(last.ahead)]

    def score_conversations(
        self, conversations: Iterable[Conversation]
    ) -> Iterator[tuple[list[Utterance], numpy.ndarray]]:
        """Each batch's utterances and their probabilities."""
        lines = ([(said, talk.topic) for said in talk.utterances] for talk in conversations)
        for batch in fill_batches(lines, BATCH_SIZE):
            utterances = [said for block in batch for said, _ in block.items]
            yield utterances, self.score_batch(batch, _read_lines)

    def set_labels(self, utterances: Sequence[Utterance], scores: numpy.ndarray) -> None:
        labels = best_acts(scores, self.network.inventory.acts)
        for utterance, label in zip(utterances, labels, strict=True):
            utterance.predicted_act, utterance.confidence = label


def _read_lines(lines: list[tuple[Utterance, str | None]]) -> Passage:
    return Passage([utterance for utterance, _ in lines], topic=lines[0][1])
