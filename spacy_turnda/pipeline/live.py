"""Labelling a conversation while it is still going on."""

import threading
from collections import deque
from typing import NamedTuple
from uuid import uuid4

import numpy
from spacy.language import Language
from spacy.tokens import Doc

from ..conversation import Utterance
from ..errors import TurndaError
from ..nn.encoder import Memo
from ..nn.network import Carry, Passage
from . import extensions as keys
from .component import find_component
from .docs import make_doc
from .stream import Labeller, cut_blocks

# At most stream.LOOKAHEAD, so that these all lie after the latest cut.
REVISABLE = 64


class _Heard(NamedTuple):
    utterance: Utterance
    before: Carry | None


class LiveScorer:
    """One conversation's state, for one thread at a time. It makes no Docs."""

    def __init__(self, labeller: Labeller, topic: str | None = None) -> None:
        self.count = 0
        self._labeller = labeller
        self._topic = topic
        self._recent: deque[_Heard] = deque(maxlen=REVISABLE)
        # What the next utterance is read with: the carry, and the utterances that follow it.
        self._carry: Carry | None = None
        self._pending: list[Utterance] = []

    def add(self, utterance: Utterance) -> numpy.ndarray:
        """(1, acts) probabilities. After an error, the state is as it was."""
        labeller, topic, before = self._labeller, self._topic, self._carry
        if labeller.network.is_incremental:
            labeller.memo = Memo()
            scores, self._carry = labeller.score([Passage([utterance], topic, before, 1)])
        else:
            *full, last = cut_blocks([*self._pending, utterance])
            for block in full:
                passage = Passage(block.items + block.ahead, topic, before, len(block.items))
                _, before = labeller.score([passage])
            scores, _ = labeller.score([Passage(last.items, topic, before)])
            self._carry, self._pending = before, last.items
        self._recent.append(_Heard(utterance, before))
        self.count += 1
        return scores[-1:]

    def revise(self, count: int) -> numpy.ndarray:
        """Probabilities for the latest `count` utterances, or as many as there are."""
        if not 0 < count <= REVISABLE:
            raise TurndaError(f"Between 1 and {REVISABLE} utterances can be revised, not {count}.")
        recent = list(self._recent)[-count:]
        if not recent:
            return numpy.empty((0, len(self._labeller.network.inventory.acts)))
        utterances = self._pending or [heard.utterance for heard in recent]
        before = self._carry if self._pending else recent[0].before
        scores, _ = self._labeller.score([Passage(utterances, self._topic, before)])
        return scores[-len(recent) :]


class LiveConversation:
    """Gives each new utterance the label that `nlp.pipe` would give it as the last one."""

    def __init__(
        self, nlp: Language, *, conversation_id: str | None = None, topic: str | None = None
    ) -> None:
        self.nlp = nlp
        self.conversation_id = uuid4().hex if conversation_id is None else conversation_id
        self.topic = topic
        self._component = find_component(nlp)
        self._scorer = LiveScorer(self._component.labeller(), topic)
        self._docs: deque[Doc] = deque(maxlen=REVISABLE)
        self._lock = threading.Lock()

    def add(
        self,
        speaker: str | None,
        text: str,
        *,
        role: str | None = None,
        start: float | None = None,
        end: float | None = None,
        signals: dict[str, float] | None = None,
    ) -> Doc:
        """Run the whole pipeline on one more utterance."""
        if not isinstance(text, str):
            raise TurndaError(f"An utterance's text must be a string, not {text!r:.80}")
        # A stream can cut an emoji in half, and a caller can refill one dict of signals.
        text, signals = text.encode(errors="replace").decode(), signals and dict(signals)
        said = Utterance(text, speaker, start, end, role=role, signals=signals)
        with self._lock:
            doc = make_doc(self.nlp, said, self.conversation_id, self._scorer.count, self.topic)
            for _, component in self.nlp.pipeline:
                if component is self._component:
                    scores = self._scorer.add(keys.read_utterance(doc))
                    self._component.set_annotations([doc], scores)
                    self._docs.append(doc)
                else:
                    doc = component(doc)
            return doc

    def revise(self, count: int = 10) -> list[Doc]:
        """Copies of the latest Docs, oldest first, labelled again now that more was said."""
        with self._lock:
            scores = self._scorer.revise(count)
            docs = [doc.copy() for doc in list(self._docs)[-count:]]
        self._component.set_annotations(docs, scores)
        return docs
