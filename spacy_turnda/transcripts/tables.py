"""Table rows as conversations, streamed."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from ..conversation import Conversation, Utterance
from ..errors import InputError, TurndaError
from .columns import Columns, find_columns, seconds_per_unit
from .names import carry_names, clean_name
from .source import NotATranscript, Source, visible
from .table import Row, Table
from .times import parse_time

_MAX_WAITING = 1000
"""How many conversations may wait, to keep file order, behind one whose last row comes late."""


def table_conversations(
    source: Source, tables: Sequence[Table], **given: Any
) -> Iterator[Conversation]:
    """`given` holds the arguments of `find_columns`."""
    tables = [table for table in tables if table.sample]
    found: list[tuple[Table, Columns]] = []
    failures: list[tuple[Table, InputError]] = []
    for table in tables:
        try:
            if not (columns := find_columns(table, **given)).text:
                cause = f"has no text column among {', '.join(table.headers[:12])}"
                advice = "name it with --text-column, or add a header row"
                failures.append((table, NotATranscript(source.name, f"{cause}; {advice}")))
            else:
                found.append((table, columns))
        except TurndaError as error:
            failures.append((table, InputError(source.name, str(error))))
    if failures and not found:
        raise failures[0][1]
    for table, failure in failures:
        source.note(f"skipped the sheet {table.sheet!r}, which {failure.cause}")
    for table, columns in found:
        for conversation in _group(source, table, columns):
            if len(found) > 1:
                name = conversation.id if columns.conversation else None
                conversation.id = f"{table.sheet}/{name}" if name else str(table.sheet)
            yield conversation


def cell_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, dict):  # As in {"speaker": {"id": 7, "name": "Ana"}}.
        return cell_text(cell.get("name") or cell.get("text") or cell.get("id"))
    if isinstance(cell, list):
        return " ".join(map(cell_text, cell))
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None or cell != cell else str(cell)


def _group(source: Source, table: Table, columns: Columns) -> Iterator[Conversation]:
    """A first pass finds each conversation's last row, so the second can let go of it there."""
    header = columns.conversation
    # In a table of labels from several files, an id is unique only beside its file.
    by_file = header == "conversation" and {"file", "index"} <= set(table.headers)

    def with_ids(only: str | None) -> Iterator[tuple[str, int, Row]]:
        name = source.stem
        for line, row in table.read(None if by_file else only):
            # An empty cell continues the conversation above it.
            name = (header and cell_text(row.get(header))) or name
            yield f"{row.get('file')}\0{name}" if by_file else name, line, row

    last_row = {key: n for n, (key, _, _) in enumerate(with_ids(header))} if header else {}
    ids = _distinct_ids(last_row) if by_file else {}
    faults: dict[str, list[int]] = {}
    to_utterance = _row_reader(columns, faults, _counts_milliseconds(table, columns))
    waiting: dict[str, Conversation] = {}

    def finish(key: str) -> Iterator[Conversation]:
        conversation = waiting.pop(key)
        last_row.pop(key, None)
        if conversation.utterances:
            conversation.utterances = _parents_first(conversation.utterances)
            if columns.speaker and carry_names(conversation.utterances, at_least=3):
                faults.setdefault("gave rows with no speaker to the speaker above", [0, 0])
            yield conversation

    current = None
    for number, (key, line, row) in enumerate(with_ids(None)):
        if key != current:
            if key not in waiting:
                topic = cell_text(row.get(columns.topic or "")) or None
                waiting[key] = Conversation(ids.get(key, key), topic=topic)
            current, utterances, last = key, waiting[key].utterances, last_row.get(key)
        if utterance := to_utterance(line, row):
            utterances.append(utterance)
        if number == last:
            if len(waiting) > _MAX_WAITING:
                yield from finish(key)
            while waiting and last_row[first := next(iter(waiting))] <= number:
                yield from finish(first)
    for key in list(waiting):
        yield from finish(key)
    for fault, (line, count) in faults.items():
        source.note(f"{fault} ({count:,}, the first on line {line})" if count else fault)


def _distinct_ids(keys: dict[str, int]) -> dict[str, str]:
    bare = {key: key.partition("\0")[2] for key in keys}
    unique = len(set(bare.values())) == len(bare)
    return bare if unique else {key: key.replace("\0", "/") for key in keys}


def _counts_milliseconds(table: Table, columns: Columns) -> bool:
    """Whisper's TSV does not name its unit, but nobody takes a minute over each word."""
    slow = []
    for row in table.sample:
        start, end, text = (
            cell_text(row.get(h or "")) for h in (columns.start, columns.end, columns.text)
        )
        if start.isdecimal() and end.isdecimal():
            slow.append(float(end) - float(start) > 60 * (text.count(" ") + 1))
    return sum(slow) * 2 > len(slow)


def _row_reader(
    columns: Columns, faults: dict[str, list[int]], milliseconds: bool
) -> Callable[[int, Row], Utterance | None]:
    text_at, speaker_at, role_at = columns.text or "", columns.speaker, columns.role
    acts_at, start_at, end_at = columns.acts, columns.start, columns.end
    start_unit, end_unit = (
        0.001 if milliseconds else seconds_per_unit(h) for h in (start_at, end_at)
    )
    name_of = lru_cache(4096)(clean_name)

    def count(fault: str, line: int) -> None:
        faults.setdefault(fault, [line, 0])[1] += 1

    def seconds(cell: object, unit: float, line: int) -> float | None:
        time = parse_time(cell) if cell != "" else None
        if time is None and cell != "" and cell_text(cell):
            count("left out times that could not be read", line)
        return time if unit == 1 or time is None else round(time * unit, 6)

    def to_utterance(line: int, row: Row) -> Utterance | None:
        text = cell_text(row.get(text_at))
        if not text.isprintable():
            text = visible(text).strip()
        utterance = Utterance(text, columns=row, line=line)
        for header in acts_at:
            if (act := cell_text(row.get(header))) and act != (other := utterance.act):
                earlier = (other,) if isinstance(other, str) else other
                utterance.act = (*earlier, act) if earlier else act
        if not text and utterance.act is None:
            count("skipped rows with no text", line)
            return None
        if speaker_at:
            utterance.speaker = name_of(cell_text(row.get(speaker_at)))
        if role_at:
            utterance.role = name_of(cell_text(row.get(role_at)))
        if start_at:
            utterance.start = seconds(row.get(start_at), start_unit, line)
        if end_at:
            utterance.end = seconds(row.get(end_at), end_unit, line)
        return utterance

    return to_utterance


def _parents_first(utterances: list[Utterance]) -> list[Utterance]:
    """ConvoKit stores some corpora backwards: put each reply after what it answers."""
    first = utterances[0].columns or {}
    header = "reply-to" if "reply-to" in first else "reply_to"
    if header not in first:
        return utterances
    rows = [utterance.columns or {} for utterance in utterances]
    place = {cell_text(row.get("id")): index for index, row in enumerate(rows) if "id" in row}
    order: dict[int, None] = {}
    for start in range(len(rows)):
        chain: dict[int, None] = {}
        index: int | None = start
        while index is not None and index not in order and index not in chain:
            chain[index] = None
            index = place.get(cell_text(rows[index].get(header)))
        order.update(dict.fromkeys(reversed(chain)))
    return [utterances[index] for index in order]
