"""JSON and JSON Lines as a series of records."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice, zip_longest
from typing import Any

import orjson

from ..errors import InputError
from .formats import failing_as_input_error
from .recognisers import reader_for
from .source import NotATranscript, Source

_TURNS = (
    *("messages", "conversations", "conversation", "utterances", "turns", "dialogue", "dialog"),
    *("transcript", "segments", "chat", "contents"),
)
_IDS = ("conversation_id", "dialogue_id", "dialog_id", "id")


class Records:
    """Iterating gives `(line, record)`: each line of JSON Lines, or each item of an array."""

    def __init__(self, source: Source, parsed: Iterable[tuple[int, Any]] | None = None) -> None:
        """`parsed` stands in for the JSON, as Parquet can hold the same nested records."""
        self.source, self._parsed = source, parsed

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        if self._parsed is not None:
            return iter(self._parsed)
        return self._lines() if self._is_lines else enumerate(self._items, 1)

    @cached_property
    def first(self) -> Any:
        return next((record for _, record in self), None)

    def with_ids(self) -> Iterator[tuple[int, Any, str]]:
        """For records that are whole conversations: the id of each, unique in the file."""
        alone = len(list(islice(self, 2))) == 1
        seen: set[str] = set()
        for line, record in self:
            given = (record.get(key) for key in _IDS) if isinstance(record, dict) else ()
            own = next((str(name) for name in given if name not in (None, "")), None)
            name = own or self.source.stem
            if name in seen or not (own or alone):
                name = f"{name}-{line}"
            if own:
                seen.add(name)
            yield line, record, name

    def rows(self, only: str | None = None) -> Iterator[tuple[int, dict[str, Any]]]:
        """The records as a table. Turns nested in conversations become its rows."""
        if not isinstance(self.first, dict | list | None):
            raise NotATranscript(self.source.name, "holds no objects")
        rows: Any = self._nested_rows() if find_turns(self.first) else self
        for line, row in rows:
            if type(row) is not dict:
                raise InputError(self.source.name, "expected an object with named fields", line)
            yield line, row

    def _nested_rows(self) -> Iterator[tuple[int, Any]]:
        for line, record, name in self.with_ids():
            shared = {"conversation_id": name}
            if isinstance(record, dict) and "topic" in record:
                shared["topic"] = record["topic"]
            for turn in self.turns(line, record):
                yield line, shared | turn

    def turns(self, line: int, record: Any) -> list[dict[str, Any]]:
        turns = find_turns(record)
        if turns is None or not all(isinstance(turn, dict) for turn in turns):
            raise InputError(self.source.name, "expected a list of messages, as above", line)
        return turns

    @cached_property
    def _is_lines(self) -> bool:
        with self.source.open() as file:
            filled = (line for line in iter(lambda: file.readline(2**24), "") if line.strip())
            first, second = next(filled, "").strip(), next(filled, None)
        return second is not None and first.endswith(("}", "]")) and first[0] in "{["

    def _lines(self) -> Iterator[tuple[int, Any]]:
        with failing_as_input_error(self.source), self.source.open() as file:
            for line, text in enumerate(file, 1):
                if text := text.rstrip():
                    yield line, self._parse(text, line)

    @cached_property
    def _items(self) -> list[Any]:
        return _as_items(self._parse(self.source.text().rstrip() or "[]", 1))

    def _parse(self, text: str, line: int) -> Any:
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(text)
        # Python programs write NaN, and chat logs hold halves of emoji. Neither is valid JSON.
        try:
            value = json.loads(text.lstrip("\ufeff"), parse_constant=lambda _: None, strict=False)
            return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        except json.JSONDecodeError as error:
            cause = f"not JSON: {error.msg}"
            if text[error.pos : error.pos + 1] == "'":
                cause += "; it looks like printed Python, so write it with json.dumps"
            raise InputError(self.source.name, cause, line + error.lineno - 1) from None
        except (RecursionError, ValueError):
            raise InputError(self.source.name, "nested too deeply or too long", line) from None


def _is_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def find_turns(record: Any) -> list[Any] | None:
    """The turns of a record that is a whole conversation."""
    values = [record.get(key) for key in _TURNS] if isinstance(record, dict) else [record]
    for turns in values:
        if _is_objects(turns):
            return turns
        if turns and isinstance(turns, list) and isinstance(turns[0], str) and turns is not record:
            # Bare texts, with their speakers and acts in other lists of the same length.
            lists = {
                k: v for k, v in record.items() if isinstance(v, list) and len(v) == len(turns)
            }
            return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    return [] if [] in values else None


def _as_items(document: Any) -> list[Any]:
    """The records in a document, under a wrapper or in one of the layouts that pandas writes."""
    if _is_objects(document) and document[0].keys() >= {"word", "start", "end"}:
        return [{"words": document}]
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if reader_for(document) or ((turns := find_turns(document)) and not find_turns(turns[0])):
        return [document]
    if "columns" in document and isinstance(document.get("data"), list):
        return [dict(zip(document["columns"], row, strict=False)) for row in document["data"]]
    values = list(document.values())
    for key in (*_TURNS, "data", "rows", "records", "items", "results"):
        if _is_objects(document.get(key)):
            return document[key]
    if len(values) == 1 and _is_objects(values[0]):
        return values[0]
    if values and all(find_turns(value) for value in values):
        return [
            {"id": name} | (value if isinstance(value, dict) else {"turns": value})
            for name, value in document.items()
        ]
    if values and all(isinstance(v, dict) and "0" in v for v in values):
        values = [list(column.values()) for column in values]
    if values and all(isinstance(column, list) for column in values):
        return [dict(zip(document, row, strict=True)) for row in zip_longest(*values)]
    return [document]
