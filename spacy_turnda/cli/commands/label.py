"""`turnda label`"""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from ...report.destination import as_text
from .. import options
from ..formats import Format, choose_format
from ..tally import Tally

OUTPUT = "A file, whose extension sets the format, or a folder/ for a part for each input."
FORMAT = "Default: a table in a terminal, CSV in a pipe."
SPLIT = "Also split table rows into sentences, or leave even cues and turns as they are."


@options.with_option_groups
def label(
    *,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH", help="Transcripts, folders of them, or - for stdin."),
    ] = None,
    model: options.Model = None,
    device: options.Device = None,
    output: Annotated[str | None, options.option("output", "PATH", OUTPUT, "-o")] = None,
    format: Annotated[
        Format | None, typer.Option("--format", "-f", case_sensitive=False, help=FORMAT)
    ] = None,
    by_speaker: Annotated[
        bool, typer.Option("--by-speaker", help="Write only the figures for each speaker.")
    ] = False,
    merge_speaker: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="Count speaker OLD as NEW. Can be repeated."),
    ] = None,
    split: Annotated[bool | None, typer.Option("--split/--no-split", help=SPLIT)] = None,
    columns: options.ColumnOptions,
    act_column: options.ActColumn = None,
    mapping: options.MappingFile = None,
    recordings: options.RecordingOptions,
    live: Annotated[
        bool, typer.Option("--live", help="Label each line of stdin as it comes.")
    ] = False,
    jobs: Annotated[
        int, typer.Option("--jobs", "-j", min=1, metavar="N", help="Label in N processes.")
    ] = 1,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Label on this Dask cluster.")
    ] = None,
) -> None:
    """Label each utterance of transcripts with its dialogue act."""
    from ...mapping import as_mapping
    from ...transcripts.finding import as_paths
    from ..inputs import find_inputs, parse_merges
    from ..label_run import LabelRun

    if not (paths or live) and sys.stdin.isatty():
        raise typer.BadParameter("name a transcript or a folder.", param_hint="PATH")
    sources = as_paths(paths or ["-"])
    target = Path(output).expanduser() if output and output not in ("-", "/dev/stdout") else None
    merges = parse_merges(merge_speaker or [])
    if live:
        batch_only = [target, by_speaker, split, recordings.folder, mapping, scheduler, jobs > 1]
        if sources != [Path("-")] or any(
            [*batch_only, columns.text_column, columns.speaker_column]
        ):
            message = "it reads stdin, writes stdout, and has no options for files or workers."
            raise typer.BadParameter(message, param_hint="--live")
        return _label_live(model, device, choose_format(format, None, by_speaker), merges)

    files = find_inputs(sources, target)
    folder = target if target and _names_folder(str(output), target, format) else None
    if folder and Path("-") in files:
        raise typer.BadParameter("stdin goes to one file, not a folder.", param_hint="--output")
    if folder and not format:
        format = Format.PARQUET if {f.suffix for f in files} == {".parquet"} else Format.CSV
    format = choose_format(format, target, by_speaker)
    if scheduler and jobs > 1:
        raise typer.BadParameter("give it or --scheduler, not both.", param_hint="--jobs")
    if format == Format.SPACY and (scheduler or jobs > 1):
        raise typer.BadParameter("spacy is written by one process.", param_hint="--format")

    run = LabelRun(
        paths=sources,
        files=files,
        reading=vars(columns) | {"act_column": act_column, "split": split},
        mapping=as_mapping(mapping),
        recordings=recordings.settings(),
        merges=merges,
        model=model,
        device=device,
        format=format,
        by_speaker=by_speaker,
        jobs=jobs,
        scheduler=scheduler,
    )
    if folder:
        run.write_parts(folder)
    else:
        run.write_file(target)
    run.tally.show(target)
    if run.tally.failed:
        raise typer.Exit(1)


def _names_folder(typed: str, output: Path, format: Format | None) -> bool:
    is_bare = not (output.suffix or format or output.exists())
    return typed.endswith(("/", os.sep)) or output.is_dir() or is_bare


def _label_live(
    model: str | None, device: str | None, format: Format, merges: dict[str, str]
) -> None:
    if format not in (Format.TABLE, Format.CSV, Format.JSONL):
        raise typer.BadParameter("use table, csv or jsonl.", param_hint="--live")
    from ...tagger import Tagger
    from ..lines import label_lines

    tally = Tally()
    with as_text(sys.stdout.buffer) as stream:
        label_lines(Tagger.load(model, device), stream, format, merges, tally)
    if tally.failed:
        raise typer.Exit(1)
