"""Labelled conversations as a coloured table for a terminal."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath
from typing import TextIO

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from ..conversation import Conversation
from ..metrics import NO_ACT
from .palette import act_colours
from .speakers import speaker_figures

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_BOLD, _DIM = Style(bold=True), Style(dim=True)
_NAME_WIDTH = 20
_NO_SPEAKER = "(unnamed)"


def printable(text: str) -> str:
    """One line of text that cannot move the cursor, recolour or reorder a terminal."""
    return _CONTROLS.sub(" ", text)


def write_table(
    conversations: Iterable[Conversation],
    stream: TextIO,
    acts: Sequence[str],
    *,
    transcript: bool = True,
) -> None:
    """Print each conversation's utterances, unless `transcript` is off, and then its speakers."""
    # Lines are laid out here because rich's Table takes seconds over an hour of talk.
    console = Console(file=stream)
    width = console.width if stream.isatty() else 120
    styles = {act: Style(color=colour) for act, colour in act_colours(acts).items()}
    for conversation in conversations:
        file, name = conversation.file or conversation.id, conversation.id
        title = file if name in (file, PurePath(file).stem) else f"{file}: {name}"
        segments = [Segment(printable(title), _BOLD), Segment("\n\n")]
        if transcript:
            segments += _transcript(conversation, styles, width)
        segments += _speakers(conversation, width)
        console.print(Segments(segments), crop=False)
        stream.flush()


def _transcript(
    conversation: Conversation, styles: dict[str, Style], width: int
) -> Iterator[Segment]:
    utterances = conversation.utterances
    times = _column("time", [_clock(u.start) for u in utterances])
    names = _column("speaker", [u.speaker or "" for u in utterances], min(_NAME_WIDTH, width // 5))
    acts = _column("act", [u.predicted_act or NO_ACT for u in utterances])
    heading = f"{times[0]}{names[0]}  {acts[0]}conf  "
    yield Segment(f"{heading}text\n", _DIM)
    for utterance, time, name, act in zip(utterances, times[1:], names[1:], acts[1:], strict=True):
        style, confidence = styles.get(utterance.predicted_act or "", _DIM), utterance.confidence
        yield from [Segment(time, _DIM), Segment(name), Segment("■ ", style), Segment(act, _BOLD)]
        yield Segment(" " * 6 if confidence is None else f"{confidence:4.0%}  ", _DIM)
        yield _wrapped(utterance.text, len(heading), width)
    yield Segment.line()


def _speakers(conversation: Conversation, width: int) -> Iterator[Segment]:
    speakers = speaker_figures(conversation)
    columns = [
        _column("speaker", [s.speaker or _NO_SPEAKER for s in speakers], _NAME_WIDTH),
        _column("utterances", [f"{s.utterances:10,}" for s in speakers]),
        _column(" words", [f"{s.words:6,}" for s in speakers]),
        _column("share", [f"{s.word_share:5.0%}" for s in speakers]),
        _column("time", [_clock(s.seconds) for s in speakers]),
    ]
    heading, *lines = map("".join, zip(*columns, strict=True))
    yield Segment(f"{heading.rstrip()}\n", _DIM)
    for speaker, line in zip(speakers, lines, strict=True):
        yield Segment(f"{line.rstrip()}\n  ", _BOLD)
        # A no-break space keeps each count beside its act.
        mix = ", ".join(f"{count}\u00a0{act}" for act, count in speaker.acts.most_common())
        yield _wrapped(mix or NO_ACT, 2, width)
    yield Segment.line()


def _column(heading: str, cells: list[str], limit: int = 60) -> list[str]:
    """The heading and cells, padded to one width. A column with nothing in it takes no room."""
    if not any(cells):
        return [""] * (len(cells) + 1)
    cells = [heading, *map(printable, cells)]
    width = max(len(heading), min(limit, max(map(cell_len, cells))))
    return [
        (set_cell_size(c, width) if cell_len(c) <= width else _shortened(c, width)) + "  "
        for c in cells
    ]


def _shortened(name: str, width: int) -> str:
    """Cut from the middle: names such as `Participant 12` differ at the end."""
    return set_cell_size(name, width - 4) + "…" + set_cell_size(name[-3:], 3)


def _wrapped(text: str, indent: int, width: int) -> Segment:
    lines = textwrap.wrap(printable(text), max(width - indent, 20), break_on_hyphens=False)
    return Segment(("\n" + " " * indent).join(lines) + "\n")


def _clock(seconds: float | None) -> str:
    if seconds is None:
        return ""
    # Years' worth of seconds are a date: show its time of day.
    minutes, second = divmod(int(seconds % 86_400 if seconds > 1e8 else max(seconds, 0)), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute:02}:{second:02}"
