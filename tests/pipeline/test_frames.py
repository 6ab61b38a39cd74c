"""Data frames in and out."""

import pandas
import polars
import pytest

from spacy_turnda import InputError, TurndaError, make_docs, read_conversations, to_frame
from spacy_turnda.pipeline.labelling import label_conversations
from spacy_turnda.report.rows import COLUMNS

CALLS = {
    "Call": [7, 7, 7, 8, 8],
    "Speaker": ["Ana", "Ben", None, "Cy", "Ana"],
    "Text": ["Did it arrive?", "Yes. It is red.", "okay", "so what", "no"],
    "start": [0.0, 1.5, None, 0.0, 2.0],
    "rating": [1, 2, 3, None, 5],
}
FRAMES = {
    "pandas": pandas.DataFrame,
    "pandas with NA": lambda data: pandas.DataFrame(data).convert_dtypes(),
    "pandas with an index": lambda data: pandas.DataFrame(data).set_index(next(iter(data))),
    "Polars": polars.DataFrame,
    "lazy Polars": polars.LazyFrame,
}


@pytest.fixture(params=FRAMES)
def frame_of(request):
    return FRAMES[request.param]


def test_a_frame_reads_like_its_csv(frame_of, tmp_path):
    def read(source):
        return [
            (talk.id, u.speaker, u.text, u.start, u.turn)
            for talk in read_conversations(source)
            for u in talk.utterances
        ]

    polars.DataFrame(CALLS).write_csv(tmp_path / "calls.csv")
    assert read(frame_of(CALLS)) == read(tmp_path / "calls.csv")
    assert read(frame_of(CALLS))[2] == ("7", None, "okay", None, 2)


def test_each_row_is_a_doc_in_its_conversation(nlp, frame_of):
    docs = list(nlp.pipe(make_docs(nlp, frame_of(CALLS))))
    assert [(doc._.speaker, doc.text) for doc in docs] == [
        *zip(CALLS["Speaker"], CALLS["Text"], strict=True)
    ]
    assert [doc._.utterance_index for doc in docs] == [0, 1, 2, 0, 1]


def test_rows_without_text_keep_their_places(nlp, frame_of):
    texts = [None, "yes", "", "no", None]
    docs = make_docs(nlp, frame_of(CALLS | {"Text": texts}))
    assert [doc.text for doc in nlp.pipe(docs)] == [text or "" for text in texts]


def test_interleaved_rows_are_read_but_give_no_docs_out_of_order(nlp, frame_of):
    frame = frame_of(CALLS | {"Call": [7, 8, 7, 8, 8]})
    assert [len(talk.utterances) for talk in read_conversations(frame)] == [2, 3]
    with pytest.raises(InputError, match="Sort it by conversation"):
        make_docs(nlp, frame)


def test_unusual_headers_can_be_named(nlp, frame_of):
    frame = frame_of({"wer": ["Ana"], "was": ["yes"]})
    with pytest.raises(InputError, match="no text column among wer, was"):
        make_docs(nlp, frame)
    [doc] = make_docs(nlp, frame, text_column="was", speaker_column="wer")
    assert (doc._.speaker, doc.text) == ("Ana", "yes")


@pytest.mark.parametrize("library", [pandas, polars])
def test_labels_come_back_as_a_frame(nlp, frame_of, library):
    talks = label_conversations(nlp, read_conversations(frame_of(CALLS)))
    from_talks = to_frame(talks, library.__name__)
    from_docs = to_frame(nlp.pipe(make_docs(nlp, frame_of(CALLS))), library.__name__)
    assert isinstance(from_docs, library.DataFrame)
    assert list(from_talks.columns) == [*COLUMNS, "Call", "Speaker", "Text", "rating"]
    for column in ("conversation", "index", "text", "act"):
        assert list(from_docs[column]) == list(from_talks[column])
    assert list(from_docs["confidence"]) == pytest.approx(list(from_talks["confidence"]), abs=2e-4)


def test_a_list_of_frames_gets_a_message(frame_of):
    with pytest.raises(TurndaError, match="a single data frame"):
        list(read_conversations([frame_of(CALLS)] * 2))


def test_nothing_gives_an_empty_frame_and_other_things_a_message():
    assert list(to_frame([]).columns) == list(COLUMNS)
    with pytest.raises(TurndaError, match="Docs"):
        to_frame(["yes"])
    with pytest.raises(TurndaError, match="pandas or polars"):
        to_frame([], "excel")
