"""The solver and its leave-one-out, against other solvers and real refits."""

import numpy as np
import pytest
from scipy import optimize, sparse

from rmtlearn._core.models.losses import MARGIN_LOSSES, Huber
from rmtlearn._core.ridge.design import Columns, Design
from rmtlearn._core.ridge.reweighted import FeatureSpace, IterativeSpace, KernelSpace
from rmtlearn.linear_model._newton import Objective

LOSSES = [*MARGIN_LOSSES.values(), Huber(0.5)]
N, P, ALPHA = 60, 40, 0.6
ROWS = np.arange(N)
RNG = np.random.default_rng(0)
SIGNS = RNG.choice([-1.0, 1.0], (N, 1))
X = (RNG.standard_normal((N, P)) + 0.3 * SIGNS) * RNG.uniform(1, 3, P) + 5
COLUMNS = Columns.of(X)
FEATURES = (X - COLUMNS.mean) * COLUMNS.factors(0.5)


def solved(space, loss, rows=ROWS, wrap=np.asarray, dtype=np.float64):
    design = Design(wrap(X[rows]), COLUMNS.mean, COLUMNS.factors(0.5), dtype)
    objective = Objective(space(design), SIGNS[rows], loss, ALPHA, np.ones(len(SIGNS[rows])))
    return objective, objective.minimize(None, 1e-12 if dtype is np.float64 else 1e-6)


def refitted(loss, groups):
    scores = np.empty((N, 1))
    for group in np.unique(groups):
        objective, fit = solved(KernelSpace, loss, ROWS[groups != group])
        slopes = objective.space.feature_weights(fit)
        scores[groups == group] = FEATURES[groups == group] @ slopes + fit.intercepts
    return scores


@pytest.mark.parametrize("loss", LOSSES, ids=lambda loss: loss.name)
def test_every_space_finds_the_minimum(loss):
    def value_and_gradient(point):
        scores, signs = FEATURES @ point[1:] + point[0], SIGNS[:, 0]
        argument, sign = (scores - signs, 1) if loss.name == "huber" else (scores * signs, signs)
        pull = sign * loss.smoothed.derivative(argument)
        value = loss.smoothed.value(argument).sum() + ALPHA * point[1:] @ point[1:] / 2
        return value, np.append(pull.sum(), pull @ FEATURES + ALPHA * point[1:])

    expected = optimize.minimize(value_and_gradient, np.zeros(P + 1), jac=True, tol=1e-8).x
    for space in (KernelSpace, FeatureSpace, IterativeSpace):
        for wrap, dtype in [(np.asarray, np.float32), (sparse.csr_array, np.float64)]:
            objective, fit = solved(space, loss, wrap=wrap, dtype=dtype)
            found = np.append(fit.intercepts, objective.space.feature_weights(fit))
            np.testing.assert_allclose(found, expected, atol=2e-3)


@pytest.mark.parametrize("groups", [None, ROWS // 3], ids=["rows", "groups"])
@pytest.mark.parametrize("loss", LOSSES, ids=lambda loss: loss.name)
def test_left_out_scores_are_close_to_refits(loss, groups):
    expected = refitted(loss, ROWS if groups is None else groups)
    for space in (KernelSpace, FeatureSpace):
        objective, fit = solved(space, loss)
        miss = np.linalg.norm(objective.left_out(fit, ROWS, groups) - expected)
        # Measured against what leaving out changes, which the fitted scores would miss whole.
        change = np.linalg.norm(fit.scores - expected)
        assert miss < (1e-9 if loss.name == "square" else 0.25) * change


def test_the_iterative_space_leaves_its_assessed_rows_out_together():
    square = MARGIN_LOSSES["square"]
    objective, fit = solved(IterativeSpace, square)
    found = objective.left_out(fit, ROWS[:6], None)
    np.testing.assert_allclose(found, refitted(square, ROWS // 6)[:6], atol=1e-4)
