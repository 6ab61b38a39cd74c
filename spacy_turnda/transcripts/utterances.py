"""From cues and turns to utterances: split what holds several, rejoin what was cut."""

import re
from collections.abc import Container, Iterator, Sequence

from ..conversation import Utterance
from .sentences import MAX_WORDS, ends_sentence, split_sentences

_SECONDS_PER_WORD = 0.4
_SENTENCE_MARK = re.compile(r"[.?!。？！](?!\w)")
_SOUND = re.compile(r"\[[^]]*\]|\([^)]*\)|♪.*")
_HANGING = re.compile(
    r"(?:[,;:…–—-]|\.\.\.|\b(?:the|an?|and|or|but|of|to|for|with|from|than|because|if|my|your|our"
    r"|their|[Ii]|we|they|[Ii]'m|gonna|very))$"
)


def split_turns(turns: Sequence[Utterance]) -> list[Utterance]:
    """One utterance a sentence. Coded turns stay whole."""
    return [piece for number, turn in enumerate(turns) for piece in _split(turn, number)]


def number_turns(utterances: Sequence[Utterance]) -> None:
    """What was never cut is a turn of its own."""
    for number, utterance in enumerate(utterances):
        if utterance.turn is None:
            utterance.turn, utterance.offsets = number, (0, len(utterance.text))


def rejoin_and_split(cues: Sequence[Utterance], changes: Container[int] = ()) -> list[Utterance]:
    """As `split_turns`, and a sentence cut across one speaker's cues is put together again.

    Cues that are joined so are one turn, whose text is theirs with a space between them.
    `changes` numbers the cues at which someone else, who has no name, starts to speak.
    """
    everything = " ".join(cue.text for cue in cues)
    punctuated = len(_SENTENCE_MARK.findall(everything)) * 50 > everything.count(" ")
    utterances: list[Utterance] = []
    # Each speaker's last utterance, the number of its cue, and when they stopped talking.
    latest: dict[str | None, tuple[Utterance, int, float | None]] = {}
    turn_lengths: list[int] = []
    for number, cue in enumerate(cues):
        pieces = _split(cue, len(turn_lengths))
        turn_lengths.append(len(cue.text))
        last = pieces[-1]
        if cue.speaker in latest and number not in changes:
            before, its_number, stopped = latest[cue.speaker]
            pause = None if stopped is None or cue.start is None else cue.start - stopped
            if _continues(before, pieces[0], pause, number - its_number > 1, punctuated):
                _continue_turn(before, pieces, turn_lengths)
                last = last if pieces else before
        utterances += pieces
        latest[cue.speaker] = last, number, _stop_time(cue)
    return utterances


def _continue_turn(before: Utterance, pieces: list[Utterance], turn_lengths: list[int]) -> None:
    """Move the latest cue's pieces into the turn of `before`, which takes up the first of them."""
    assert before.turn is not None and before.offsets
    shift = turn_lengths[before.turn] + 1
    turn_lengths[before.turn] = shift + turn_lengths.pop()
    for piece in pieces:
        start, end = piece.offsets or (0, 0)
        piece.turn, piece.offsets = before.turn, (start + shift, end + shift)
    first = pieces.pop(0)
    before.text += f" {first.text}"
    before.end, before.offsets = first.end, (before.offsets[0], (first.offsets or (0, 0))[1])


def _stop_time(cue: Utterance) -> float | None:
    if cue.end is not None or cue.start is None:
        return cue.end
    return cue.start + _SECONDS_PER_WORD * (cue.text.count(" ") + 1)


def _continues(
    before: Utterance, after: Utterance, pause: float | None, interrupted: bool, punctuated: bool
) -> bool:
    words = before.text.count(" ") + after.text.count(" ") + 2
    if words > (MAX_WORDS if punctuated else MAX_WORDS // 2):
        return False
    if _SOUND.fullmatch(before.text) or _SOUND.fullmatch(after.text):
        return False
    if ends_sentence(before.text, after.text) or (interrupted and after.speaker is None):
        return False
    hanging = bool(_HANGING.search(before.text[-12:]))
    lower_case = after.text[0].islower()
    if pause is None:
        if interrupted:
            return hanging and lower_case and not before.text[-1].isalpha()
        return hanging or (punctuated and lower_case)
    if not punctuated:
        # Only the pauses and the cues themselves say where an utterance ends.
        return pause <= 2 if hanging else pause < 0.3 and " " not in after.text and not interrupted
    if interrupted:
        return pause <= (3 if hanging and lower_case else 1 if hanging or lower_case else 0.2)
    return pause <= (5 if hanging or lower_case else 2)


def _split(turn: Utterance, number: int) -> list[Utterance]:
    """The pieces share the turn's time in proportion to their length."""
    texts = [] if turn.act is not None else split_sentences(turn.text)
    if len(texts) < 2:
        turn.turn, turn.offsets = number, (0, len(turn.text))
        return [turn]
    start, end = turn.start, turn.end
    total, done = sum(map(len, texts)), 0
    pieces = []
    for text, offsets in zip(texts, _locate(texts, turn.text), strict=True):
        piece = Utterance(
            text, turn.speaker, start, end, role=turn.role, columns=turn.columns, line=turn.line
        )
        piece.turn, piece.offsets = number, offsets
        if start is not None and end is not None:
            piece.start = round(start + (end - start) * done / total, 3)
            done += len(text)
            piece.end = round(start + (end - start) * done / total, 3)
        pieces.append(piece)
    pieces[0].start, pieces[-1].end = start, end
    return pieces


def _locate(pieces: list[str], text: str) -> Iterator[tuple[int, int]]:
    """Word by word, since cutting may have changed the spaces between them."""
    end = 0
    for piece in pieces:
        words = piece.split()
        start = text.index(words[0], end)
        for word in words:
            end = text.index(word, end) + len(word)
        yield start, end
