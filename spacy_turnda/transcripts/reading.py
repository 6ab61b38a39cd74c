"""`read_conversations`: hand each file to the reader of its format."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from ..conversation import Conversation, Utterance
from ..errors import InputError, Note
from .columns import header_test, is_text_header
from .finding import Sources, as_paths, find_transcripts
from .formats import detect_format, failing_as_input_error
from .frames import FRAME_NAME, Frame, count_rows, frame_table, is_frame
from .headers import (
    KnownHeader,
    count_comments,
    has_cells_after_the_talk,
    in_chat_order,
    timed_header,
)
from .rows import grid_table, read_tables
from .source import NotATranscript, Source
from .table import Table
from .utterances import number_turns, rejoin_and_split, split_turns

Cut = Callable[[Sequence[Utterance]], list[Utterance]]

_SPEAKER_CELL = re.compile(r'(?:"?[\d:.]+"?[,;\t])?"?[^\W\d][\w .]{0,40}:?(?:"?[,;]\S|"\t")')


def read_conversations(
    source: Sources | Frame,
    *,
    text_column: str | None = None,
    speaker_column: str | None = None,
    conversation_column: str | None = None,
    act_column: str | Sequence[str] | None = None,
    split: bool | None = None,
    on_error: Callable[[InputError], object] | None = None,
    on_note: Note | None = None,
) -> Iterator[Conversation]:
    """Read a file, a folder, "-" for standard input, a list of those, or a data frame, lazily.

    The column names are needed only where a table's headers are unusual. By default cues and chat
    turns are rejoined and split into utterances, and table rows stay as they are. `split=True`
    also splits the rows that are not coded, and `split=False` leaves everything as it was read.

    A bad file raises `InputError`, or is passed to `on_error` while the rest go on.
    `on_note` hears what the user should know, such as a file that was skipped.
    """
    acts = [act_column] if isinstance(act_column, str) else list(act_column or ())
    named = [] if is_frame(source) else as_paths(source)
    reader = _Reader(
        {"text": text_column, "speaker": speaker_column, "conversation": conversation_column}
        | {"acts": acts},
        header_test(text_column, speaker_column, conversation_column, *acts),
        split,
        dict.fromkeys(find_transcripts(named, on_note)),
    )
    if is_frame(source):
        frame = Source(Path(), FRAME_NAME, on_note)
        yield from _checked(frame, reader.read_records(frame, frame_table(source)))
    named_files = set(named)
    for path in list(reader.unread):
        if path not in reader.unread:
            continue
        del reader.unread[path]
        try:
            with _opened(path, on_note) as file:
                yield from _checked(file, reader.read(file))
        except InputError as error:
            if isinstance(error, NotATranscript) and path not in named_files:
                if on_note:
                    on_note(f"{error.file}: skipped, as it {error.cause}")
            elif on_error:
                on_error(error)
            else:
                raise


def read_row_by_row(frame: Frame, **columns: Any) -> list[Conversation]:
    """A data frame's conversations, with an utterance for every row, and in the rows' order."""
    talks = list(read_conversations(frame, split=False, **columns))
    last_row = 0
    for talk in talks:
        said, talk.utterances = talk.utterances, []
        for utterance in said:
            row = utterance.line or last_row
            if row < last_row:
                cause = (
                    "its conversations are interleaved or out of order, so Docs would not match "
                    "its rows. Sort it by conversation, or use read_conversations"
                )
                raise InputError(FRAME_NAME, cause, row)
            talk.utterances += [*(Utterance("") for _ in range(last_row + 1, row)), utterance]
            last_row = row
    talks[-1].utterances += (Utterance("") for _ in range(last_row, count_rows(frame)))
    return talks


@contextmanager
def _opened(path: Path, on_note: Note | None) -> Iterator[Source]:
    is_stdin = str(path) == "-"
    source = Source(path, "stdin" if is_stdin else str(path), on_note)
    with failing_as_input_error(source):
        if not is_stdin and os.path.isfile(path):
            yield source
            return
        from shutil import copyfileobj
        from tempfile import TemporaryDirectory

        # A pipe can be read only once, and tables are read twice.
        with TemporaryDirectory() as folder:
            source.path = Path(folder, "input")
            opened = nullcontext(sys.stdin.buffer) if is_stdin else path.open("rb")
            with opened as pipe, source.path.open("wb") as copy:
                copyfileobj(pipe, copy)
            yield source


def _checked(source: Source, conversations: Iterator[Conversation]) -> Iterator[Conversation]:
    has_talk = has_speakers = False
    for conversation in conversations:
        if conversation.utterances:
            conversation.file = source.name
            number_turns(conversation.utterances)
            has_talk = True
            has_speakers = has_speakers or any(u.speaker for u in conversation.utterances)
            yield conversation
    if not has_talk:
        raise NotATranscript(source.name, "holds no talk")
    if not has_speakers:
        source.note("speakers are missing, so labels cannot draw on who is talking")


@dataclass
class _Reader:
    columns: dict[str, Any]
    known_header: KnownHeader
    split: bool | None
    unread: dict[Path, None]

    def read(self, source: Source) -> Iterator[Conversation]:
        """Each format's module is imported only when a file needs it."""
        match detect_format(source):
            case "text" if not self._is_table(source.head):
                yield self._text(source, source.text())
            case "word":
                from .word import read_word

                text, grids = read_word(source)
                if grids := [g for g in grids if self._is_header(g[0])]:
                    # A long table is often broken into several, each with the header again.
                    cells = [row for grid in grids for row in grid]
                    yield from self._tables(source, [grid_table(source, cells, self.known_header)])
                else:
                    yield self._text(source, text)
            case "json":
                yield from self.read_records(source)
            case "parquet":
                yield from self.read_records(source, read_tables(source)[0])
            case "talkbank":
                from .talkbank import read_talkbank

                yield Conversation(source.stem, read_talkbank(source))
            case "elan":
                from .elan import read_elan

                yield self._cut(Conversation(source.stem, read_elan(source)), split_turns)
            case "praat":
                from .praat import read_praat

                yield self._cut(read_praat(source, self.unread), rejoin_and_split)
            case _:
                yield from self._tables(source, read_tables(source, self.known_header))

    def _is_table(self, text: str) -> bool:
        """Whether text with no telling suffix is a table."""
        lines = list(filter(None, text.split("\n", 11)[:11]))
        rows = lines[count_comments(lines) :]
        if len(rows) > 2 and (
            all(map(_SPEAKER_CELL.match, rows)) or has_cells_after_the_talk(rows)
        ):
            return True
        if any("speaker" in timed_header(text, mark) for mark in ",;|"):
            return True
        return text.partition("\n")[0].lower() in ("text", "utterance", "sentence") or any(
            self._is_header(line.split(mark))
            for line, below in pairwise(lines)
            for mark in ",;|\t"
            if ": " not in line and (mark in below or line == lines[0])
        )

    def _is_header(self, cells: list[str]) -> bool:
        cells = [cell.strip('" ') for cell in cells]
        known = [cell for cell in cells if self.known_header(cell) and cell[-1] not in ".?!"]
        return self.columns["text"] in cells or (len(known) > 1 and any(map(is_text_header, known)))

    def _cut(self, conversation: Conversation, cut: Cut) -> Conversation:
        if self.split is not False:
            conversation.utterances = cut(conversation.utterances)
        return conversation

    def _text(self, source: Source, text: str) -> Conversation:
        from .cues import has_cues, read_cues

        if has_cues(text):
            cues, changes = read_cues(source, text)
            rejoin = partial(rejoin_and_split, changes=changes)
            return self._cut(Conversation(source.stem, cues), rejoin)
        from .plain import is_chat, read_plain

        text = in_chat_order(source, text)
        cut = split_turns if is_chat(text) else rejoin_and_split
        return self._cut(Conversation(source.stem, read_plain(source, text)), cut)

    def _tables(self, source: Source, tables: list[Table]) -> Iterator[Conversation]:
        from .prompts import without_prompts
        from .tables import table_conversations

        conversations = table_conversations(source, tables, **self.columns)
        for conversation in without_prompts(source, conversations):
            yield self._cut(conversation, split_turns) if self.split else conversation

    def read_records(self, source: Source, table: Table | None = None) -> Iterator[Conversation]:
        from .chats import holds_messages, is_chat_log, read_chats, read_message_table
        from .recognisers import read_recognised, reader_for
        from .records import Records, find_turns

        records = Records(source, table)
        rows = table if table and not find_turns(records.first) else Table(records.rows)
        if reader_for(records.first):
            for conversation in read_recognised(
                source, records.with_ids(), self.split is not False
            ):
                yield self._cut(conversation, rejoin_and_split)
        elif is_chat_log(records) and not self.columns["text"]:
            for conversation in read_chats(records):
                yield self._cut(conversation, split_turns)
        elif holds_messages(rows) and not self.columns["text"]:
            for conversation in read_message_table(source, rows, **self.columns):
                is_coded = not self.split and any(said.act for said in conversation.utterances)
                yield conversation if is_coded else self._cut(conversation, split_turns)
        else:
            yield from self._tables(source, [rows])
