"""Options that several commands share. Use one as `text_column: TextColumn = None`."""

from typing import Annotated, Any

import typer


def _column(holds: str) -> Any:
    return typer.Option(
        metavar="NAME", help=f"The table column with {holds}, if its header is unusual."
    )


TextColumn = Annotated[str | None, _column("the text")]
SpeakerColumn = Annotated[str | None, _column("the speaker")]
ConversationColumn = Annotated[str | None, _column("the conversation's id")]
ActColumn = Annotated[str | None, _column("your own codes")]

Model = Annotated[
    str | None,
    typer.Option(
        "--model",
        "-m",
        metavar="MODEL",
        help="A trained pipeline: its folder or package name. Default: the bundled model.",
    ),
]
