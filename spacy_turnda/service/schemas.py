"""What clients send and get."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from ..conversation import Utterance
from ..tagger.live import REVISABLE
from .limits import MAX_UTTERANCES


def _mend(value: Any) -> Any:
    """JSON can hold half an emoji, which no tokenizer takes."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


Text = Annotated[str, BeforeValidator(_mend)]
Number = Annotated[float, Field(allow_inf_nan=False)]


class _Request(BaseModel):
    # A misspelt "speaker" would otherwise change the labels unnoticed.
    model_config = ConfigDict(extra="forbid", strict=True)


class Said(_Request):
    text: Text = Field(examples=["Did it arrive?"])
    speaker: Text | int | None = Field(None, examples=["Ana"])
    role: Text | None = None
    start: Number | None = Field(None, description="Seconds")
    end: Number | None = None
    signals: dict[str, Number] | None = None

    def to_utterance(self) -> Utterance:
        speaker = None if self.speaker is None else str(self.speaker)
        return Utterance(
            self.text, speaker, self.start, self.end, role=self.role, signals=self.signals
        )


class Talk(_Request):
    """One whole conversation."""

    utterances: list[Said] = Field(max_length=MAX_UTTERANCES, fail_fast=True)
    topic: Text | None = None


class LiveMessage(Said):
    revise: int = Field(0, ge=0, lt=REVISABLE)
    """How many earlier utterances to label again."""


class Label(BaseModel):
    index: int
    act: str | None
    confidence: float | None


class Labels(BaseModel):
    utterances: list[Label]


class Refusal(BaseModel):
    detail: str


def as_label(index: int, act: str | None, confidence: float | None) -> dict[str, Any]:
    return {"index": index, "act": act, "confidence": confidence and round(confidence, 4)}


def explain(errors: Iterable[Any]) -> str:
    """Pydantic's first error, without the input that it quotes."""
    error = next(iter(errors))
    place = ".".join(map(str, error["loc"]))
    return _mend(f"{place}: {error['msg']}" if place else error["msg"])
