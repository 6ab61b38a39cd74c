"""Cross-entropy against coded acts, sets of acts and a teacher's probabilities."""

from collections.abc import Sequence

import numpy
import torch
from torch import Tensor

from ..conversation import Utterance
from ..errors import TurndaError
from .packing import to_device

# How much of a student's target is the teacher's own opinion; the rest is the coded act.
TEACHER_SHARE = 0.7


def act_loss(
    logits: Tensor, utterances: Sequence[Utterance], acts: Sequence[str], teacher: Tensor | None
) -> Tensor:
    """The mean loss. `logits` and the teacher's are (utterances, acts).

    A set of acts counts with its summed probability, so the loss favours no member. A teacher
    shares a set out as it believes. Without a teacher, uncoded utterances count for nothing.
    """
    log_probabilities = logits.log_softmax(1)
    allowed = to_device(_allow(utterances, acts), logits.device, bool)
    if teacher is None:
        coded = allowed.any(1)
        likelihoods = log_probabilities.masked_fill(~allowed, -1e9).logsumexp(1)
        return -(likelihoods * coded).sum() / coded.sum().clamp(min=1)
    teacher = teacher.to(logits.device)
    targets = teacher.masked_fill(~allowed, -1e9).softmax(1) * allowed
    targets = torch.lerp(targets, teacher.softmax(1), TEACHER_SHARE)
    return -(targets * log_probabilities).sum() / targets.sum().clamp(min=1)


def _allow(utterances: Sequence[Utterance], acts: Sequence[str]) -> numpy.ndarray:
    columns = {act: column for column, act in enumerate(acts)}
    allowed = numpy.zeros((len(utterances), len(acts)), bool)
    for row, utterance in enumerate(utterances):
        for act in utterance.coded_acts:
            if act not in columns:
                raise TurndaError(
                    f"The model has no act {act!r}. Initialize it with examples of every act."
                )
            allowed[row, columns[act]] = True
    return allowed
