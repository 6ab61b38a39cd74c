"""An act's outcomes over the folds as figures, with a paired test."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats

from ..metrics import score_acts
from ..signals.names import family
from .classifier import Outcome


def act_figures(
    truths: Sequence[np.ndarray], outcomes: Sequence[Outcome], names: Sequence[str]
) -> dict[str, Any]:
    """Both lists have an item for each fold."""
    without = _scores(truths, [outcome.without_signals for outcome in outcomes])
    with_signals = _scores(truths, [outcome.with_signals for outcome in outcomes])
    return {
        "n": int(sum(truth.sum() for truth in truths)),
        "with": with_signals,
        "without": without,
        "p": paired_p(np.subtract(with_signals["fold_kappas"], without["fold_kappas"])),
        "selected": _selected(outcomes, names),
    }


def _selected(outcomes: Sequence[Outcome], names: Sequence[str]) -> list[dict[str, Any]]:
    """The features that most folds chose, strongest first.

    Windows stand in for each other, so most folds may choose a signal but differ on the window.
    Its commonest feature then speaks for it.
    """
    weights, folds = defaultdict(list), defaultdict(set)
    for fold, outcome in enumerate(outcomes):
        for column, weight in outcome.weights.items():
            weights[names[column]].append(weight)
            folds[family(names[column])].add(fold)
    selected: list[dict[str, Any]] = []
    for name, found in sorted(weights.items(), key=lambda item: -len(item[1])):
        votes = max(len(found), len(folds.pop(family(name), ())))
        if votes * 2 > len(outcomes):
            weight = float(np.mean(found))
            direction = "+" if weight > 0 else "-"
            selected.append(
                {"feature": name, "direction": direction, "weight": weight, "folds": len(found)}
            )
    return sorted(selected, key=lambda item: -abs(item["weight"]))


def _scores(truths: Sequence[np.ndarray], guesses: Sequence[np.ndarray]) -> dict[str, Any]:
    def score(truth: np.ndarray, guess: np.ndarray) -> dict[str, Any]:
        return score_acts(truth.astype(str).tolist(), guess.astype(str).tolist())

    pooled = score(np.concatenate(truths), np.concatenate(guesses))
    return {
        "accuracy": pooled["accuracy"],
        "kappa": pooled["kappa"],
        "fold_kappas": [fold["kappa"] for fold in map(score, truths, guesses)],
    }


def paired_p(differences: np.ndarray) -> float:
    """A two-sided t-test, widened because folds share training data (Nadeau and Bengio, 2003)."""
    folds = len(differences)
    variance = differences.var(ddof=1) * (1 / folds + 1 / (folds - 1))
    if not variance:
        return float(not differences.any())
    return float(2 * stats.t.sf(abs(differences.mean()) / variance**0.5, folds - 1))


def holm(p_values: dict[str, float]) -> dict[str, float]:
    """Correct for the number of tests, by Holm's method."""
    corrected, highest = {}, 0.0
    for rank, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        corrected[name] = highest = min(max(highest, (len(p_values) - rank) * p_values[name]), 1.0)
    return corrected
