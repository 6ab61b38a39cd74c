"""A transcript's own columns as signals."""

from collections.abc import Sequence
from math import isnan
from typing import Any

from ..conversation import Conversation
from ..errors import InputError
from ..transcripts.columns import is_act_header
from .cells import to_number
from .names import name_key, plain_name

MAX_CATEGORIES = 50


def column_signals(row: dict[str, Any], columns: Sequence[str]) -> dict[str, float]:
    """A number becomes `column`, and any other value `column=value`. An empty cell is missing."""
    cells = {name_key(header): cell for header, cell in row.items()}
    signals = {}
    for column in map(name_key, columns):
        number = to_number(cells.get(column))
        if number is None:
            signals[f"{column}={plain_name(cells[column])}"] = 1.0
        elif not isnan(number):
            signals[column] = float(number)
    return signals


def add_column_signals(
    conversation: Conversation, columns: Sequence[str], categories: dict[str, set[str]] | None
) -> None:
    """`categories` gathers each column's values over the data, to refuse free text."""
    utterances = conversation.utterances
    headers = {name_key(h): h for h in {h for u in utterances for h in u.columns or ()}}
    for column in headers.keys() & set(map(name_key, columns)):
        cells = [(u.columns or {}).get(headers[column]) for u in utterances]
        coded = {(plain_name(u.act), plain_name(c)) for u, c in zip(utterances, cells, strict=True)}
        # A few numeric codes can agree by chance.
        is_telling = is_act_header(column) or (len(coded) > 1 and len(cells) >= 10)
        if is_telling and all(act == cell for act, cell in coded):
            cause = f"the column {headers[column]!r} holds the acts, so it cannot be a signal"
            raise InputError(conversation.file or conversation.id, cause)
        for utterance in utterances:
            if found := column_signals(utterance.columns or {}, [column]):
                utterance.signals = (utterance.signals or {}) | found
                if categories is not None:
                    categories.setdefault(column, set()).update(found.keys() - {column})
        if categories and len(categories.get(column, ())) > MAX_CATEGORIES:
            cause = (
                f"the column {headers[column]!r} has over {MAX_CATEGORIES} different values that "
                "are not numbers, so it cannot be a signal; group them into fewer categories"
            )
            raise InputError(conversation.file or conversation.id, cause)
