import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import toeplitz

from rmtlearn._core.linalg.neighbors import squared_distances
from rmtlearn._core.ridge.system import RidgeSystem
from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.theory.svm import ScoreLaw, score_law


def correlated(p):
    return toeplitz(0.4 ** np.arange(p))


def gaussian(t):
    return np.exp(-t / 2)


def quadratic(slope):
    return lambda t: 4 + slope * (t - 2) + (t - 2) ** 2


SETTINGS = {
    "means and covariances": ([128, 384], 2 * np.eye(2, 1024), [1, 1.125 * correlated(1024)]),
    "means": ([128, 384], 2 * np.eye(2, 512), None),
    "shapes": ([128, 128], np.zeros((2, 256)), [1, correlated(256)]),
}
KERNELS = {"means and covariances": gaussian, "means": gaussian, "shapes": quadratic(0)}


def simulated_scores(sizes, means, covariances, kernel, gammas=(1,), fits=8):
    """Scores of new rows, of shape (gammas, classes, rows)."""
    each = [fits * (size + 256) for size in sizes]
    X, _ = make_gaussian_mixture(each, means, covariances, random_state=0)
    classes = [part.reshape(fits, -1, X.shape[1]) for part in np.split(X, [each[0]])]
    y, scores = np.repeat([-1.0, 1.0], sizes)[:, None], []
    for first, second in zip(*classes, strict=True):
        train, test = np.vstack([first[256:], second[256:]]), np.vstack([first[:256], second[:256]])
        K, new = (kernel(squared_distances(rows, train) / X.shape[1]) for rows in (train, test))
        solved = (RidgeSystem.of(K, len(y) / gamma).solve(y) for gamma in gammas)
        scores.append([(new @ dual + intercept).reshape(2, -1) for dual, intercept in solved])
    return np.concatenate(scores, axis=2)


def error_at(threshold, scores):
    return (np.mean(scores[0] > threshold) + np.mean(scores[1] <= threshold)) / 2


@pytest.mark.parametrize(
    ("name", "means", "deviations"),
    [
        ("means and covariances", [-1.13, 0.38], [0.56, 0.58]),
        ("means", [-1.62, 0.54], [0.98, 0.98]),
        ("shapes", [-1.48, 1.48], [2.72, 3.28]),
    ],
)
def test_law_matches_known_values_and_simulation(name, means, deviations):
    law = score_law(*SETTINGS[name], kernel=KERNELS[name])
    assert_allclose(1e3 * (law.means - law.offset), means, atol=0.01)
    assert_allclose(1e3 * law.deviations, deviations, atol=0.01)
    (scores,) = simulated_scores(*SETTINGS[name], KERNELS[name])
    assert np.all(np.abs(scores.mean(axis=1) - law.means) < 0.2 * law.deviations)
    assert_allclose(scores.std(axis=1), law.deviations, rtol=0.1)
    assert error_at(law.means.mean(), scores) == pytest.approx(law.error(), abs=0.02)


def test_a_kernel_can_be_given_by_its_derivatives():
    derivatives = np.exp(-1) * np.array([1, -1 / 2, 1 / 4])
    default, given = (
        score_law(*SETTINGS["means"], kernel=kernel) for kernel in (derivatives, gaussian)
    )
    assert_allclose(default.deviations, given.deviations, rtol=1e-6)


def test_gamma_only_rescales_and_the_sign_favors_the_larger_class():
    gammas = (0.01, 1, 100)
    for gamma, scores in zip(
        gammas, simulated_scores(*SETTINGS["means"], gaussian, gammas, 4), strict=True
    ):
        law = score_law(*SETTINGS["means"], alpha=512 / gamma)
        assert law.error() == pytest.approx(0.137, abs=1e-3)
        assert error_at(law.means.mean(), scores) == pytest.approx(0.137, abs=0.025)
        assert_allclose([law.error(0), error_at(0, scores)], 0.5, atol=0.002)


@pytest.mark.parametrize(
    ("kernel", "error"),
    [(quadratic(-1), 0.43), (quadratic(0), 0.26), (quadratic(1), 0.45), (gaussian, 0.48)],
)
def test_with_equal_means_a_slope_only_brings_noise(kernel, error):
    setting = ([256, 256], np.zeros((2, 512)), [1, correlated(512)])
    assert score_law(*setting, kernel=kernel).error() == pytest.approx(error, abs=0.02)


def test_diagonal_and_full_covariances_agree():
    means, variances = np.eye(2, 50), np.linspace(0.5, 2, 50)
    full, diagonal = (score_law([20, 30], means, [1, c]) for c in (np.diag(variances), variances))
    assert_allclose([full.means, full.deviations], [diagonal.means, diagonal.deviations])


def test_best_threshold_is_the_bayes_one():
    law = ScoreLaw(np.array([-1.0, 1.0]), np.array([2.0, 2.0]), 0.0)
    assert law.best_threshold(prior=0.8) == pytest.approx(-2 * np.log(4), abs=1e-4)


def test_three_classes_are_refused():
    with pytest.raises(ValueError, match="two classes"):
        score_law([5, 5, 5], np.eye(3))
