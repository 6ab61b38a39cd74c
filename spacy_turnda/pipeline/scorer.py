"""The figures that `spacy train` and `spacy evaluate` report."""

from collections.abc import Iterable
from typing import Any

from spacy.training import Example

from ..metrics import training_scores
from .extensions import DEFAULT_ATTRIBUTE, key_of


def score_examples(
    examples: Iterable[Example], attribute: str = DEFAULT_ATTRIBUTE, **_: Any
) -> dict[str, Any]:
    examples, key = list(examples), key_of(attribute)
    scores = training_scores(
        attribute,
        [example.reference.user_data.get(key) for example in examples],
        [example.predicted.user_data.get(key) for example in examples],
    )
    accuracy = scores[f"{attribute}_acc"]
    # `spacy evaluate` prints a fixed list of scores. Borrow the text categoriser's line if free.
    has_categories = any(example.reference.cats or example.predicted.cats for example in examples)
    if accuracy is not None and not has_categories:
        title = f"{attribute.replace('_', ' ')} accuracy"
        scores |= {"cats_score": accuracy, "cats_score_desc": title}
    return scores
