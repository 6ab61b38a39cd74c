"""Plain text: `Name: text`, Otter, Teams, Zoom captions and chat, or lines with no speaker."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from string import digits

from ..conversation import Utterance
from .headers import count_comments
from .names import AFTER_NAME, LABELS, NAME, choose_names, clean_name, is_name
from .source import Source
from .times import CLOCK, parse_time

_DATE = r"(?:\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}(?:,?\s+|T)|(?:Today|Yesterday) at )"
_STAMP = rf"[\[(]?{_DATE}?(?P<time>{CLOCK})Z?(?:\s?[-–]\s?(?P<end>{CLOCK}))?[\])]?"
_WHO = rf"(?:\*\*)?(?P<name>{NAME})(?:\*\*)?"
_SAID = rf"\s?{AFTER_NAME}(?P<text>.*)"
_CHAT = [
    re.compile(rf"{_STAMP}\s+From\s+{_WHO}(?:\s+[Tt]o\s+[^:]+?)?{_SAID}"),
    re.compile(rf"{_STAMP} *\t *{_WHO}: *(?:\t|$)(?P<text>.*)"),
    re.compile(rf"(?=\[?{_DATE}){_STAMP}\s+(?:[-–] )?(?:~ )?{_WHO}{_SAID}"),
    re.compile(rf"{_STAMP}\s+<[ @+]?(?P<name>[^<>\s]+)>\s(?P<text>.*)"),
]
_INLINE = [
    *_CHAT,
    re.compile(rf"{_STAMP}\s*(?:[-–]\s+)?{_WHO}{_SAID}"),
    re.compile(rf"{_WHO}\s+{_STAMP}{_SAID}"),
    re.compile(rf"(?!{CLOCK}){_WHO}:\s*(?=[\[(]|[\d:.]+\t){_STAMP}\s*(?P<text>.*)"),
    re.compile(rf"(?:\d+[.)]?\s+)?{_WHO}{_SAID}"),
    re.compile(rf"(?:{_STAMP}\t)?{_WHO}\t+(?P<text>.*)"),
]
# Any talk may have a line like these, so they count only where they are the file's layout.
_WITHOUT_COLON = [
    re.compile(r"\[(?P<name>[^\]]{1,60})\]\s+(?P<text>.+)"),
    re.compile(rf"{_WHO} [-–—] (?P<text>.+)"),
    re.compile(rf"{_WHO}\s+(?=[\[(]|\d+:\d\d:\d\d){_STAMP}\s+(?P<text>.+)"),
    re.compile(r"(?P<name>\w[\w .'-]{0,40}\w)$"),
]
_HEADINGS = [
    re.compile(rf"\[(?P<name>[^\]]+)(?P<sure>\])\s+{_STAMP}$"),
    re.compile(rf"{_WHO}(?:(?P<sure>\s\s|\t| — )\s*|\s(?:[-–|]\s)?){_STAMP}$"),
    re.compile(rf"{_STAMP}\s+(?![AaPp][Mm]$){_WHO}$"),
]
_TIMED = re.compile(rf"(?=[\[(]|\S+(?:$|\t)|\d+:\d\d:\d\d){_STAMP}(?:\s+|$)(?P<text>.*)")
_NOT_TALK = re.compile(
    r"Transcribed by https?://otter\.ai|.{1,80} (?:started|stopped) transcription"
    r"|.{1,80} (?:joined|left) the meeting|[-=_*]{3,}|`{3}\w*|Meeting ended after [\d:]+\W*"
    r"|This editable transcript was computer generated.*"
)
_CHAT_NOTICE = re.compile(
    rf"{_DATE}{CLOCK} [-–] .*|<Media omitted>|(?:image|video|audio|sticker|GIF) omitted"
    r"|Reacted to .+ with \S+|Removed a \S+ reaction from .+|Replying to [\"“].*[\"”]"
    r"|Messages and calls are end-to-end encrypted.*|This message was deleted\.?"
)
_TIME_MARK = re.compile(r" (?:#\d\d:\d\d:\d\d-\d#|\[\d\d?:\d\d:\d\d(?:\.\d+)?\])")
_RUN_IN = re.compile(r"(?<=[.?!]) (\w+(?: \w+)?): (?=\S)")
_LINE_NUMBER = re.compile(r"(\d{1,5})(?:\s+|$)")
_LISTS = ("attendees", "participants", "speakers", "keywords", "summary keywords", "audio file")
_MAX_TITLE_LINES = 30


def is_chat(text: str) -> bool:
    """Whether these are typed messages, which never continue one another."""
    return len(_first_matches(_CHAT, [line.strip() for line in text.split("\n", 50)[:50]])) > 1


def read_plain(source: Source, text: str) -> list[Utterance]:
    lines = _without_comments(source, [line.strip() for line in text.split("\n")])
    lines = _without_line_numbers(lines)
    lines = ["" if _NOT_TALK.fullmatch(line) else line for line in lines]
    if any(re.match(r"Q(?:\.\s|\s\s)(?!\w+:)", line) for line in lines):
        lines = [re.sub(r"^([QA])(?:\.\s|\s\s)", r"\1: ", line) for line in lines]
    _join_times_to_names(lines)
    chat = is_chat(text)
    inline = _find_inline(lines, chat)
    headings = _find_headings(lines)
    # Talk under headings may quote "Name: text", and a title above such lines may hold a time.
    weight = 3 if headings and min(headings) < min(inline, default=0) else 1
    openers = headings if weight * len(headings) > len(inline) else inline
    first_turn = min(openers, default=0)
    turns: list[tuple[Utterance, list[str]]] = []
    title: list[str] = []
    time, notices = None, 0
    for index, line in enumerate(lines):
        under_heading = openers is headings and index - 1 in headings
        wrapped = openers is inline and inline and index and lines[index - 1][-1:].isalpha()
        is_said = under_heading or ((wrapped or chat) and re.fullmatch(r"\d\d?:\d\d", line))
        opener = openers.get(index) or (not is_said and _TIMED.match(line))
        parts = opener.groupdict() if opener else {"text": line}
        said = parts.get("text") or ""
        if chat and _CHAT_NOTICE.fullmatch(said.strip()):
            said, notices = "", notices + 1
        time = parse_time(parts["time"]) if parts.get("time") else time
        if not said and index not in openers:
            continue
        is_title = _is_title(line) or (title and title[-1].lower().rstrip(":") in _LISTS)
        if index < first_turn < _MAX_TITLE_LINES and time is None and is_title:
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
    if notices:
        source.note(f"skipped {notices} notice(s) of the chat program, such as reactions")
    for turn, pieces in turns:
        turn.text = re.sub(r"[^\S\n]+", " ", _TIME_MARK.sub("", "".join(pieces))).strip()
    spoken = [turn for turn, _ in turns if turn.text]
    return _split_run_in_turns(spoken) if inline and openers is inline and not chat else spoken


def _split_run_in_turns(turns: list[Utterance]) -> list[Utterance]:
    """Text that has lost its line breaks names most of its speakers after a full stop."""
    within = [name for turn in turns for name in _RUN_IN.findall(turn.text) if is_name(name)]
    if len(within) <= len(turns):
        return turns
    counts = Counter([*within, *(turn.speaker for turn in turns)])
    pieces = []
    for turn in turns:
        first, *rest = _RUN_IN.split(turn.text)
        parts = [(turn.speaker, [first])]
        for name, text in zip(rest[::2], rest[1::2], strict=True):
            if counts[name] > 1:
                parts.append((name, [text]))
            else:
                parts[-1][1].append(f"{name}: {text}")
        pieces += [replace(turn, speaker=name, text=" ".join(texts)) for name, texts in parts]
    return pieces


def _without_comments(source: Source, lines: list[str]) -> list[str]:
    count = count_comments(lines)
    if comments := list(filter(None, lines[:count])):
        source.note(f"skipped {len(comments)} comment line(s), starting with {comments[0][:60]!r}")
    return [""] * count + lines[count:]


def _without_line_numbers(lines: list[str]) -> list[str]:
    """Courts and researchers number every line, and pages too."""
    found = [(i, int(m[1])) for i, line in enumerate(lines) if (m := _LINE_NUMBER.match(line))]
    steps = [(i, j) for (i, a), (j, b) in pairwise(found) if b == a + 1]
    # Speakers 1 and 2 also count up, but not far.
    counts_far = len({number for _, number in found}) > min(9, len(steps))
    if len(steps) < max(2, sum(map(bool, lines)) / 2) or not counts_far:
        return lines
    numbered = {i for step in steps for i in step} | {i for i, _ in found if lines[i].isdigit()}
    return [line.lstrip(digits).lstrip() if i in numbered else line for i, line in enumerate(lines)]


def _join_times_to_names(lines: list[str]) -> None:
    """Slack and some recognisers put the time on a line of its own, under the name."""
    times = [i for i, line in enumerate(lines) if i and re.fullmatch(_STAMP, line)]
    named = [i for i in times if is_name(lines[i - 1]) and lines[i - 1][-1].isalnum()]
    if len(named) * 2 > len(times) > 1 and not any(":" in lines[i - 1] for i in named):
        for index in named:
            lines[index - 1 : index + 1] = "", f"{lines[index - 1]}  {lines[index]}"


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
    found = {index: match for index, match in matches.items() if match["name"] in names}
    if sum(match["text"][:1].isupper() for match in found.values()) * 2 > len(found):
        # Wrapped text may put "John: leave it" at the start of a line.
        counts = Counter(prefixes)
        for index, match in list(found.items())[1:]:
            runs_on = index and lines[index - 1][-1:].islower() and match["text"][:1].islower()
            if runs_on and counts[match["name"]] == 1:
                del found[index]
    if len(found) * 4 >= len(prefixes):
        return found
    return max([found, *(_find_layout(pattern, lines) for pattern in _WITHOUT_COLON)], key=len)


def _find_layout(pattern: re.Pattern[str], lines: list[str]) -> dict[int, re.Match[str]]:
    """The lines with a name, if they are a good part of the file and two speakers come back."""
    filled = [index for index, line in enumerate(lines) if line]
    found: dict[int, re.Match[str]] = {}
    alone = "text" not in pattern.groupindex
    for above, index, below in zip([-1, *filled], filled, [*filled[1:], None], strict=False):
        if (match := pattern.match(lines[index])) and is_name(match["name"]):
            opens_talk = below and above not in found and re.search("[.?!]", lines[below])
            if opens_talk or not alone:
                found[index] = match
    returning = sum(n > 1 for n in Counter(match["name"] for match in found.values()).values())
    return found if returning > 1 and len(found) * 4 >= len(filled) else {}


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
