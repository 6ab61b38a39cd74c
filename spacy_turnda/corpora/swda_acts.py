"""SwDA's tags mapped onto the 16 acts by their SWBD-DAMSL definitions, for evaluation only."""

from .archive import Archive, Splits
from .he2021 import read_he2021

_TAGS: dict[str | tuple[str, ...], tuple[str, ...]] = {
    "statement": ("statement", "opinion", "hedge", "other-answer", "reformulation"),
    "assessment": ("appreciation",),
    "yes-no-question": ("yes-no-question", "declarative-yes-no-question", "tag-question"),
    "open-question": (
        "wh-question",
        "declarative-wh-question",
        "open-question",
        "or-clause",
        "non-understanding",
    ),
    "agreement": ("agreement", "partial-agreement", "yes-answer", "affirmative-answer"),
    "disagreement": ("rejection", "no-answer", "negative-answer", "dispreferred-answer"),
    "backchannel": ("backchannel", "acknowledgement", "repetition"),
    "thanks": ("thanks",),
    "apology": ("apology",),
    "greeting": ("opening",),
    "closing": ("closing",),
    "stall": ("hold",),
    ("fragment", "stall"): ("abandoned",),
    ("request", "suggestion"): ("directive",),
    ("commitment", "suggestion"): ("offer",),
    ("backchannel", "yes-no-question"): ("backchannel-question",),
    ("open-question", "yes-no-question"): ("rhetorical-question",),
}
SWDA_ACTS = {tag: acts for acts, tags in _TAGS.items() for tag in tags}


def read_swda_acts(archive: Archive) -> Splits:
    """The words play no part in the mapping. Rows with other tags stay, uncoded, as context."""
    splits = read_he2021("swda", archive)
    for conversations in splits.values():
        for conversation in conversations:
            for utterance in conversation.utterances:
                utterance.act = SWDA_ACTS.get(str(utterance.act))
    return splits
