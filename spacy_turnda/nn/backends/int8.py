"""A copy of the encoder whose matrix products run in int8, for labelling on a CPU.

No scale comes from the batch, and integer sums are exact, so an utterance's vector is the same
whatever stands beside it. Each layer fits its scales to the first input that it sees, which is
always the calibration text.
"""

from copy import deepcopy
from typing import Any

import numpy
import torch
from torch import Tensor, nn

# How much of a channel's range moves into the weights, as in SmoothQuant (Xiao et al., 2023).
# RoBERTa has channels a hundred times larger than the rest.
FIXED_SMOOTHING, ROW_SMOOTHING = 0.7, 0.4
# Room for values beyond those of the calibration text.
HEADROOM = 1.3
LOWEST_GELU = -0.17
# Added to a float32, this rounds it to an integer and leaves that in the lowest byte, which
# is quicker to copy out than a float is to round and convert to uint8.
ROUNDER = 2.0**23


class _Product:
    """uint8 rows times int8 weights."""

    def __init__(self, weight: Tensor) -> None:
        self.scales = weight.abs().amax(1).clamp_(min=1e-12) / 127
        rounded = (weight / self.scales[:, None]).round_().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(rounded, None)
        self.zero_points = torch.zeros(len(weight), dtype=torch.int32)

    def __call__(
        self,
        rounded: Tensor,
        bias: Tensor | None = None,
        gelu: bool = False,
        dtype: torch.dtype = torch.float32,
    ) -> Tensor:
        """`rounded` has had ROUNDER added."""
        after: tuple[str, list[float], str] = ("gelu", [], "none") if gelu else ("none", [], "")
        # oneDNN compiles a kernel for each number of rows, so keep to a few.
        count, width = rounded.shape
        rows = numpy.empty((count + -count % (4 if count < 64 else 32), width), numpy.uint8)
        numpy.copyto(rows[:count], rounded.numpy().view(numpy.int32), "unsafe")
        return torch.ops.onednn.qlinear_pointwise.default(
            torch.from_numpy(rows), 1.0, 0, self.packed, self.scales, self.zero_points, bias,
            1.0, 0, dtype, *after,
        )[:count]  # fmt: skip


def _correct_bias(linear: nn.Linear, inputs: Tensor, outputs: Tensor) -> Tensor:
    """The bias that makes the mean output right, which also undoes the shift into uint8."""
    expected = (linear.weight * inputs.double().mean(0)).sum(1) + linear.bias
    return (expected - outputs.double().mean(0)).float()


class FixedScaleLinear(nn.Module):
    """For normalised inputs, whose channels keep to the same ranges in any text."""

    def __init__(
        self, linear: nn.Linear, gelu: bool = False, dtype: torch.dtype = torch.float32
    ) -> None:
        super().__init__()
        self.linear, self.gelu, self.dtype = linear, gelu, dtype
        self.product: _Product | None = None

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = inputs.float()
        product = self.product or self._calibrate(inputs)
        return product(self._quantize(inputs), self.bias, self.gelu, self.dtype)

    def _quantize(self, inputs: Tensor) -> Tensor:
        rounded = torch.addcmul(self.shift, inputs, self.scale)
        return rounded.clamp_(ROUNDER, ROUNDER + 255)

    def _calibrate(self, inputs: Tensor) -> _Product:
        low, high = inputs.aminmax(dim=0)
        reach = (high - low) / 2
        reach = reach.clamp(min=max(float(reach.median()), 1e-6))
        step = reach**FIXED_SMOOTHING
        step *= (reach / step).max() * HEADROOM / 127
        self.scale, self.shift = 1 / step, ROUNDER + (128 - (low + high) / 2 / step)
        self.product = _Product(self.linear.weight * step)
        self.bias = _correct_bias(self.linear, inputs, self.product(self._quantize(inputs)))
        return self.product


class RowScaleLinear(nn.Module):
    """For GELU's output, where rare tokens reach values that no fixed scale could cover."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.linear = linear
        self.product: _Product | None = None
        # A whole row: addcmul is not vectorised with two operands that repeat along it.
        self.rounder = torch.full((linear.in_features,), ROUNDER)

    def forward(self, inputs: Tensor) -> Tensor:
        """Overwrites its input."""
        product = self.product or self._calibrate(inputs)
        rows = torch.addcmul(self.shift, inputs, self.scale, out=inputs)
        steps = rows.amax(1, keepdim=True)
        torch.addcmul(self.rounder, rows, steps.reciprocal(), value=255, out=rows)
        outputs = product(rows)
        return torch.addcmul(self.bias, outputs, steps, out=outputs)

    def _calibrate(self, inputs: Tensor) -> _Product:
        reach = inputs.amax(0) - LOWEST_GELU
        weights = self.linear.weight.abs().amax(0).clamp_(min=1e-6)
        step = (reach.clamp(min=max(float(reach.median()), 1e-6)) / weights) ** ROW_SMOOTHING
        self.scale, self.shift = 1 / step, -LOWEST_GELU / step
        self.product = _Product(self.linear.weight * (step / 255))
        self.bias = torch.zeros(())
        self.bias = _correct_bias(self.linear, inputs, self(inputs.clone()))
        return self.product


def with_int8_products(transformer: Any, attend_in: torch.dtype) -> nn.Module:
    """A copy of a `PackedBert` that shares its float weights. Call it first on calibration text."""
    copy = deepcopy(transformer, {id(weight): weight for weight in transformer.parameters()})
    for layer in copy.layers:
        for name, part in list(layer.named_children()):
            if isinstance(part, nn.Linear):
                dtype = torch.float32 if part is layer.merge else attend_in
                setattr(layer, name, FixedScaleLinear(part, dtype=dtype))
        up, down = layer.feed_forward.up, layer.feed_forward.down
        layer.feed_forward = nn.Sequential(FixedScaleLinear(up, gelu=True), RowScaleLinear(down))
    return copy


def sums_exactly() -> bool:
    """Without VNNI, oneDNN adds pairs of products in 16 bits, and large ones overflow.

    This also tries GELU, so that an operator which has changed fails here and not in labelling.
    """
    total = _Product(torch.ones(64, 64))(torch.full((16, 64), ROUNDER + 255), gelu=True)
    return bool(torch.allclose(total, torch.tensor(64 * 255.0)))
