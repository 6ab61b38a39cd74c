"""Cross-entropy against coded acts, sets of acts and a teacher's probabilities."""

from collections.abc import Sequence

import numpy
import torch
from torch import Tensor

from ..conversation import Utterance
from ..errors import TurndaError
from .packing import to_device
from .settings import coded_acts

# How much of a student's target is the teacher's own opinion; the rest is the coded act.
TEACHER_SHARE = 0.7


def act_loss(
    logits: Tensor, utterances: Sequence[Utterance], acts: Sequence[str], teacher: Tensor | None
) -> tuple[Tensor, Tensor]:
    """The mean loss and its gradient. Without a teacher, uncoded utterances have neither.

    A set of acts is shared out as the model, or its teacher, believes. That is the gradient
    of the set's summed probability, so the loss favours no member.
    """
    log_probabilities = logits.log_softmax(1)
    allowed = to_device(_allow(utterances, acts), logits.device, bool)
    beliefs = logits if teacher is None else teacher
    targets = beliefs.masked_fill(~allowed, -1e9).softmax(1) * allowed
    if teacher is not None:
        targets = torch.lerp(targets, teacher.softmax(1), TEACHER_SHARE)
    weights = targets.sum(1, keepdim=True)
    total = weights.sum().clamp(min=1)
    if teacher is None:
        loss = -(log_probabilities.masked_fill(~allowed, -1e9).logsumexp(1) * weights[:, 0]).sum()
    else:
        loss = -(targets * log_probabilities).sum()
    return loss / total, (log_probabilities.exp() * weights - targets) / total


def _allow(utterances: Sequence[Utterance], acts: Sequence[str]) -> numpy.ndarray:
    columns = {act: column for column, act in enumerate(acts)}
    allowed = numpy.zeros((len(utterances), len(acts)), bool)
    for row, utterance in enumerate(utterances):
        for act in coded_acts(utterance):
            if act not in columns:
                raise TurndaError(
                    f"The model has no act {act!r}. Initialize it with examples of every act."
                )
            allowed[row, columns[act]] = True
    return allowed
