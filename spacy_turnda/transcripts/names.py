"""Speakers' names, and how to tell `Ana: hello` from `Note: hello`."""

# ruff: noqa: SIM905
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from ..conversation import Utterance

NAME = r"(?:[^\s:：\"“(\[]|\[(?=[^\]]+\][:：]))[^:：\t]{0,79}?"
"""A pattern for what may be a name; `choose_names` decides."""
AFTER_NAME = r"(?:：|:(?:\*\*)?(?=\s|$|[^\W\d_]))\s*"

LABELS = frozenset(
    "note|notes|nb|n.b.|ps|p.s.|warning|caution|important|reminder|remember|example|for example"
    "|tip|hint|update|edit|todo|fyi|re|subject|title|date|time|duration|location|place|topic"
    "|agenda|summary|attendees|participants|present|speakers|source|file|transcript|recording"
    "|meeting|language|link|url|first|second|third|finally|next|also|so|well|okay|ok|yes|no"
    "|problem|solution|result|error|reason|action|action item|action items|step|quote"
    "|keywords|summary keywords|audio file|yeah|yep|right|sure|mhm|hello|thanks".split("|")
)
_SENTENCE_WORDS = re.compile(
    r"[?!]|^(?i:step|option|part|item|number) \d"
    r"|\b(?:the|is|are|was|were|this|that|these|it|we|you|they|he|she|to|at|by|said|says|have"
    r"|has|here|there|like|things?|follows|about|until|around)\b"
)
_CAPITALISED = re.compile(r"(?:(?:[^\sa-z]\S*|van|von|de[nr]?|d[aio]|l[ae]|bin|al|and)\s*){1,6}+")


def clean_name(name: str) -> str | None:
    name = " ".join(name.split()).rstrip(":： ")
    return (name[1:-1] if name[:1] + name[-1:] == "[]" else name) or None


def is_name(candidate: str) -> bool:
    """Whether it reads as a name with no other evidence."""
    bare = re.sub(r"\(.*\)", "", candidate).strip()
    return bool(_CAPITALISED.fullmatch(bare)) and _could_be_name(bare)


def _could_be_name(candidate: str) -> bool:
    return candidate.lower() not in LABELS and not _SENTENCE_WORDS.search(candidate)


def choose_names(candidates: Sequence[str | None]) -> set[str]:
    """Which prefixes are speakers, given the prefix, or None, of every line or cue in a file."""
    counts = Counter(filter(None, candidates))
    share = counts.total() / max(len(candidates), 1)
    names = {
        name
        for name, count in counts.items()
        if is_name(name)
        or (_could_be_name(name) and name.count(" ") < 4 and (count > 1 or share > 0.6))
        # Where every line is named, people may call themselves anything.
        or (count > 2 and share > 0.9 and name.lower() not in LABELS)
    }
    if not {"Question", "Answer"} <= names:
        names -= {"Question", "Answer"}
    is_stray = sum(counts[name] for name in names) == 1 and candidates[0] not in names
    return set() if is_stray and len(candidates) > 3 else names


def carry_names(utterances: Sequence[Utterance], at_least: int = 1) -> bool:
    """Fill in speakers where a name stands only at a change, and say whether that was so.

    Where names are repeated on every line, a line without one is someone unknown.
    """
    speakers = [utterance.speaker for utterance in utterances]
    gaps = speakers.count(None)
    if gaps < at_least or gaps == len(speakers):
        return False
    if gaps <= 3 * sum(a is not None and a == b for a, b in pairwise(speakers)):
        return False
    for before, utterance in pairwise(utterances):
        utterance.speaker = utterance.speaker or before.speaker
    return True
