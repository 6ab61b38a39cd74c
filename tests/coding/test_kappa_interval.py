import pytest

from spacy_turnda.metrics import kappa_interval, score_acts


def test_like_conversations_leave_no_doubt():
    gold, predicted = list("aabb") * 3, list("aaba") * 3
    kappa = score_acts(gold, predicted)["kappa"]
    assert kappa_interval(gold, predicted, "111122223333") == pytest.approx([kappa, kappa])


def test_whole_conversations_are_drawn():
    gold, predicted = list("ab" * 100), list("ab" * 50 + "ba" * 50)
    assert kappa_interval(gold, predicted, [0] * 100 + [1] * 100) == [-1, 1]
    low, high = kappa_interval(gold, predicted, range(200))
    assert -0.2 < low < 0 < high < 0.2


def test_one_coded_conversation_has_no_interval():
    assert kappa_interval(["a", "b", None], "abb", [0, 0, 1]) is None
