"""A live conversation as the commands label it: with the model's stored roles and timing."""

from dataclasses import replace

import numpy
from spacy.language import Language

from ..coding.preparing import prepare
from ..conversation import Conversation, Utterance
from ..pipeline.component import find_component
from ..pipeline.live import LiveScorer
from ..pipeline.stream import best_acts

REMEMBERED_SPEAKERS = 64


class Session:
    """No words reach the pipeline's vocabulary, which would keep them for good."""

    def __init__(self, nlp: Language, topic: str | None = None) -> None:
        self._nlp = nlp
        self._component = find_component(nlp)
        self.scorer = LiveScorer(self._component.labeller(), topic)
        # All that `prepare` needs of the past: who spoke, in which role, and until when.
        self._speakers: dict[str | None, Utterance] = {}

    def add(self, utterance: Utterance) -> None:
        """Set the utterance's `predicted_act` and `confidence`."""
        past = [replace(speaker) for speaker in self._speakers.values()]
        self._remember(utterance)
        next(prepare(self._nlp, [Conversation("live", [*past, utterance])]))
        [(utterance.predicted_act, utterance.confidence)] = self._labels(self.scorer.add(utterance))

    def revise(self, count: int) -> list[tuple[str | None, float | None]]:
        return self._labels(self.scorer.revise(count))

    def _remember(self, utterance: Utterance) -> None:
        who = utterance.speaker
        known = self._speakers.pop(who, Utterance("", who))
        stop = utterance.start if None in (utterance.start, utterance.end) else utterance.end
        stop = max((time for time in (known.start, stop) if time is not None), default=None)
        self._speakers[who] = Utterance("", who, stop, role=known.role or utterance.role)
        if len(self._speakers) > REMEMBERED_SPEAKERS:
            del self._speakers[next(iter(self._speakers))]

    def _labels(self, scores: numpy.ndarray) -> list[tuple[str | None, float | None]]:
        return best_acts(scores, self._component.labels)
