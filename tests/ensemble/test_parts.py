import numpy as np
import pytest
from scipy import optimize, signal, stats
from sklearn.gaussian_process.kernels import Matern

from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.linalg.kernels import Kernel
from rmtlearn._core.prepare.columns import Ranks
from rmtlearn._core.prepare.curves import Quantiles, Slopes
from rmtlearn.ensemble._blend import Blender, WeightedMean, _least_on_simplex
from rmtlearn.ensemble._relevance import Relevance, _matern_slopes
from rmtlearn.ensemble._stage import Stage, even_folds
from rmtlearn.ensemble._trees import boosted_trees
from rmtlearn.ensemble._weighted import sparse_linear, weighted_matern


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_matern_kernel_is_scikit_learns(rng):
    X = rng.normal(size=(6, 3))
    assert Kernel(X, 0.7, "matern").gram() == pytest.approx(Matern(np.sqrt(3 / 0.7), nu=1.5)(X))


def test_ranks_are_near_the_exact_ones_with_ties_and_wild_cells(rng):
    X = np.column_stack([rng.standard_cauchy(500), rng.poisson(1, 500), 1e9 + rng.random(500)])
    exact = (stats.rankdata(X, axis=0) - 0.5) / 500 - 0.5
    assert Ranks.of(X)(X) == pytest.approx(exact, abs=0.06)
    assert not Ranks.of(np.ones((5, 1)))(np.array([[7.0]])).any()


def test_slopes_and_quantiles(rng):
    X = rng.normal(size=(3, 32))
    assert Slopes(3)(X) == pytest.approx(signal.savgol_filter(X, 7, 2, deriv=1)[:, 3:-3])
    assert np.array_equal(Quantiles(1)(X)[:, :48], np.hstack([np.sort(X), np.sort(X[:, :16])]))


def test_the_slopes_of_the_marginal_likelihood_match_finite_differences(rng):
    X, y, weights = rng.normal(size=(30, 3)), rng.normal(size=(30, 1)), rng.uniform(0.5, 2, 30)

    def likelihood(logs):
        scaled = X * np.exp(logs[:3] / 2)
        inverse = np.linalg.inv(
            Matern(np.sqrt(3), nu=1.5)(scaled) + np.diag(np.exp(logs[3]) / weights)
        )
        misfit = y.T @ (inverse - np.outer(inverse.sum(0), inverse.sum(0)) / inverse.sum()) @ y
        return (
            np.linalg.slogdet(inverse)[1] - np.log(inverse.sum()) - 29 * np.log(misfit.item())
        ) / 2

    point = np.array([0.5, 0.2, 1.0, 0.3])
    slopes = _matern_slopes(FitData(X, y, weights), Relevance(point[:3], point[3]))
    expected = optimize.approx_fprime(np.log(point), likelihood, 1e-6)
    assert np.append(*slopes) == pytest.approx(expected, abs=1e-3)


def test_the_weights_solve_the_quadratic_program(rng):
    misses = (rng.normal(size=(6, 40)) + 2 * rng.normal(size=40)) * np.arange(4, 10)[:, None] / 30
    gram = misses @ misses.T
    found = optimize.minimize(
        lambda w: w @ gram @ w,
        np.full(6, 1 / 6),
        bounds=[(0, 1)] * 6,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
        tol=1e-12,
    )
    assert _least_on_simplex(gram) == pytest.approx(found.x, abs=1e-4)
    assert found.x.min() < 1e-9


def test_a_member_is_held_within_reach_of_the_median():
    mean = WeightedMean(np.array([0.4, 0.4, 0.2]), np.ones(3), np.zeros((3, 1)), np.array([3.0]))
    assert mean.of_members(np.array([1.0, 2, 1000])[:, None, None]) == pytest.approx(0.4 + 0.8 + 1)


def test_the_luck_of_choosing_among_useless_members_is_taken_back(rng):
    chosen, judged = [], []
    for _ in range(20):
        truth = FitData(None, rng.normal(size=(40, 1)))
        blender = Blender(list(rng.normal(size=(30, 4, 40, 1))), truth, balanced=False)
        choice = blender.choose()
        scores = blender.left_out_scores(choice, np.arange(40) % 5)
        judged.append(np.mean(np.square(scores - truth.targets)) / np.mean(truth.targets**2))
        scores = blender._scores(choice, np.ones(40, bool))
        chosen.append(np.mean(np.square(scores - truth.targets)) / np.mean(truth.targets**2))
    assert np.mean(chosen) < 0.75
    assert 1 < np.mean(judged) < 1.7


@pytest.mark.parametrize(
    "build", [boosted_trees, lambda s: weighted_matern(s, "ranks"), lambda s: sparse_linear(s)[1]]
)
def test_a_rows_left_out_score_does_not_depend_on_its_target(rng, build):
    X = rng.normal(size=(40, 20))
    y = X[:, :1] + rng.normal(size=(40, 1))
    changed = y + 5 * (np.arange(40) == 3)[:, None]
    scores = []
    for targets in y, changed:
        data, folds = FitData(X, targets), np.arange(40) % 4
        stage = Stage(data, np.arange(40), data, folds, None, np.random.default_rng(0))
        scores.append(build(stage).scores[0])
    assert scores[0][3] == pytest.approx(scores[1][3], abs=1e-6)
    assert np.abs(scores[0] - scores[1]).max() > 0.02


def test_folds_keep_groups_whole_and_classes_even(rng):
    groups = rng.permutation(np.arange(24).repeat(3))
    folds = even_folds(FitData(None, np.eye(2)[groups // 16], None, groups, True), 4, rng)
    assert len(set(zip(groups, folds, strict=True))) == 24
    assert np.bincount(folds, groups // 16).tolist() == [6, 6, 6, 6]
