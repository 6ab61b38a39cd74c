"""What a student is taught: the teacher's scores for whole conversations."""

import gc
import weakref
from random import Random

import pytest
import torch
from spacy.training import Example

from spacy_turnda import Utterance, make_docs
from spacy_turnda.pipeline.component import find_component
from spacy_turnda.pipeline.examples import ConversationBatcher, training_chunks
from spacy_turnda.training.styles import STYLES
from spacy_turnda.training.teacher import teacher_logits

USED_STYLES = ["corpus", "bare"]
TALKS = [
    [Utterance(f"So, {talk} {row}?", "AB"[row % 3 % 2]) for row in range(length)]
    for talk, length in enumerate([23, 1, 9])
]


def examples_of(nlp, talks):
    return [Example(doc, doc) for talk in talks for doc in make_docs(nlp, talk)]


def chunks_of(nlp, examples):
    return training_chunks(examples, "dialogue_act", find_component(nlp).tagger)


def taught(nlp, examples):
    return teacher_logits(find_component(nlp).tagger, chunks_of(nlp, examples))


def batches_of(examples, epochs):
    batcher = ConversationBatcher(
        size=12,
        chunk_size=5,
        styles=USED_STYLES,
        short_chunks=0.3,
        hide_inputs=0.3,
        random=Random(0),
    )
    for _ in range(epochs):
        for batch in batcher(examples):
            yield [Example(example.x.copy(), example.y) for example in reversed(batch)]


@pytest.mark.parametrize("settings", [{}, {"window": 48, "overlap": True}])
def test_each_row_is_taught_what_a_user_would_be_told(make_pipeline, settings):
    nlp = make_pipeline(precision="auto", **settings)
    told = {
        doc.text: list(doc._.dialogue_act_scores.values())
        for style in USED_STYLES
        for talk in TALKS
        for doc in nlp.pipe(make_docs(nlp, [(u.speaker, STYLES[style](u.text)) for u in talk]))
    }
    for batch in batches_of(examples_of(nlp, TALKS), epochs=3):
        texts = [said.text for c in chunks_of(nlp, batch) for said in c.whole.present(c).utterances]
        torch.testing.assert_close(
            taught(nlp, batch).softmax(1),
            torch.tensor([told[text] for text in texts]),
        )


def test_the_teacher_reads_a_conversation_once_in_each_style(make_pipeline):
    nlp, read = make_pipeline(), []
    network = find_component(nlp).tagger.network
    network.register_forward_pre_hook(
        lambda _, inputs: read.extend(u.text for passage in inputs[0] for u in passage.utterances)
    )
    for batch in batches_of(examples_of(nlp, TALKS), epochs=10):
        taught(nlp, batch)
    assert len(read) == len(set(read)) == len(USED_STYLES) * sum(map(len, TALKS))


def test_examples_without_the_batcher_may_grow_and_are_not_kept(make_pipeline):
    nlp = make_pipeline()
    examples = examples_of(nlp, TALKS[:1])
    assert [len(taught(nlp, examples[:n])) for n in (2, 7)] == [2, 7]
    lesson = weakref.ref(chunks_of(nlp, examples)[0].whole)
    del examples
    gc.collect()
    assert lesson() is None


def test_acts_that_a_role_rules_out_leave_the_lesson_finite(make_pipeline):
    talk = [
        Utterance("so", "A", act="ask", role="tutor"),
        Utterance("yes", "B", act="answer", role="pupil"),
        Utterance("red", "C", role="visitor"),
    ]
    nlp = make_pipeline([talk])
    logits = taught(nlp, examples_of(nlp, [talk]))
    assert logits.isfinite().all()
    torch.testing.assert_close(logits[:2].softmax(1), torch.tensor([[0.0, 1.0], [1.0, 0.0]]))
