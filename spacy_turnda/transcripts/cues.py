"""Timed cues: WebVTT, SRT, SBV, Whisper's console output and the older Teams Word export."""

import re
from html import unescape
from itertools import pairwise

from ..conversation import Utterance
from ..errors import InputError
from .names import AFTER_NAME, NAME, carry_names, choose_names, clean_name, is_name
from .source import Source
from .times import parse_time

_TIME = r"\d+[:.,][\d:.,]*\d"
_TIMING = re.compile(rf"(\[)?({_TIME}) *(?:--?|[–—])> *({_TIME})\]?(.*)")
_OPENING = re.compile(rf"\A\s*WEBVTT|^ *{_TIMING.pattern}", re.MULTILINE)
_SBV_TIME = r"\d+:\d\d:\d\d\.\d+"
_SBV = re.compile(rf"(?m)^ *{_SBV_TIME} *, *{_SBV_TIME}\s*$")
_NOT_A_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
_CUE_ID = re.compile(r"\d+|[\da-f-]{30,}\S*")
_VOICE = re.compile(r"<v(?:\.[^\s>]*)?\s+([^<>]*)>|</v>")
_STYLING = re.compile(r"</?(?:[cibuv]|font|lang|ruby|rt)(?:[.\s][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}")
_NAMED = re.compile(rf"(>>+\s*|[-–]\s*(?=[^\d\s-]))?(?:({NAME}){AFTER_NAME})?(.*)")
_WEBEX_ID = re.compile(r'\d+ "([^<>]+)" \(\d+\)')
_BRACKETED = re.compile(r"(?m)(?:^-\n)?^[\[(]([^\]\n]{1,60}?)[\])](?:\n| (?![\[(]))(?=.)")
_ROLLING = (4, 3, 2, 1)
"""How many lines may stay on screen from one cue to the next."""


def has_cues(text: str) -> bool:
    return bool(_OPENING.search(text, 0, 2**14) or _SBV.search(text, 0, 2**14))


def read_cues(source: Source, text: str) -> tuple[list[Utterance], set[int]]:
    """The cues, and the numbers of those that are marked as a change to someone unnamed."""
    if _SBV.search(text, 0, 2**14):
        text = re.sub(rf"(?m)^ *({_SBV_TIME}) *,", r"\1 --> ", text)
    cues = _find_cues(source, text)
    _drop_rolled_lines(cues, surely="<c>" in text)
    if any(_VOICE.search(cue.text) for cue in cues):
        utterances = [part for cue in cues for part in _by_voice(cue)]
        if "</v>" not in text:
            carry_names(utterances)
        return utterances, set()
    rows = [_split_at_changes(text) for text in _with_colons([_plain(cue.text) for cue in cues])]
    if cues and all(len(lines) > 1 for lines in rows) and _open_with_names(rows):
        return [
            Utterance(" ".join(lines[1:]), clean_name(lines[0]), cue.start, cue.end, line=cue.line)
            for cue, lines in zip(cues, rows, strict=True)
        ], set()
    return _by_prefix(cues, rows)


def _find_cues(source: Source, text: str) -> list[Utterance]:
    """Each cue with its raw lines. A blank line inside a cue, or none between two, is common."""
    cues: list[Utterance] = []
    bodies: list[list[str]] = []
    lines = ["", *(line.strip() for line in text.split("\n")), ""]
    # Teams writes 2.09 seconds as 0:0:2.90.
    unpadded = bool(re.search(r"^\d:\d:\d+\.\d+ -->", text, re.MULTILINE))
    in_cue = False
    for number, line in enumerate(lines[1:-1], 1):
        opens_block = not lines[number - 1]
        if timing := _TIMING.match(line):
            start, end = (_seconds(time, unpadded) for time in timing.group(2, 3))
            cues.append(Utterance("", start=start, end=end, line=number))
            is_text = timing[1] or not re.fullmatch(r"(\s+\w+:\S+)*", timing[4])
            bodies.append([timing[4].strip()] if is_text else [])
            if voice := _WEBEX_ID.fullmatch(lines[number - 1]):
                bodies[-1].append(f"<v {voice[1]}>")
            in_cue = True
        elif "-->" in line and re.match(r"\S*\d:\S+ *-->", line):
            raise InputError(source.name, f"cannot read the times in {line[:60]!r}", number)
        elif opens_block and _NOT_A_CUE.match(line):
            in_cue = False
        elif line and in_cue:
            before_timing = _TIMING.match(lines[number + 1])
            is_id = before_timing and bodies[-1] and _CUE_ID.fullmatch(line)
            if not (is_id or (before_timing and opens_block)):
                bodies[-1].append(line)
    for cue, body in zip(cues, bodies, strict=True):
        cue.text = "\n".join(body)
    return [cue for cue in cues if cue.text]


def _seconds(time: str, unpadded: bool) -> float | None:
    if unpadded:
        whole, _, milliseconds = time.partition(".")
        time = f"{whole}.{milliseconds:0>3}"
    return parse_time(re.sub(r":(\d{3})$", r".\1", time))


def _plain(text: str) -> str:
    text = _STYLING.sub("", text)
    # Only whole references: `unescape` alone would turn "R&regulation" into "R®ulation".
    return re.sub(r"&#?\w+;", lambda reference: unescape(reference[0]), text).strip()


def _drop_rolled_lines(cues: list[Utterance], surely: bool) -> None:
    """Live and automatic captions show each line again at the top of the next cues."""
    shown = [list(map(_plain, cue.text.split("\n"))) for cue in cues]
    rolled = [
        next((n for n in _ROLLING if n <= len(before) and before[-n:] == lines[:n]), 0)
        for before, lines in pairwise([[], *shown])
    ]
    moved_up = sum(0 < count < len(lines) for count, lines in zip(rolled, shown, strict=True))
    if surely or moved_up >= max(2, len(cues) / 4):
        for cue, count in zip(cues, rolled, strict=True):
            cue.text = "\n".join(cue.text.split("\n")[count:])


def _with_colons(texts: list[str]) -> list[str]:
    """`[Ana] Hi` and Google Meet's `(Ana)` are names if most cues have one, else sounds."""
    named = [found[1] for text in texts if (found := _BRACKETED.match(text)) and is_name(found[1])]
    if len(named) * 2 <= len(texts) or len(set(named)) == len(named):
        return texts
    return [_BRACKETED.sub(lambda m: f"{m[1]}: " if is_name(m[1]) else m[0], t) for t in texts]


def _split_at_changes(text: str) -> list[str]:
    """A cue's lines, with a new one where the speaker changes within a line."""
    dash = r"|(?<=[.?!]) (?=[-–] ?[A-Z])" if text.startswith(("-", "–")) else ""
    return re.split(rf"\n| (?=>> ?\w){dash}", text)


def _by_voice(cue: Utterance) -> list[Utterance]:
    parts = [None, *_VOICE.split(cue.text)]
    return [
        Utterance(said, clean_name(_plain(voice or "")), cue.start, cue.end, line=cue.line)
        for voice, text in zip(parts[::2], parts[1::2], strict=True)
        if (said := " ".join(_plain(text or "").split()))
    ]


def _open_with_names(rows: list[list[str]]) -> bool:
    """Whether each cue opens with a line that holds just its speaker."""
    distinct = {lines[0] for lines in rows}
    if any(re.search(r"[:：]\s*\S|[?!,]$|\w{4}\.$", line) for line in distinct):
        return False
    wrapped = len(distinct) == len(rows) and any(lines[1][:1].islower() for lines in rows)
    return (all(map(is_name, distinct)) and not wrapped) or len(distinct) * 3 <= len(rows)


def _by_prefix(cues: list[Utterance], rows: list[list[str]]) -> tuple[list[Utterance], set[int]]:
    """Speakers from `Name:` at the start of a line. A dash or `>>` is a change to someone."""
    parsed = [[m for line in lines if (m := _NAMED.match(line))] for lines in rows]
    names = choose_names([lines[0][2] for lines in parsed])
    names |= {m[2] for lines in parsed for m in lines if m[1] and m[2] and is_name(m[2])}
    utterances: list[Utterance] = []
    changes = [0]
    for cue, lines in zip(cues, parsed, strict=True):
        for index, line in enumerate(lines):
            change, name, said = line.groups()
            # Further down a cue, "Paris: a city" may be wrapped text.
            if name not in names and not (name and index and is_name(name) and _ends(utterances)):
                name, said = None, line[0][len(change or "") :]
            if change and not name:
                changes.append(len(utterances))
            if change or name or not index:
                speaker = clean_name(name or "")
                utterances.append(Utterance(said, speaker, cue.start, cue.end, line=cue.line))
            else:
                utterances[-1].text += f" {said}"
    for start, stop in zip(changes, [*changes[1:], None], strict=True):
        carry_names(utterances[start:stop])
    for utterance in utterances:
        utterance.text = " ".join(utterance.text.split())
    kept = [number for number, utterance in enumerate(utterances) if utterance.text]
    changed = set(changes)
    return [utterances[n] for n in kept], {new for new, n in enumerate(kept) if n in changed}


def _ends(utterances: list[Utterance]) -> bool:
    return utterances[-1].text.endswith((".", "?", "!"))
