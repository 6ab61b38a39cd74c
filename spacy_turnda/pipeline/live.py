"""Labelling a conversation while it is still going on."""

import threading
from collections import deque
from dataclasses import replace
from uuid import uuid4

from spacy.language import Language
from spacy.tokens import Doc

from ..conversation import Utterance
from ..errors import TurndaError
from ..nn.encoder import Memo
from ..nn.network import Carry, Passage
from . import extensions as keys
from .component import find_component
from .docs import make_doc
from .stream import BLOCK, LOOKAHEAD

REVISABLE = 64


class LiveConversation:
    """Gives each new utterance the label that `nlp.pipe` would give it as the last one."""

    def __init__(
        self, nlp: Language, *, conversation_id: str | None = None, topic: str | None = None
    ) -> None:
        self.nlp = nlp
        self.conversation_id = uuid4().hex if conversation_id is None else conversation_id
        self.topic = topic
        self._component = find_component(nlp)
        self._labeller = self._component.labeller()
        self._lock = threading.Lock()
        self._count = 0
        self._recent: deque[tuple[Doc, Utterance, Carry | None]] = deque(maxlen=REVISABLE)
        # What the next utterance is read with: the carry, and the utterances that follow it.
        self._carry: Carry | None = None
        self._pending: list[Utterance] = []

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
        said = Utterance(text, speaker, start, end, role=role, signals=signals)
        with self._lock:
            doc = make_doc(self.nlp, said, self.conversation_id, self._count, self.topic)
            for _, component in self.nlp.pipeline:
                doc = self._label(doc) if component is self._component else component(doc)
            return doc

    def revise(self, count: int = 10) -> list[Doc]:
        """Copies of the latest Docs, oldest first, labelled again now that more was said."""
        if not 0 < count <= REVISABLE:
            raise TurndaError(f"Between 1 and {REVISABLE} utterances can be revised, not {count}.")
        with self._lock:
            recent = list(self._recent)[-count:]
            if not recent:
                return []
            passage = Passage(self._pending, self.topic, self._carry)
            if self._labeller.network.is_incremental:
                passage = Passage([said for _, said, _ in recent], self.topic, recent[0][2])
            scores, _ = self._labeller.score([passage])
        docs = [doc.copy() for doc, _, _ in recent]
        self._component.set_annotations(docs, scores[-len(docs) :])
        return docs

    def _label(self, doc: Doc) -> Doc:
        utterance = keys.read_utterance(doc)
        passage = Passage([*self._pending, utterance], self.topic, self._carry)
        if self._labeller.network.is_incremental:
            passage.carry_after = 1
            self._labeller.memo = Memo()
        elif len(passage.utterances) == BLOCK + LOOKAHEAD:
            # Cut where a batch would.
            _, carry = self._labeller.score([replace(passage, carry_after=BLOCK)])
            passage = Passage(passage.utterances[BLOCK:], self.topic, carry)
        scores, carry = self._labeller.score([passage])
        self._component.set_annotations([doc], scores[-1:])
        self._recent.append((doc, utterance, passage.before))
        self._pending = list(passage.utterances[passage.carry_after :])
        self._carry = carry or passage.before
        self._count += 1
        return doc
