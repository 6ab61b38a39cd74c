"""What a model has to beat: the commonest act, and TF-IDF with logistic regression."""

from collections import Counter
from collections.abc import Callable

from .dataset import CodedUtterance

Rows = list[CodedUtterance]
Baseline = Callable[[Rows, Rows], list[str]]


def majority(train: Rows, test: Rows) -> list[str]:
    return [Counter(row.coded_acts[0] for row in train).most_common(1)[0][0]] * len(test)


def tfidf(train: Rows, test: Rows) -> list[str]:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    acts = [row.coded_acts[0] for row in train]
    if len(set(acts)) < 2 or not any(row.text for row in train):
        return majority(train, test)
    # Punctuation counts as a word: a question mark says much.
    words = TfidfVectorizer(token_pattern=r"\w+|\S", ngram_range=(1, 2), sublinear_tf=True)
    model = make_pipeline(words, LogisticRegression(C=10, max_iter=1000))
    model.fit([row.text for row in train], acts)
    return model.predict([row.text for row in test]).tolist()


def predict_by_role(baseline: Baseline, train: Rows, test: Rows) -> list[str]:
    """Fit one for each role, since the model knows roles too. An unknown role learns from all."""
    coded = [row for row in train if row.act and not row.stray]
    guesses = [""] * len(test)
    for role in {row.role for row in test if row.act}:
        places = [place for place, row in enumerate(test) if row.act and row.role == role]
        own = [row for row in coded if role and row.role == role] or coded
        for place, guess in zip(places, baseline(own, [test[p] for p in places]), strict=True):
            guesses[place] = guess
    return guesses
