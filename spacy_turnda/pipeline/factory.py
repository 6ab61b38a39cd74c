"""What spaCy finds by name. Every `spacy.blank` imports this, so the logic is imported late.

docs/training.md explains each setting.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

from spacy.language import Language
from spacy.util import registry
from thinc.api import Model

from ..errors import TurndaError


@Language.factory(
    "turn_dialogue_act",
    assigns=["doc._.dialogue_act", "doc._.dialogue_act_scores"],
    default_config={
        "model": {"@architectures": "spacy_turnda.TurnGRU.v1"},
        "attribute": "dialogue_act",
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
    attribute: str,
    precision: Literal["auto", "float32"],
    scorer: Callable | None,
) -> Any:
    from .component import TurnDialogueAct

    exact = precision == "float32"
    return TurnDialogueAct(nlp.vocab, model, name, attribute=attribute, exact=exact, scorer=scorer)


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
    repetition: bool = False,
    encoder_rate: float = 0.1,
) -> Model:
    from ..nn.settings import Settings
    from ..training.blueprint import Blueprint
    from .model import make_model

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
    return make_model(Blueprint(settings, transformer, repetition), encoder_rate)


@registry.scorers("spacy_turnda.Scorer.v1")
def make_scorer() -> Callable[..., dict[str, Any]]:
    from .scorer import score_examples

    return score_examples


@registry.readers("spacy_turnda.Corpus.v1")
def build_corpus(path: Path | None, styles: Sequence[str] = ("corpus",)) -> Callable:
    from .corpus import read_docbins

    return partial(read_docbins, Path(path) if path else None, styles)


@registry.batchers("spacy_turnda.ConversationBatcher.v1")
def build_batcher(
    size: int = 256,
    chunk_size: int = 64,
    styles: Sequence[str] = ("corpus", "plain", "bare"),
    short_chunks: float = 0.05,
    hide_inputs: float = 0.05,
) -> Callable:
    from .examples import ConversationBatcher

    return ConversationBatcher(
        size=size,
        chunk_size=chunk_size,
        styles=styles,
        short_chunks=short_chunks,
        hide_inputs=hide_inputs,
    )


@registry.schedules("spacy_turnda.WarmUpAndDecay.v1")
def build_schedule(peak: float, total_steps: int, warm_up: float = 0.06) -> Iterator[float]:
    from ..training.plan import warm_up_and_decay

    if not 0 <= warm_up < 1:
        raise TurndaError("warm_up is a share of all steps: at least 0, and less than 1.")
    return warm_up_and_decay(peak, total_steps, warm_up)


@registry.callbacks("spacy_turnda.PlanTraining.v1")
def build_plan(cache: Path | None = None) -> Callable[[Language], None]:
    from ..training.plan import corpora_of, plan_training

    return lambda nlp: plan_training(nlp, corpora_of(nlp), Path(cache) if cache else None)
