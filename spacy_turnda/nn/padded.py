"""Any other encoder, run by transformers itself on padded batches of similar length."""

from typing import Any, Self

import numpy
import torch
from torch import Tensor, nn

from .backends import backend_for
from .packing import Packing, to_device


def split_for_padding(lengths: list[int], call: int) -> list[list[int]]:
    """Cut rising lengths wherever that saves more padding than a call costs."""
    longest = numpy.maximum.accumulate(lengths)
    saved = (longest[-1] - longest) * numpy.arange(1, len(lengths) + 1)
    if saved.max() <= call:
        return [lengths]
    cut = saved.argmax() + 1
    return split_for_padding(lengths[:cut], call) + split_for_padding(lengths[cut:], call)


class PaddedEncoder(nn.Module):
    """Called like `PackedBert`. Only a training call changes module state."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model.eval()
        self.width: int = model.config.hidden_size
        # Less the two positions that RoBERTa's relatives skip.
        self.max_tokens: int = model.config.max_position_embeddings - 2

    @classmethod
    def from_config(cls, settings: dict[str, Any]) -> Self:
        from transformers import AutoConfig, AutoModel

        config = AutoConfig.for_model(**settings)
        return cls(AutoModel.from_config(config, trust_remote_code=False, dtype=torch.float32))

    @property
    def device(self) -> torch.device:
        return self.model.device

    @property
    def layers(self) -> nn.ModuleList:
        """The transformer layers, under whatever name the architecture keeps them."""
        stacks = [module for module in self.model.modules() if isinstance(module, nn.ModuleList)]
        return max(stacks, key=lambda stack: sum(p.numel() for p in stack.parameters()))

    def forward(
        self, packing: Packing, added: Tensor | None = None, dropout_from: int | None = None
    ) -> Tensor:
        tokens = self.model.get_input_embeddings()(packing.ids)
        tokens = tokens if added is None else tokens + added
        batches = split_for_padding(packing.lengths, backend_for(packing.device).call_tokens)
        parts = tokens.split([sum(lengths) for lengths in batches])
        try:
            if dropout_from is not None:
                self.model.train()
            return torch.cat(list(map(self._run, parts, batches)))[packing.cls_rows]
        finally:
            if dropout_from is not None:
                self.model.eval()

    def _run(self, tokens: Tensor, lengths: list[int]) -> Tensor:
        """(tokens, width) in and out."""
        ends = to_device(lengths, tokens.device)
        mask = torch.arange(max(lengths), device=tokens.device) < ends[:, None]
        padded = tokens.new_zeros(*mask.shape, tokens.shape[1])
        padded[mask] = tokens
        return self.model(inputs_embeds=padded, attention_mask=mask.long()).last_hidden_state[mask]
