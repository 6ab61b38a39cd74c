"""`turnda study`"""

import json
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ...errors import TurndaError
from ...signals import add_signals
from .. import signal_options as options
from ..inputs import refuse_to_overwrite
from ..messages import show_note
from ..options import ActColumn, ConversationColumn, SpeakerColumn, TextColumn

if TYPE_CHECKING:
    from spacy.language import Language


def study(
    paths: Annotated[
        list[str], typer.Argument(metavar="DATA", help="Coded transcripts, or folders of them.")
    ],
    signals: options.Signals = None,
    signal: options.SignalNames = None,
    window: options.Windows = None,
    clock_offset: options.ClockOffset = 0.0,
    frame_rate: options.FrameRate = None,
    signal_column: options.SignalColumns = None,
    timing: options.Timing = False,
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
    json_file: Annotated[
        Path | None, typer.Option("--json", metavar="FILE", help="Write the figures here.")
    ] = None,
    html_file: Annotated[
        Path | None, typer.Option("--html", metavar="FILE", help="Write a page with a plot here.")
    ] = None,
    text_column: TextColumn = None,
    speaker_column: SpeakerColumn = None,
    conversation_column: ConversationColumn = None,
    act_column: ActColumn = None,
) -> None:
    """Test which acts a face, gesture or other signal helps to recognise."""
    settings = options.signal_settings(
        signals, clock_offset, frame_rate, signal, window, signal_column, timing
    )
    if not settings:
        raise typer.BadParameter("give --signals, --signal-column or --timing.")

    from tqdm import tqdm

    from ...report.destination import open_output
    from ...report.study import render_study, write_study_table
    from ...study import run_study
    from ...transcripts import find_transcripts, read_conversations

    render_json: Callable[..., str] = partial(json.dumps, indent=2)
    inputs = find_transcripts(paths + ([signals] if signals else []))
    with ExitStack() as stack:
        # Opened first, so that a bad path does not cost the whole run.
        outputs = []
        for path, render in [(json_file, render_json), (html_file, render_study)]:
            if path:
                refuse_to_overwrite(path.expanduser(), inputs)
                outputs.append((stack.enter_context(open_output(path.expanduser())), render))
        conversations = read_conversations(
            paths,
            text_column=text_column,
            speaker_column=speaker_column,
            conversation_column=conversation_column,
            act_column=act_column,
            on_note=show_note,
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
        for stream, render in outputs:
            stream.write(render(result).encode(errors="backslashreplace"))
    write_study_table(result, sys.stdout)


def _load_parser(name: str) -> "Language":
    import spacy

    try:
        return spacy.load(name, exclude=["ner", "lemmatizer"])
    except (OSError, ValueError) as error:
        raise TurndaError(f"Cannot load the parser {name}: {error}") from error
