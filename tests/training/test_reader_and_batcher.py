import random

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import DocBin
from spacy.training import Example
from spacy.training.loop import subdivide_batch

from spacy_turnda import Conversation, InputError, Tagger, TurndaError, Utterance, make_docs
from spacy_turnda.pipeline.corpus import write_docbin
from spacy_turnda.pipeline.examples import read_examples, training_chunks
from spacy_turnda.pipeline.factory import build_batcher, build_corpus

NLP = spacy.blank("en")
SAID = [
    Utterance("{F Uh, } Yes. /", "Ana", 0.0, 1.0, "answer", "tutor", {"pause": 0.5}),
    Utterance("", "Ben", act=("nod", "stall")),
    Utterance("So?"),
]
TAGGER = Tagger.load()


def training_passages(examples):
    chunks = training_chunks(examples, "dialogue_act", TAGGER)
    return [chunk.whole.present(chunk) for chunk in chunks]


def examples_of(*conversations):
    return [
        Example(doc, doc)
        for number, said in enumerate(conversations)
        for doc in make_docs(NLP, said, conversation_id=str(number))
    ]


def numbered(*lengths):
    return examples_of(
        *([f"{c} {n}" + " so" * (n % 3) for n in range(length)] for c, length in enumerate(lengths))
    )


def passages_of(batch):
    """As `spacy train` hands them over: sorted by length, and copied."""
    (batch,) = subdivide_batch(batch, 1)
    return training_passages([Example(example.x.copy(), example.y) for example in batch])


def test_the_reader_keeps_inputs_and_empty_docs_and_hides_the_act(tmp_path):
    write_docbin(NLP, [Conversation("1", SAID, "art")], tmp_path / "a.spacy")
    examples = build_corpus(tmp_path)(NLP)
    assert [example.predicted._.dialogue_act for example in examples] == [None] * 3
    for source in (examples, list(examples)):
        (talk,) = read_examples(source, "dialogue_act")
        assert (talk.utterances, talk.topic) == (SAID, "art")


def test_conversations_with_one_id_stay_apart_and_take_the_styles_in_turn(tmp_path):
    for name in "ab":
        write_docbin(NLP, [Conversation("swda-dev-1", SAID)] * 2, tmp_path / f"{name}.spacy")
    passages = training_passages(build_corpus(tmp_path, ["corpus", "plain", "bare"])(NLP))
    firsts = [passage.utterances[0].text for passage in passages]
    assert firsts == [SAID[0].text, "Uh, Yes.", "uh yes", SAID[0].text]


def test_the_reader_needs_neither_ids_nor_indexes(tmp_path):
    docs = [NLP(text) for text in ("one two", "three", "alone")]
    docs[0]._.speaker, docs[1]._.speaker = "Ana", "Ben"
    DocBin(docs=docs, store_user_data=True).to_disk(tmp_path / "a.spacy")
    passages = passages_of(build_corpus(tmp_path)(NLP))
    assert sorted([u.text for u in p.utterances] for p in passages) == [
        ["alone"],
        ["one two", "three"],
    ]


def test_a_file_that_was_cut_into_chunks_is_still_read_whole(tmp_path):
    write_docbin(NLP, [Conversation("1", SAID)], tmp_path / "a.spacy")
    list(build_batcher(chunk_size=1)(build_corpus(tmp_path)(NLP)))
    assert len(training_passages(build_corpus(tmp_path)(NLP))) == 1


def test_a_changed_file_is_read_again(tmp_path):
    for length in (3, 1):
        write_docbin(NLP, [Conversation("1", SAID[:length])], tmp_path / "a.spacy")
        assert len(build_corpus(tmp_path)(NLP)) == length


@pytest.mark.parametrize("content", [None, b"", b"text,act\n", DocBin().to_bytes()[:-9]])
def test_a_bad_corpus_file_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "a.spacy").write_bytes(content)
    with pytest.raises(InputError, match=r"a\.spacy"):
        build_corpus(tmp_path / "a.spacy")(NLP)


def test_a_docbin_saved_without_user_data_is_explained(tmp_path):
    DocBin(docs=make_docs(NLP, SAID)).to_disk(tmp_path / "a.spacy")
    with pytest.raises(InputError, match="store_user_data=True"):
        build_corpus(tmp_path)(NLP)


@pytest.mark.filterwarnings("ignore:.*W090")
def test_a_corpus_that_is_no_spacy_file_is_explained(tmp_path):
    (tmp_path / "train.csv").write_text("text,act\n")
    for path in (tmp_path, tmp_path / "train.csv"):
        with pytest.raises(InputError, match=r"\.spacy"):
            build_corpus(path)(NLP)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.lists(st.integers(1, 25), min_size=1, max_size=4),
    st.integers(1, 20),
    st.integers(1, 12),
    st.sampled_from([0.0, 0.5]),
)
def test_an_epoch_has_every_utterance_once_in_unbroken_chunks(lengths, size, chunk_size, short):
    spacy.util.fix_random_seed(0)
    examples, seen = numbered(*lengths), []
    random.shuffle(examples)
    for batch in build_batcher(size, chunk_size, short_chunks=short)(examples):
        assert len(batch) <= size + chunk_size
        for passage in passages_of(batch):
            places = [tuple(map(int, said.text.split()[:2])) for said in passage.utterances]
            conversation, first = places[0]
            assert places == [(conversation, first + n) for n in range(len(places))]
            assert len(places) <= chunk_size
            seen += places
    assert sorted(seen) == [(c, n) for c, length in enumerate(lengths) for n in range(length)]


def test_epochs_differ_in_cuts_styles_and_hidden_inputs():
    spacy.util.fix_random_seed(0)
    examples = [
        Example(d, d) for d in make_docs(NLP, Conversation("swda-dev-1", SAID[:1] * 20, "art"))
    ]
    batcher = build_batcher(chunk_size=8, short_chunks=0.2, hide_inputs=0.3)
    passages = [p for _ in range(20) for batch in batcher(examples) for p in passages_of(batch)]
    firsts = [passage.utterances[0] for passage in passages]
    assert {len(passage.utterances) for passage in passages} == set(range(1, 9))
    assert {said.text for said in firsts} == {SAID[0].text, "Uh, Yes.", "uh yes"}
    assert {said.speaker for said in firsts} == {"Ana", None}
    assert {said.role for said in firsts} == {"tutor", None}
    assert {said.signals is None for said in firsts} == {True, False}
    assert {passage.topic for passage in passages} == {"art", None}
    assert {said.act for said in firsts} == {"answer"}


def test_batches_depend_on_the_seed_alone():
    def epoch(seed):
        spacy.util.fix_random_seed(seed)
        examples = numbered(9, 20, 5, 1)
        # As when an import has drawn a number.
        random.seed()
        random.shuffle(examples)
        return [[example.text for example in batch] for batch in build_batcher(8, 4)(examples)]

    assert epoch(1) == epoch(1) != epoch(2)


def test_a_sliced_or_gappy_batch_is_refused():
    (batch,) = build_batcher(short_chunks=0)(numbered(9))
    for broken in (next(subdivide_batch(batch, 2)), numbered(9)[::2], numbered(3) * 2):
        with pytest.raises(TurndaError, match="gaps or repeats"):
            training_passages(broken)


def test_training_without_an_index_is_refused():
    examples = numbered(2)
    examples[0].predicted._.utterance_index = None
    with pytest.raises(TurndaError, match="utterance_index"):
        training_passages(examples)
