"""`turnda label --live`: a label for each line of standard input, as it comes."""

import csv
import json
import re
import sys
from collections.abc import Iterator
from typing import TextIO

from ..conversation import Conversation, Utterance
from ..errors import InputError
from ..metrics import NO_ACT
from ..report.rows import COLUMNS, Row, utterance_rows
from ..report.terminal import printable
from ..report.text_files import csv_cells, write_jsonl
from ..tagger import Tagger
from ..transcripts import parse_time
from ..transcripts.names import AFTER_NAME, NAME, choose_names, clean_name
from ..transcripts.source import visible
from .formats import Format
from .tally import Tally

_NAMED = re.compile(rf"({NAME})\s?{AFTER_NAME}(.*)")


def label_lines(
    tagger: Tagger, stream: TextIO, format: Format, merges: dict[str, str], tally: Tally
) -> None:
    live = tagger.live()
    if format == Format.CSV:
        csv.writer(stream).writerow(COLUMNS)
        stream.flush()
    for index, utterance in enumerate(_read_lines(tally)):
        utterance.speaker = merges.get(utterance.speaker or "", utterance.speaker)
        live.label(utterance)
        [row] = utterance_rows([Conversation("stdin", [utterance], file="stdin")])
        _write(row | {"index": index}, stream, format)
        stream.flush()


def _read_lines(tally: Tally) -> Iterator[Utterance]:
    lines = (line for piece in sys.stdin.buffer for line in piece.splitlines())
    for number, content in enumerate(lines, 1):
        line = visible(content.decode(errors="replace")).strip()
        try:
            utterance = _from_json(line) if re.match(r'\{\s*"', line) else _from_text(line)
        except (KeyError, TypeError, ValueError, RecursionError):
            tally.fail(InputError("stdin", 'expected {"speaker": "...", "text": "..."}', number))
        else:
            if utterance.text:
                yield utterance


def _from_text(line: str) -> Utterance:
    named = _NAMED.fullmatch(line)
    if named and choose_names([named[1]]):
        return Utterance(named[2], clean_name(named[1]))
    return Utterance(line)


def _from_json(line: str) -> Utterance:
    said = {key.lower(): value for key, value in json.loads(line).items() if value is not None}
    if not isinstance(said["text"], str):
        raise TypeError
    text, speaker, role = (
        visible(str(said.get(key, ""))).encode(errors="replace").decode().strip()
        for key in ("text", "speaker", "role")
    )
    start, end = parse_time(said.get("start")), parse_time(said.get("end"))
    return Utterance(text, clean_name(speaker), start, end, role=clean_name(role))


def _write(row: Row, stream: TextIO, format: Format) -> None:
    if format == Format.CSV:
        csv.writer(stream).writerow(csv_cells(row, COLUMNS))
    elif format == Format.JSONL:
        write_jsonl([row], stream)
    else:
        said = ": ".join(filter(None, [row["speaker"], row["text"]]))
        label = f"{row['act']:16} {row['confidence']:4.0%}" if row["act"] else f"{NO_ACT:21}"
        print(printable(f"{label}  {said}"), file=stream)
