import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_turnda.metrics import score_acts

pytestmark = pytest.mark.filterwarnings("error")


def test_figures_match_a_worked_example():
    scores = score_acts(list("aaabbc"), list("aabbba"))
    assert scores["n"] == 6
    assert scores["accuracy"] == pytest.approx(4 / 6)
    assert scores["kappa"] == pytest.approx((4 / 6 - 15 / 36) / (1 - 15 / 36))
    assert scores["macro_f1"] == pytest.approx((2 / 3 + 0.8 + 0) / 3)
    assert scores["per_act"]["b"] == pytest.approx({"p": 2 / 3, "r": 1, "f": 0.8, "support": 2})
    assert scores["confusion"] == {"a": {"a": 2, "b": 1}, "b": {"b": 2}, "c": {"a": 1}}
    assert "calibration_error" not in scores


def test_any_act_of_a_set_is_right_and_a_miss_counts_against_the_first():
    scores = score_acts([("a", "b"), ["a", "b"]], ["b", "c"])
    assert scores["accuracy"] == 0.5
    assert scores["confusion"] == {"a": {"c": 1}, "b": {"b": 1}}


def test_part_of_an_acts_name_is_no_match():
    assert score_acts(["disagreement"], ["agreement"])["accuracy"] == 0


def test_uncoded_items_and_their_confidences_are_skipped():
    scores = score_acts(["a", None, "a", "a"], list("abba"), [0.9, 0.1, 0.9, 1.0])
    assert scores["n"] == 3
    assert scores["calibration_error"] == pytest.approx(2 / 3 * (0.9 - 0.5))


def test_lists_of_different_length_are_refused():
    with pytest.raises(ValueError):
        score_acts(["a", "b"], ["a"])


ACT = st.sampled_from("abc")


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.none() | ACT | st.tuples(ACT, ACT), ACT, st.floats(0, 1)), max_size=4))
def test_degenerate_input_gives_finite_json(rows):
    scores = score_acts(*([row[column] for row in rows] for column in range(3)))
    assert json.loads(json.dumps(scores, allow_nan=False)) == scores
    assert sum(act["support"] for act in scores["per_act"].values()) == scores["n"]
    assert 0 <= scores["calibration_error"] <= 1
