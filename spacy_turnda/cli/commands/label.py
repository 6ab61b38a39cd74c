"""`turnda label`"""

import os
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from ...conversation import Conversation
from ...errors import TurndaError
from ..formats import Format, choose_format, write_labels
from ..messages import show_note
from ..options import ActColumn, ConversationColumn, Model, SpeakerColumn, TextColumn
from ..tally import Tally


def label(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH", help="Transcripts, folders of them, or - for stdin."),
    ] = None,
    model: Model = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Write here, in the format of the extension."
        ),
    ] = None,
    format: Annotated[
        Format | None,
        typer.Option(
            "--format",
            "-f",
            case_sensitive=False,
            help="Default: a table in a terminal, CSV in a pipe.",
        ),
    ] = None,
    by_speaker: Annotated[
        bool, typer.Option("--by-speaker", help="Write only the figures for each speaker.")
    ] = False,
    merge_speaker: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="Count speaker OLD as NEW. Can be repeated."),
    ] = None,
    split: Annotated[
        bool | None,
        typer.Option(
            "--split/--no-split",
            help="Also split table rows into sentences, or leave even cues and turns as they are.",
        ),
    ] = None,
    text_column: TextColumn = None,
    speaker_column: SpeakerColumn = None,
    conversation_column: ConversationColumn = None,
    act_column: ActColumn = None,
) -> None:
    """Label each utterance of transcripts with its dialogue act."""
    from ...report.destination import open_output
    from ...transcripts import find_transcripts, read_conversations

    if not paths and sys.stdin.isatty():
        raise typer.BadParameter("name a transcript or a folder.", param_hint="PATH")
    paths = paths or ["-"]
    output = output.expanduser() if output and str(output) not in ("-", "/dev/stdout") else None
    format = choose_format(format, output, by_speaker)
    merges = _parse_merges(merge_speaker or [])
    files = find_transcripts(paths)
    if output:
        _refuse_to_overwrite(output, files)

    tally = Tally()
    conversations = read_conversations(
        paths,
        text_column=text_column,
        speaker_column=speaker_column,
        conversation_column=conversation_column,
        act_column=act_column,
        split=split,
        on_error=tally.fail,
        on_note=show_note,
    )
    rows_as_read = not (merges or split or text_column or speaker_column or conversation_column)
    is_table = len(files) == 1 and files[0].suffix.lower() in (".csv", ".tsv", ".parquet")
    # Whatever can fail quickly does so before the model is loaded.
    with open_output(output) as stream:
        if (first := next(conversations, None)) is None:
            raise TurndaError("Nothing to label.")
        conversations = _merge_speakers(chain([first], conversations), merges)
        write_labels(
            tally.count(conversations, progress=not stream.isatty()),
            stream,
            format,
            model=model,
            by_speaker=by_speaker,
            one_table=is_table and rows_as_read and not output,
        )
    tally.show(output)
    if tally.failures:
        raise typer.Exit(1)


def _refuse_to_overwrite(output: Path, files: list[Path]) -> None:
    if not output.is_file():
        return
    for file in files:
        source = 0 if str(file) == "-" else file
        if os.path.exists(source) and os.path.samestat(os.stat(source), output.stat()):
            raise TurndaError(f"{output} is one of the inputs. Write the labels somewhere else.")


def _parse_merges(pairs: list[str]) -> dict[str, str]:
    merges: dict[str, str] = {}
    for pair in pairs:
        old, _, new = (part.strip() for part in pair.partition("="))
        if not (old and new):
            raise typer.BadParameter(f"{pair!r} is not OLD=NEW.", param_hint="--merge-speaker")
        # A=B with B=C makes both C, in either order.
        new = merges.get(new, new)
        merges = {name: new if to == old else to for name, to in merges.items()} | {old: new}
    return merges


def _merge_speakers(
    conversations: Iterable[Conversation], merges: dict[str, str]
) -> Iterator[Conversation]:
    unseen = set(merges)
    for conversation in conversations:
        for utterance in conversation.utterances:
            if utterance.speaker in merges:
                unseen.discard(utterance.speaker)
                utterance.speaker = merges[utterance.speaker]
        yield conversation
    for name in sorted(unseen):
        show_note(f"--merge-speaker: no speaker is called {name!r}")
