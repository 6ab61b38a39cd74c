"""Making Docs from conversations, and conversations from labelled Docs."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from uuid import uuid4

from spacy.language import Language
from spacy.tokens import Doc

from ..conversation import Conversation, Utterance
from ..errors import TurndaError
from ..transcripts.frames import Frame, is_frame
from ..transcripts.reading import read_row_by_row
from . import extensions as keys
from .splitting import split_conversations

Said = Utterance | tuple[str | None, str] | str


def make_docs(
    nlp: Language,
    utterances: Conversation | Iterable[Said] | Frame,
    *,
    conversation_id: str | None = None,
    topic: str | None = None,
    **columns: Any,
) -> list[Doc]:
    """Tokenise one conversation into a Doc for each utterance, ready for `nlp.pipe`.

    Takes (speaker, text) pairs, bare texts, `Utterance`s or a `Conversation`. Each call makes
    a new conversation unless it is given the id of an earlier one. A data frame, which may hold
    several conversations, gives a Doc for each row; `columns` are those of `read_conversations`.
    """
    if is_frame(utterances):
        talks = read_row_by_row(utterances, **columns)
        if conversation_id is not None and len(talks) > 1:
            raise TurndaError("The data frame has several conversations, so give no id.")
        options: dict[str, Any] = {"conversation_id": conversation_id, "topic": topic}
        return [doc for talk in talks for doc in make_docs(nlp, talk, **options)]
    if columns:
        raise TypeError(f"make_docs takes {', '.join(columns)} only with a data frame.")
    if isinstance(utterances, str | Mapping):
        raise TurndaError(
            "make_docs takes a list of utterances or a data frame. For one text, call nlp(text)."
        )
    name = ""
    if isinstance(utterances, Conversation):
        name = f"{utterances.id}#"
        topic = utterances.topic if topic is None else topic
        utterances = utterances.utterances
    if conversation_id is None:
        conversation_id = name + uuid4().hex
    said = [_as_utterance(item, index) for index, item in enumerate(utterances)]
    if any(utterance.columns for utterance in said):
        # A Doc keeps no row, so take from it now what a model reads there.
        for _, component in nlp.pipeline:
            if hasattr(component, "with_column_signals"):
                said = component.with_column_signals(said)
    keys.register_extensions()
    return [make_doc(nlp, it, conversation_id, index, topic) for index, it in enumerate(said)]


def make_doc(
    nlp: Language, utterance: Utterance, conversation_id: str, index: int, topic: str | None
) -> Doc:
    doc = nlp.make_doc(utterance.text)
    doc.user_data.update(keys.to_user_data(utterance, conversation_id, index, topic))
    return doc


def labelled_conversations(docs: Iterable[Doc], attribute: str) -> Iterator[Conversation]:
    """With the acts under `attribute` as predictions."""
    for number, talk in enumerate(split_conversations(docs)):
        utterances = []
        for doc in talk:
            utterance = keys.read_utterance(doc.text, doc.user_data)
            scores = doc.user_data.get(keys.key_of(f"{attribute}_scores")) or {}
            utterance.predicted_act = doc.user_data.get(keys.key_of(attribute))
            utterance.confidence = scores.get(utterance.predicted_act)
            utterances.append(utterance)
        name = str(doc.user_data.get(keys.CONVERSATION_ID, number))
        # Without what `make_docs` added to tell apart conversations of one name.
        yield Conversation(re.sub(r"#[0-9a-f]{32}$", "", name), utterances)


def _as_utterance(said: Any, index: int) -> Utterance:
    match said:
        # A missing speaker, as pandas gives it.
        case (float(speaker), str(text)) if math.isnan(speaker):
            return Utterance(text)
        case (speaker, str(text)):
            return Utterance(text, speaker)
        case Utterance():
            return said
        case str():
            return Utterance(said)
    raise TurndaError(f"Utterance {index} is not a (speaker, text) pair or a text: {said!r:.80}")
