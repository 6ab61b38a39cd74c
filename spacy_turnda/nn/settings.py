"""What defines a network besides its weights."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy

from ..conversation import Conversation
from ..errors import TurndaError

TurnMode = Literal["sum", "concat", "none"]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The architecture's switches. docs/training.md explains each."""

    turns: TurnMode = "sum"
    speaker_changes: bool = True
    topics: bool = False
    gru_layers: int = 1
    gru_width: int | None = None
    residual: bool = True
    window: int = 0
    overlap: bool = False
    max_tokens: int = 128
    tuned_layers: int | None = None
    frozen_dropout: bool = False

    def __post_init__(self) -> None:
        lowest = {"gru_layers": 1, "gru_width": 1, "tuned_layers": 1, "max_tokens": 4}
        for name, least in (lowest | {"window": 4} if self.window else lowest).items():
            if (value := getattr(self, name)) is not None and value < least:
                raise TurndaError(f"The setting {name} must be {least} or more, not {value}.")


@dataclass(frozen=True, kw_only=True)
class Inventory:
    """The names met in the training data."""

    acts: list[str]
    topics: list[str] = field(default_factory=list)
    role_acts: dict[str, list[str]] = field(default_factory=dict)
    """The acts coded for each role."""
    signals: dict[str, list[float]] = field(default_factory=dict)
    """Each signal's mean and standard deviation."""

    @classmethod
    def collect(cls, conversations: Sequence[Conversation], acts: Sequence[str] = ()) -> Self:
        """The given acts come first."""
        values = defaultdict(list)
        role_acts: dict[str | None, set[str]] = defaultdict(set)
        for conversation in conversations:
            for utterance in conversation.utterances:
                role_acts[utterance.role].update(utterance.coded_acts)
                for name, value in (utterance.signals or {}).items():
                    if value is not None and numpy.isfinite(value):
                        values[name].append(value)
        return cls(
            acts=[*acts, *sorted(set().union(*role_acts.values()).difference(acts))],
            topics=sorted({c.topic for c in conversations if c.topic is not None}),
            role_acts={role: sorted(role_acts[role]) for role in sorted(filter(None, role_acts))},
            signals={
                name: [float(numpy.mean(values[name])), float(numpy.std(values[name])) or 1.0]
                for name in sorted(values)
            },
        )
