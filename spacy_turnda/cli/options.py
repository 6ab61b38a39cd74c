"""Options that several commands share. A dataclass is a group, which a command takes whole."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from ..signals import SignalSettings


def option(name: str, metavar: str, help: str, *short: str, **settings: Any) -> Any:
    return typer.Option(f"--{name}", *short, metavar=metavar, help=help, **settings)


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


_MODEL = "A trained pipeline: its folder or package name. Default: the bundled model."
_DEVICE = "cpu, cuda or cuda:N. Default: a GPU if there is one."
_MAPPING = "A YAML file that merges codes and gives roles, besides a model's own."
_COLUMN = "The table column with {}, if its header is unusual."
_FOLDER = "A folder of face, gesture and task files named CONVERSATION.SPEAKER.csv."
_OFFSET = "Add this to the times in the signal files."
_FRAME_RATE = "For face files that have no times."
_SIGNAL = "An action unit, label or tier. Can be repeated. Default: AU04 and every label."
_WINDOW = "How long before an utterance a signal counts. Can be repeated. Default: 1, 5, 10."
_SIGNAL_COLUMN = "A column of the transcript to use as a signal. Can be repeated."
_TIMING = "Use durations, pauses and overlap as signals."

Model = Annotated[str | None, option("model", "MODEL", _MODEL, "-m")]
Device = Annotated[str | None, option("device", "NAME", _DEVICE)]
MappingFile = Annotated[Path | None, option("mapping", "FILE", _MAPPING)]
JsonFile = Annotated[Path | None, option("json", "FILE", "Write the figures here.")]
HtmlFile = Annotated[Path | None, option("html", "FILE", "Write a page with the figures here.")]
ActColumn = Annotated[str | None, option("act-column", "NAME", _COLUMN.format("your own codes"))]
Data = Annotated[list[str], typer.Argument(metavar="DATA", help="Coded transcripts, or folders.")]


def _column(holds: str) -> Any:
    return typer.Option(metavar="NAME", help=_COLUMN.format(holds))


@dataclass
class ColumnOptions:
    text_column: Annotated[str | None, _column("the text")] = None
    speaker_column: Annotated[str | None, _column("the speaker")] = None
    conversation_column: Annotated[str | None, _column("the conversation's id")] = None


@dataclass
class RecordingOptions:
    folder: Annotated[str | None, option("signals", "DIR", _FOLDER)] = None
    offset: Annotated[float, option("clock-offset", "SECONDS", _OFFSET)] = 0.0
    frame_rate: Annotated[float | None, option("frame-rate", "FPS", _FRAME_RATE)] = None

    def settings(self) -> SignalSettings:
        given: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in vars(self).items()
            if value not in (None, [])
        }
        return SignalSettings(**given)


@dataclass
class SignalOptions(RecordingOptions):
    names: Annotated[list[str] | None, option("signal", "NAME", _SIGNAL)] = None
    windows: Annotated[list[float] | None, option("window", "SECONDS", _WINDOW)] = None
    columns: Annotated[list[str] | None, option("signal-column", "NAME", _SIGNAL_COLUMN)] = None
    timing: Annotated[bool, typer.Option("--timing/--no-timing", help=_TIMING)] = False
