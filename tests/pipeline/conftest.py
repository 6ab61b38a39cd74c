import numpy
import pytest
import spacy

from spacy_turnda import make_docs

TALK = [
    ("Ana", "Did it arrive?"),
    ("Ben", "yeah"),
    ("Ben", "It is red, right?"),
    ("Cy", "no"),
    ("Ana", "yeah"),
    ("Ana", "okay, thanks"),
]


@pytest.fixture
def talk():
    return list(TALK)


@pytest.fixture
def nlp(tiny_pipeline):
    return spacy.load(tiny_pipeline)


@pytest.fixture
def scores():
    """An (utterances, acts) array for Docs, or for what `make_docs` takes."""

    def scores(nlp, said=TALK, **options):
        docs = said if isinstance(said[0], spacy.tokens.Doc) else make_docs(nlp, said)
        labelled = nlp.pipe(docs, **options)
        return numpy.array([list(doc._.dialogue_act_scores.values()) for doc in labelled])

    return scores
