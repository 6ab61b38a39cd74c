"""Chat logs: `messages` with `role` and `content`, and ShareGPT's `from` and `value`."""

# ruff: noqa: SIM905
import re
from collections.abc import Iterator
from itertools import compress, islice, pairwise
from typing import Any

from ..conversation import Conversation, Utterance
from .columns import find_columns, is_act_header
from .prompts import CHAT_ROLES, NOT_TALK
from .records import Records, find_turns
from .source import Source, visible
from .table import Row, Table
from .tables import cell_text, table_conversations

_TEXT_PARTS = (None, "text", "input_text", "output_text", "refusal")
_MESSAGE_KEYS = frozenset("role from content value name tool_calls tool_call_id refusal".split())


def _is_message(turn: Any) -> bool:
    return isinstance(turn, dict) and bool(
        turn.keys() & {"role", "from"} and turn.keys() & {"content", "value", "parts"}
    )


def is_chat_log(records: Records) -> bool:
    top = [record for _, record in islice(records, 20)]
    if turns := next(filter(None, map(find_turns, top)), None):
        return _is_message(turns[0]) and not any(map(is_act_header, turns[0]))
    return any(map(_is_message, top)) and all(
        isinstance(turn, dict) and turn.keys() <= _MESSAGE_KEYS for turn in top
    )


def holds_messages(table: Table) -> bool:
    """Whether the rows are a chat with a model, though they have fields of their own."""
    roles = {_role(row).lower() for row in table.sample if _is_message(row)}
    return bool(roles & CHAT_ROLES) and find_columns(table).text in ("content", None)


def read_message_table(source: Source, table: Table, **given: Any) -> Iterator[Conversation]:
    """The table reader finds conversations, times and codes. The messages say who said what."""

    def with_text(only: str | None) -> Iterator[tuple[int, Row]]:
        for line, row in table:
            if (text := _said(row)) or _role(row):
                yield line, row | {"content": text}

    rows = Table(with_text)
    role_at = "role" if "role" in rows.headers else "from"
    name_at = given["speaker"] or find_columns(rows).speaker or role_at
    given |= {"text": "content", "speaker": given["speaker"] or role_at}
    for conversation in table_conversations(source, [rows], **given):
        messages = [said.columns or {} for said in conversation.utterances]
        for said, message in zip(conversation.utterances, messages, strict=True):
            if given["speaker"] == role_at:
                name = message.get(name_at) if name_at != role_at else None
                said.speaker, said.role = _speaker_and_role(message, name)
        pairs = zip(conversation.utterances, _are_talk(messages), strict=True)
        conversation.utterances = [said for said, is_talk in pairs if is_talk or said.act]
        yield conversation


def read_chats(records: Records) -> Iterator[Conversation]:
    if isinstance(records.first, dict) and _role(records.first) and not find_turns(records.first):
        yield Conversation(records.source.stem, _read_messages(list(records.rows())))
        return
    for line, record, name in records.with_ids():
        yield Conversation(name, _read_messages([(line, t) for t in records.turns(line, record)]))


def _role(message: dict[str, Any]) -> str:
    return str(message.get("role", message.get("from")) or "")


def _speaker_and_role(message: dict[str, Any], name: Any) -> tuple[str | None, str | None]:
    role = _role(message) or None
    return (cell_text(name), role) if cell_text(name) else (role, None)


def _are_talk(messages: list[dict[str, Any]]) -> list[bool]:
    roles = [_role(message).lower() for message in messages]
    # In task-oriented dialogues, "system" is the one who answers.
    answers = set(roles) == {"user", "system"} and ("user", "system") in pairwise(roles)
    return [answers or role not in NOT_TALK for role in roles]


def _read_messages(messages: list[tuple[int, dict[str, Any]]]) -> list[Utterance]:
    utterances = []
    for line, message in compress(messages, _are_talk([message for _, message in messages])):
        if text := _said(message):
            speaker, role = _speaker_and_role(message, message.get("name"))
            utterances.append(Utterance(text, speaker, role=role, line=line))
    return utterances


def _said(message: dict[str, Any]) -> str:
    text = visible(_text_of(message)).lstrip()
    if text.startswith("<think>"):
        text = text.partition("</think>")[2]
    # The lines of a code block are not utterances of their own.
    return re.sub(r"(?s)```.*?```", lambda code: " ".join(code[0].split()), text).strip()


def _text_of(part: Any) -> str:
    if isinstance(part, list):
        return "\n".join(filter(None, map(_text_of, part)))
    if not isinstance(part, dict):
        return "" if part is None else str(part)
    if not _is_message(part) and (part.get("type") not in _TEXT_PARTS or part.get("thought")):
        return ""
    keys = ("content", "text", "value", "parts", "refusal")
    return _text_of(next((part[key] for key in keys if part.get(key) is not None), None))
