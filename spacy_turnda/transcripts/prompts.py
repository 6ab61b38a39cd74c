"""What is not talk in a chat with a model: system prompts, tool calls and reasoning."""

# ruff: noqa: SIM905
from collections.abc import Iterable, Iterator

from ..conversation import Conversation
from .source import Source

NOT_TALK = frozenset(
    "system developer tool function function_call function_response tool_call tool_response"
    " observation ipython reasoning".split()
)
_USERS, _MODELS = {"user", "human"}, {"assistant", "gpt", "model"}
CHAT_ROLES = NOT_TALK | _USERS | _MODELS


def without_prompts(source: Source, chats: Iterable[Conversation]) -> Iterator[Conversation]:
    """Leave out a table's uncoded rows of that kind, where the roles show such a chat."""
    skipped = 0
    for chat in chats:
        rows = chat.utterances
        roles = {(role or "").lower() for role in {said.role for said in rows}}
        if roles <= CHAT_ROLES and roles & _USERS and roles & _MODELS:
            chat.utterances = [u for u in rows if u.act or (u.role or "").lower() not in NOT_TALK]
            skipped += len(rows) - len(chat.utterances)
        yield chat
    if skipped:
        source.note(f"skipped {skipped:,} row(s) of system prompts and tools")
