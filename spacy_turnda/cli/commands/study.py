"""`turnda study`"""

import json
import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ...errors import TurndaError
from ...signals import add_signals
from .. import options
from ..messages import show_note

if TYPE_CHECKING:
    from spacy.language import Language


@options.with_option_groups
def study(
    *,
    paths: options.Data,
    signals: options.SignalOptions,
    role: Annotated[
        str | None, typer.Option(metavar="NAME", help="Classify only this role or speaker.")
    ] = None,
    act: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Tell only these acts apart. Give it twice or more."),
    ] = None,
    earlier_acts: Annotated[
        Literal["gold", "predicted"], typer.Option(help="The acts of the last three utterances.")
    ] = "gold",
    parser: Annotated[
        str | None,
        typer.Option(metavar="PIPELINE", help="A spaCy pipeline with a parser, for syntax."),
    ] = None,
    folds: Annotated[int, typer.Option(min=2, metavar="N", help="Folds, by conversation.")] = 10,
    json_file: options.JsonFile = None,
    html_file: options.HtmlFile = None,
    columns: options.ColumnOptions,
    act_column: options.ActColumn = None,
) -> None:
    """Test which acts a face, gesture or other signal helps to recognise."""
    settings = signals.settings()
    if not settings:
        raise typer.BadParameter("give --signals, --signal-column or --timing.")

    from tqdm import tqdm

    from ...report.study import render_study, write_study_table
    from ...study import run_study
    from ...transcripts import read_conversations
    from ..inputs import open_outputs

    with open_outputs([*paths, signals.folder], json_file, html_file) as (figures, page):
        conversations = read_conversations(
            paths, **vars(columns), act_column=act_column, on_note=show_note
        )
        result = run_study(
            add_signals(conversations, settings, show_note),
            folds=folds,
            role=role,
            acts=act or (),
            predict_earlier_acts=earlier_acts == "predicted",
            parser=_load_parser(parser) if parser else None,
            progress=partial(tqdm, desc="Folds", unit="fold", leave=False, disable=None),
        )
        if figures:
            figures.write(json.dumps(result, indent=2).encode())
        if page:
            page.write(render_study(result).encode(errors="backslashreplace"))
    write_study_table(result, sys.stdout)


def _load_parser(name: str) -> "Language":
    import spacy

    try:
        return spacy.load(name, exclude=["ner", "lemmatizer"])
    except (OSError, ValueError) as error:
        raise TurndaError(f"Cannot load the parser {name}: {error}") from error
