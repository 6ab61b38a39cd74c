"""The result of `crossval` or `evaluate`: figures for a terminal, rows, and a page."""

import heapq
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any, BinaryIO, TextIO

from ..coding import Evaluation
from ..coding.dataset import rows_of
from ..conversation import Conversation
from .destination import as_text
from .grid import write_grid
from .html import render_page
from .rows import COLUMNS, Row, utterance_rows
from .text_files import write_csv, write_jsonl

ROW_FORMATS = (".xlsx", ".csv", ".jsonl")
_SUMMARY = ["rows", "labelled by", "n", "accuracy", "macro-F1", "kappa", "95% interval"]
_BASELINES = {"majority": "commonest act", "tfidf": "TF-IDF"}
_MISTAKES, _ROWS_BEFORE, _ROWS_AFTER = 100, 2, 1
# A wider confusion matrix would wrap in a terminal.
_TERMINAL_ACTS = 20


def _summary(figures: dict[str, Any]) -> Iterator[list[Any]]:
    parts = {"all": figures} | {f"only {name}": f for name, f in figures["by_column"].items()}
    for rows, part in parts.items():
        interval = "{:.3f} to {:.3f}".format(*ends) if (ends := part["kappa_interval"]) else ""
        yield [rows, "model", *_headline(part), interval]
        for name, baseline in part["baselines"].items():
            yield ["", _BASELINES[name], *_headline(baseline), ""]


def _headline(scores: dict[str, Any]) -> list[Any]:
    return [scores[key] for key in ("n", "accuracy", "macro_f1", "kappa")]


def write_figures(figures: dict[str, Any], stream: TextIO) -> None:
    acts = dict(enumerate(figures["per_act"], 1))
    write_grid(
        ["", "act", "n", "precision", "recall", "F1"],
        [
            [number, act, *(figures["per_act"][act][key] for key in ("support", "p", "r", "f"))]
            for number, act in acts.items()
        ],
        stream,
    )
    if len(acts) <= _TERMINAL_ACTS:
        print("Coded acts down, predicted acts across, numbered as above:", file=stream)
        write_grid(
            ["", *map(str, acts)],
            [
                [number, *(figures["confusion"].get(act, {}).get(b, 0) for b in acts.values())]
                for number, act in acts.items()
            ],
            stream,
        )
    write_grid(_SUMMARY, _summary(figures), stream)


def write_predictions(conversations: list[Conversation], stream: BinaryIO, suffix: str) -> None:
    """The rows of `turnda label`, with `coded_act` and any `fold` before the user's columns."""
    rows = _prediction_rows(conversations)
    if suffix == ".xlsx":
        from .workbook import write_workbook

        write_workbook({"Predictions": rows}, stream)
        return
    with as_text(stream) as text:
        (write_csv if suffix == ".csv" else write_jsonl)(rows, text)


def _prediction_rows(conversations: list[Conversation]) -> Iterator[Row]:
    utterances = rows_of(conversations)
    has_folds = any(utterance.fold for utterance in utterances)
    for utterance, row in zip(utterances, utterance_rows(conversations), strict=True):
        ours = {name: row.pop(name) for name in COLUMNS}
        ours["coded_act"] = " | ".join(utterance.coded_acts) or None
        ours |= {"fold": utterance.fold} if has_folds else {}
        yield ours | {f"input_{name}" if name in ours else name: row[name] for name in row}


def render_evaluation(evaluation: Evaluation) -> str:
    figures = evaluation.figures
    mistakes = [
        (row, place, conversation)
        for conversation in evaluation.conversations
        for place, row in enumerate(rows_of([conversation]))
        if row.act and row.predicted_act and row.predicted_act not in row.coded_acts
    ]
    surest = heapq.nlargest(_MISTAKES, mistakes, key=lambda item: item[0].confidence or 0)
    files = Counter(conversation.file for conversation in evaluation.conversations)
    return render_page(
        "evaluation.html",
        title=f"{figures['n']:,} coded rows in {figures['conversations']:,} conversations",
        figures=figures,
        summary=[_SUMMARY, *_summary(figures)],
        mistake_count=len(mistakes),
        mistakes=[
            {
                "row": row,
                "place": PurePath(c.file).name if c.file and files[c.file] == 1 else c.id,
                "context": c.utterances[max(place - _ROWS_BEFORE, 0) : place + _ROWS_AFTER + 1],
            }
            for row, place, c in surest
        ],
    )
