"""The figures that `spacy train` and `spacy evaluate` report."""

from collections.abc import Iterable
from typing import Any

from spacy.training import Example

from ..metrics import score_acts
from .extensions import ACT


def score_examples(examples: Iterable[Example], **_: Any) -> dict[str, Any]:
    examples = list(examples)
    figures = score_acts(
        [example.reference.user_data.get(ACT) for example in examples],
        [example.predicted.user_data.get(ACT, "") for example in examples],
    )
    scores = {
        "dialogue_act_acc": figures["accuracy"],
        "dialogue_act_kappa": figures["kappa"],
        "dialogue_act_macro_f": figures["macro_f1"],
        "dialogue_act_per_type": figures["per_act"],
    }
    if not figures["n"]:
        return dict.fromkeys(scores)
    # `spacy evaluate` prints a fixed list of scores. Borrow the text categoriser's line if free.
    if not any(example.reference.cats or example.predicted.cats for example in examples):
        scores |= {"cats_score": figures["accuracy"], "cats_score_desc": "dialogue act accuracy"}
    return scores
