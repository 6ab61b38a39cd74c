"""How much each speaker talked, and with which acts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from ..conversation import Conversation, Utterance
from .rows import Row

_FIGURES = ("speaker", "utterances", "turns", "words", "word_share", "seconds")


@dataclass(frozen=True, slots=True)
class SpeakerFigures:
    speaker: str | None
    utterances: int
    turns: int
    """Runs of utterances with no other speaker between them."""
    words: int
    word_share: float
    seconds: float | None
    """None when no utterance has both a start and an end."""
    acts: Counter[str]


def speaker_figures(conversation: Conversation) -> list[SpeakerFigures]:
    """Figures for each speaker of one conversation, the one with most words first."""
    said: dict[str | None, list[Utterance]] = {}
    turns: Counter[str | None] = Counter()
    for speaker, turn in groupby(conversation.utterances, lambda u: u.speaker):
        said.setdefault(speaker, []).extend(turn)
        turns[speaker] += 1
    words = Counter({who: sum(len(u.text.split()) for u in own) for who, own in said.items()})
    total = words.total() or 1
    return [
        SpeakerFigures(
            speaker=speaker,
            utterances=len(said[speaker]),
            turns=turns[speaker],
            words=count,
            word_share=round(count / total, 4),
            seconds=_seconds(said[speaker]),
            acts=Counter(u.predicted_act for u in said[speaker] if u.predicted_act),
        )
        for speaker, count in words.most_common()
    ]


def speaker_rows(conversations: Iterable[Conversation], acts: Sequence[str]) -> Iterator[Row]:
    """Yield a row for each speaker of each conversation, with a count for each of `acts`."""
    for conversation in conversations:
        for figures in speaker_figures(conversation):
            yield {
                "file": conversation.file,
                "conversation": conversation.id,
                **{name: getattr(figures, name) for name in _FIGURES},
                **{f"act_{act}": figures.acts[act] for act in acts},
            }


def _seconds(utterances: list[Utterance]) -> float | None:
    """Time covered by the utterances. Where two overlap, it counts once."""
    spans = sorted(
        (u.start, u.end) for u in utterances if u.start is not None and u.end is not None
    )
    if not spans:
        return None
    total, reached = 0.0, spans[0][0]
    for start, end in spans:
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return round(total, 3)
