"""Labelling plain Conversations with a pipeline."""

from collections.abc import Iterable, Iterator

import spacy
from spacy.language import Language

from ..conversation import Conversation
from ..errors import TurndaError
from ..locations import find_pipeline
from ..tagger import Tagger, choose_device
from .component import find_component, find_components

Model = Language | Tagger


def load_pipeline(model: str | None, device: str | None = "cpu") -> Language:
    """A trained pipeline by path or package name, or the bundled model for None."""
    chosen = choose_device(device)
    if model is None:
        nlp = spacy.blank("en")
        nlp.add_pipe("turn_dialogue_act")
    else:
        folder = find_pipeline(model)
        try:
            nlp = spacy.load(folder)
        except (OSError, ValueError) as error:
            raise TurndaError(f"Cannot load the model {model}: {error}") from error
    for component in find_components(nlp):
        component.tagger.to(chosen)
    return nlp


def tagger_of(model: Model) -> Tagger:
    return model if isinstance(model, Tagger) else find_component(model).tagger


def label_conversations(
    nlp: Model, conversations: Iterable[Conversation]
) -> Iterator[Conversation]:
    """Set each utterance's `predicted_act` and `confidence`, without the cost of making Docs."""
    return tagger_of(nlp).label(conversations)
