"""Encoders with BERT's layout (RoBERTa, XLM-R, MiniLM and others), run on packed tokens."""

from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from .backends import backend_for
from .packing import Packing


def dropout(values: Tensor, rate: float) -> Tensor:
    return backend_for(values.device).dropout(values, rate) if rate else values


@dataclass(frozen=True, kw_only=True)
class BertShape:
    words: int
    positions: int
    width: int
    inner_width: int
    heads: int
    depth: int
    norm_epsilon: float
    dropout: float


class FeedForward(nn.Module):
    def __init__(self, shape: BertShape) -> None:
        super().__init__()
        self.up = nn.Linear(shape.width, shape.inner_width)
        self.down = nn.Linear(shape.inner_width, shape.width)

    def forward(self, hidden: Tensor) -> Tensor:
        return self.down(gelu(self.up(hidden)))


class Layer(nn.Module):
    """One transformer layer. The last one works out the [CLS] rows only."""

    def __init__(self, shape: BertShape, last: bool) -> None:
        super().__init__()
        self.head_shape = (shape.heads, shape.width // shape.heads)
        self.cls_query = nn.Linear(shape.width, shape.width) if last else None
        # Query, key and value in one product; in the last layer, key and value.
        self.project = nn.Linear(shape.width, shape.width * (2 if last else 3))
        self.merge = nn.Linear(shape.width, shape.width)
        self.attention_norm = nn.LayerNorm(shape.width, shape.norm_epsilon)
        self.feed_forward = FeedForward(shape)
        self.output_norm = nn.LayerNorm(shape.width, shape.norm_epsilon)

    def forward(self, hidden: Tensor, packing: Packing, drop: float) -> Tensor:
        parts = self.project(hidden).view(len(hidden), -1, *self.head_shape).unbind(1)
        backend = backend_for(packing.device)
        if self.cls_query is None:
            attended = backend.attend(packing, *parts)
        else:
            queried = hidden if packing.shared else hidden[packing.cls_rows]
            query = self.cls_query(queried).view(-1, *self.head_shape)
            attended = backend.attend(packing, query, *parts)
            attended = attended[packing.cls_rows] if packing.shared else attended
            hidden = hidden[packing.cls_rows]
        hidden = self.attention_norm(hidden + dropout(self.merge(attended.flatten(1)), drop))
        return self.output_norm(hidden + dropout(self.feed_forward(hidden), drop))


class PackedBert(nn.Module):
    """Takes (tokens,) ids to (utterances, width) [CLS] vectors.

    Dropout is an argument and never module state, so threads cannot disturb each other.
    """

    def __init__(self, shape: BertShape) -> None:
        super().__init__()
        self.shape = shape
        self.width = shape.width
        self.max_tokens = shape.positions
        # Weights always come from a checkpoint, so drawing random ones would waste time.
        self.words = nn.Embedding.from_pretrained(torch.empty(shape.words, shape.width), False)
        self.positions = nn.Parameter(torch.empty(shape.positions, shape.width))
        self.norm = nn.LayerNorm(shape.width, shape.norm_epsilon)
        self.layers = nn.ModuleList(
            Layer(shape, last=index == shape.depth - 1) for index in range(shape.depth)
        )

    @property
    def device(self) -> torch.device:
        return self.positions.device

    def forward(
        self,
        packing: Packing,
        added: Tensor | None = None,
        dropout_from: int | None = None,
        *,
        resume: tuple[int, Tensor] | None = None,
        stop: int | None = None,
    ) -> Tensor:
        """`added` joins each token's embedding, and layers from `dropout_from` up have dropout.

        `stop` returns the input of that layer, and `resume` takes such a layer and its input.
        """
        rates = [
            self.shape.dropout if dropout_from is not None and index >= dropout_from else 0.0
            for index in range(self.shape.depth)
        ]
        first, hidden = resume or (0, dropout(self._embed(packing, added), rates[0]))
        for index in range(first, self.shape.depth if stop is None else stop):
            hidden = self.layers[index](hidden, packing, rates[index])
        return hidden

    def keep_layers(self, depth: int) -> None:
        """Keep the lowest layers and the last one, which alone gathers into the [CLS] rows."""
        del self.layers[depth - 1 : -1]
        self.shape = replace(self.shape, depth=len(self.layers))

    def _embed(self, packing: Packing, added: Tensor | None) -> Tensor:
        sparse = backend_for(packing.device).sparse_word_gradients
        words = torch.embedding(self.words.weight, packing.ids, sparse=sparse)
        hidden = words + torch.embedding(self.positions, packing.positions)
        return self.norm(hidden if added is None else hidden + added)

    @classmethod
    def from_transformers(cls, model: Any) -> Self:
        """Take over a model's weights. Other layouts raise AttributeError or RuntimeError."""
        config, embeddings = model.config, model.embeddings
        # RoBERTa counts positions from just after its padding index.
        first_position = getattr(embeddings, "padding_idx", -1) + 1
        positions = embeddings.position_embeddings.weight[first_position:]
        weights = {
            "words.weight": embeddings.word_embeddings.weight,
            "positions": positions + embeddings.token_type_embeddings.weight[0],
        }
        sources = {"norm": [embeddings.LayerNorm]}
        for index, layer in enumerate(model.encoder.layer):
            attention = layer.attention.self
            parts = {
                "project": [attention.query, attention.key, attention.value],
                "merge": [layer.attention.output.dense],
                "attention_norm": [layer.attention.output.LayerNorm],
                "feed_forward.up": [layer.intermediate.dense],
                "feed_forward.down": [layer.output.dense],
                "output_norm": [layer.output.LayerNorm],
            }
            if layer is model.encoder.layer[-1]:
                parts["cls_query"] = [parts["project"].pop(0)]
            sources |= {f"layers.{index}.{name}": modules for name, modules in parts.items()}
        for name, modules in sources.items():
            for kind in ("weight", "bias"):
                weights[f"{name}.{kind}"] = torch.cat([getattr(part, kind) for part in modules])
        shape = BertShape(
            words=len(weights["words.weight"]),
            positions=len(positions),
            width=config.hidden_size,
            inner_width=config.intermediate_size,
            heads=config.num_attention_heads,
            depth=len(model.encoder.layer),
            norm_epsilon=config.layer_norm_eps,
            dropout=config.hidden_dropout_prob,
        )
        with torch.device("meta"):
            packed = cls(shape)
        packed.load_state_dict({key: value.detach() for key, value in weights.items()}, assign=True)
        return packed
