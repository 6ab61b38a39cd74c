"""Scoring a pipeline on whole conversations of a corpus, in every text style."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import srsly

from ..conversation import Conversation
from ..corpora import SPLITS, repeated_test_ids
from ..errors import TurndaError
from ..metrics import score_acts
from ..report.grid import write_grid
from ..tagger import Tagger
from ..training.styles import restyle
from .convert import BUNDLED_PARTS, fetch_corpus

METRICS = Path("metrics")
REPORTED_STYLES = ("corpus", "plain", "bare")
HEADLINE = ("accuracy", "macro_f1", "kappa", "calibration_error")

Figures = dict[str, dict[str, Any]]


def evaluate(tagger: Tagger, corpus: str, name: str, split: str = "test") -> Figures:
    """Print the figures, and write them to metrics/<name>.json under "<corpus> <style>"."""
    if split not in SPLITS:
        raise TurndaError(f"Unknown split {split!r}. There are: {', '.join(SPLITS)}.")
    figures: Figures = {}
    for part in [*BUNDLED_PARTS, "swda-acts"] if corpus == "bundled" else [corpus]:
        splits = fetch_corpus(part)
        for style in REPORTED_STYLES if splits[split] else ():
            styled = (restyle(conversation, style) for conversation in splits[split])
            labelled = list(tagger.label(styled))
            figures[f"{part} {style}"] = _score(labelled)
            if (part, split) == ("dyda", "test"):
                seen = set(repeated_test_ids(splits))
                unseen = (conversation for conversation in labelled if conversation.id not in seen)
                figures[f"{part} {style}, not in training"] = _score(unseen)
    if not figures:
        raise TurndaError(f"The corpus {corpus} has no {split} conversations.")
    METRICS.mkdir(exist_ok=True)
    srsly.write_json(METRICS / f"{name}.json", figures)
    _show(figures)
    return figures


def _score(conversations: Iterable[Conversation]) -> dict[str, Any]:
    utterances: list[Any] = [u for conversation in conversations for u in conversation.utterances]
    return score_acts(
        [utterance.act for utterance in utterances],
        [utterance.predicted_act for utterance in utterances],
        [utterance.confidence for utterance in utterances],
    )


def _show(figures: Figures) -> None:
    columns = [scores["per_act"] for scores in figures.values()]
    rows = [
        [act, *(column[act]["f"] if act in column else "-" for column in columns)]
        for act in sorted(set().union(*columns))
    ]
    write_grid(["F1", *figures], rows, sys.stdout)
    rows = [
        [text, scores["n"], *(f"{scores[key]:.4f}" for key in HEADLINE)]
        for text, scores in figures.items()
    ]
    write_grid(["text", "utterances", *HEADLINE], rows, sys.stdout)
