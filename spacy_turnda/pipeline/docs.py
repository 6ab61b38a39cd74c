"""Making Docs from conversations, and finding the conversations in a stream of Docs."""

import math
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any
from uuid import uuid4

from spacy.language import Language
from spacy.tokens import Doc

from ..conversation import Conversation, Utterance
from ..errors import TurndaError
from . import extensions as keys

# An endless stream has endless ids, so only the latest are checked for a return.
REMEMBERED_IDS = 100_000

Said = Utterance | tuple[str | None, str] | str


def make_docs(
    nlp: Language,
    utterances: Conversation | Iterable[Said],
    *,
    conversation_id: str | None = None,
    topic: str | None = None,
) -> list[Doc]:
    """Tokenise one conversation into a Doc for each utterance, ready for `nlp.pipe`.

    Takes (speaker, text) pairs, bare texts, `Utterance`s or a `Conversation`. Each call makes
    a new conversation unless it is given the id of an earlier one.
    """
    name = ""
    if isinstance(utterances, str):
        raise TurndaError("make_docs takes a list of utterances. For one text, call nlp(text).")
    if isinstance(utterances, Conversation):
        name = f"{utterances.id}#"
        topic = utterances.topic if topic is None else topic
        utterances = utterances.utterances
    if conversation_id is None:
        conversation_id = name + uuid4().hex
    return [
        make_doc(nlp, _as_utterance(said, index), conversation_id, index, topic)
        for index, said in enumerate(utterances)
    ]


def make_doc(
    nlp: Language, utterance: Utterance, conversation_id: str, index: int, topic: str | None
) -> Doc:
    doc = nlp.make_doc(utterance.text)
    data = doc.user_data
    data[keys.CONVERSATION_ID] = conversation_id
    data[keys.UTTERANCE_INDEX] = index
    for key, value in (
        (keys.SPEAKER, utterance.speaker),
        (keys.TOPIC, topic),
        (keys.ROLE, utterance.role),
        (keys.START_TIME, utterance.start),
        (keys.END_TIME, utterance.end),
        (keys.SIGNALS, utterance.signals),
        (keys.ACT, utterance.act),
    ):
        if value is not None:
            data[key] = value
    return doc


def split_conversations(docs: Iterable[Doc]) -> Iterator[Iterator[Doc]]:
    """Like `itertools.groupby`: use up each conversation before asking for the next."""
    ended: OrderedDict[Any, None] = OrderedDict()
    for key, group in groupby(docs, keys.conversation_key):
        if key is None:
            yield from (iter([doc]) for doc in group)
            continue
        if key in ended:
            raise TurndaError(
                f"Conversation {key!r} returns after other Docs. Keep each conversation's Docs "
                "together, or label interleaved ones with a LiveConversation each."
            )
        if key is not keys.NO_ID:
            ended[key] = None
        if len(ended) > REMEMBERED_IDS:
            ended.popitem(last=False)
        yield group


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
