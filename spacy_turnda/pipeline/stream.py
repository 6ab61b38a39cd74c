"""Labelling conversations of any length in bounded memory.

A long conversation is cut at fixed positions, so the result never depends on a batch size.
The forward state crosses each cut, and the backward direction starts beyond it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Generic, TypeVar

import numpy
import torch

from ..conversation import Utterance
from ..nn.encoder import Memo
from ..nn.network import BARRED, Carry, Network, Passage
from ..signals.echo import ECHO, ROWS_BACK, with_echo
from ..signals.timing import TIMING, Ends, measure_timing

BLOCK = 2048
LOOKAHEAD = 128
BATCH_SIZE = 1000

Item = TypeVar("Item")
Read = Callable[[list[Item]], tuple[list[Utterance], str | None]]
"""Gives some items' utterances and their topic."""
Line = tuple[Utterance, str | None]
"""An utterance and its conversation's topic."""


@dataclass(slots=True)
class Block(Generic[Item]):
    """Items to label, and those after them that are only context so far."""

    items: list[Item]
    ahead: list[Item]


def read_lines(lines: list[Line]) -> tuple[list[Utterance], str | None]:
    return [utterance for utterance, _ in lines], lines[0][1]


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


class Labeller:
    """Scores one stream. It holds all the state, so that a network can serve many at once."""

    def __init__(self, network: Network, exact: bool) -> None:
        self.network = network
        self.exact = exact
        self.memo = Memo()
        self.carry: Carry | None = None

    def score(self, passages: list[Passage]) -> tuple[numpy.ndarray, Carry | None]:
        """(utterances, acts) probabilities, and the last passage's carry."""
        signals = self.network.inventory.signals
        echoes, timed = ECHO[0] in signals, not TIMING.isdisjoint(signals)
        if echoes:
            passages = [replace(p, utterances=with_echo(p.utterances, _said(p))) for p in passages]
        if timed:
            passages = list(map(_with_timing, passages))
        with torch.inference_mode():
            logits, carry = self.network(passages, memo=self.memo, exact=self.exact)
        last = passages[-1]
        carried = last.utterances[: last.carry_after]
        if echoes and carry:
            carry = carry._replace(said=[*_said(last), *carried][-ROWS_BACK:])
        if timed and carry:
            carry = carry._replace(ends=measure_timing(carried, _ends(last))[1])
        return (logits.softmax(1) * (logits > BARRED)).cpu().numpy(), carry

    def score_all(self, conversations: Iterable[Iterable[Item]], read: Read[Item]) -> numpy.ndarray:
        """(items, acts) probabilities."""
        batches = fill_batches(conversations, BATCH_SIZE)
        scores = [self.score_batch(batch, read) for batch in batches]
        acts = len(self.network.inventory.acts)
        return numpy.concatenate(scores) if scores else numpy.empty((0, acts))

    def score_batch(self, batch: list[Block[Item]], read: Read[Item]) -> numpy.ndarray:
        """Probabilities for the next batch's items."""
        before, self.carry = self.carry, None
        passages = [Passage(*read(block.items + block.ahead)) for block in batch]
        passages[0].before = before
        last = batch[-1]
        passages[-1].carry_after = len(last.items) if last.ahead else 0
        scores, self.carry = self.score(passages)
        return scores[: len(scores) - len(last.ahead)]


def _said(passage: Passage) -> Sequence[Utterance]:
    return passage.before.said if passage.before else ()


def _ends(passage: Passage) -> Ends:
    return (passage.before and passage.before.ends) or {}


def _with_timing(passage: Passage) -> Passage:
    """A value that an utterance already has stands."""
    measured, _ = measure_timing(passage.utterances, _ends(passage))
    pairs = zip(passage.utterances, measured, strict=True)
    timed = [replace(said, signals=found | (said.signals or {})) for said, found in pairs]
    return replace(passage, utterances=timed)
