"""What `check`, `train`, `crossval` and `evaluate` share: groups of options, and their output."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from .. import coding
from ..report.destination import as_text
from .messages import show_note
from .options import (
    ColumnOptions,
    Data,
    Device,
    HtmlFile,
    JsonFile,
    MappingFile,
    SignalOptions,
    option,
)


@dataclass(kw_only=True)
class DataOptions(ColumnOptions):
    source: Data
    mapping: MappingFile = None
    act_column: Annotated[
        list[str] | None, option("act-column", "NAME", "A column of codes. Can be repeated.")
    ] = None

    @property
    def inputs(self) -> list[Any]:
        return [*self.source, self.mapping]

    def read_for_training(self, signals: SignalOptions) -> "coding.CodedSet":
        data = coding.read_coded(**vars(self), signals=signals.settings(), on_note=show_note)
        findings = coding.check(data)
        if findings["similar_acts"]:
            show_note("Some codes look like spellings of one. `turnda check` shows them.")
        if uncoded := findings["uncoded_conversations"]:
            show_note(f"Left out {len(uncoded):,} conversation(s) with no code, as {uncoded[0]}.")
        return data


@dataclass
class RecipeOptions:
    config: Annotated[
        str, option("config", "NAME", "A spaCy config file, or small, default or large.")
    ] = "finetune"
    encoder: Annotated[
        str | None, option("encoder", "NAME", "Start from this Hugging Face encoder or folder.")
    ] = None
    start_from: Annotated[
        str | None, option("start-from", "MODEL", "Start from this trained pipeline.")
    ] = None
    epochs: Annotated[
        int | None, option("epochs", "N", "Default: more for a smaller set.", min=1)
    ] = None
    seed: Annotated[int, option("seed", "N", "For splits and training.", min=0, max=2**32 - 1)] = 0
    settings: Annotated[
        list[str] | None, option("set", "NAME=VALUE", "Change a config setting. Can be repeated.")
    ] = None
    device: Device = None

    def recipe(self) -> "coding.Recipe":
        given, overrides = dict(vars(self)), {}
        for setting in given.pop("settings") or ():
            name, equals, value = setting.partition("=")
            if not equals:
                raise typer.BadParameter(f"{setting!r} is not NAME=VALUE.", param_hint="--set")
            try:
                overrides[name] = json.loads(value)
            except ValueError:
                overrides[name] = value
        return coding.Recipe(overrides=overrides, **given)


@dataclass
class ReportOptions:
    output: Annotated[
        Path | None,
        option("output", "FILE", "Write each row's prediction: .xlsx, .csv or .jsonl.", "-o"),
    ] = None
    json_file: JsonFile = None
    html_file: HtmlFile = None

    def write(self, data: DataOptions, run: Callable[[], "coding.Evaluation"]) -> None:
        from ..report import evaluation
        from .inputs import open_outputs

        suffix = self.output.suffix.lower() if self.output else ""
        if self.output and suffix not in evaluation.ROW_FORMATS:
            message = f"end its name in one of {', '.join(evaluation.ROW_FORMATS)}."
            raise typer.BadParameter(message, param_hint="--output")
        with open_outputs(data.inputs, self.output, self.json_file, self.html_file) as streams:
            rows, figures, page = streams
            result = run()
            if rows:
                evaluation.write_predictions(result.conversations, rows, suffix)
            if figures:
                figures.write(json.dumps(result.figures, indent=2).encode())
            if page:
                page.write(evaluation.render_evaluation(result).encode(errors="backslashreplace"))
        with as_text(sys.stdout.buffer) as text:
            evaluation.write_figures(result.figures, text)
