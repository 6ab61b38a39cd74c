"""The ways one utterance gets written down. A model that knows only one fails on the others."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import regex

from ..conversation import Conversation
from ..corpora.switchboard import is_switchboard, without_mark_up
from ..errors import TurndaError

_SPACE_BEFORE_MARK = regex.compile(r" (?=[,.?!]+(?!\w))")
_PUNCTUATION = regex.compile(
    r"""
    (?: (?<=\w)['’-](?=\w)                   # don't, well-known
      | (?<=\d)\p{P}(?=\d)                   # 3.5, 10:30
      | (?<=\d\ )[*/-](?=\ \d)               # 3 * 4
      | (?<!\S)[-.](?=\d)                    # -3, .5
      | [%&@] | (?<=\w)\#(?!\w) | \#(?=\d)   # 5%, C#, #1
    ) (*SKIP)(*FAIL)                         # These are spoken, so they stay.
    | \p{P}
    """,
    regex.VERBOSE,
)


def plain(text: str) -> str:
    """Spaced as people type."""
    return _SPACE_BEFORE_MARK.sub("", " ".join(text.split()))


def bare(text: str) -> str:
    """In lower case and without punctuation, as many speech recognisers write."""
    return " ".join(_PUNCTUATION.sub(" ", text.lower()).split())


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


def styler(conversation_id: str, style: str) -> Callable[[str], str]:
    """What writes that conversation's texts in that style."""
    if style != "corpus" and is_switchboard(conversation_id):
        return lambda text: STYLES[style](without_mark_up(text))
    return STYLES[style]


def restyle(conversation: Conversation, style: str) -> Conversation:
    """A copy in another style. An utterance that becomes empty stays."""
    write = styler(conversation.id, style)
    utterances = [replace(said, text=write(said.text)) for said in conversation.utterances]
    return replace(conversation, utterances=utterances)
