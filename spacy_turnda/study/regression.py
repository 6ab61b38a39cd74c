"""L2 logistic regression on a few hundred sparse features, for few rows or many."""

import numpy as np
from scipy import linalg, optimize, sparse
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

# The intercept is a constant feature. The larger that is, the less the penalty touches it.
_CONSTANT = 10
# liblinear needs more passes over the rows the more rows there are.
MAX_LIBLINEAR_ROWS = 30_000
# A few steps from the base rate, then the rest with the curvature found there.
_ROUNDS = (10, 500)


def logistic_regression() -> LogisticRegression:
    return LogisticRegression(solver="liblinear", intercept_scaling=_CONSTANT, random_state=0)


def fit_log_odds(features: sparse.csr_matrix, target: np.ndarray) -> tuple[np.ndarray, float]:
    """The weights and intercept of `logistic_regression`."""
    if len(target) <= MAX_LIBLINEAR_ROWS:
        model = logistic_regression().fit(features, target)
        return model.coef_[0], model.intercept_[0]
    constant = sparse.csr_matrix(np.full((len(target), 1), _CONSTANT, float))
    rows = sparse.hstack([features, constant], format="csr")
    weights = np.append(np.zeros(features.shape[1]), logit(target.mean()) / _CONSTANT)
    for steps in _ROUNDS:
        weights = _descend(rows, target.astype(float), weights, steps)
    return weights[:-1], weights[-1] * _CONSTANT


def _descend(
    rows: sparse.csr_matrix, target: np.ndarray, start: np.ndarray, steps: int
) -> np.ndarray:
    """L-BFGS along axes in which the loss is round at `start`, however many rows there are."""
    chance = expit(rows @ start)
    curvature = rows.T @ (sparse.diags(chance * (1 - chance)) @ rows)
    axes = linalg.inv(linalg.cholesky(curvature.toarray() + np.eye(len(start))))

    def loss_and_gradient(move: np.ndarray) -> tuple[float, np.ndarray]:
        weights = start + axes @ move
        odds = rows @ weights
        loss = np.logaddexp(0, odds).sum() - odds @ target + weights @ weights / 2
        return loss, axes.T @ (rows.T @ (expit(odds) - target) + weights)

    options = {"maxiter": steps, "gtol": 0.01, "ftol": 0}
    found = optimize.minimize(
        loss_and_gradient, np.zeros_like(start), jac=True, method="L-BFGS-B", options=options
    )
    return start + axes @ found.x
