"""Any other encoder, run by transformers itself on padded batches of similar length."""

from typing import Any, Self

import torch
from torch import Tensor, nn

from .packing import Packing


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
        lengths = torch.tensor(packing.lengths, device=packing.device)
        mask = torch.arange(max(packing.lengths), device=packing.device) < lengths[:, None]
        tokens = self.model.get_input_embeddings()(packing.ids)
        padded = tokens.new_zeros(*mask.shape, tokens.shape[1])
        padded[mask] = tokens if added is None else tokens + added
        try:
            if dropout_from is not None:
                self.model.train()
            hidden = self.model(inputs_embeds=padded, attention_mask=mask.long()).last_hidden_state
        finally:
            if dropout_from is not None:
                self.model.eval()
        return hidden[mask][packing.cls_rows]
