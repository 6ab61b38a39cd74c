"""The ICSI meetings with their full MRDA tags, speakers and times."""

import json
import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from ..conversation import Conversation, Utterance
from .archive import ICSI, Archive, Splits
from .mrda_acts import label_mrda


class _Row(NamedTuple):
    start: float
    end: float
    tag: str
    speaker: str
    normalised: str
    """The text with spellings unified ("going to", "uhhuh"), which He et al. started from."""
    verbatim: str


def read_mrda_acts(archive: Archive) -> Splits:
    return {
        split: [Conversation(name, list(_utterances(archive, name))) for name in names]
        for split, names in _meeting_names().items()
    }


def add_times_and_speakers(splits: Splits, assets: Path) -> None:
    """Give He et al.'s MRDA rows the times and speakers of the same ones in the ICSI meetings."""
    with ICSI.open(assets) as archive:
        for split, names in _meeting_names().items():
            for conversation, name in zip(splits[split], names, strict=True):
                _align(conversation.utterances, _read_rows(archive, name))


def _meeting_names() -> dict[str, list[str]]:
    return json.loads(files(__package__).joinpath("mrda-split.json").read_bytes())["mrda"]


def _read_rows(archive: Archive, name: str) -> list[_Row]:
    records = archive.read(f"database/{name}.dadb").decode("latin-1").splitlines()
    transcript = archive.read(f"transcripts/{name}.trans").decode("latin-1").splitlines()
    rows = []
    for record, line in zip(records, transcript, strict=True):
        start, end, _, _, _, tag, _, speaker, *_ = record.split(",")
        _, normalised, verbatim = line.split(",")
        # Rows without a tag stand for digit reading and for bleeped speech.
        if tag:
            rows.append(_Row(float(start), float(end), tag, speaker, normalised, verbatim))
    return rows


def _utterances(archive: Archive, name: str) -> Iterator[Utterance]:
    for row in _read_rows(archive, name):
        text = ordinary_text(row.verbatim)
        parts = list(map(ordinary_text, row.verbatim.split("|"))) if "|" in row.tag else [text]
        act = label_mrda(row.tag, parts, text)
        yield Utterance(text or "[inaudible]", row.speaker, row.start, row.end, act)


_REWRITES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    # "==" marks a break-off, which is part of the tag; "@" marks speech that is unclear.
    (r"==|@reject@|@+|[{}<>*]", " "),
    (r"\bo_k\b", "okay"),
    (r"\bi\b(?![-_])", "I"),
    (r"\b(?:[a-zI]_)+[a-zI]?", lambda letters: letters[0].replace("_", "").upper()),
    (r"_", " "),
    (r"(?<!\S)[-|](?!\S)", ","),
    (r"^[\s,.?!]+|[\s,]+$", ""),
    (r"^(?:(?:yeah|yes|okay|oh|well|um|uh) (?=\w))+", lambda run: run[0].replace(" ", ", ")),
    (r"[\s,]*([,.?!])", r"\1"),
    (r"-,", "-"),
    (r"\s+", " "),
    (r"^'?[a-z]", lambda first: first[0].upper()),
]


def ordinary_text(verbatim: str) -> str:
    """Transcription mark-up becomes the case and punctuation that a typed transcript has."""
    for pattern, replacement in _REWRITES:
        verbatim = re.sub(pattern, replacement, verbatim)
    return verbatim


def _align(utterances: list[Utterance], rows: list[_Row]) -> None:
    rows = [row for row in rows if row.tag != "z" and _letters(row.normalised)]
    theirs, ours = [_letters(u.text) for u in utterances], [_letters(r.normalised) for r in rows]
    for _, first, last, start, stop in SequenceMatcher(None, theirs, ours, False).get_opcodes():
        if last - first == stop - start:
            for utterance, row in zip(utterances[first:last], rows[start:stop], strict=True):
                utterance.start, utterance.end = row.start, row.end
                utterance.speaker = row.speaker


def _letters(text: str) -> str:
    """He et al.'s text has neither cut-off words nor marks for unclear speech."""
    return re.sub(r"(?<!\S)\S+-(?!\S)|@reject@|[^a-z]", "", text)
