import numpy as np
import pytest
from scipy import integrate, sparse, stats
from scipy.sparse.linalg import eigsh

from rmtlearn._core.linalg.partitions import matched_accuracy
from rmtlearn.datasets import make_block_model
from rmtlearn.graph import normalized_modularity
from rmtlearn.theory import graphs

TWO_VALUES = [0.1, 0.1, 0.1, 0.5]
UNIFORM = np.linspace(0.2, 0.8, 2000)
# The quantiles of the density q⁻³ on [0.05, 0.3].
POWER_LAW = np.linspace(0.05**-2, 0.3**-2, 20_001)[1::2] ** -0.5


@pytest.mark.parametrize("exponent", [0, 0.3, 1])
def test_equal_propensities_give_the_semicircle(exponent):
    q = 0.6
    edge = 2 * q ** (1 - 2 * exponent) * np.sqrt(1 - q**2)
    assert graphs.spectrum_edge([q], degree_exponent=exponent) == pytest.approx(edge)
    assert graphs.detection_threshold([q], degree_exponent=exponent) == pytest.approx(0.8 / 0.6)
    points = np.linspace(-1.2, 1.2, 26) * edge
    density = graphs.spectral_density(points, [q], degree_exponent=exponent)
    np.testing.assert_allclose(density, stats.semicircular(scale=edge).pdf(points), atol=1e-5)


@pytest.mark.parametrize(("law", "exponent"), [([0.4, 0.9], 1), ([0.3, 0.5, 0.8, 0.8], 0)])
def test_density_and_edge_match_a_simulation(law, exponent):
    adjacency, _ = make_block_model([800], [[1]], np.resize(law, 800), random_state=0)
    matrix = normalized_modularity(adjacency, degree_exponent=exponent) @ np.eye(800)
    eigenvalues = np.linalg.eigvalsh(matrix)
    edge = graphs.spectrum_edge(law, degree_exponent=exponent)
    points = np.linspace(-edge, edge, 400)
    density = graphs.spectral_density(points, law, degree_exponent=exponent)
    cdf = integrate.cumulative_trapezoid(density, points, initial=0)
    assert cdf[-1] == pytest.approx(1, abs=2e-3)
    assert stats.kstest(eigenvalues, lambda x: np.interp(x, points, cdf)).statistic < 0.025
    assert np.ptp(eigenvalues) / 2 == pytest.approx(edge, rel=0.025)


@pytest.mark.parametrize(
    ("law", "thresholds", "best"),
    [
        (TWO_VALUES, [3.345, 3.430, 5.062, 7.951, 9.740], 0.071),
        (POWER_LAW, [11.64, 10.34, 11.65, 14.01, 16.28], 0.267),
    ],
)
def test_thresholds_and_the_best_exponent(law, thresholds, best):
    found = [graphs.detection_threshold(law, degree_exponent=a) for a in np.linspace(0, 1, 5)]
    np.testing.assert_allclose(found, thresholds, rtol=2e-3)
    assert graphs.optimal_degree_exponent(law) == pytest.approx(best, abs=0.005)


@pytest.mark.parametrize(("hub", "best"), [(0.2, 0.234), (0.3, 0.193), (0.4, 0.138), (0.7, 0)])
def test_the_best_exponent_falls_as_hubs_grow(hub, best):
    assert graphs.optimal_degree_exponent([0.1, 0.1, 0.1, hub]) == pytest.approx(best, abs=0.003)


@pytest.mark.parametrize(
    ("delta", "exponent", "outlier", "rate"),
    [
        (5, 0, 0.956, 0.863),
        (10, 0, 1.489, 0.988),
        (20, 0, 2.763, 1),
        (5, 0.5, 1.822, 0.826),
        (10, 0.5, 2.703, 0.989),
        (20, 0.5, 4.950, 1),
    ],
)
def test_outliers_and_rates_keep_their_values(delta, exponent, outlier, rate):
    model = {"propensities": UNIFORM, "degree_exponent": exponent}
    assert graphs.outliers([6, 4], delta * np.eye(2), **model) == pytest.approx([outlier], rel=2e-3)
    assert graphs.correct_rate([6, 4], delta * np.eye(2), **model) == pytest.approx(rate, abs=2e-3)


@pytest.mark.parametrize(("sign", "exponent"), [(1, 0), (-1, 0.5)])
def test_outlier_and_rate_match_a_simulation(sign, exponent):
    n, contrast = 2000, sign * 3 * (2 * np.eye(2) - 1)
    q = np.random.default_rng(0).permutation(UNIFORM)
    adjacency, y = make_block_model([1000, 1000], 1 + contrast / n**0.5, q, random_state=0)
    matrix = normalized_modularity(adjacency, degree_exponent=exponent)
    value, vector = eigsh(matrix, 1, v0=q**2, tol=1e-4)
    model = {"propensities": q, "degree_exponent": exponent}
    assert value == pytest.approx(graphs.outliers([1, 1], contrast, **model), rel=0.025)
    rate = graphs.correct_rate([1, 1], contrast, **model)
    assert matched_accuracy(y, vector[:, 0] > 0) == pytest.approx(rate, abs=0.02)


def test_below_the_threshold_nothing_shows():
    model = {"propensities": TWO_VALUES, "degree_exponent": 0.5}
    at_threshold = graphs.detection_threshold(**model) / (2 * 0.6 * 0.4) * np.eye(2)
    assert len(graphs.outliers([6, 4], 0.99 * at_threshold, **model)) == 0
    assert graphs.correct_rate([6, 4], 0.99 * at_threshold, **model) == 0.6
    just_out = graphs.outliers([6, 4], 1.01 * at_threshold, **model)
    assert just_out == pytest.approx([graphs.spectrum_edge(**model)], rel=1e-3)


@pytest.mark.parametrize(("snr", "n_negative"), [(0.7, 1), (1.4, 2)])
def test_the_bethe_hessian_sees_a_class_past_the_sparse_threshold(snr, n_negative):
    n, degree = 3000, 6
    theta = np.resize([0.5, 1.5], n)
    contrast = snr / np.sqrt(degree * np.mean(theta**2))
    affinity = 1 - contrast + 2 * contrast * np.eye(2)
    adjacency, _ = make_block_model(
        [1500] * 2, affinity, theta * (degree / n) ** 0.5, random_state=0
    )
    degrees = adjacency.sum(axis=1)
    r = 1 / graphs.sparse_threshold(degrees)
    assert contrast * r == pytest.approx(snr, rel=0.03)
    hessian = -r * adjacency + sparse.diags_array(degrees + r**2 - 1)
    lowest = eigsh(hessian, 3, which="SA", v0=np.ones(n), tol=1e-3)[0]
    assert np.sum(lowest < 0) == n_negative


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: graphs.spectrum_edge([0.5, 1], degree_exponent=0), "between 0 and 1"),
        (lambda: graphs.spectrum_edge([0.5], degree_exponent=2), "degree_exponent"),
        (lambda: graphs.outliers([1, 1], np.eye(3), propensities=0.5, degree_exponent=0), "2 × 2"),
        (lambda: graphs.correct_rate([1], [[1]], propensities=0.5, degree_exponent=0), "two"),
    ],
)
def test_bad_parameters_name_the_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
