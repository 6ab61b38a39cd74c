"""Plain text: `Name: text`, Otter, Teams, Zoom captions and chat, or lines with no speaker."""

import re
from collections import Counter

from ..conversation import Utterance
from .names import AFTER_NAME, LABELS, NAME, choose_names, clean_name, is_name
from .source import Source
from .times import CLOCK, parse_time

_DATE = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4},?\s+"
_STAMP = rf"[\[(]?(?:{_DATE})?(?P<time>{CLOCK})(?:\s?[-–]\s?(?P<end>{CLOCK}))?[\])]?"
_WHO = rf"(?:\*\*)?(?P<name>{NAME})(?:\*\*)?"
_SAID = rf"\s?{AFTER_NAME}(?P<text>.*)"
_CHAT = [
    re.compile(rf"{_STAMP}\s+From\s+{_WHO}(?:\s+[Tt]o\s+[^:]+?)?{_SAID}"),
    re.compile(rf"{_STAMP} *\t *{_WHO}: *(?:\t|$)(?P<text>.*)"),
]
_INLINE = [
    *_CHAT,
    re.compile(rf"{_STAMP}\s*(?:[-–]\s+)?{_WHO}{_SAID}"),
    re.compile(rf"{_WHO}\s+{_STAMP}{_SAID}"),
    re.compile(rf"{_WHO}:\s*(?=[\[(]){_STAMP}\s*(?P<text>.*)"),
    re.compile(rf"(?:\d+[.)]?\s+)?{_WHO}{_SAID}"),
    re.compile(rf"(?:{_STAMP}\t)?{_WHO}\t+(?P<text>.*)"),
]
_HEADINGS = [
    re.compile(rf"\[(?P<name>[^\]]+)(?P<sure>\])\s+{_STAMP}$"),
    re.compile(rf"{_WHO}(?:(?P<sure>\s\s|\t)\s*|\s(?:[-–|]\s)?){_STAMP}$"),
    re.compile(rf"{_STAMP}\s+{_WHO}$"),
]
_TIMED = re.compile(rf"(?=[\[(]|\S+$|\d+:\d\d:\d\d){_STAMP}(?:\s+|$)(?P<text>.*)")
_NOT_TALK = re.compile(
    r"Transcribed by https?://otter\.ai|.{1,80} (?:started|stopped) transcription"
    r"|.{1,80} (?:joined|left) the meeting|[-=_*]{3,}"
)
_MAX_TITLE_LINES = 30


def is_chat(text: str) -> bool:
    """Whether these are typed messages, which never continue one another."""
    return bool(_first_matches(_CHAT, [line.strip() for line in text.split("\n", 10)[:10]]))


def read_plain(source: Source, text: str) -> list[Utterance]:
    lines = [line.strip() for line in text.split("\n")]
    lines = ["" if _NOT_TALK.fullmatch(line) else line for line in lines]
    chat = is_chat(text)
    inline = _find_inline(lines, chat)
    headings = _find_headings(lines)
    # Talk under headings may quote "Name: text", and a title above such lines may hold a time.
    weight = 3 if headings and min(headings) < min(inline, default=0) else 1
    openers = headings if weight * len(headings) > len(inline) else inline
    first_turn = min(openers, default=0)
    turns: list[tuple[Utterance, list[str]]] = []
    title: list[str] = []
    time = None
    for index, line in enumerate(lines):
        under_heading = openers is headings and index - 1 in headings
        opener = openers.get(index) or (not under_heading and _TIMED.match(line))
        parts = opener.groupdict() if opener else {"text": line}
        said = parts.get("text") or ""
        time = parse_time(parts["time"]) if parts.get("time") else time
        if not said and index not in openers:
            continue
        if index < first_turn < _MAX_TITLE_LINES and time is None and _is_title(line):
            title.append(line)
        elif index in openers or time is not None or not turns or not openers:
            # Under headings, a time with no name is someone the recogniser could not tell.
            above = turns[-1][0].speaker if turns and (said != line or openers is inline) else None
            speaker = clean_name(parts.get("name") or "") or above
            end = parse_time(parts.get("end"))
            turns.append((Utterance("", speaker, time, end, line=index + 1), [said]))
            time = None
        else:
            turns[-1][1].append(("\n" if chat or not lines[index - 1] else " ") + said)
    if title:
        source.note(f"skipped {len(title)} title line(s), starting with {title[0][:60]!r}")
    for turn, pieces in turns:
        turn.text = re.sub(r"[^\S\n]+", " ", "".join(pieces)).strip()
    return [turn for turn, _ in turns if turn.text]


def _first_matches(patterns: list[re.Pattern[str]], lines: list[str]) -> dict[int, re.Match[str]]:
    found = (next(filter(None, (p.match(line) for p in patterns)), None) for line in lines)
    return {index: match for index, match in enumerate(found) if match}


def _find_inline(lines: list[str], chat: bool) -> dict[int, re.Match[str]]:
    """The lines that open with a speaker's name."""
    if chat:
        return _first_matches(_CHAT, lines)
    matches = _first_matches(_INLINE, lines)
    prefixes = [matches[i]["name"] if i in matches else None for i, x in enumerate(lines) if x]
    names = choose_names(prefixes)
    return {index: match for index, match in matches.items() if match["name"] in names}


def _find_headings(lines: list[str]) -> dict[int, re.Match[str]]:
    """The lines that hold just a speaker and a time."""
    matches = _first_matches(_HEADINGS, lines)
    # Brackets or a wide gap are sure signs. Beside those, "Monday 7:52" is something said.
    sure = {index: match for index, match in matches.items() if match.groupdict().get("sure")}
    likely = {
        index: match
        for index, match in matches.items()
        if is_name(match["name"]) and not re.search(r"[.,]$|\d{4}|^\d", match["name"])
        if index in sure or index - 1 not in matches
    }
    found = sure if len(sure) * 2 >= len(likely) else likely | sure
    layouts = Counter(match.re for match in found.values())
    return {
        i: match for i, match in found.items() if match.re is max(layouts, key=layouts.__getitem__)
    }


def _is_title(line: str) -> bool:
    if line.partition(":")[0].strip("*# ").lower() in LABELS:
        return True
    return (
        line.count(" ") < 15 and not line[0].islower() and not line.endswith((".", "?", "!", "…"))
    )
