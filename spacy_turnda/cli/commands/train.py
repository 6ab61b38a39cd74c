"""`turnda train`"""

from pathlib import Path
from typing import Annotated

import typer

from ... import coding
from ..coding_options import DataOptions, RecipeOptions
from ..messages import show_note
from ..options import SignalOptions, option, with_option_groups


@with_option_groups
def train(
    *,
    output: Annotated[Path, option("output", "DIR", "The folder for the pipeline.", "-o")],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a model that is there.")
    ] = False,
    data: DataOptions,
    training: RecipeOptions,
    signals: SignalOptions,
) -> None:
    """Train a spaCy pipeline on your own codes."""
    recipe = training.recipe()
    coded = data.read_for_training(signals)
    try:
        coding.train(coded, output, recipe, overwrite=overwrite, on_note=show_note)
    except (KeyboardInterrupt, SystemExit):
        show_note("Stopped. Run the same command again to go on from the last finished epoch.")
        raise
    show_note(f"Wrote {output}. Use it with: turnda label PATH --model {output}")
