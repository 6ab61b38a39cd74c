"""Labelling plain Conversations, as the commands do."""

from collections import deque
from collections.abc import Iterable, Iterator

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from ..conversation import Conversation
from ..errors import TurndaError
from .component import find_component
from .docs import make_doc
from .stream import BATCH_SIZE, Line, best_acts, fill_batches, read_lines


def load_pipeline(model: str | None) -> Language:
    """A trained pipeline by path or package name, or the bundled model for None."""
    if model is None:
        nlp = spacy.blank("en")
        nlp.add_pipe("turn_dialogue_act")
        return nlp
    try:
        nlp = spacy.load(model)
    except (OSError, ValueError) as error:
        raise TurndaError(f"Cannot load the model {model}: {error}") from error
    find_component(nlp)
    return nlp


def act_names(nlp: Language) -> tuple[str, ...]:
    return find_component(nlp).labels


def label_conversations(
    nlp: Language, conversations: Iterable[Conversation]
) -> Iterator[Conversation]:
    """Set each utterance's `predicted_act` and `confidence`, without the cost of making Docs."""
    component = find_component(nlp)
    labeller, acts = component.labeller(), component.labels
    waiting: deque[Conversation] = deque()

    def lines() -> Iterator[Iterator[Line]]:
        for conversation in conversations:
            waiting.append(conversation)
            yield ((utterance, conversation.topic) for utterance in conversation.utterances)

    for batch in fill_batches(lines(), BATCH_SIZE):
        scores = labeller.score_batch(batch, read_lines)
        utterances = (utterance for block in batch for utterance, _ in block.items)
        for utterance, label in zip(utterances, best_acts(scores, acts), strict=True):
            utterance.predicted_act, utterance.confidence = label
        while len(waiting) > bool(batch[-1].ahead):
            yield waiting.popleft()
    yield from waiting


def label_docs(nlp: Language, conversations: Iterable[Conversation]) -> Iterator[Doc]:
    """Run the whole pipeline. A Doc's conversation id is its file and id."""
    return nlp.pipe(
        make_doc(nlp, utterance, _full_id(conversation), index, conversation.topic)
        for conversation in conversations
        for index, utterance in enumerate(conversation.utterances)
    )


def _full_id(conversation: Conversation) -> str:
    return f"{conversation.file}:{conversation.id}" if conversation.file else conversation.id
