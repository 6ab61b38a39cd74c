from unittest.mock import patch

import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st

from spacy_turnda.nn.backends import Backend, CpuBackend
from spacy_turnda.nn.backends.recurrence import MANY_ROWS
from spacy_turnda.nn.gru import BiGRU


@pytest.mark.parametrize("way", [CpuBackend, Backend])
@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.integers(1, 9), min_size=1, max_size=5))
@example([1, 1, 1])
def test_states_and_gradients_match_torch(way, lengths):
    torch.manual_seed(0)
    gru = BiGRU(6, 4)
    inputs = torch.randn(sum(lengths), 6, requires_grad=True)
    carried = torch.randn(len(lengths), 4)
    direction = torch.randn(sum(lengths), 8)

    # A GPU's way also runs on a CPU.
    with patch("spacy_turnda.nn.gru.backend_for", way):
        ours = gru.read(inputs, lengths, carried)
    theirs = torch.cat(
        [
            torch.nn.GRU.forward(gru, passage, torch.stack([state, torch.zeros(4)]))[0]
            for passage, state in zip(inputs.split(lengths), carried, strict=True)
        ]
    )

    torch.testing.assert_close(ours, theirs)
    leaves = [inputs, *gru.parameters()]
    torch.testing.assert_close(
        torch.autograd.grad(ours, leaves, direction), torch.autograd.grad(theirs, leaves, direction)
    )


def test_many_rows_read_the_same_with_and_without_gradients():
    torch.manual_seed(0)
    gru, lengths = BiGRU(96, 4), [MANY_ROWS, 3]
    inputs, carried = torch.randn(sum(lengths), 96), torch.randn(2, 4)
    expected = gru.read(inputs, lengths, carried)
    with torch.inference_mode():
        torch.testing.assert_close(gru.read(inputs, lengths, carried), expected)
