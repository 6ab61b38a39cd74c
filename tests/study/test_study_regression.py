import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

from spacy_turnda.study import classifier


@pytest.mark.parametrize("base_odds", [0, -5])
def test_the_solver_for_many_rows_finds_the_same_weights(monkeypatch, base_odds):
    draw = np.random.default_rng(0)
    values = draw.random((2000, 30)) < np.geomspace(0.5, 0.001, 30)
    target = draw.random(2000) < expit(values @ draw.normal(size=30) + base_odds)
    # With a column that is always 0, and one that two others add up to.
    features = sparse.csr_matrix(np.column_stack([values, ~values[:, 0], np.zeros(2000)]))
    monkeypatch.setattr(classifier, "MAX_LIBLINEAR_ROWS", 1999)
    few, many = (classifier.logistic_regression(n).fit(features, target) for n in (1999, 2000))
    assert few.solver != many.solver
    odds = [model.decision_function(features) for model in (few, many)]
    assert odds[0] == pytest.approx(odds[1], abs=0.05)
