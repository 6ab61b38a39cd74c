"""From texts to groups of token ids."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, groupby, pairwise
from typing import NamedTuple

from tokenizers import Tokenizer

# No token is this long on average, so text beyond it would be cut anyway.
MAX_CHARACTERS_PER_TOKEN = 20

TokenIds = tuple[int, ...]


class Group(NamedTuple):
    """Tokens that attend to each other: one utterance, or a window of consecutive ones."""

    ids: TokenIds
    starts: tuple[int, ...] = (0,)
    """Where each utterance's [CLS] token stands."""
    turns: tuple[int, ...] = ()
    """In a window, each utterance's turn label."""
    wanted: tuple[int, ...] = (0,)
    """The utterances that take their vector from this group. The others are context."""


class UtteranceTokenizer:
    """Tokenises each distinct text once. A long one keeps its beginning and its end."""

    def __init__(self, definition: str, max_tokens: int) -> None:
        self.definition = definition
        self.max_tokens = max_tokens
        self._tokenizer = Tokenizer.from_str(definition)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        # A "[SEP]" that someone typed is text.
        self._tokenizer.encode_special_tokens = True

    def __reduce__(self) -> tuple[type, tuple[str, int]]:
        return type(self), (self.definition, self.max_tokens)

    def __call__(self, texts: Iterable[str]) -> dict[str, TokenIds]:
        distinct = list(dict.fromkeys(texts))
        tidy = [self._tidy(text) for text in distinct]
        encodings = self._tokenizer.encode_batch_fast(tidy)
        return {
            text: self._shorten(encoding.ids)
            for text, encoding in zip(distinct, encodings, strict=True)
        }

    def _tidy(self, text: str) -> str:
        text = text.strip()
        if not text.isprintable():
            # Line breaks become spaces. Half a surrogate pair would stop the tokenizer.
            text = " ".join(text.encode(errors="replace").decode().split())
        limit = self.max_tokens * MAX_CHARACTERS_PER_TOKEN
        return text if len(text) <= 2 * limit else f"{text[:limit]} {text[-limit:]}"

    def _shorten(self, ids: list[int]) -> TokenIds:
        if len(ids) > self.max_tokens:
            # The end often tells the act: "..., isn't it?"
            tail = self.max_tokens // 4
            ids = ids[: self.max_tokens - tail] + ids[-tail:]
        return tuple(ids)


def share_windows(
    utterances: Sequence[TokenIds], turns: Sequence[int], size: int, overlap: bool = False
) -> list[Group]:
    """Fill windows of at most `size` tokens with whole, consecutive utterances.

    With `overlap`, each utterance is wanted from a window that has it in the middle half.
    """
    bounds = list(accumulate(map(len, utterances), initial=0))
    parts = _fill(bounds, size // 2 if overlap else size)
    # Neighbouring parts can widen to the same window, as in any short conversation.
    windows = groupby(parts, lambda part: _widen(bounds, part, size) if overlap else part)
    return [
        Group(
            tuple(chain.from_iterable(utterances[first:end])),
            tuple(bound - bounds[first] for bound in bounds[first:end]),
            tuple(turn ^ turns[first] for turn in turns[first:end]),
            tuple(index - first for part in own for index in range(*part)),
        )
        for (first, end), own in windows
    ]


def _fill(bounds: list[int], size: int) -> Iterable[tuple[int, int]]:
    """Each stretch's first utterance and its end. `bounds` counts the tokens before each."""
    firsts = [0]
    for index in range(1, len(bounds) - 1):
        if bounds[index + 1] - bounds[firsts[-1]] > size:
            firsts.append(index)
    return pairwise([*firsts, len(bounds) - 1])


def _widen(bounds: list[int], part: tuple[int, int], size: int) -> tuple[int, int]:
    """Add context evenly on both sides. What one side cannot use goes to the other."""
    first, end = part
    spare = size - (bounds[end] - bounds[first])
    first = bisect_left(bounds, bounds[first] - spare // 2)
    end = bisect_right(bounds, bounds[first] + size) - 1
    return bisect_left(bounds, bounds[end] - size), end
