"""Labels as a pandas or Polars data frame."""

from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from itertools import chain
from typing import Any

from ..conversation import Conversation
from ..errors import TurndaError
from .rows import COLUMNS, utterance_rows


def to_frame(
    labelled: Conversation | Iterable[Any],
    library: str | None = None,
    *,
    attribute: str = "dialogue_act",
) -> Any:
    """A row for each utterance of labelled Conversations or Docs, as `turnda label` writes them.

    By default it is a pandas frame, or a Polars one where only that is installed. `attribute`
    says where Docs have their acts.
    """
    installed = [name for name in ("pandas", "polars") if find_spec(name)]
    chosen = library or next(iter(installed), None)
    if chosen not in installed:
        raise TurndaError(f"to_frame needs pandas or polars, and cannot use {chosen or 'either'}.")
    is_single = isinstance(labelled, Conversation) or hasattr(labelled, "user_data")
    items: Any = [labelled] if is_single else list(labelled)  # type: ignore[arg-type]
    if all(hasattr(item, "user_data") for item in items):
        from ..pipeline.docs import labelled_conversations

        items = labelled_conversations(items, attribute)
    elif not all(isinstance(item, Conversation) for item in items):
        raise TurndaError("to_frame takes labelled Docs, or labelled Conversations.")
    rows = list(utterance_rows(items))
    columns = {
        name: [row.get(name) for row in rows] for name in dict.fromkeys(chain(COLUMNS, *rows))
    }
    # Polars would refuse a column that mixes types, as a spreadsheet's may.
    options = {"strict": False} if chosen == "polars" else {}
    return import_module(str(chosen)).DataFrame(columns, **options)
