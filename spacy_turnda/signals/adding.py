"""`add_signals`: every kind of signal in, and an account of how much was there."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache

from ..conversation import Conversation
from ..errors import Note, ignore_note
from .names import family, name_key, plain_name
from .settings import SignalSettings
from .timing import add_timing_signals

_MAX_LISTED = 5


def add_signals(
    conversations: Iterable[Conversation],
    settings: SignalSettings,
    on_note: Note = ignore_note,
    *,
    limit_categories: bool = True,
) -> Iterator[Conversation]:
    """Fill `Utterance.signals` in place, lazily. `on_note` hears the coverage after the last.

    A trained model ignores categories that are new to it, so labelling needs no limit on them.
    """
    if not settings:
        yield from conversations
        return
    from .columns import add_column_signals
    from .folder import SignalFolder

    folder = SignalFolder(settings, on_note) if settings.folder else None
    known: Counter[str] = Counter()
    categories: dict[str, set[str]] | None = {} if limit_categories else None
    total, family_of, unmatched = 0, cache(family), []
    for conversation in conversations:
        if folder:
            files_used = len(folder.users)
            folder.add_to(conversation)
            if len(folder.users) == files_used:
                unmatched.append(conversation.id)
        if settings.columns:
            add_column_signals(conversation, settings.columns, categories)
        if settings.timing:
            add_timing_signals(conversation)
        total += len(conversation.utterances)
        for utterance in conversation.utterances:
            known.update(set(map(family_of, utterance.signals or ())))
        yield conversation

    for name, count in sorted(known.items()):
        on_note(f"Signal {name}: known for {count:,} of {total:,} utterances ({count / total:.0%})")
    asked = {*map(name_key, settings.columns), *map(plain_name, settings.names if folder else ())}
    asked |= {"timing"} if settings.timing else set()
    lists = {
        "No utterance has the signal": sorted(
            asked - {part for name in known for part in (name, *name.split(":"))}
        ),
        "No signal file is named after the conversation": unmatched,
        "No conversation and speaker fit the signal file": [
            file.name for file in folder.files if file not in folder.users
        ]
        if folder
        else [],
    }
    for message, names in lists.items():
        if names:
            more = f" and {len(names) - _MAX_LISTED:,} more" * (len(names) > _MAX_LISTED)
            on_note(f"{message}: {', '.join(names[:_MAX_LISTED])}{more}")
