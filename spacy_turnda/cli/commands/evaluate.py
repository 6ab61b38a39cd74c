"""`turnda evaluate`"""

from typing import Annotated

import typer

from ...signals import SignalSettings
from ..coding_options import DataOptions, RecordingOptions, ReportOptions, with_option_groups
from ..options import Model


@with_option_groups
def evaluate(
    *,
    model: Model = None,
    live: Annotated[
        bool, typer.Option("--live", help="Label each utterance without what is said after it.")
    ] = False,
    report: ReportOptions,
    data: DataOptions,
    recordings: RecordingOptions,
) -> None:
    """Compare a model's labels with your codes."""
    from ... import coding

    def run() -> coding.Evaluation:
        from ...pipeline.labelling import load_pipeline

        signals = SignalSettings(**vars(recordings))
        return coding.evaluate(load_pipeline(model), live=live, signals=signals, **data.arguments())

    report.write(data, run)
