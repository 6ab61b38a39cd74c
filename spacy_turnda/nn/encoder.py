"""From utterances to their [CLS] vectors, encoding each distinct group once."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from itertools import chain
from typing import Any, Protocol

import numpy
import torch
from torch import Tensor, nn

from .backends import backend_for
from .bert import PackedBert
from .packing import Packing, to_device
from .padded import PaddedEncoder
from .settings import Settings
from .tokens import Group, UtteranceTokenizer, share_windows

MEMO_ROWS = 8192
CHECKED_GROUPS = 12
# RoBERTa-base has 0.04, which changes fewer than 1 label in 100.
MAX_INT8_ERROR = 0.07

Transformer = PackedBert | PaddedEncoder
_preparing = threading.Lock()


class FrozenStore(Protocol):
    """Knows the frozen layers' output for some groups."""

    def read(self, groups: Sequence[Group]) -> Tensor | None:
        """A (tokens, width) tensor, or None unless it has them all."""


@dataclass
class Memo:
    """Vectors worked out earlier in one stream of utterances."""

    first_rows: dict[Group, int] = field(default_factory=dict)
    vectors: list[Tensor] = field(default_factory=list)
    rows: int = 0

    def add(self, groups: Iterable[Group], vectors: Tensor) -> None:
        for group in groups:
            self.first_rows[group] = self.rows
            self.rows += len(group.starts)
        self.vectors.append(vectors)

    def take(self, groups: Iterable[Group]) -> Tensor:
        table = torch.cat(self.vectors)
        self.vectors = [table]
        rows = [self.first_rows[g] + index for g in groups for index in g.wanted]
        if self.rows > MEMO_ROWS:
            self.first_rows, self.vectors, self.rows = {}, [], 0
        return torch.embedding(table, to_device(rows, table.device))


def pack_if_exact(model: Any) -> Transformer:
    """Use the packed forward pass only where it gives what transformers gives."""
    padded = PaddedEncoder(model.float())
    try:
        packed = PackedBert.from_transformers(model)
    except (AttributeError, RuntimeError, TypeError):
        return padded
    random = numpy.random.default_rng(0)
    lengths = (3, 3, 7, min(300, padded.max_tokens))
    probe = [Group(tuple(random.integers(packed.shape.words, size=n).tolist())) for n in lengths]
    packing = Packing(probe, model.device)
    with torch.no_grad():
        return packed if torch.allclose(packed(packing), padded(packing), atol=1e-3) else padded


class UtteranceEncoder(nn.Module):
    def __init__(self, transformer: Transformer, tokenizer: str, settings: Settings) -> None:
        super().__init__()
        self.transformer = transformer
        self.settings = settings
        self.window = min(settings.window, transformer.max_tokens)
        longest = min(settings.max_tokens, self.window or transformer.max_tokens)
        self.tokenizer = UtteranceTokenizer(tokenizer, longest)
        self.token_turns = nn.Parameter(torch.zeros(2, transformer.width)) if self.window else None
        self.store: FrozenStore | None = None
        # In a list, so that torch takes the copy for no part of the model.
        self._fast: list[Transformer] = []

        depth = len(transformer.layers)
        tuned = depth if settings.tuned_layers is None else min(settings.tuned_layers, depth)
        self.frozen_layers = depth - tuned
        transformer.requires_grad_(settings.tuned_layers is None)
        transformer.layers[self.frozen_layers :].requires_grad_(True)

    def __getstate__(self) -> dict[str, Any]:
        # oneDNN's packed weights cannot be copied, and are quick to make again.
        return super().__getstate__() | {"_fast": []}

    @property
    def device(self) -> torch.device:
        return self.transformer.device

    @property
    def cacheable(self) -> bool:
        """Whether the lower layers give the same output for a text in every epoch."""
        return (
            isinstance(self.transformer, PackedBert)
            and self.frozen_layers > 0
            and not (self.window or self.settings.frozen_dropout)
        )

    def group(
        self, texts: Sequence[list[str]], turns: Sequence[list[int]], overlap: bool = False
    ) -> list[Group]:
        """Group the utterances of several passages. A window never spans two."""
        ids = self.tokenizer(chain.from_iterable(texts))
        if not self.window:
            return [Group(ids[text]) for passage in texts for text in passage]
        return [
            window
            for passage, labels in zip(texts, turns, strict=True)
            for window in share_windows(
                [ids[text] for text in passage], labels, self.window, overlap
            )
        ]

    def forward(self, groups: list[Group], memo: Memo, *, train: bool, exact: bool) -> Tensor:
        """(utterances, width). `exact` rules out the reduced precision of `fast`."""
        transformer = self.transformer if train or exact else self.fast()
        dropout_from = None
        if train:
            dropout_from = 0 if self.settings.frozen_dropout else self.frozen_layers
        backend = backend_for(self.device)
        unseen = [group for group in dict.fromkeys(groups) if group not in memo.first_rows]
        batches = backend.batch(unseen, transformer.width, train)

        def encode(batch: list[Group]) -> Tensor:
            stored = self.store.read(batch) if self.store else None
            return self._encode(transformer, batch, dropout_from, stored)

        for batch, vectors in zip(batches, backend.map(encode, batches), strict=True):
            memo.add(batch, vectors)
        return memo.take(groups)

    def fast(self) -> Transformer:
        """The transformer in int8 where that is fast and stays close, else as it is."""
        with _preparing:
            if not self._fast:
                self._fast = [self._quantize() or self.transformer]
            return self._fast[0]

    def _encode(
        self,
        transformer: Transformer,
        groups: list[Group],
        dropout_from: int | None = None,
        stored: Tensor | None = None,
    ) -> Tensor:
        packing = Packing(groups, self.device)
        added = None
        if self.token_turns is not None:
            added = torch.embedding(self.token_turns, packing.turns)
            if self.frozen_layers and isinstance(transformer, PackedBert):
                # Above the frozen layers, so that no gradient has to pass through them.
                stored = transformer(packing, None, dropout_from, stop=self.frozen_layers) + added
        resume = {} if stored is None else {"resume": (self.frozen_layers, stored)}
        return transformer(packing, added, dropout_from, **resume).float()

    @torch.no_grad()
    def _quantize(self) -> PackedBert | None:
        if not isinstance(self.transformer, PackedBert):
            return None
        quantized = backend_for(self.device).quantize(self.transformer, bool(self.window))
        if not isinstance(quantized, PackedBert):
            return None
        texts = (files(__package__) / "calibration.txt").read_text("utf-8").splitlines()
        groups = self.group([texts], [[index % 2 for index in range(len(texts))]])
        vectors = self._encode(quantized, groups)
        exact = self._encode(self.transformer, groups[:CHECKED_GROUPS])
        # Against how utterances differ: all [CLS] vectors have a large part in common.
        error = (vectors[: len(exact)] - exact).norm() / (exact - exact.mean(0)).norm()
        return quantized if error < MAX_INT8_ERROR else None

    def weights_changed(self) -> None:
        self._fast = []
