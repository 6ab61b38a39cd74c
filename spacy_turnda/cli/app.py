"""The entry point: finds the commands, and shows errors that a user can mend in one line."""

import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated

import typer

from ..errors import TurndaError
from ..stopping import exiting_when_stopped
from . import commands
from .messages import show_error

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    # Plain help saves importing rich.
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

for _module in iter_modules(commands.__path__):
    app.command()(getattr(import_module(f"{commands.__name__}.{_module.name}"), _module.name))


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"turnda {version('spacy-turnda')}")
        raise typer.Exit


@app.callback()
def turnda(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Say what each utterance in a conversation does: ask, request, agree, and so on."""


def main(args: list[str] | None = None) -> None:
    # Typer itself ends quietly on a closed pipe and on Ctrl-C.
    try:
        with exiting_when_stopped():
            app(args, prog_name="turnda")
    except (TurndaError, OSError) as error:
        show_error(error)
        sys.exit(1)
