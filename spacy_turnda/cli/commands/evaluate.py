"""`turnda evaluate`"""

from typing import Annotated

import typer

from ... import coding
from ..coding_options import DataOptions, ReportOptions
from ..messages import show_note
from ..options import Device, Model, RecordingOptions, with_option_groups


@with_option_groups
def evaluate(
    *,
    model: Model = None,
    device: Device = None,
    live: Annotated[
        bool, typer.Option("--live", help="Label each utterance without what is said after it.")
    ] = False,
    report: ReportOptions,
    data: DataOptions,
    recordings: RecordingOptions,
) -> None:
    """Compare a model's labels with your codes."""
    from ...tagger import Tagger

    def run() -> coding.Evaluation:
        tagger, signals = Tagger.load(model, device), recordings.settings()
        return coding.evaluate(tagger, live=live, signals=signals, on_note=show_note, **vars(data))

    report.write(data, run)
