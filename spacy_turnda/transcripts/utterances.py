"""From cues and turns to utterances: split what holds several, rejoin what was cut."""

import re
from collections.abc import Container, Sequence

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
    return [piece for turn in turns for piece in _split(turn)]


def rejoin_and_split(cues: Sequence[Utterance], changes: Container[int] = ()) -> list[Utterance]:
    """As `split_turns`, and a sentence cut across one speaker's cues is put together again.

    `changes` numbers the cues at which someone else, who has no name, starts to speak.
    """
    everything = " ".join(cue.text for cue in cues)
    punctuated = len(_SENTENCE_MARK.findall(everything)) * 50 > everything.count(" ")
    utterances: list[Utterance] = []
    # Each speaker's last utterance, the number of its cue, and when they stopped talking.
    latest: dict[str | None, tuple[Utterance, int, float | None]] = {}
    for number, cue in enumerate(cues):
        pieces = _split(cue)
        last = pieces[-1]
        if cue.speaker in latest and number not in changes:
            before, its_number, stopped = latest[cue.speaker]
            pause = None if stopped is None or cue.start is None else cue.start - stopped
            if _continues(before, pieces[0], pause, number - its_number > 1, punctuated):
                before.text += f" {pieces[0].text}"
                before.end = pieces.pop(0).end
                last = last if pieces else before
        utterances += pieces
        latest[cue.speaker] = last, number, _stop_time(cue)
    return utterances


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


def _split(turn: Utterance) -> list[Utterance]:
    """The pieces share the turn's time in proportion to their length."""
    texts = [] if turn.act is not None else split_sentences(turn.text)
    if len(texts) < 2:
        return [turn]
    start, end = turn.start, turn.end
    total, done = sum(map(len, texts)), 0
    pieces = []
    for text in texts:
        piece = Utterance(
            text, turn.speaker, start, end, role=turn.role, columns=turn.columns, line=turn.line
        )
        if start is not None and end is not None:
            piece.start = round(start + (end - start) * done / total, 3)
            done += len(text)
            piece.end = round(start + (end - start) * done / total, 3)
        pieces.append(piece)
    pieces[0].start, pieces[-1].end = start, end
    return pieces
