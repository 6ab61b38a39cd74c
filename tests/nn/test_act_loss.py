import pytest
import torch
from torch.nn.functional import cross_entropy

from spacy_turnda import TurndaError, Utterance
from spacy_turnda.nn.loss import act_loss

ACTS = ["a", "b", "c"]
LOGITS, TEACHER = torch.randn(2, 3, 3, generator=torch.Generator().manual_seed(0))


def loss_of(acts, teacher=None, logits=LOGITS):
    logits = logits.clone().requires_grad_()
    loss = act_loss(logits, [Utterance("", act=act) for act in acts], ACTS, teacher)
    return loss.detach(), torch.autograd.grad(loss, logits)[0]


def test_coded_rows_have_cross_entropy_and_uncoded_rows_nothing():
    loss, gradient = loss_of(["c", None, "a"])
    torch.testing.assert_close(loss, cross_entropy(LOGITS, torch.tensor([2, -100, 0])))
    assert not gradient[1].any()


def test_a_set_of_acts_is_right_whichever_member_is_chosen():
    loss, _ = loss_of([("a", "c"), None, None])
    torch.testing.assert_close(loss, -LOGITS[0].softmax(0)[[0, 2]].sum().log())


def test_a_teacher_speaks_for_uncoded_rows():
    assert loss_of([None] * 3, TEACHER)[1].abs().min() > 0
    torch.testing.assert_close(loss_of([None] * 3, LOGITS)[1], torch.zeros(3, 3))


def test_a_batch_with_no_code_has_no_loss():
    loss, gradient = loss_of([None] * 3)
    assert loss == 0 and not gradient.any()


def test_an_unknown_act_is_named():
    with pytest.raises(TurndaError, match="no act 'z'"):
        loss_of(["a", "z", "b"])
