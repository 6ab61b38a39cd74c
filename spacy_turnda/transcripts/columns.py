"""Which column of a table holds the text, the speaker and so on."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..errors import TurndaError
from .table import Table


def _names(words: str, endings: Sequence[str] = ("",)) -> list[str]:
    return [word + ending for word in words.split() for ending in endings]


# Each list is in order of preference, in lower case without spaces or punctuation.
_TEXT = _names(
    "text utterance sentence transcript transcription content message speech dialogue dialog"
    " talk said body caption utt msg statement quote words line turn",
    ("", "text", "content", "body", "s"),
)
_SPEAKER = _names(
    "speaker spk spkr who participant interlocutor talker author sender from caller character"
    " actor person name role participantrole party user channel",
    ("", "name", "label", "id", "code", "tag"),
)
_ROLE = _names("role speakerrole participantrole speakertype")
_CONVERSATION = _names(
    "conversation conv convo dialogue dialog session meeting call chat thread lesson transcript"
    " interview episode recording ticket",
    ("id", "", "no", "number", "num", "idx", "index", "name"),
)
_FILE = _names("file document doc video root", ("", "id", "name"))
_ACT = _names("act dialogueact dialogact speechact da damslact talkmove move", ("", "tag", "label"))
_ACT += _names("tag code label")
ROLES = _names(
    "teacher student tutor therapist counselor counsellor client doctor patient agent customer"
    " parent child interviewer interviewee"
)
_ROLE_ACT = re.compile(f"({'|'.join(ROLES)})(tag|code|act|label|(talk)?move)s?")
_UNITS = ("", "s", "sec", "secs", "seconds", "ms", "msec", "millis", "milliseconds")
_START = _names("start starttime begin begintime onset tmin timestamp time createdat", _UNITS)
_END = _names("end endtime stop stoptime finish tmax", _UNITS)
_TOPIC = _names("topic")
_USUAL = {*_TEXT, *_SPEAKER, *_ROLE, *_CONVERSATION, *_ACT, *_START, *_END, *_TOPIC}
_ID = re.compile(r"\S*\d[\w-]*|\w+ \d+|\S+\.\w{3,4}")


@dataclass(frozen=True)
class Columns:
    """Headers, spelt as in the table."""

    text: str | None = None
    speaker: str | None = None
    conversation: str | None = None
    acts: tuple[str, ...] = ()
    role: str | None = None
    start: str | None = None
    end: str | None = None
    topic: str | None = None


def _key(header: str) -> str:
    return re.sub(r"[\W_]+", "", header).casefold()


def is_text_header(header: str) -> bool:
    return _key(header) in _TEXT


def is_speaker_header(header: str) -> bool:
    return _key(header) in _SPEAKER


def is_act_header(header: str) -> bool:
    return _key(header) in _ACT


def header_test(*given: str | None) -> Callable[[str], bool]:
    """A test for whether a cell is a usual header or one of those given."""
    keys = _USUAL | {_key(header) for header in given if header}
    return lambda cell: 0 < len(cell) < 80 and _key(cell) in keys


def seconds_per_unit(header: str | None) -> float:
    in_milliseconds = header and re.search(r"(ms|msec|millis|milliseconds)$", _key(header))
    return 0.001 if in_milliseconds else 1


def find_columns(
    table: Table,
    *,
    text: str | None = None,
    speaker: str | None = None,
    conversation: str | None = None,
    acts: Sequence[str] = (),
) -> Columns:
    """Check the headers that are given, in any letter case, and find the others."""

    def spelt(name: str) -> str:
        for header in sorted(table.headers, key=lambda header: header != name):
            if _key(header) == _key(name):
                return header
        raise TurndaError(f"has no column {name!r}; its columns are {', '.join(table.headers)}")

    text, speaker, conversation = (name and spelt(name) for name in (text, speaker, conversation))
    acts = [spelt(name) for name in acts]
    taken = {text, speaker, conversation, *acts}
    free = {_key(header): header for header in reversed(table.headers) if header not in taken}

    def values(header: str) -> list[str]:
        cells = (row.get(header) for row in table.sample)
        return [str(cell).strip() for cell in cells if cell not in (None, "")]

    def take(keys: Sequence[str], fits: Callable[[str], object] = bool) -> str | None:
        return next((free.pop(key) for key in keys if key in free and fits(free[key])), None)

    def is_talk(header: str) -> bool:
        return not all(map(_ID.fullmatch, values(header)))

    def repeats(header: str) -> bool:
        return len(set(values(header))) * 2 <= len(values(header))

    def is_varied_talk(header: str) -> bool:
        return is_talk(header) and (_key(header) not in _CONVERSATION or not repeats(header))

    longer = [key for key in free if re.search("text$|utterance|sentence|transcript", key)]
    text = (
        text
        or take(_TEXT, is_varied_talk)
        or take([key for key in longer if not re.search("context$|^example", key)], is_varied_talk)
        or take(_TEXT, is_talk)
        or take(["text", "utterance", "sentence"])
    )
    speaker = speaker or take(_SPEAKER, values) or take([key for key in free if "speaker" in key])
    if not acts:
        act = take(_ACT)
        acts = [act] if act else [h for h in table.headers if _ROLE_ACT.fullmatch(_key(h))]
    return Columns(
        text=text,
        speaker=speaker,
        # A file column may name each utterance's own audio clip.
        conversation=conversation or take(_CONVERSATION) or take(_FILE, repeats),
        acts=tuple(acts),
        role=take(_ROLE) or (speaker if _key(speaker or "") in _ROLE else None),
        start=take(_START),
        end=take(_END),
        topic=take(_TOPIC),
    )
