"""A transcript's own columns as signals."""

from collections.abc import Sequence
from math import isnan

from ..conversation import Conversation
from ..errors import InputError
from ..transcripts.columns import is_act_header
from .cells import to_number
from .names import name_key, plain_name


def add_column_signals(conversation: Conversation, columns: Sequence[str]) -> None:
    """A number becomes `column`, and any other value `column=value`. An empty cell is missing."""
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
        for utterance, cell in zip(utterances, cells, strict=True):
            number = to_number(cell)
            if number is None:
                utterance.signals = (utterance.signals or {}) | {
                    f"{column}={plain_name(cell)}": 1.0
                }
            elif not isnan(number):
                utterance.signals = (utterance.signals or {}) | {column: float(number)}
