"""`turnda labels`"""

import typer

from ...acts import ACTS
from ..options import Model


def labels(model: Model = None) -> None:
    """List the acts that a model tells apart."""
    if model is None:
        for name, act in ACTS.items():
            typer.secho(f"{name:17}", bold=True, nl=False)
            typer.echo(act.description)
            typer.secho(" " * 17 + "  ".join(f'"{text}"' for text in act.examples), dim=True)
        return

    from ...report.terminal import printable
    from ...tagger import Tagger

    for name in Tagger.load(model, "cpu").acts:
        typer.echo(printable(name))
