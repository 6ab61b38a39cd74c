"""Finding the conversations in a stream of Docs."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, TypeVar

from spacy.tokens import Doc

from ..errors import TurndaError
from . import extensions as keys
from .docbin import Row

# An endless stream has endless ids, so only the latest are checked for a return.
REMEMBERED_IDS = 100_000

Item = TypeVar("Item", Doc, Row)


def split_conversations(docs: Iterable[Item]) -> Iterator[Iterator[Item]]:
    """Like `itertools.groupby`: use up each conversation before asking for the next."""
    ended: OrderedDict[Any, None] = OrderedDict()
    for key, group in groupby(docs, lambda doc: keys.conversation_key(doc.user_data)):
        if key is None:
            yield from (iter([doc]) for doc in group)
            continue
        if key in ended:
            raise TurndaError(
                f"Conversation {key!r} returns after other Docs. Keep each conversation's Docs "
                "together, or label interleaved ones with a LiveConversation each."
            )
        if key is not keys.NO_ID:
            ended[key] = None
        if len(ended) > REMEMBERED_IDS:
            ended.popitem(last=False)
        yield group
