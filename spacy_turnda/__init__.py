"""Dialogue act classification for spaCy."""

from .lazy import import_on_use

# Every `spacy.blank` on the machine imports this package.
_HOMES = {
    ".conversation": "Conversation Utterance",
    ".errors": "InputError TurndaError",
    ".pipeline.docs": "make_docs",
    ".pipeline.extensions": "register_extensions",
    ".pipeline.live": "LiveConversation",
    ".report.frames": "to_frame",
    ".tagger": "Tagger",
    ".transcripts": "read_conversations",
}
__getattr__, __all__ = import_on_use(__name__, _HOMES)
