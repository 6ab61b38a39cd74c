"""Dialogue act classification for spaCy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .conversation import Conversation, Utterance
    from .errors import InputError, TurndaError
    from .pipeline.docs import make_docs
    from .pipeline.live import LiveConversation
    from .transcripts import read_conversations

__all__ = [
    "Conversation",
    "InputError",
    "LiveConversation",
    "TurndaError",
    "Utterance",
    "make_docs",
    "read_conversations",
]

# Imported on first use: every `spacy.blank` on the machine imports this package.
_HOMES = {
    "Conversation": ".conversation",
    "InputError": ".errors",
    "LiveConversation": ".pipeline.live",
    "TurndaError": ".errors",
    "Utterance": ".conversation",
    "make_docs": ".pipeline.docs",
    "read_conversations": ".transcripts",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
