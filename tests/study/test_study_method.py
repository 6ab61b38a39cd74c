import random

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc

from spacy_turnda.conversation import Conversation, Utterance
from spacy_turnda.errors import TurndaError
from spacy_turnda.study import run_study
from spacy_turnda.study.features import Features
from spacy_turnda.study.figures import holm, paired_p


def lessons(signals, count=10):
    """`ask` and `tell` share their words, so only a signal can tell them apart."""
    rng = random.Random(0)

    def utterance(index):
        act = rng.choice(["ask", "tell", "tell", "thank"])
        text = "thanks" if act == "thank" else rng.choice(["the loop", "it runs", "like this"])
        role = ("tutor", "student")[index % 2]
        return Utterance(text, role, act=act, signals=signals(act, rng))

    return [Conversation(str(n), [utterance(i) for i in range(60)]) for n in range(count)]


def frowns(act, rng):
    return {"frown": float(rng.random() < (0.9 if act == "ask" else 0.1)), "noise": rng.random()}


def selected(study, act):
    return [(item["feature"], item["direction"]) for item in study["acts"][act]["selected"]]


def test_a_planted_signal_is_found_with_its_direction():
    study = run_study(lessons(frowns))
    ask = study["acts"]["ask"]
    assert ask["without"]["kappa"] < 0.1 and ask["with"]["kappa"] > 0.6
    assert ask["p"] <= ask["p_corrected"] < 0.001
    assert selected(study, "ask") == [("frown", "+")]
    assert selected(study, "tell") == [("frown", "-")]
    assert selected(study, "thank") == []


@pytest.mark.parametrize("seed", range(3))
def test_a_shuffled_signal_is_not_found(seed):
    talks = lessons(frowns)
    utterances = [u for talk in talks for u in talk.utterances]
    signals = random.Random(seed).sample([u.signals for u in utterances], len(utterances))
    for utterance, other in zip(utterances, signals, strict=True):
        utterance.signals = other
    for figures in run_study(talks, folds=5)["acts"].values():
        assert figures["selected"] == [] and figures["p"] > 0.05


def test_being_missing_is_not_a_signal():
    def hidden_when_asking(act, rng):
        return {"noise": rng.random()} | ({} if act == "ask" else {"frown": rng.randrange(2)})

    assert selected(run_study(lessons(hidden_when_asking), folds=3), "ask") == []


def test_task_features_are_the_baseline_unless_they_are_all_there_is():
    def task(act, rng):
        return {"task:just_acted": float(act == "ask")}

    alone = run_study(lessons(task), folds=2)
    assert selected(alone, "ask") == [("task:just_acted", "+")]
    both = run_study(lessons(lambda *given: task(*given) | frowns(*given)), folds=2)
    assert both["acts"]["ask"]["without"]["kappa"] == 1 and selected(both, "ask") == []


def test_predicted_earlier_acts_do_not_see_the_codes():
    talks = lessons(lambda act, rng: {"noise": rng.random()})
    for number, talk in enumerate(talks):
        for index, utterance in enumerate(talk.utterances):
            utterance.text, utterance.act = "hm", ("ask", "tell", "thank")[(number + index) % 3]
    gold = run_study(talks, folds=2)
    predicted = run_study(talks, folds=2, predict_earlier_acts=True)
    assert gold["acts"]["ask"]["without"]["kappa"] > 0.9
    assert predicted["acts"]["ask"]["without"]["kappa"] < 0.2
    assert (gold["earlier_acts"], predicted["earlier_acts"]) == ("gold", "predicted")


def test_a_role_or_acts_limit_the_study_and_few_conversations_limit_the_folds():
    talks = lessons(frowns, count=3)
    study = run_study(talks, role="Student")
    assert (study["utterances"], study["folds"]) == (90, 3)
    assert set(run_study(talks, acts=["ask", "tell"])["acts"]) == {"ask", "tell"}


@pytest.mark.parametrize(
    ("talks", "options", "message"),
    [
        (lessons(frowns, 1), {}, "two or more conversations"),
        (lessons(lambda *_: None), {}, "No utterance has a signal"),
        (lessons(frowns), {"role": "pupil"}, "Found: tutor, student"),
        (lessons(frowns), {"acts": ["ask"]}, "two acts or more"),
        ([Conversation("a", [Utterance("Hm")])], {}, "--act-column"),
        ([], {}, "No utterance"),
    ],
)
def test_what_cannot_be_studied_says_why(talks, options, message):
    with pytest.raises(TurndaError, match=message):
        run_study(talks, **options)


def test_categories_are_absent_only_where_known_and_history_stays_in_its_conversation():
    moods = [{"mood=joy": 1}, {"mood=fear": 1}, None]
    talk = Conversation("a", [Utterance("Hm", signals=mood) for mood in moods])
    features = Features([talk, talk], None)
    column = dict(zip(features.signal_names, features.signals.T, strict=True))
    np.testing.assert_equal(column["mood=joy"], [1, 0, np.nan] * 2)
    np.testing.assert_equal(column["mood=joy[-2]"], [np.nan, np.nan, 1] * 2)


def test_words_are_stemmed_and_syntax_comes_from_the_parser():
    nlp = spacy.blank("en")
    talks = [Conversation("", [Utterance(text)]) for text in ("it runs", "it running")]
    with pytest.raises(TurndaError, match="no parser"):
        Features(talks, nlp)
    nlp.tokenizer = lambda text: Doc(
        nlp.vocab, text.split(), heads=[1, 1], deps=["nsubj", "ROOT"], tags=["PRP", text[-3:]]
    )
    plain, parsed = (Features(talks, parser).context.toarray() for parser in (None, nlp))
    assert (plain[0] == plain[1]).all()
    assert parsed[0].sum() == plain[0].sum() + 2 and (parsed[0] != parsed[1]).sum() == 2


def test_the_paired_test_and_its_correction():
    # Mean 2 and variance 2, so t = 2 / sqrt(2 * (1/2 + 1)) on one degree of freedom.
    assert paired_p(np.array([1.0, 3.0])) == pytest.approx(1 - np.arctan(2 / 3**0.5) * 2 / np.pi)
    assert paired_p(np.zeros(10)) == 1
    corrected = holm({"a": 0.04, "b": 0.01, "c": 0.03})
    assert corrected == pytest.approx({"a": 0.06, "b": 0.03, "c": 0.06})
