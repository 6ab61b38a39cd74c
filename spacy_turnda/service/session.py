"""A live conversation as the commands label it: with the model's stored roles."""

import numpy
from spacy.language import Language

from ..coding.preparing import role_setter
from ..conversation import Conversation, Utterance
from ..pipeline.component import find_component
from ..pipeline.live import LiveScorer
from ..pipeline.stream import best_acts

REMEMBERED_SPEAKERS = 64


class Session:
    """No words reach the pipeline's vocabulary, which would keep them for good."""

    def __init__(self, nlp: Language, topic: str | None = None) -> None:
        self._set_roles = role_setter(nlp)
        self._component = find_component(nlp)
        self.scorer = LiveScorer(self._component.labeller(), topic)
        # The role that each speaker was first given.
        self._roles: dict[str | None, str | None] = {}

    def add(self, utterance: Utterance) -> None:
        """Set the utterance's `predicted_act` and `confidence`."""
        past = [Utterance("", who, role=role) for who, role in self._roles.items()]
        self._roles[utterance.speaker] = self._roles.pop(utterance.speaker, None) or utterance.role
        if len(self._roles) > REMEMBERED_SPEAKERS:
            del self._roles[next(iter(self._roles))]
        self._set_roles(Conversation("live", [*past, utterance]))
        [(utterance.predicted_act, utterance.confidence)] = self._labels(self.scorer.add(utterance))

    def revise(self, count: int) -> list[tuple[str | None, float | None]]:
        return self._labels(self.scorer.revise(count))

    def _labels(self, scores: numpy.ndarray) -> list[tuple[str | None, float | None]]:
        return best_acts(scores, self._component.labels)
