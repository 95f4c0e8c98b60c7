import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.datasets import make_circles
from sklearn.linear_model import Ridge

from rmtlearn._core.linalg.partitions import k_means, matched_accuracy
from rmtlearn.cluster._adaptive.graph import mutual_graph, votes
from rmtlearn.cluster._gaps import Gap, GapTest, gap_threshold

THRESHOLD = gap_threshold(0.01)


def between(points, is_second):
    return Gap.between(points, np.flatnonzero(~is_second), np.flatnonzero(is_second))


def test_rows_are_placed_by_regressions_that_never_saw_them():
    points, sides = np.random.default_rng(0).standard_normal((30, 8)), np.arange(30) >= 12
    points[sides] += 1
    ridge = Ridge(5 * points.var(axis=0).sum())
    scores = np.array(
        [
            ridge.fit(np.delete(points, row, 0), np.delete(sides, row)).predict(points[[row]])[0]
            for row in range(30)
        ]
    )
    low, high = np.median(scores[~sides]), np.median(scores[sides])
    assert_allclose(between(points, sides).positions, (scores - low) / (high - low), atol=1e-9)


@pytest.mark.parametrize("depth", [1, 0.5])
def test_an_empty_middle_has_the_binomial_likelihood_ratio_of_the_thinner_end(depth):
    gap = Gap(np.repeat([0.0, 1.0], [400, 20]), np.repeat([0, 1], [400, 20]))
    # The widest middle is 0.7 and the narrowest end 0.2.
    ratio = -stats.binom.logpmf(0, 20, 0.7 * depth / (0.7 * depth + 0.2))
    assert gap.strength(depth) == pytest.approx(np.sqrt(2 * ratio))


def test_a_slight_dip_among_many_rows_does_not_separate():
    positions = np.append(
        np.linspace(-0.5, 1.5, 100_000), np.linspace([-0.5, 0.7], [0.3, 1.5], 9000)
    )
    gap = Gap(positions, (positions > 0.5).astype(int))
    assert gap.strength() > 10
    assert not gap.separates(THRESHOLD)


def test_an_even_spread_which_is_the_worst_case_keeps_the_level():
    rng = np.random.default_rng(0)
    lines = rng.random((300, 200, 1))
    strengths = np.array([between(x, k_means(x, 2, rng, 1) == 1).strength() for x in lines])
    assert np.mean(strengths > THRESHOLD) <= 0.01
    assert 0.01 < np.mean(strengths > gap_threshold(0.5)) < 0.5


@pytest.mark.parametrize("draw", ["standard_normal", "random", "exponential", "laplace"])
def test_many_cells_of_one_large_cloud_are_all_joined(draw):
    rng = np.random.default_rng(0)
    points = getattr(rng, draw)(size=(8000, 6))
    assert not GapTest(points, None, THRESHOLD).join(k_means(points, 16, rng, 1)).any()


def test_cells_of_separated_groups_are_joined_into_those_groups():
    rng, y = np.random.default_rng(0), np.repeat(range(3), [600, 200, 20])
    points = rng.standard_normal((820, 10)) + 7 * np.eye(10)[y]
    labels = GapTest(points, None, THRESHOLD).join(k_means(points, 15, rng))
    assert matched_accuracy(y, labels) == 1


def test_a_ring_is_separated_from_the_ring_around_it():
    points, y = make_circles(400, noise=0.05, factor=0.5, random_state=0)
    assert between(points, y == 1).strength() < 1
    assert GapTest(points, mutual_graph(votes(points, 15)), THRESHOLD).join(y).max() == 1
