"""What `check`, `train`, `crossval` and `evaluate` share: groups of options, and their output."""

import inspect
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO

import typer

from . import signal_options
from .messages import show_note
from .options import ConversationColumn, SpeakerColumn, TextColumn

if TYPE_CHECKING:
    from ..coding import CodedSet, Evaluation, Recipe


def _option(name: str, metavar: str, help: str, *short: str, **settings: Any) -> Any:
    return typer.Option(f"--{name}", *short, metavar=metavar, help=help, **settings)


MappingFile = Annotated[
    Path | None, _option("mapping", "FILE", "A YAML file that merges codes and gives roles.")
]
JsonFile = Annotated[Path | None, _option("json", "FILE", "Write the figures here.")]


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer a dataclass argument's fields as options of their own."""
    groups = {}
    flat: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if isinstance(group := parameter.annotation, type) and is_dataclass(group):
            groups[name] = (group, members := inspect.signature(group).parameters)
            flat += members.values()
        else:
            flat.append(parameter)

    @wraps(command)
    def run(**values: Any) -> None:
        for name, (group, members) in groups.items():
            values[name] = group(**{member: values.pop(member) for member in members})
        command(**values)

    signature = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])
    vars(run)["__signature__"] = signature
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run


@dataclass
class DataOptions:
    paths: Annotated[
        list[str], typer.Argument(metavar="DATA", help="Coded transcripts, or folders of them.")
    ]
    mapping: MappingFile = None
    act_column: Annotated[
        list[str] | None, _option("act-column", "NAME", "A column of codes. Can be repeated.")
    ] = None
    text_column: TextColumn = None
    speaker_column: SpeakerColumn = None
    conversation_column: ConversationColumn = None

    def arguments(self) -> dict[str, Any]:
        """Those of `read_coded`."""
        given = dict(vars(self))
        return {"source": given.pop("paths"), **given, "on_note": show_note}

    def read_for_training(self, signals: "SignalOptions") -> "CodedSet":
        from ..coding import check, read_coded

        data = read_coded(
            **self.arguments(), signals=signal_options.signal_settings(**vars(signals))
        )
        findings = check(data)
        if findings["similar_acts"]:
            show_note("Some codes look like spellings of one. `turnda check` shows them.")
        if uncoded := findings["uncoded_conversations"]:
            show_note(f"Left out {len(uncoded):,} conversation(s) with no code, as {uncoded[0]}.")
        return data

    @contextmanager
    def open_outputs(self, *paths: Path | None) -> Iterator[list[BinaryIO | None]]:
        """Open them before the work, so that a bad path does not cost the whole run."""
        from ..report.destination import open_output
        from ..transcripts import find_transcripts
        from .inputs import refuse_to_overwrite

        inputs = find_transcripts([*self.paths, *filter(None, [self.mapping])])
        for path in filter(None, paths):
            refuse_to_overwrite(path.expanduser(), inputs)
        with ExitStack() as stack:
            yield [stack.enter_context(open_output(p.expanduser())) if p else None for p in paths]


@dataclass
class RecordingOptions:
    folder: signal_options.Signals = None
    offset: signal_options.ClockOffset = 0.0
    frame_rate: signal_options.FrameRate = None


@dataclass
class SignalOptions(RecordingOptions):
    names: signal_options.SignalNames = None
    windows: signal_options.Windows = None
    columns: signal_options.SignalColumns = None
    timing: signal_options.Timing = False


@dataclass
class RecipeOptions:
    config: Annotated[
        str, _option("config", "NAME", "A spaCy config file, or small, default or large.")
    ] = "finetune"
    encoder: Annotated[
        str | None, _option("encoder", "NAME", "Start from this Hugging Face encoder or folder.")
    ] = None
    start_from: Annotated[
        str | None, _option("start-from", "MODEL", "Start from this trained pipeline.")
    ] = None
    epochs: Annotated[
        int | None, _option("epochs", "N", "Default: more for a smaller set.", min=1)
    ] = None
    seed: Annotated[int, _option("seed", "N", "For splits and training.", min=0, max=2**32 - 1)] = 0
    settings: Annotated[
        list[str] | None, _option("set", "NAME=VALUE", "Change a config setting. Can be repeated.")
    ] = None

    def recipe(self) -> "Recipe":
        from ..coding import Recipe

        given, overrides = dict(vars(self)), {}
        for setting in given.pop("settings") or ():
            name, equals, value = setting.partition("=")
            if not equals:
                raise typer.BadParameter(f"{setting!r} is not NAME=VALUE.", param_hint="--set")
            try:
                overrides[name] = json.loads(value)
            except ValueError:
                overrides[name] = value
        return Recipe(overrides=overrides, **given)


@dataclass
class ReportOptions:
    output: Annotated[
        Path | None,
        _option("output", "FILE", "Write each row's prediction: .xlsx, .csv or .jsonl.", "-o"),
    ] = None
    json_file: JsonFile = None
    html_file: Annotated[
        Path | None, _option("html", "FILE", "Write a page with the figures and mistakes here.")
    ] = None

    def write(self, data: DataOptions, run: Callable[[], "Evaluation"]) -> None:
        from ..report.destination import as_text
        from ..report.evaluation import (
            ROW_FORMATS,
            render_evaluation,
            write_figures,
            write_predictions,
        )

        suffix = self.output.suffix.lower() if self.output else ""
        if self.output and suffix not in ROW_FORMATS:
            message = f"end its name in one of {', '.join(ROW_FORMATS)}."
            raise typer.BadParameter(message, param_hint="--output")
        with data.open_outputs(self.output, self.json_file, self.html_file) as streams:
            rows, figures, page = streams
            result = run()
            if rows:
                write_predictions(result.conversations, rows, suffix)
            if figures:
                figures.write(json.dumps(result.figures, indent=2).encode())
            if page:
                page.write(render_evaluation(result).encode(errors="backslashreplace"))
        with as_text(sys.stdout.buffer) as text:
            write_figures(result.figures, text)
