"""The result of `run_study` as a table and as a page."""

from typing import Any, TextIO

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from .html import render_page
from .terminal import printable

_SIGNIFICANT = 0.05


def _p(value: float) -> str:
    return "<.001" if value < 0.001 else f"{value:.3f}".removeprefix("0")


def write_study_table(study: dict[str, Any], stream: TextIO) -> None:
    numbers = ["n", "accuracy\nwithout", "\nwith", "kappa\nwithout", "\nwith", "p", "p\ncorrected"]
    table = Table(
        Column("act", overflow="fold"),
        *(Column(heading, justify="right", no_wrap=True) for heading in numbers),
        Column("selected", overflow="fold"),
        box=None,
        pad_edge=False,
        collapse_padding=True,
    )
    for act, figures in study["acts"].items():
        cells = [
            act,
            f"{figures['n']:,}",
            *(f"{figures[way]['accuracy']:.1%}" for way in ("without", "with")),
            *(f"{figures[way]['kappa']:.3f}" for way in ("without", "with")),
            _p(figures["p"]),
            _p(figures["p_corrected"]),
            " ".join(item["direction"] + item["feature"] for item in figures["selected"]),
        ]
        table.add_row(*(Text(printable(cell)) for cell in cells))
    heading = (
        f"With and without {', '.join(study['signals'])}: {study['utterances']:,} utterances "
        f"in {study['conversations']:,} conversations, {study['folds']} folds"
    )
    console = Console(file=stream, width=None if stream.isatty() else 160)
    console.print(Text(printable(heading), "bold"), "", table, "", sep="\n")
    for note in study["notes"]:
        console.print(Text(printable(note), "dim"))


def render_study(study: dict[str, Any]) -> str:
    # One scale for all acts, wide enough for every fold's change in kappa.
    changes = {
        act: [
            after - before
            for after, before in zip(
                f["with"]["fold_kappas"], f["without"]["fold_kappas"], strict=True
            )
        ]
        for act, f in study["acts"].items()
    }
    return render_page(
        "study.html",
        title=f"With and without {', '.join(study['signals'])}",
        study=study,
        changes=changes,
        reach=max(0.01, *(abs(change) for folds in changes.values() for change in folds)),
        significant=_SIGNIFICANT,
        show_p=_p,
    )
