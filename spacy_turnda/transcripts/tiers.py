"""What ELAN and Praat share: tiers, of which only some are somebody's talk."""

import re
from collections.abc import Iterable

from ..conversation import Utterance
from .source import Source

Tiers = list[tuple[str, list[Utterance]]]

_NOT_TALK = re.compile(
    r"(?i)(?<![a-z])(phone|phoneme|syllable|tone|comment|note|translation|gloss|gesture|gaze"
    r"|noise|code|act|event)s?(?![a-z])"
)
_WORDS = re.compile(r"(?i)(?<![a-z])words?(?![a-z])")


def talk_tiers(source: Source, tiers: Tiers) -> Tiers:
    """Leave out commentary, and a tier of single words beside one with the same talk in full."""
    filled = [tier for tier in tiers if tier[1]]
    talk = [tier for tier in filled if not _NOT_TALK.search(tier[0])]
    in_full = [said for name, tier in talk if not _WORDS.search(name) for said in tier]
    vocabulary = _vocabulary(in_full)
    talk = [
        (name, tier)
        for name, tier in talk
        if not _WORDS.search(name)
        or len(_vocabulary(tier) - vocabulary) * 2 > len(_vocabulary(tier))
    ]
    if skipped := {name for name, _ in filled} - {name for name, _ in talk}:
        source.note(f"skipped tiers that are not a speaker's talk: {', '.join(sorted(skipped))}")
    return talk


def _vocabulary(utterances: list[Utterance]) -> set[str]:
    return {word for said in utterances for word in re.findall(r"\w+", said.text.lower())}


def in_time_order(tiers: Iterable[list[Utterance]]) -> list[Utterance]:
    """An annotation with no time stays after the one before it on its tier."""
    timed = []
    for tier in tiers:
        time = 0.0
        for said in tier:
            time = time if said.start is None else said.start
            timed.append((time, said))
    return [said for _, said in sorted(timed, key=lambda pair: pair[0])]
