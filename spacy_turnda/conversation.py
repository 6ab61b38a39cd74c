"""The plain data that readers produce, the model labels and reports show."""

from dataclasses import dataclass, field
from typing import Any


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


@dataclass(slots=True)
class Conversation:
    """Utterances in the order they were said. The id is unique within its file."""

    id: str
    utterances: list[Utterance] = field(default_factory=list)
    topic: str | None = None
    file: str | None = None
