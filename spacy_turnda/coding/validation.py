"""Figures to publish: cross-validation, and a trained model on new data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from ..conversation import Conversation
from ..errors import Note, TurndaError, ignore_note
from ..metrics import kappa_interval, score_acts
from ..pipeline.labelling import Model, tagger_of
from ..tagger import Tagger
from ..training.process import leaving_no_trace
from .baselines import majority, predict_by_role, tfidf
from .checking import name_of
from .dataset import CodedSet, Data, copy_rows, read_coded, rows_of, with_mapping
from .fitting import train
from .recipe import Recipe
from .splits import fingerprint, make_folds

HEADLINE = ("n", "accuracy", "kappa", "macro_f1")


@dataclass
class Evaluation:
    figures: dict[str, Any]
    """Plain values that JSON can hold. docs/own-codes.md lists them."""
    conversations: list[Conversation]
    """With `predicted_act`, `confidence` and, from cross-validation, `fold`."""


@leaving_no_trace()
def crossval(
    data: CodedSet,
    recipe: Recipe | None = None,
    *,
    folds: int = 5,
    fold_by: str | None = None,
    on_note: Note = ignore_note,
) -> Evaluation:
    """Label each fold with a model that was trained, and chosen, on the other folds alone."""
    recipe = recipe or Recipe()
    if recipe.start_from:
        parent = Tagger.load(recipe.start_from, "cpu")
        if seen := _used_in_training(parent, data.conversations):
            raise TurndaError(
                f"{recipe.start_from} was trained on {len(seen)} of these conversations, such as "
                f"{seen[0]}, so the figures would flatter. Leave them out, or drop --start-from."
            )
        data = with_mapping(data, parent.scheme.mapping.extended(data.mapping))
    conversations = copy_rows(data.conversations)
    parts = make_folds(conversations, folds, recipe.seed, fold_by)
    baselines: dict[str, list[str]] = {"majority": [], "tfidf": []}
    by_fold = []
    for number, test in enumerate(parts, 1):
        on_note(f"Fold {number} of {folds}")
        rest = [c for part in parts if part is not test for c in part]
        with TemporaryDirectory(prefix="turnda-") as folder:
            fold = replace(data, conversations=rest)
            rows = rows_of(tagger_of(train(fold, folder, recipe, on_note=on_note)).label(test))
        for row in rows:
            row.fold = number
        for baseline in (majority, tfidf):
            baselines[baseline.__name__] += predict_by_role(baseline, rows_of(rest), rows)
        scores = score_acts([row.act for row in rows], [row.predicted_act for row in rows])
        by_fold.append(_headline(scores) | {"conversations": list(map(name_of, test))})
    figures = _figures([c for part in parts for c in part], baselines)
    return Evaluation(figures | {"seed": recipe.seed, "folds": by_fold}, conversations)


def evaluate(
    nlp: Model, source: Data, *, live: bool = False, on_note: Note = ignore_note, **read: Any
) -> Evaluation:
    """Score a pipeline. `read` goes to `read_coded`; `live` hides what is said later."""
    tagger = tagger_of(nlp)
    data = read_coded(source, tagger=tagger, on_note=on_note, **read)
    conversations, acts = data.conversations, set(tagger.acts)
    new = sorted(data.spellings.keys() - acts)
    if len(new) == len(data.spellings):
        raise TurndaError(
            f"None of the codes ({', '.join(new[:5])}) is among the model's acts "
            f"({', '.join(sorted(acts)[:5])}). Give your own --model, or a --mapping."
        )
    if new:
        on_note(f"The model does not know these codes, so it gets them wrong: {', '.join(new)}")
    if seen := _used_in_training(tagger, conversations):
        on_note(f"{len(seen)} conversation(s) were used in training, so the figures flatter.")
    _label(tagger, conversations, live)
    rows = rows_of(conversations)
    figures = _figures(conversations, {"majority": predict_by_role(majority, rows, rows)})
    absent = sorted(acts - data.spellings.keys())
    extra = {"live": live, "new_acts": new, "absent_acts": absent, "used_in_training": seen}
    return Evaluation(figures | extra, conversations)


def _used_in_training(tagger: Tagger, conversations: list[Conversation]) -> list[str]:
    trained_on = set(tagger.scheme.conversations)
    return [name_of(c) for c in conversations if fingerprint(c) in trained_on]


def _label(tagger: Tagger, conversations: list[Conversation], live: bool) -> None:
    if not live:
        list(tagger.label(conversations))
        return
    for conversation in conversations:
        stream = tagger.live(conversation.topic)
        for utterance in conversation.utterances:
            stream.label(utterance)


def _headline(scores: dict[str, Any]) -> dict[str, Any]:
    return {key: scores[key] for key in HEADLINE}


def _figures(conversations: list[Conversation], baselines: dict[str, list[str]]) -> dict[str, Any]:
    """For all coded rows and, where there are several act columns, for the rows of each alone."""
    rows = rows_of(conversations)
    places = [place for place, c in enumerate(conversations) for _ in c.utterances]
    guesses = [row.predicted_act for row in rows]

    def figures(column: str | None) -> dict[str, Any]:
        gold = [r.act if column is None or [*dict(r.codes)] == [column] else None for r in rows]

        def score(predicted: Sequence[str | None]) -> dict[str, Any]:
            scores = score_acts(gold, predicted)
            if column is not None:
                # Another column's code is a mistake here, but not one more act to average over.
                scores["macro_f1"] = fmean(
                    a["f"] for a in scores["per_act"].values() if a["support"]
                )
            return scores

        return score(guesses) | {
            "kappa_interval": kappa_interval(gold, guesses, places),
            "baselines": {name: _headline(score(other)) for name, other in baselines.items()},
        }

    columns = dict.fromkeys(row.codes[0][0] for row in rows if len(row.codes) == 1)
    by_column = {column: figures(column) for column in columns if column and len(columns) > 1}
    return figures(None) | {"conversations": len(conversations), "by_column": by_column}
