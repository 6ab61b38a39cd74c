"""Chat logs: `messages` with `role` and `content`, and ShareGPT's `from` and `value`."""

# ruff: noqa: SIM905
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

from ..conversation import Conversation, Utterance
from .columns import is_act_header
from .records import Records, find_turns
from .source import visible

_NOT_TALK = frozenset(
    "system developer tool function function_call function_response tool_call tool_response"
    " observation ipython reasoning".split()
)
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
    # Messages with columns of their own are a table.
    return bool(top) and all(_is_message(turn) and turn.keys() <= _MESSAGE_KEYS for turn in top)


def read_chats(records: Records) -> Iterator[Conversation]:
    if _is_message(records.first):
        yield Conversation(records.source.stem, _read_messages(list(records.rows())))
        return
    for line, record, name in records.with_ids():
        yield Conversation(name, _read_messages([(line, t) for t in records.turns(line, record)]))


def _role(message: dict[str, Any]) -> str:
    return str(message.get("role", message.get("from")) or "")


def _read_messages(messages: list[tuple[int, dict[str, Any]]]) -> list[Utterance]:
    roles = [_role(message).lower() for _, message in messages]
    # In task-oriented dialogues, "system" is the one who answers.
    answers = set(roles) == {"user", "system"} and ("user", "system") in pairwise(roles)
    said = (
        _read_message(message, line)
        for (line, message), role in zip(messages, roles, strict=True)
        if answers or role not in _NOT_TALK
    )
    return list(filter(None, said))


def _read_message(message: dict[str, Any], line: int) -> Utterance | None:
    role = _role(message) or None
    text = visible(_text_of(message)).lstrip()
    if text.startswith("<think>"):
        text = text.partition("</think>")[2]
    # The lines of a code block are not utterances of their own.
    text = re.sub(r"(?s)```.*?```", lambda code: " ".join(code[0].split()), text)
    name = message.get("name")
    speaker, role = (str(name), role) if name else (role, None)
    return Utterance(text.strip(), speaker, role=role, line=line) if text.strip() else None


def _text_of(part: Any) -> str:
    if isinstance(part, list):
        return "\n".join(filter(None, map(_text_of, part)))
    if not isinstance(part, dict):
        return "" if part is None else str(part)
    if not _is_message(part) and (part.get("type") not in _TEXT_PARTS or part.get("thought")):
        return ""
    keys = ("content", "text", "value", "parts", "refusal")
    return _text_of(next((part[key] for key in keys if part.get(key) is not None), None))
