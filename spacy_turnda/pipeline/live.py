"""A live conversation as Docs."""

import threading
from collections import deque
from uuid import uuid4

from spacy.language import Language
from spacy.tokens import Doc

from ..conversation import Utterance
from ..errors import TurndaError
from ..tagger.live import REVISABLE
from . import extensions as keys
from .component import TurnDialogueAct, find_component, find_components
from .docs import make_doc


class LiveConversation:
    """Gives each new utterance the label that `nlp.pipe` would give it as the last one."""

    def __init__(
        self, nlp: Language, *, conversation_id: str | None = None, topic: str | None = None
    ) -> None:
        self.nlp = nlp
        self.conversation_id = uuid4().hex if conversation_id is None else conversation_id
        self.topic = topic
        self._streams = {it: it.tagger.live(topic) for it in find_components(nlp)}
        self._first = self._streams[find_component(nlp)]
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
            doc = make_doc(self.nlp, said, self.conversation_id, self._first.count, self.topic)
            for _, component in self.nlp.pipeline:
                if isinstance(component, TurnDialogueAct):
                    heard = keys.read_utterance(doc.text, doc.user_data)
                    component.set_annotations([doc], self._streams[component].add(heard))
                    if self._streams[component] is self._first:
                        self._docs.append(doc)
                else:
                    doc = component(doc)
            return doc

    def revise(self, count: int = 10) -> list[Doc]:
        """Copies of the latest Docs, oldest first, labelled again now that more was said."""
        with self._lock:
            docs = [doc.copy() for doc in list(self._docs)[-count:]]
            for component, stream in self._streams.items():
                component.set_annotations(docs, stream.revise(count))
        return docs
