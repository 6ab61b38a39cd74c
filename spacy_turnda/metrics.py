"""How well predicted acts agree with coded ones."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

CALIBRATION_BINS = 15


def score_acts(
    gold: Iterable[str | Sequence[str] | None],
    predicted: Iterable[str],
    confidences: Iterable[float] | None = None,
) -> dict[str, Any]:
    """Score predictions, giving plain values that JSON can hold.

    A gold item is an act, None (uncoded, so skipped) or several acts. A prediction among
    several is right and counts for the predicted act; any other counts against the first.

    `macro_f1` averages over the acts that were coded or predicted. `confusion[coded][predicted]`
    holds the counts above zero. A figure that is undefined, such as kappa when there is only one
    act, is 0. With confidences there is also `calibration_error`, the expected calibration error.
    """
    items = [
        (_credited_act(coded, guess), guess) if coded else None
        for coded, guess in zip(gold, predicted, strict=True)
    ]
    pairs = [item for item in items if item]
    scores: dict[str, Any] = {
        "n": len(pairs),
        "accuracy": 0.0,
        "kappa": 0.0,
        "macro_f1": 0.0,
        "per_act": {},
        "confusion": {},
    }
    if pairs:
        scores |= _agreement(pairs)
    if confidences is not None:
        scores["calibration_error"] = _calibration_error(
            [
                (float(confidence), item[0] == item[1])
                for confidence, item in zip(confidences, items, strict=True)
                if item
            ]
        )
    return scores


def _credited_act(coded: str | Sequence[str], guess: str) -> str:
    if isinstance(coded, str):
        return coded
    return guess if guess in coded else coded[0]


def _agreement(pairs: list[tuple[str, str]]) -> dict[str, Any]:
    from sklearn import metrics

    # Each distinct pair once, as integers and weighted by its count: the cost stays flat.
    counts = Counter(pairs)
    acts = sorted({act for pair in counts for act in pair})
    number = {act: index for index, act in enumerate(acts)}
    true = [number[coded] for coded, _ in counts]
    guessed = [number[guess] for _, guess in counts]
    weights = list(counts.values())

    with warnings.catch_warnings():
        # scikit-learn warns about a single act, and about nearly as many acts as rows.
        warnings.simplefilter("ignore")
        precision, recall, f1, support = metrics.precision_recall_fscore_support(
            true, guessed, sample_weight=weights, zero_division=0
        )
        kappa = metrics.cohen_kappa_score(true, guessed, sample_weight=weights) if acts[1:] else 0
        accuracy = metrics.accuracy_score(true, guessed, sample_weight=weights)

    confusion: dict[str, dict[str, int]] = {}
    for (coded, guess), count in sorted(counts.items()):
        confusion.setdefault(coded, {})[guess] = count
    return {
        "accuracy": float(accuracy),
        "kappa": float(kappa),
        "macro_f1": float(f1.mean()),
        "per_act": {
            act: {"p": float(p), "r": float(r), "f": float(f), "support": int(n)}
            for act, p, r, f, n in zip(acts, precision, recall, f1, support, strict=True)
        },
        "confusion": confusion,
    }


def _calibration_error(outcomes: list[tuple[float, bool]]) -> float:
    """The gap between confidence and accuracy, averaged over equally wide bins by their size."""
    gaps = [0.0] * CALIBRATION_BINS
    for confidence, right in outcomes:
        gaps[min(int(confidence * CALIBRATION_BINS), CALIBRATION_BINS - 1)] += confidence - right
    return sum(map(abs, gaps)) / max(len(outcomes), 1)
