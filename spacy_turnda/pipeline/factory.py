"""What spaCy finds by name. Every `spacy.blank` imports this, so the logic is imported late."""

from collections.abc import Callable
from typing import Any, Literal

from spacy.language import Language
from spacy.util import registry
from thinc.api import Model

from . import extensions  # noqa: F401  (registers the attributes under doc._)


@Language.factory(
    "turn_dialogue_act",
    assigns=["doc._.dialogue_act", "doc._.dialogue_act_scores"],
    default_config={
        "model": {"@architectures": "spacy_turnda.TurnGRU.v1"},
        "precision": "auto",
        "scorer": {"@scorers": "spacy_turnda.Scorer.v1"},
    },
    default_score_weights={
        "dialogue_act_acc": 1.0,
        "dialogue_act_kappa": 0.0,
        "dialogue_act_macro_f": 0.0,
        "dialogue_act_per_type": None,
    },
)
def make_turn_dialogue_act(
    nlp: Language,
    name: str,
    model: Model,
    precision: Literal["auto", "float32"],
    scorer: Callable | None,
) -> Any:
    from .component import TurnDialogueAct

    return TurnDialogueAct(nlp.vocab, model, name, exact=precision == "float32", scorer=scorer)


@registry.architectures("spacy_turnda.TurnGRU.v1")
def build_turn_gru(
    transformer: Model | None = None,
    turns: Literal["sum", "concat", "none"] = "sum",
    speaker_changes: bool = True,
    topics: bool = False,
    gru_layers: int = 1,
    gru_width: int | None = None,
    residual: bool = True,
    window: int = 0,
    overlap: bool = False,
    max_tokens: int = 128,
    tuned_layers: int | None = None,
    frozen_dropout: bool = False,
    encoder_rate: float = 0.1,
) -> Model:
    """docs/training.md explains each setting."""
    from ..nn.settings import Settings
    from .model import Blueprint, make_model

    settings = Settings(
        turns=turns,
        speaker_changes=speaker_changes,
        topics=topics,
        gru_layers=gru_layers,
        gru_width=gru_width,
        residual=residual,
        window=window,
        overlap=overlap,
        max_tokens=max_tokens,
        tuned_layers=tuned_layers,
        frozen_dropout=frozen_dropout,
    )
    return make_model(Blueprint(settings, transformer), encoder_rate)


@registry.scorers("spacy_turnda.Scorer.v1")
def make_scorer() -> Callable[..., dict[str, Any]]:
    from .scorer import score_examples

    return score_examples
