"""The ways one utterance gets written down. A model that knows only one fails on the others."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..conversation import Conversation, Utterance
from ..errors import TurndaError

_MARK_UP = re.compile(r"<+[^<>]*>+|\*.*|\{[A-Z]\b|-/|--|\(\(|\)\)|[{}\[\]+/#]")
_SPACED_PUNCTUATION = re.compile(r" (?=[,.?!])")
_WORD = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*")


def plain(text: str) -> str:
    """Without transcription mark-up."""
    words = " ".join(_MARK_UP.sub(" ", text).split())
    return _SPACED_PUNCTUATION.sub("", words).strip("- ")


def bare(text: str) -> str:
    """Plain, in lower case and without punctuation, as many speech recognisers write."""
    return " ".join(_WORD.findall(plain(text).lower()))


def typed(text: str) -> str:
    """Plain and without a final full stop, as people write in chats."""
    return plain(text).rstrip(".,")


STYLES: dict[str, Callable[[str], str]] = {
    "corpus": str,
    "plain": plain,
    "bare": bare,
    "typed": typed,
}


def check_styles(styles: Sequence[str]) -> None:
    if not styles or not set(styles) <= set(STYLES):
        raise TurndaError(f"Text styles must be some of {', '.join(STYLES)}, not {list(styles)}.")


def restyle(conversation: Conversation, style: str) -> Conversation:
    """A copy in another style. An utterance that becomes empty stays."""
    utterances: list[Utterance] = [
        replace(utterance, text=STYLES[style](utterance.text))
        for utterance in conversation.utterances
    ]
    return replace(conversation, utterances=utterances)
