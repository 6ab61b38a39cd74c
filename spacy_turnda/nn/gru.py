"""A bidirectional GRU over passages that lie end to end in one tensor."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .backends import backend_for
from .packing import TimeOrder


class BiGRU(nn.GRU):
    def __init__(self, input_width: int, width: int) -> None:
        super().__init__(input_width, width, bidirectional=True)

    def read(self, inputs: Tensor, lengths: Sequence[int], carried: Tensor) -> Tensor:
        """(rows, 2 * width), forward half first. `carried` is each passage's forward state."""
        start = torch.stack([carried, torch.zeros_like(carried)])
        if max(lengths) == 1:
            # Lone and live utterances, where ordering the rows would take longer than the step.
            directions = zip(start, self.all_weights, strict=True)
            return torch.cat([torch.gru_cell(inputs, it, *own) for it, own in directions], dim=1)
        order = TimeOrder(lengths, inputs.device)
        start = start.index_select(1, order.passages)
        return backend_for(inputs.device).read_gru(self, inputs, order, start)
