"""The output formats of `turnda label`: choosing one, and writing labels in it."""

import sys
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import BinaryIO

import typer

from ..conversation import Conversation


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSONL = "jsonl"
    XLSX = "xlsx"
    HTML = "html"
    SPACY = "spacy"


_EXTENSIONS = {f".{format}": format for format in Format if format != Format.TABLE} | {
    ".txt": Format.TABLE,
    ".ndjson": Format.JSONL,
    ".htm": Format.HTML,
}


def choose_format(asked: Format | None, output: Path | None, by_speaker: bool) -> Format:
    in_terminal = output is None and sys.stdout.isatty()
    by_default = Format.TABLE if in_terminal else Format.CSV
    format = asked or (_EXTENSIONS.get(output.suffix.lower()) if output else by_default)
    if format is None:
        message = f"end its name in one of {', '.join(_EXTENSIONS)}, or give --format."
        raise typer.BadParameter(message, param_hint="--output")
    if in_terminal and format in (Format.XLSX, Format.SPACY):
        raise typer.BadParameter(f"{format} needs --output.", param_hint="--format")
    if by_speaker and format in (Format.HTML, Format.SPACY):
        raise typer.BadParameter("use table, csv, jsonl or xlsx.", param_hint="--by-speaker")
    return format


def write_labels(
    conversations: Iterable[Conversation],
    stream: BinaryIO,
    format: Format,
    *,
    model: str | None,
    by_speaker: bool,
    one_table: bool,
) -> None:
    """Label the conversations and write them. `one_table` is that of `write_csv`."""
    from ..pipeline.labelling import act_names, label_conversations, label_docs, load_pipeline
    from ..report.destination import as_text
    from ..report.rows import utterance_rows
    from ..report.speakers import speaker_rows
    from ..report.terminal import write_table
    from ..report.text_files import write_csv, write_jsonl

    nlp = load_pipeline(model)
    if format == Format.SPACY:
        from ..pipeline.docbin import to_docbin

        stream.write(to_docbin(label_docs(nlp, conversations)).to_bytes())
        return

    acts = act_names(nlp)
    labelled = label_conversations(nlp, conversations)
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
            case Format.HTML:
                from ..report.html import render_report

                text.write(render_report(labelled, model))
