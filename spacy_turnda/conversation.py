"""The plain data that readers produce, the model labels and reports show."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

GROUP_UTTERANCES = 4000


@dataclass(slots=True)
class Utterance:
    """One thing that one speaker said."""

    text: str
    speaker: str | None = None
    start: float | None = None
    """Seconds, on the transcript's own clock."""
    end: float | None = None
    act: str | tuple[str, ...] | None = None
    """The coded act. A tuple means "one of these"; None means uncoded."""
    role: str | None = None
    """The speaker's part in the conversation, such as teacher or student."""
    signals: dict[str, float] | None = None
    """Named measurements. A name that is left out is missing, which is not the same as 0."""
    columns: dict[str, Any] | None = None
    """The whole row, under its own headers, when the utterance came from a table."""
    line: int | None = None
    """Where it stands in its file, counted from 1."""
    predicted_act: str | None = None
    confidence: float | None = None
    turn: int | None = None
    """The turn that a reader cut it from, counted from 0 in its conversation."""
    offsets: tuple[int, int] | None = None
    """Where it starts and ends in that turn's text, in characters."""
    reply_to: int | None = None
    """The index, in its conversation, of the utterance that it responds to."""

    @property
    def coded_acts(self) -> tuple[str, ...]:
        """The acts that it may be: none if it is uncoded."""
        act = self.act or ()
        return (act,) if isinstance(act, str) else tuple(act)


@dataclass(slots=True)
class Conversation:
    """Utterances in the order they were said. The id is unique within its file."""

    id: str
    utterances: list[Utterance] = field(default_factory=list)
    topic: str | None = None
    file: str | None = None


def gather(conversations: Iterable[Conversation]) -> Iterator[list[Conversation]]:
    """Whole conversations in groups of some thousand utterances, each labelled on its own.

    The groups never depend on which process labels them, so neither does the model's rounding.
    """
    group, size = [], 0
    for conversation in conversations:
        group.append(conversation)
        size += len(conversation.utterances)
        if size >= GROUP_UTTERANCES:
            yield group
            group, size = [], 0
    if group:
        yield group
