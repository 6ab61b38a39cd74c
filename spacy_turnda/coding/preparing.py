"""Giving new conversations the inputs that a trained model knows."""

from collections.abc import Iterable, Iterator

from ..conversation import Conversation
from ..errors import Note, ignore_note
from ..mapping import MappingSource
from ..pipeline.labelling import Model, tagger_of
from ..signals import SignalSettings


def prepare(
    nlp: Model,
    conversations: Iterable[Conversation],
    *,
    mapping: MappingSource = None,
    folder: str | None = None,
    offset: float = 0.0,
    frame_rate: float | None = None,
    on_note: Note = ignore_note,
) -> Iterator[Conversation]:
    """Set the roles and the signals that `nlp` knows, lazily and in place.

    `mapping` adds to the stored one. The next three describe these recordings' signal files.
    """
    tagger = tagger_of(nlp).with_mapping(mapping)
    recordings = SignalSettings(folder=folder, offset=offset, frame_rate=frame_rate)
    return map(tagger.set_roles, tagger.add_recorded_signals(conversations, recordings, on_note))
