"""`run_study`: choose the utterances, cut the folds, and compare each act's two classifiers."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.model_selection import GroupKFold
from sklearn.multiclass import OneVsRestClassifier

from ..conversation import Conversation
from ..errors import TurndaError
from .classifier import Outcome, classify, logistic_regression, scaled
from .features import Features
from .figures import act_figures, holm

if TYPE_CHECKING:
    from spacy.language import Language

MIN_EXAMPLES = 10


def run_study(
    conversations: Iterable[Conversation],
    *,
    folds: int = 10,
    role: str | None = None,
    acts: Sequence[str] = (),
    predict_earlier_acts: bool = False,
    parser: "Language | None" = None,
    progress: Callable[[list[np.ndarray]], Iterable[np.ndarray]] = iter,
) -> dict[str, Any]:
    """Compare classifiers with and without `Utterance.signals`, giving values that JSON can hold.

    `role` and `acts` limit which utterances are classified. All others still serve as context.
    """
    features = Features(list(conversations), parser)
    coded = np.array([u.act if isinstance(u.act, str) else "" for u in features.utterances])
    rows, notes = _choose_rows(features, coded, role, acts)
    groups = features.conversation[rows]
    if (n_conversations := len(set(groups))) < 2:
        raise TurndaError("The study needs two or more conversations that have acts and signals.")
    if n_conversations < folds:
        folds = n_conversations
        notes.append(f"Only {folds} conversations could be studied, so there are {folds} folds.")
    counts = Counter(coded[rows].tolist())
    outcomes: dict[str, list[Outcome]] = {
        act: [] for act, count in counts.most_common() if MIN_EXAMPLES <= count < len(rows)
    }
    if not outcomes:
        raise TurndaError(f"The study needs two acts or more, one with {MIN_EXAMPLES} examples.")
    if rare := sorted(counts.keys() - outcomes.keys()):
        notes.append(f"Not studied, with under {MIN_EXAMPLES} examples: {', '.join(rare)}.")

    tests = [
        np.isin(groups, groups[test]) for _, test in GroupKFold(folds).split(rows, groups=groups)
    ]
    baseline = features.baseline([u.act for u in features.utterances])[rows]
    for test in progress(tests):
        if predict_earlier_acts:
            baseline = features.baseline(_predict_acts(features, coded, groups[test]))[rows]
        signals = scaled(features.signals[rows], ~test)
        for act, found in outcomes.items():
            found.append(classify(baseline, signals, coded[rows] == act, ~test))

    figures = {
        act: act_figures([coded[rows][test] == act for test in tests], found, features.signal_names)
        for act, found in outcomes.items()
    }
    for act, p in holm({act: figure["p"] for act, figure in figures.items()}).items():
        figures[act]["p_corrected"] = p
    notes.append(
        "Earlier acts are predicted, by a classifier trained inside each fold."
        if predict_earlier_acts
        else "Earlier acts are gold: the classifiers see the codes of the last three utterances."
    )
    notes += ["Syntax is left out, as no parser was given."] * (parser is None)
    notes += ["Both classifiers have the task features."] * features.task_in_baseline
    return {
        "version": 1,
        "utterances": len(rows),
        "conversations": n_conversations,
        "folds": folds,
        "role": role,
        "signals": features.families,
        "earlier_acts": "predicted" if predict_earlier_acts else "gold",
        "syntax": parser is not None,
        "notes": notes,
        "acts": figures,
    }


def _choose_rows(
    features: Features, coded: np.ndarray, role: str | None, acts: Sequence[str]
) -> tuple[np.ndarray, list[str]]:
    chosen = coded != ""
    if not chosen.any():
        raise TurndaError("No utterance has an act. Name the column of codes with --act-column.")
    if not features.has_signal.any():
        raise TurndaError("No utterance has a signal, so there is nothing to compare.")
    notes = []
    if several := sum(isinstance(u.act, tuple) for u in features.utterances):
        notes.append(f"Left out {several:,} utterances that have several codes.")
    if role:
        chosen &= _among([u.role or u.speaker or "" for u in features.utterances], [role], "role")
        notes.append(f"Only the role {role} is studied.")
    if acts:
        chosen &= _among(coded.tolist(), acts, "act")
        notes.append(f"Only these acts are told apart: {', '.join(acts)}.")
    # Kept in, they would show who was filmed, and that can predict the act too.
    if unmeasured := (chosen & ~features.has_signal).sum():
        notes.append(f"Left out {unmeasured:,} coded utterances whose signals are all missing.")
    return np.flatnonzero(chosen & features.has_signal), notes


def _among(values: list[str], wanted: Sequence[str], kind: str) -> np.ndarray:
    folded = [value.casefold() for value in values]
    for name in wanted:
        if name.casefold() not in folded:
            found = ", ".join(value for value, _ in Counter(filter(None, values)).most_common(20))
            raise TurndaError(f"No utterance has the {kind} {name!r}. Found: {found or 'none'}.")
    return np.isin(folded, [name.casefold() for name in wanted])


def _predict_acts(features: Features, coded: np.ndarray, held_out: np.ndarray) -> list[str]:
    train = (coded != "") & ~np.isin(features.conversation, held_out)
    model = OneVsRestClassifier(logistic_regression()).fit(features.context[train], coded[train])
    return model.predict(features.context).tolist()
