"""One act's yes-or-no classifier in one fold, with and without signals."""

from typing import NamedTuple

import numpy as np
from scipy import sparse, stats
from scipy.special import expit
from sklearn.feature_selection import chi2
from sklearn.linear_model import LogisticRegression

BASELINE_FEATURES = 500
MAX_SELECTED = 10
SELECTION_ALPHA = 0.01
# liblinear needs more passes over the rows the more rows there are, and Newton's method does not.
MAX_LIBLINEAR_ROWS = 30_000


class Outcome(NamedTuple):
    without_signals: np.ndarray
    with_signals: np.ndarray
    weights: dict[int, float]
    """The change in log odds for each selected column of the signals."""


def logistic_regression(rows: int = 0) -> LogisticRegression:
    if rows > MAX_LIBLINEAR_ROWS:
        return LogisticRegression(solver="newton-cholesky")
    # Its intercept is a constant feature. The larger that is, the less the penalty touches it.
    return LogisticRegression(solver="liblinear", intercept_scaling=10, random_state=0)


def scaled(signals: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Centred on the training rows, where a missing value goes. Yes-or-no keeps its unit."""
    known = np.ma.masked_invalid(signals[train])
    is_binary = ((known == 0) | (known == 1)).all(0).filled(True)
    spread = known.std(0).filled(0)
    spread[is_binary | (spread == 0)] = 1
    return np.nan_to_num((signals - known.mean(0).filled(np.nan)) / spread)


def classify(
    baseline: sparse.csr_matrix, signals: np.ndarray, is_act: np.ndarray, train: np.ndarray
) -> Outcome:
    """Select and fit on the rows where `train` is true, and predict the others."""
    target = is_act[train]
    if target.all() or not target.any():
        constant = np.full((~train).sum(), target[0])
        return Outcome(constant, constant, {})
    relevance = np.nan_to_num(chi2(baseline[train], target)[0])
    baseline = baseline[:, np.argsort(-relevance, kind="stable")[:BASELINE_FEATURES]]
    model = logistic_regression(len(target))
    odds = model.fit(baseline[train], target).decision_function(baseline)
    without = odds[~train] > 0

    chosen = _select(signals[train], target, odds[train])
    if not chosen:
        return Outcome(without, without, {})
    both = sparse.hstack([baseline, sparse.csr_matrix(signals[:, chosen])], format="csr")
    weights = model.fit(both[train], target).coef_[0]
    selected = dict(zip(chosen, weights[-len(chosen) :].tolist(), strict=True))
    return Outcome(without, model.decision_function(both[~train]) > 0, selected)


def _select(signals: np.ndarray, target: np.ndarray, baseline_odds: np.ndarray) -> list[int]:
    """Add signals one at a time, while the best passes a score test corrected for their number."""
    threshold = stats.chi2.isf(SELECTION_ALPHA / signals.shape[1], df=1)
    chosen: list[int] = []
    while len(chosen) < MAX_SELECTED:
        known = np.column_stack([np.ones(len(target)), baseline_odds, signals[:, chosen]])
        model = LogisticRegression(solver="newton-cholesky", fit_intercept=False).fit(known, target)
        chance = expit(model.decision_function(known))
        error, weight = target - chance, chance * (1 - chance)
        weighted = known.T * weight
        # The part of each signal that the model does not have yet.
        new = signals - known @ np.linalg.lstsq(weighted @ known, weighted @ signals)[0]
        # The larger of expected and observed variance, so that a few rare cases decide nothing.
        variance = np.maximum(*(np.array([weight, error**2]) @ new**2))
        score = (error @ new) ** 2 / (variance + 1e-6)
        if score.max() < threshold:
            break
        chosen.append(int(score.argmax()))
    return chosen
