"""`turnda crossval`"""

from typing import Annotated

import typer

from ... import coding
from ..coding_options import DataOptions, RecipeOptions, ReportOptions
from ..messages import show_note
from ..options import SignalOptions, option, with_option_groups

FOLD_BY = "Keep each value, such as a tutor, in one fold."


@with_option_groups
def crossval(
    *,
    folds: Annotated[int, typer.Option(min=2, metavar="N", help="How many folds.")] = 5,
    fold_by: Annotated[str | None, option("fold-by", "COLUMN", FOLD_BY)] = None,
    report: ReportOptions,
    data: DataOptions,
    training: RecipeOptions,
    signals: SignalOptions,
) -> None:
    """Measure how well your codes are learnt, on conversations left out of training."""

    def run() -> coding.Evaluation:
        recipe = training.recipe()
        coded = data.read_for_training(signals)
        return coding.crossval(coded, recipe, folds=folds, fold_by=fold_by, on_note=show_note)

    report.write(data, run)
