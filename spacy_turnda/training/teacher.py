"""What a trained tagger thinks of the training data, for a student to learn from."""

import numpy
import torch
from torch import Tensor

from ..tagger import Tagger
from .chunks import Chunk, Lesson
from .styles import restyle


def teacher_logits(teacher: Tagger, chunks: list[Chunk[Lesson]]) -> Tensor:
    """(utterances, acts), the chunks end to end.

    The teacher labels a whole conversation once in each text style, as it would for a user. A
    chunk takes its rows from that, however it was cut and whatever it hides.
    """
    unread = dict.fromkeys((c.whole, c.style) for c in chunks if c.style not in c.whole.taught)
    scores = teacher.score(restyle(lesson.conversation, style) for lesson, style in unread)
    for lesson, style in unread:
        lesson.taught[style], scores = numpy.split(scores, [len(lesson)])
    rows = numpy.concatenate([chunk.whole.taught[chunk.style][chunk.rows] for chunk in chunks])
    return torch.from_numpy(rows).clamp(min=torch.finfo().tiny).log()
