"""The attributes under `doc._`, and the utterance that they describe."""

from typing import Any

from spacy.tokens import Doc

from ..conversation import Utterance

# A tuple, though spaCy's types say that user data has only strings for keys.
Key = Any


def _register(name: str) -> Key:
    """Give the attribute's key in `Doc.user_data`, which is many times faster than `doc._`."""
    if not Doc.has_extension(name):
        Doc.set_extension(name, default=None)
    return ("._.", name, None, None)


SPEAKER = _register("speaker")
CONVERSATION_ID = _register("conversation_id")
UTTERANCE_INDEX = _register("utterance_index")
TOPIC = _register("topic")
ROLE = _register("role")
START_TIME = _register("start_time")
END_TIME = _register("end_time")
SIGNALS = _register("signals")
ACT = _register("dialogue_act")
SCORES = _register("dialogue_act_scores")
INPUTS = (SPEAKER, CONVERSATION_ID, UTTERANCE_INDEX, TOPIC, ROLE, START_TIME, END_TIME, SIGNALS)

NO_ID = object()


def read_inputs(doc: Doc) -> dict[Any, Any]:
    """The attributes that the model may see, which excludes the act."""
    data = doc.user_data
    return {key: data[key] for key in INPUTS if data.get(key) is not None}


def read_utterance(doc: Doc, act: Any = None) -> Utterance:
    get = doc.user_data.get
    return Utterance(
        doc.text, get(SPEAKER), get(START_TIME), get(END_TIME), act, get(ROLE), get(SIGNALS)
    )


def conversation_key(doc: Doc) -> Any:
    """Equal for consecutive Docs of one conversation. None for a Doc that stands alone."""
    identifier = doc.user_data.get(CONVERSATION_ID)
    if identifier is None and doc.user_data.get(SPEAKER) is not None:
        return NO_ID
    return identifier
