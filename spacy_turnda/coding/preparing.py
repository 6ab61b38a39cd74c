"""What a pipeline remembers of its training data, and giving new data the same inputs."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..conversation import Conversation
from ..signals import SignalSettings, add_signals
from ..signals.echo import ECHO
from ..signals.timing import TIMING
from .mapping import Mapping, MappingSource, as_mapping, spelling_key, usual_spellings

if TYPE_CHECKING:
    from spacy.language import Language

Note = Callable[[str], object]
# The key in the component's `cfg`.
REMEMBERED = "coding"


def ignore_note(note: str) -> None:
    pass


def remembered(nlp: "Language") -> dict[str, Any]:
    from ..pipeline.component import find_component

    return find_component(nlp).cfg.get(REMEMBERED, {})


def mapping_for(nlp: "Language", mapping: MappingSource) -> Mapping:
    """The mapping that `nlp` was trained with, extended by `mapping`."""
    stored = remembered(nlp).get("mapping")
    return (Mapping.from_dict(stored) if stored else Mapping()).extended(as_mapping(mapping))


def prepare(
    nlp: "Language",
    conversations: Iterable[Conversation],
    *,
    mapping: MappingSource = None,
    folder: str | None = None,
    offset: float = 0.0,
    frame_rate: float | None = None,
    on_note: Note = ignore_note,
) -> Iterator[Conversation]:
    """Set the roles and recorded or timing signals that `nlp` knows, lazily and in place.

    `mapping` adds to the stored one. The next three describe these recordings' signal files.
    """
    from ..pipeline.component import find_component

    inventory = find_component(nlp).shim.network.inventory
    set_roles = role_setter(nlp, mapping)
    stored = remembered(nlp).get("signals")
    # A pipeline from `spacy train` stores no settings, only its signals' names.
    timing = not TIMING.isdisjoint(inventory.signals)
    recordings: dict[str, Any] = {"folder": folder, "offset": offset, "frame_rate": frame_rate}
    if inventory.signals.keys() <= set(ECHO):
        signals = SignalSettings()
        if folder:
            on_note("The model was trained without signals, so --signals changes nothing.")
    elif stored:
        signals = SignalSettings.from_dict(stored, **recordings)
    else:
        signals = SignalSettings(timing=timing, **recordings)

    for conversation in add_signals(conversations, signals, on_note, limit_categories=False):
        set_roles(conversation)
        yield conversation


def role_setter(nlp: "Language", mapping: MappingSource = None) -> Callable[[Conversation], None]:
    """A function that gives a conversation's speakers their roles, spelt as `nlp` knows them."""
    from ..pipeline.component import find_component

    roles = usual_spellings(find_component(nlp).shim.network.inventory.role_acts)
    extended = mapping_for(nlp, mapping)
    extended = replace(extended, roles=roles | extended.roles)

    def set_roles(conversation: Conversation) -> None:
        if roles:
            extended.assign_roles(conversation)
            for utterance in conversation.utterances:
                utterance.role = roles.get(spelling_key(utterance.role or ""), utterance.role)

    return set_roles
