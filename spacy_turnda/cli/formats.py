"""The output formats of `turnda label`: choosing one, its limit, and writing labels in it."""

import sys
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Any, BinaryIO

import typer

from ..conversation import Conversation
from ..errors import InputError, TurndaError
from ..report.destination import as_text
from ..report.rows import utterance_rows
from ..report.speakers import speaker_rows
from ..report.text_files import cell_text, write_csv, write_jsonl


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSONL = "jsonl"
    PARQUET = "parquet"
    XLSX = "xlsx"
    HTML = "html"
    SPACY = "spacy"

    @property
    def suffix(self) -> str:
        return ".txt" if self == Format.TABLE else f".{self}"


_EXTENSIONS = {format.suffix: format for format in Format} | {
    ".ndjson": Format.JSONL,
    ".htm": Format.HTML,
}
# The formats that are built in memory, and how many utterances one file of each may hold.
LIMITS = {Format.XLSX: 1_048_575, Format.HTML: 500_000, Format.SPACY: 1_000_000}


def choose_format(asked: Format | None, output: Path | None, by_speaker: bool) -> Format:
    in_terminal = output is None and sys.stdout.isatty()
    by_default = Format.TABLE if in_terminal else Format.CSV
    format = asked or (_EXTENSIONS.get(output.suffix.lower()) if output else by_default)
    if format is None:
        message = f"end its name in / or one of {', '.join(_EXTENSIONS)}, or give --format."
        raise typer.BadParameter(message, param_hint="--output")
    if in_terminal and format in (Format.PARQUET, Format.XLSX, Format.SPACY):
        raise typer.BadParameter(f"{format} needs --output.", param_hint="--format")
    if by_speaker and format in (Format.HTML, Format.SPACY):
        raise typer.BadParameter("use table, csv, jsonl or xlsx.", param_hint="--by-speaker")
    if format == Format.PARQUET and not find_spec("pyarrow"):
        raise TurndaError("Parquet needs pyarrow: pip install 'spacy-turnda[parquet]'")
    return format


def within_limit(conversations: Iterable[Conversation], format: Format) -> Iterable[Conversation]:
    """Read all that one file in a limited format is to hold, so as to refuse before labelling."""
    if format not in LIMITS:
        return conversations
    held, count = [], 0
    for conversation in conversations:
        held.append(conversation)
        if (count := count + len(conversation.utterances)) > LIMITS[format]:
            limit = f"the {LIMITS[format]:,} utterances that one {format} file may hold"
            raise InputError(str(conversation.file), f"goes past {limit}; write csv or jsonl")
    return held


def write_docbin(
    nlp: Any,
    conversations: Iterable[Conversation],
    stream: BinaryIO,
    advance: Callable[[int], object],
) -> None:
    """Unlike the other formats, this runs the whole pipeline."""
    from ..pipeline.docbin import to_docbin
    from ..pipeline.docs import make_doc

    def docs() -> Iterator[Any]:
        for talk in conversations:
            # A file's name need not be UTF-8.
            name = cell_text(f"{talk.file}:{talk.id}")
            for index, utterance in enumerate(talk.utterances):
                yield make_doc(nlp, utterance, name, index, talk.topic)
                advance(1)

    stream.write(to_docbin(nlp.pipe(docs())).to_bytes())


def write_labels(
    labelled: Iterable[Conversation],
    stream: BinaryIO,
    format: Format,
    *,
    acts: tuple[str, ...],
    model: str | None,
    by_speaker: bool,
    one_table: bool,
) -> None:
    """`one_table` is that of `write_csv`."""
    from ..report.terminal import write_table

    if format == Format.XLSX:
        from ..report.workbook import write_workbook

        kept = list(labelled)
        sheets = {} if by_speaker else {"Utterances": utterance_rows(kept)}
        write_workbook(sheets | {"Speakers": speaker_rows(kept, acts)}, stream)
        return

    rows = speaker_rows(labelled, acts) if by_speaker else utterance_rows(labelled)
    with as_text(stream) as text:
        match format:
            case Format.TABLE:
                write_table(labelled, text, acts, transcript=not by_speaker)
            case Format.CSV:
                write_csv(rows, text, one_table=one_table)
            case Format.JSONL:
                write_jsonl(rows, text)
            case Format.PARQUET:
                from ..report.parquet import write_parquet

                write_parquet(rows, stream)
            case Format.HTML:
                from ..report.html import render_report

                text.write(render_report(labelled, model))
