"""The attributes under `doc._`, and the utterance that they describe.

They are read and written in `Doc.user_data`, which is many times faster than `doc._`.
"""

from typing import Any

from spacy.tokens import Doc

from ..conversation import Utterance
from ..errors import TurndaError

DEFAULT_ATTRIBUTE = "dialogue_act"
INPUT_NAMES = (
    "speaker",
    "conversation_id",
    "utterance_index",
    "topic",
    "role",
    "start_time",
    "end_time",
    "signals",
)
NO_ID = object()

UserData = dict[Any, Any]


def key_of(name: str) -> Any:
    return ("._.", name, None, None)


INPUTS = tuple(map(key_of, INPUT_NAMES))
SPEAKER, CONVERSATION_ID, UTTERANCE_INDEX, TOPIC, ROLE, START_TIME, END_TIME, SIGNALS = INPUTS


def register_extensions(attribute: str = DEFAULT_ATTRIBUTE) -> None:
    """Make the inputs, `attribute` and its scores available under `doc._`.

    The component and `make_docs` call this. A program that only reads a DocBin has to do so itself.
    """
    for name in (*INPUT_NAMES, attribute, f"{attribute}_scores"):
        if not Doc.has_extension(name):
            Doc.set_extension(name, default=None)


def to_user_data(
    utterance: Utterance,
    conversation_id: str,
    index: int,
    topic: str | None,
    attribute: str = DEFAULT_ATTRIBUTE,
) -> UserData:
    data = {CONVERSATION_ID: conversation_id, UTTERANCE_INDEX: index}
    for key, value in (
        (SPEAKER, utterance.speaker),
        (TOPIC, topic),
        (ROLE, utterance.role),
        (START_TIME, utterance.start),
        (END_TIME, utterance.end),
        (SIGNALS, utterance.signals),
        (key_of(attribute), utterance.act),
    ):
        if value is not None:
            data[key] = value
    return data


def read_utterance(text: str, data: UserData, act: Any = None) -> Utterance:
    get = data.get
    return Utterance(
        text, get(SPEAKER), get(START_TIME), get(END_TIME), act, get(ROLE), get(SIGNALS)
    )


def read_coded_act(data: UserData, attribute: str) -> Any:
    act = data.get(key_of(attribute))
    names = act if isinstance(act, list | tuple) else [act]
    if act is not None and not all(isinstance(name, str) for name in names):
        raise TurndaError(f"doc._.{attribute} must be a name, several names or None, not {act!r}.")
    return act


def conversation_key(data: UserData) -> Any:
    """Equal for consecutive Docs of one conversation. None for a Doc that stands alone."""
    identifier = data.get(CONVERSATION_ID)
    if identifier is None and data.get(SPEAKER) is not None:
        return NO_ID
    return identifier
