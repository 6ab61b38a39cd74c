"""How well predicted acts agree with coded ones."""

import warnings
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

CALIBRATION_BINS = 15
BOOTSTRAP_SAMPLES = 2000
TRAINING_SCORES = {
    "acc": "accuracy",
    "kappa": "kappa",
    "macro_f": "macro_f1",
    "per_type": "per_act",
}
# What a prediction of None is scored as: the model knew no act for the speaker's role.
NO_ACT = "(no act)"


def score_acts(
    gold: Iterable[str | Sequence[str] | None],
    predicted: Iterable[str | None],
    confidences: Iterable[float | None] | None = None,
) -> dict[str, Any]:
    """Score predictions, giving plain values that JSON can hold.

    A gold item is an act, None (uncoded, so skipped) or several acts. A prediction among
    several is right and counts for the predicted act; any other counts against the first.

    `macro_f1` averages over the acts that were coded or predicted. `confusion[coded][predicted]`
    holds the counts above zero. A figure that is undefined, such as kappa when there is only one
    act, is 0. With confidences there is also `calibration_error`, the expected calibration error.
    """
    items = [
        _pair(coded, guess) if coded else None for coded, guess in zip(gold, predicted, strict=True)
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
                (float(confidence or 0), item[0] == item[1])
                for confidence, item in zip(confidences, items, strict=True)
                if item
            ]
        )
    return scores


def training_scores(
    attribute: str, gold: Iterable[str | Sequence[str] | None], predicted: Iterable[str | None]
) -> dict[str, Any]:
    """Under the names that a config's `score_weights` use. All are None if nothing is coded."""
    figures = score_acts(gold, predicted)
    return {
        f"{attribute}_{name}": figures[figure] if figures["n"] else None
        for name, figure in TRAINING_SCORES.items()
    }


def kappa_interval(
    gold: Iterable[str | Sequence[str] | None],
    predicted: Iterable[str | None],
    conversations: Iterable[Hashable],
) -> list[float] | None:
    """A 95% percentile interval, from drawing whole conversations again with replacement.

    `conversations` names each item's. There is no interval unless two of them have codes.
    """
    import numpy

    items = [
        (conversation, *_pair(coded, guess))
        for coded, guess, conversation in zip(gold, predicted, conversations, strict=True)
        if coded
    ]
    groups = {name: row for row, name in enumerate(dict.fromkeys(item[0] for item in items))}
    acts = {act: column for column, act in enumerate(sorted({a for i in items for a in i[1:]}))}
    if len(groups) < 2:
        return None
    # For each conversation and act: how often it was coded, predicted, and both.
    counts = numpy.zeros((3, len(groups), len(acts)))
    for (conversation, act, guess), count in Counter(items).items():
        counts[0, groups[conversation], acts[act]] += count
        counts[1, groups[conversation], acts[guess]] += count
        counts[2, groups[conversation], acts[act]] += count * (act == guess)
    random, kappas = numpy.random.default_rng(0), []
    for _ in range(BOOTSTRAP_SAMPLES):
        drawn = numpy.bincount(random.integers(len(groups), size=len(groups)), None, len(groups))
        codes, guesses, agreed = drawn @ counts
        chance = codes @ guesses / codes.sum() ** 2
        kappas.append((agreed.sum() / codes.sum() - chance) / (1 - chance) if chance < 1 else 0)
    return numpy.percentile(kappas, [2.5, 97.5]).tolist()


def _pair(coded: str | Sequence[str], guess: str | None) -> tuple[str, str]:
    """The coded act that the prediction counts for or against, and the prediction."""
    guess = guess or NO_ACT
    if isinstance(coded, str):
        return coded, guess
    return guess if guess in coded else coded[0], guess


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
