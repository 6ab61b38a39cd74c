"""A bidirectional GRU's steps on a CPU."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy
import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, linear

from ..packing import TimeOrder
from .lanes import run_in_a_lane

# Not worth a hand-over to another thread, or a better layout of the weights.
FEW_STEPS = 16
# Enough to repay oneDNN for compiling a kernel of that size.
MANY_ROWS = 256


def read_step_by_step(gru: nn.GRU, inputs: Tensor, order: TimeOrder, start: Tensor) -> Tensor:
    input_weights, weights, input_biases, biases = zip(*gru.all_weights, strict=True)
    gates = _project(inputs, torch.cat(input_weights), torch.cat(input_biases))
    gates = torch.embedding(gates.reshape(len(order.rows), -1), order.rows).float()
    parts = gates, torch.stack(weights), torch.stack(biases), start, order
    recur = partial(_Recurrence.apply, *parts)
    in_lane = len(order.batch_sizes) > FEW_STEPS and not torch.is_grad_enabled()
    with torch.autocast("cpu", enabled=False):
        states = run_in_a_lane(recur) if in_lane else recur()
    return torch.embedding(states, order.places.t()).flatten(1)


def _project(inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    if torch.is_grad_enabled() or len(inputs) < MANY_ROWS:
        return linear(inputs, weight, bias)
    # The same product, but torch gives it to oneDNN. Its BLAS leaves AMD's AVX-512 unused.
    image = inputs[None, None].permute(0, 3, 1, 2)
    return conv2d(image, weight[..., None, None], bias)[0, :, 0].t()


class _Recurrence(torch.autograd.Function):
    """The steps of both directions together, with the equations of `torch.nn.GRU`.

    On a CPU, torch's own works out the weights' whole gradient at every step, which is most
    of the training time. Here it is one product after the last step.
    """

    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, weights: Tensor, biases: Tensor, start: Tensor, order: TimeOrder
    ) -> Tensor:
        width, sizes = start.shape[2], order.batch_sizes
        # Reset and update gates, then the state's share of the candidate.
        gates = torch.embedding(biases, order.rows % 2)
        gates[:, : 2 * width] += inputs[:, : 2 * width]
        candidates = inputs[:, 2 * width :].contiguous()
        states = torch.empty_like(candidates)
        transposed = weights.mT.contiguous() if len(sizes) > FEW_STEPS else weights.mT
        learning = any(ctx.needs_input_grad)
        previous, before, step = start, [], start.new_empty(0)
        for gate, candidate, state in _by_step(sizes, (gates, candidates, states)):
            if step.shape != gate.shape:
                # One buffer for many steps, since a view costs as much as a step's arithmetic.
                previous, step = previous[:, : gate.shape[1]], torch.empty_like(gate)
                both, (reset, update, share) = step[..., : 2 * width], step.chunk(3, 2)
            torch.baddbmm(gate, previous, transposed, out=step)
            both.sigmoid_()
            if learning:
                gate.copy_(step)
                before.append(previous.flatten(0, 1))
            # NumPy's tanh is several times as fast as torch's.
            numpy.tanh(values := candidate.addcmul_(reset, share).numpy(), out=values)
            previous = torch.lerp(candidate, previous, update, out=state)
        if learning:
            ctx.save_for_backward(weights, gates, candidates, torch.cat(before))
            ctx.order = order
        return states

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        weights, gates, candidates, before = ctx.saved_tensors
        reset, update, share = gates.chunk(3, dim=1)
        # How the state changes with each gate's input; only the state's gradient is sequential.
        by_candidate = (1 - update) * (1 - candidates.square())
        by_reset = by_candidate * share * reset * (1 - reset)
        by_update = (before - candidates) * update * (1 - update)
        d_gates = torch.stack([by_reset, by_update, by_candidate * reset], dim=1)
        d_states = gradients[0].clone(memory_format=torch.contiguous_format)
        columns = (d_states, d_states.unsqueeze(1), d_gates, d_gates.flatten(1), update)
        steps = list(_by_step(ctx.order.batch_sizes, columns))
        for index in range(len(steps) - 1, -1, -1):
            d_state, d_state_for_each_gate, d_gate, d_gate_row, kept = steps[index]
            d_gate.mul_(d_state_for_each_gate)
            if index:
                d_previous = steps[index - 1][0][:, : d_state.shape[1]]
                d_previous.addcmul_(d_state, kept).baddbmm_(d_gate_row, weights)
        d_inputs = torch.cat([d_gates[:, :2].flatten(1), d_states * by_candidate], dim=1)
        d_gates, before = d_gates.flatten(1)[ctx.order.places], before[ctx.order.places]
        return d_inputs, d_gates.mT @ before, d_gates.sum(1), None, None


def _by_step(sizes: list[int], columns: Sequence[Tensor]) -> Iterator[tuple[Tensor, ...]]:
    """Each step's (2, passages, ...) view of every column."""
    end = 0
    for size, steps in groupby(sizes):
        rows = slice(end, end := end + 2 * size * len(list(steps)))
        stretches = (
            column[rows].view(-1, 2, size, *column.shape[1:]).unbind() for column in columns
        )
        yield from zip(*stretches, strict=True)
