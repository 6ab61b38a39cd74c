"""The options that choose signals. Use one as `signals: Signals = None`."""

from typing import Annotated

import typer

from ..signals import SignalSettings

Signals = Annotated[
    str | None,
    typer.Option(
        "--signals",
        metavar="DIR",
        help="A folder of face, gesture and task files named CONVERSATION.SPEAKER.csv.",
    ),
]
ClockOffset = Annotated[
    float,
    typer.Option(
        "--clock-offset", metavar="SECONDS", help="Add this to the times in the signal files."
    ),
]
FrameRate = Annotated[
    float | None,
    typer.Option("--frame-rate", metavar="FPS", help="For face files that have no times."),
]
SignalNames = Annotated[
    list[str] | None,
    typer.Option(
        "--signal",
        metavar="NAME",
        help="An action unit, label or tier. Can be repeated. Default: AU04 and every label.",
    ),
]
Windows = Annotated[
    list[float] | None,
    typer.Option(
        "--window",
        metavar="SECONDS",
        help="How long before an utterance a signal counts. Can be repeated. Default: 1, 5, 10.",
    ),
]
SignalColumns = Annotated[
    list[str] | None,
    typer.Option(
        "--signal-column",
        metavar="NAME",
        help="A column of the transcript to use as a signal. Can be repeated.",
    ),
]
Timing = Annotated[
    bool, typer.Option("--timing/--no-timing", help="Use durations, pauses and overlap as signals.")
]


def signal_settings(
    folder: str | None,
    offset: float,
    frame_rate: float | None,
    names: list[str] | None,
    windows: list[float] | None,
    columns: list[str] | None,
    timing: bool,
) -> SignalSettings:
    """The options above, in their order."""
    return SignalSettings(
        folder=folder,
        offset=offset,
        frame_rate=frame_rate,
        names=tuple(names or ()),
        windows=tuple(windows or SignalSettings.windows),
        columns=tuple(columns or ()),
        timing=timing,
    )
