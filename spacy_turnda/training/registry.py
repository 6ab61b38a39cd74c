"""The names that training configs use. docs/training.md explains each setting."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from spacy.language import Language
from spacy.util import registry

from ..errors import TurndaError
from .batcher import ConversationBatcher
from .plan import limit_kernel_caches, plan_training, warm_up_and_decay
from .reader import ConversationCorpus


@registry.readers("spacy_turnda.Corpus.v1")
def build_corpus(path: Path | None, styles: Sequence[str] = ("corpus",)) -> Callable:
    return ConversationCorpus(Path(path) if path else None, styles)


@registry.batchers("spacy_turnda.ConversationBatcher.v1")
def build_batcher(
    size: int = 256,
    chunk_size: int = 64,
    styles: Sequence[str] = ("corpus", "plain", "bare"),
    short_chunks: float = 0.05,
    hide_inputs: float = 0.05,
) -> Callable:
    return ConversationBatcher(
        size=size,
        chunk_size=chunk_size,
        styles=styles,
        short_chunks=short_chunks,
        hide_inputs=hide_inputs,
    )


@registry.schedules("spacy_turnda.WarmUpAndDecay.v1")
def build_schedule(peak: float, total_steps: int, warm_up: float = 0.06) -> Iterator[float]:
    if not 0 <= warm_up < 1:
        raise TurndaError("warm_up is a share of all steps: at least 0, and less than 1.")
    return warm_up_and_decay(peak, total_steps, warm_up)


@registry.callbacks("spacy_turnda.PlanTraining.v1")
def build_plan(cache: Path | None = None) -> Callable[[Language], None]:
    limit_kernel_caches()
    return partial(plan_training, cache=Path(cache) if cache else None)
