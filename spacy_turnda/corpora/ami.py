"""The AMI meeting corpus, from its NXT XML annotations."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, fromstring

from ..conversation import Conversation, Utterance
from .archive import AMI, SPLITS, Archive, Splits

_NITE = "{http://nite.sourceforge.net/}"
_SPLIT_NAMES = {"training": "train", "development": "dev", "unseen": "test"}
_POLARITIES = {"apt_1": "positive", "apt_2": "negative", "apt_3": "uncertain", "apt_4": "partial"}
_TYPES = {
    "ami_da_1": "backchannel",
    "ami_da_2": "stall",
    "ami_da_3": "fragment",
    "ami_da_4": "inform",
    "ami_da_5": "elicit-inform",
    "ami_da_6": "suggest",
    "ami_da_7": "offer",
    "ami_da_8": "elicit-offer-or-suggestion",
    "ami_da_9": "assess",
    "ami_da_11": "elicit-assessment",
    "ami_da_12": "comment-about-understanding",
    "ami_da_13": "elicit-comment-about-understanding",
    "ami_da_14": "be-positive",
    "ami_da_15": "be-negative",
    "ami_da_16": "other",
}


class Reply(NamedTuple):
    """An utterance's place as the second half of an adjacency pair."""

    polarity: str | None = None
    to: str | None = None
    """The type of the first half."""


class Gesture(NamedTuple):
    start: float
    end: float
    form: str
    """`nod`, `shake`, `nodshake`, or `off-camera` while the head could not be seen."""


Labeller = Callable[[str | None, str, Reply], str | tuple[str, ...] | None]


def read_ami(archive: Archive, label: Labeller | None = None) -> Splits:
    """Read the corpus's own split. `label` turns a type, text and reply into another act."""
    splits: Splits = {split: [] for split in SPLITS}
    for name, meeting in _meetings(archive):
        split = _SPLIT_NAMES.get(meeting.get("seen_type") or meeting.get("visibility", ""))
        if split:
            splits[split].append(_read_meeting(archive, name, _speakers(meeting), label))
    return splits


def read_ami_nods(assets: str | Path) -> dict[str, dict[str, list[Gesture]]]:
    """Head gestures by meeting (`ES2003a`) and speaker (`A`).

    A speaker whose gestures were given no form is left out: that is missing, not motionless.
    The gestures' `type` is a judgement of their function, so it would leak the act.
    """
    nods: dict[str, dict[str, list[Gesture]]] = {}
    with AMI.open(Path(assets)) as archive:
        for name, meeting in _meetings(archive):
            for speaker in _speakers(meeting):
                member = f"headGesture/{name}.{speaker}.head.xml"
                heads = fromstring(archive.read(member)) if member in archive else ()
                if any(head.get("form") for head in heads):
                    nods.setdefault(name, {})[speaker] = sorted(filter(None, map(_gesture, heads)))
    return nods


def _gesture(head: Element) -> Gesture | None:
    form = "off-camera" if head.get("type") == "off_camera" else head.get("form")
    if not form:
        return None
    return Gesture(float(head.attrib["starttime"]), float(head.attrib["endtime"]), form)


def _meetings(archive: Archive) -> list[tuple[str, Element]]:
    listing = fromstring(archive.read("corpusResources/meetings.xml"))
    meetings = {meeting.attrib["observation"]: meeting for meeting in listing}
    return sorted(meetings.items())


def _speakers(meeting: Element) -> list[str]:
    return sorted(speaker.attrib["nxt_agent"] for speaker in meeting)


def _read_meeting(
    archive: Archive, name: str, speakers: list[str], label: Labeller | None
) -> Conversation:
    types: dict[str, str | None] = {}
    utterances: dict[str, Utterance] = {}
    for speaker in speakers:
        for act_id, act_type, words in _read_acts(archive, f"{name}.{speaker}"):
            types[act_id] = act_type
            if words:
                utterances[act_id] = Utterance(_text(words), speaker, *_span(words), act=act_type)
    if label:
        replies = _read_replies(archive, name, types)
        for act_id, utterance in utterances.items():
            utterance.act = label(types[act_id], utterance.text, replies.get(act_id, Reply()))
    return Conversation(name, sorted(utterances.values(), key=lambda u: u.start or 0))


def _read_acts(archive: Archive, channel: str) -> Iterator[tuple[str, str | None, list[Element]]]:
    tokens = list(fromstring(archive.read(f"words/{channel}.words.xml")))
    position = {token.get(f"{_NITE}id"): index for index, token in enumerate(tokens)}
    for act in fromstring(archive.read(f"dialogueActs/{channel}.dialog-act.xml")):
        words = []
        for child in act.findall(f"{_NITE}child"):
            ends = _targets(child)
            words += [t for t in tokens[position[ends[0]] : position[ends[-1]] + 1] if t.tag == "w"]
        yield act.attrib[f"{_NITE}id"], _TYPES.get(_pointers(act).get("da-aspect", "")), words


def _read_replies(archive: Archive, name: str, types: dict[str, str | None]) -> dict[str, Reply]:
    pairs = map(_pointers, fromstring(archive.read(f"dialogueActs/{name}.adjacency-pairs.xml")))
    return {
        pair["target"]: Reply(_POLARITIES.get(pair["type"]), types.get(pair.get("source", "")))
        for pair in pairs
        if "target" in pair
    }


def _pointers(element: Element) -> dict[str, str]:
    return {p.attrib["role"]: _targets(p)[0] for p in element.findall(f"{_NITE}pointer")}


def _targets(link: Element) -> list[str]:
    """The one id in `file#id(a)`, or the two in `file#id(a)..id(b)`."""
    return re.findall(r"id\((.*?)\)", link.attrib["href"])


def _span(words: list[Element]) -> tuple[float | None, float | None]:
    # Punctuation left over from the act before carries that act's time.
    spoken = [word for word in words if not word.get("punc")] or words
    times = [float(time) for w in spoken for time in (w.get("starttime"), w.get("endtime")) if time]
    return min(times, default=None), max(times, default=None)


def _text(words: list[Element]) -> str:
    text = "".join((w.text or "") if w.get("punc") else f" {w.text}" for w in words)
    # Underscores mark spelled letters, as in T_V_.
    return text.replace("_", "").replace("?.", "?").lstrip(" .,?!") or text.strip()
