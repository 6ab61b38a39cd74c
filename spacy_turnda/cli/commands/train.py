"""`turnda train`"""

import signal
from pathlib import Path
from typing import Annotated

import typer

from ..coding_options import DataOptions, RecipeOptions, SignalOptions, with_option_groups
from ..messages import show_note


@with_option_groups
def train(
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the pipeline.")
    ],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a model that is there.")
    ] = False,
    data: DataOptions,
    training: RecipeOptions,
    signals: SignalOptions,
) -> None:
    """Train a spaCy pipeline on your own codes."""
    from ... import coding

    recipe = training.recipe()
    coded = data.read_for_training(signals)
    # So that `kill` clears the transcripts away, as Ctrl-C does.
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        coding.train(coded, output, recipe, overwrite=overwrite, on_note=show_note)
    except KeyboardInterrupt:
        show_note("Stopped. Run the same command again to go on from the last finished epoch.")
        raise
    finally:
        signal.signal(signal.SIGTERM, usual)
    show_note(f"Wrote {output}. Use it with: turnda label PATH --model {output}")
