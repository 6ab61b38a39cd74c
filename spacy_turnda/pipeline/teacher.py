"""What a trained network thinks of the training data, for a student to learn from."""

from collections.abc import Callable
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy
import torch
from spacy.tokens import Doc
from torch import Tensor

from ..nn.network import Network
from .examples import Chunk, coded_utterance
from .stream import Labeller, Line, read_lines

Scores = dict[tuple[Callable[[str], str], int], numpy.ndarray]
"""A conversation's probabilities, by text style and length."""


class Teacher:
    """Labels a whole conversation once in each text style, as it would for a user.

    A chunk takes its rows from that, however it was cut and whatever it hides.
    """

    def __init__(self, network: Network) -> None:
        self.network = network
        # By the first reference Doc: spaCy copies the predicted ones for every update.
        self._known: WeakKeyDictionary[Doc, Scores] = WeakKeyDictionary()

    def logits(self, chunks: list[Chunk]) -> Tensor:
        """(utterances, acts), the chunks end to end."""
        self._label([chunk for chunk in chunks if _reading(chunk) not in self._scores(chunk)])
        rows = [self._scores(chunk)[_reading(chunk)][chunk.rows] for chunk in chunks]
        scores = torch.from_numpy(numpy.concatenate(rows)).to(self.network.encoder.device)
        return scores.clamp(min=torch.finfo().tiny).log()

    def _scores(self, chunk: Chunk) -> Scores:
        return self._known.setdefault(chunk.conversation[0].reference, {})

    def _label(self, chunks: list[Chunk]) -> None:
        distinct = {(chunk.conversation[0], chunk.style): chunk for chunk in chunks}.values()
        scores = Labeller(self.network, exact=False).score_all(map(_lines, distinct), read_lines)
        for chunk in distinct:
            own, scores = numpy.split(scores, [len(chunk.conversation)])
            self._scores(chunk)[_reading(chunk)] = own


def _reading(chunk: Chunk) -> tuple[Callable[[str], str], int]:
    return chunk.style, len(chunk.conversation)


def _lines(chunk: Chunk) -> list[Line]:
    coded = map(coded_utterance, chunk.conversation)
    return [(replace(said, text=chunk.style(said.text)), topic) for said, topic in coded]
