"""A bidirectional GRU over passages that lie end to end in one tensor."""

from collections.abc import Sequence
from typing import Any

import numpy
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from .packing import to_device


class TimeOrder:
    """Rows reordered by time step, longest passage first, as a recurrence needs them."""

    def __init__(self, lengths: Sequence[int], device: torch.device) -> None:
        sizes = numpy.asarray(lengths)
        by_length = numpy.argsort(-sizes, kind="stable")
        starts = (sizes.cumsum() - sizes).repeat(sizes)
        step = numpy.arange(len(starts)) - starts
        forward = numpy.lexsort((by_length.argsort().repeat(sizes), step))
        mirrored = starts + sizes.repeat(sizes) - 1 - step
        rows = numpy.stack([forward, mirrored[forward]])
        self.batch_sizes: list[int] = numpy.bincount(step).tolist()
        self.passages = to_device(by_length, device)
        self.rows = to_device(rows, device)
        """(2, rows): the order in which each direction reads them."""
        self.restore = to_device(rows.argsort(axis=1), device)


class BiGRU(nn.GRU):
    def __init__(self, input_width: int, width: int) -> None:
        super().__init__(input_width, width, bidirectional=True)

    def read(self, inputs: Tensor, order: TimeOrder, carried: Tensor) -> Tensor:
        """(rows, 2 * width), forward half first. `carried` is each passage's forward state."""
        carried = carried[order.passages]
        start = torch.stack([carried, torch.zeros_like(carried)])
        if inputs.is_cuda:
            steps = torch.tensor(order.batch_sizes)
            packed = PackedSequence(torch.embedding(inputs, order.rows[0]), steps)
            return torch.embedding(self(packed, start)[0].data, order.restore[0])
        states = []
        for direction, weights in enumerate(self.all_weights):
            input_weight, state_weight, input_bias, state_bias = weights
            gates = nn.functional.linear(inputs, input_weight, input_bias).float()
            gates = torch.embedding(gates, order.rows[direction])
            with torch.autocast("cpu", enabled=False):
                state = _Recurrence.apply(
                    gates, state_weight, state_bias, start[direction], order.batch_sizes
                )
            states.append(torch.embedding(state, order.restore[direction]))
        return torch.cat(states, dim=1)


class _Recurrence(torch.autograd.Function):
    """One direction's steps, with the equations of `torch.nn.GRU`.

    On a CPU, torch's own works out the weights' whole gradient at every step, which is most
    of the training time. Here it is one product after the last step.
    """

    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor, start: Tensor, sizes: list[int]
    ) -> Tensor:
        width = start.shape[1]
        # Reset and update gates, then the state's share of the candidate.
        gates = bias.repeat(len(inputs), 1)
        gates[:, : 2 * width] += inputs[:, : 2 * width]
        candidates = inputs[:, 2 * width :].clone()
        states = torch.empty_like(candidates)
        columns = (gates, gates[:, : 2 * width], *gates.split(width, 1), candidates, states)
        previous, transposed, before = start, weight.t(), []
        for size, step, both, reset, update, share, candidate, state in zip(
            sizes, *(column.split_with_sizes(sizes) for column in columns), strict=True
        ):
            previous = previous if len(previous) == size else previous[:size]
            before.append(previous)
            step.addmm_(previous, transposed)
            both.sigmoid_()
            previous = torch.lerp(
                candidate.addcmul_(reset, share).tanh_(), previous, update, out=state
            )
        if any(ctx.needs_input_grad):
            ctx.save_for_backward(weight, gates, candidates, torch.cat(before))
            ctx.sizes = sizes
        return states

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        weight, gates, candidates, before = ctx.saved_tensors
        reset, update, share = gates.chunk(3, dim=1)
        # How the state changes with each gate's input; only the state's gradient is sequential.
        by_candidate = (1 - update) * (1 - candidates.square())
        by_reset = by_candidate * share * reset * (1 - reset)
        by_update = (before - candidates) * update * (1 - update)
        d_gates = torch.stack([by_reset, by_update, by_candidate * reset], dim=1)
        d_states = gradients[0].clone(memory_format=torch.contiguous_format)
        steps = [column.split(ctx.sizes) for column in (d_states, d_gates, update)]
        for index in range(len(ctx.sizes) - 1, -1, -1):
            d_state, d_gate, kept = (column[index] for column in steps)
            d_gate.mul_(d_state.unsqueeze(1))
            if index:
                d_previous = steps[0][index - 1][: len(d_state)]
                d_previous.addcmul_(d_state, kept).addmm_(d_gate.flatten(1), weight)
        d_inputs = torch.cat([d_gates[:, :2].flatten(1), d_states * by_candidate], dim=1)
        d_gates = d_gates.flatten(1)
        return d_inputs, d_gates.t() @ before, d_gates.sum(0), None, None
