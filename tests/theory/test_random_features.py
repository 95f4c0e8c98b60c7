import itertools

import numpy as np
import pytest

from rmtlearn._core.models.activations import get_activation
from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.theory import random_features as theory

PAIR = np.array([[0.9, -0.3, 0.5], [0.4, 0.8, 1.1]])


def prepared(X, y, digits=None):
    """Shuffled and centered rows, of mean squared norm 1."""
    rows = np.flatnonzero(np.isin(y, digits)) if digits else np.arange(len(y))
    rows = np.random.default_rng(0).permutation(rows)
    X = X[rows] - X[rows].mean(axis=0)
    return X / np.sqrt(np.mean(np.sum(X**2, axis=1))), y[rows]


def draw(X, activation, width, rng):
    projections = X @ rng.standard_normal((X.shape[1], width))
    return get_activation(activation).function(projections) / np.sqrt(width)


def ridge_predictions(features, targets, alpha):
    train = features[: len(targets)]
    return (
        features @ train.T @ np.linalg.solve(train @ train.T + alpha * np.eye(len(train)), targets)
    )


@pytest.fixture(scope="module")
def mixture():
    return prepared(*make_gaussian_mixture([50] * 10, 7 * np.eye(10, 500), random_state=0))


@pytest.fixture(scope="module")
def mnist(real_data):
    arrays = np.load(real_data / "mnist.npz")
    return arrays["X"], arrays["y"]


def test_a_bias_is_one_more_coordinate():
    padded = np.column_stack([PAIR, [0.7, 0.7]])
    np.testing.assert_allclose(
        theory.expected_kernel(PAIR[:1], PAIR, bias=0.7), theory.expected_kernel(padded)[:1]
    )


@pytest.mark.parametrize(
    ("values", "chances"), [([-1, 1], [0.5, 0.5]), ([2, -0.5], [0.2, 0.8]), ([6, -2], [0.25, 0.75])]
)
def test_quadratic_kernel_matches_enumeration(values, chances):
    weights = np.array(list(itertools.product(values, repeat=3)))
    probabilities = np.prod(list(itertools.product(chances, repeat=3)), axis=1)
    features = np.polyval([-0.5, 0.3, 1], PAIR @ weights.T)
    moments = tuple(np.dot(chances, np.power(values, order)) for order in (2, 3, 4))
    kernel = theory.quadratic_kernel(PAIR, coefficients=(-0.5, 0.3, 1), moments=moments)
    np.testing.assert_allclose(kernel, features * probabilities @ features.T)


def test_errors_hold_for_weights_that_are_not_gaussian():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((300, 40)) * (rng.random((300, 40)) < 0.05)
    y = np.sum(X**2, axis=1)

    def predicted(fourth):
        kernel = theory.quadratic_kernel(X, moments=(1, 0, fourth))
        return theory.network_errors(kernel, y[:150], y[150:], n_components=200, alpha=1).test_error

    draws = [(X @ rng.choice([-1, 1], (40, 200))) ** 2 / np.sqrt(200) for _ in range(20)]
    simulated = np.mean([(ridge_predictions(S, y[:150], 1) - y)[150:] ** 2 for S in draws])
    assert predicted(1) == pytest.approx(simulated, rel=0.15)
    assert predicted(3) != pytest.approx(simulated, rel=0.5)


@pytest.mark.parametrize("z", [-0.01, 0.05 + 0.02j, 0.05 - 0.02j])
def test_resolvent_is_the_mean_of_the_random_one(mixture, z):
    X, rng = mixture[0][:300], np.random.default_rng(0)
    grams = [S @ S.T for S in (draw(X, "relu", 400, rng) for _ in range(20))]
    simulated = np.linalg.inv(grams - z * np.eye(300)).mean(axis=0)
    kernel = theory.expected_kernel(X)
    predicted = theory.resolvent(kernel, z, n_components=400)
    assert np.trace(predicted) == pytest.approx(np.trace(simulated), rel=0.01)
    naive = np.linalg.inv(kernel - z * np.eye(300))
    assert np.linalg.norm(predicted - simulated) < np.linalg.norm(naive - simulated) / 2


@pytest.mark.parametrize("ratio", [0.25, 1, 2])
def test_identity_kernel_gives_marchenko_pastur(ratio):
    x = np.linspace(0.05, 7, 200)
    squared = 4 * ratio - (x - 1 - ratio) ** 2
    expected = np.sqrt(np.maximum(squared, 0)) / (2 * np.pi * ratio * x)
    density = theory.spectral_density(x, np.ones(100), n_components=int(100 / ratio))
    np.testing.assert_allclose(density, expected, atol=1e-3)


def test_density_gives_the_mass_of_an_interval(mixture):
    X, rng = mixture[0][:200], np.random.default_rng(0)
    spectra = [np.linalg.svdvals(draw(X, "relu", 400, rng)) ** 2 for _ in range(10)]
    x, values = np.geomspace(0.02, 0.2, 200), np.linalg.eigvalsh(theory.expected_kernel(X))
    mass = np.trapezoid(theory.spectral_density(x, values, n_components=400), x)
    assert mass == pytest.approx(np.mean(np.abs(np.array(spectra) - 0.11) < 0.09), abs=0.005)


@pytest.mark.parametrize(("activation", "width"), [("relu", 100), ("sign", 200), ("erf", 300)])
def test_errors_match_simulation_where_the_kernel_formula_fails(mixture, activation, width):
    X, y, rng = mixture[0][:500], np.eye(2)[mixture[1][:500] % 2], np.random.default_rng(0)
    kernel = theory.expected_kernel(X, activation=activation)
    errors = theory.network_errors(kernel, y[:200], y[200:], n_components=width, alpha=0.01)
    fits = np.array(
        [ridge_predictions(draw(X, activation, width, rng), y[:200], 0.01) for _ in range(80)]
    )
    assert errors.train_error == pytest.approx(np.mean((fits - y)[:, :200] ** 2), rel=0.07)
    assert errors.test_error == pytest.approx(np.mean((fits - y)[:, 200:] ** 2), rel=0.07)
    spread = fits[:, 200:].var(axis=0, ddof=1)
    assert errors.prediction_variance.mean() == pytest.approx(spread.mean(), rel=0.1)
    gaps = (fits[:, 200:].mean(axis=0) - errors.prediction_mean) ** 2
    assert gaps.mean() < 2 * spread.mean() / 80
    assert errors.kernel_test_error < 0.8 * errors.test_error

    dual = np.linalg.solve(kernel[:200, :200] + 0.01 * np.eye(200), y[:200])
    kernel_misses = (kernel[:, :200] @ dual - y) ** 2
    assert errors.kernel_train_error == pytest.approx(kernel_misses[:200].mean())
    assert errors.kernel_test_error == pytest.approx(kernel_misses[200:].mean())


@pytest.mark.parametrize(("n_classes", "grouped"), [(10, False), (2, False), (10, True)])
def test_learning_curve_matches_refitted_networks(mixture, n_classes, grouped):
    X, labels, rng = mixture[0][:120], mixture[1][:120] % n_classes, np.random.default_rng(0)
    X = np.linalg.qr(X.T)[1].T  # the same inner products in fewer columns
    groups = np.arange(120) // 4 if grouped else np.arange(120)
    X = np.repeat(X[::4], 4, axis=0) / 2 + X if grouped else X
    targets, kernel = np.eye(n_classes)[labels], theory.expected_kernel(X)
    curve = theory.learning_curve(kernel, targets, widths=[30, 300], groups=groups, classes=True)
    for width, alpha, squared, rate in zip(
        curve.widths, curve.alpha, curve.squared_error, curve.error, strict=True
    ):
        scores = np.empty((6, *targets.shape))
        for run, group in itertools.product(range(6), np.unique(groups)):
            kept = groups != group
            features = draw(np.vstack([X[kept], X[~kept]]), "relu", width, rng)
            features -= features[: kept.sum()].mean(axis=0)
            mean = targets[kept].mean(axis=0)
            fit = ridge_predictions(features, targets[kept] - mean, alpha) + targets.mean(axis=0)
            scores[run, ~kept] = fit[kept.sum() :]
        assert squared == pytest.approx(np.mean((scores - targets) ** 2), rel=0.08)
        assert rate == pytest.approx(np.mean(scores.argmax(axis=2) != labels), abs=0.035)


def test_a_small_ridge_peaks_at_n_neurons_and_tuning_removes_the_peak(mixture):
    kernel, y = theory.expected_kernel(mixture[0][:100]), mixture[1][:100] % 2
    widths = [1, 25, 50, 100, 200, 400]
    fixed = theory.learning_curve(kernel, y, widths=widths, alpha=1e-8)
    tuned = theory.learning_curve(kernel, y, widths=[*widths, np.inf])
    assert fixed.error[3] > 10 * np.delete(fixed.error, 3).max()
    assert (np.diff(tuned.error) < 0).all()
    for width, alpha, error in zip(tuned.widths, tuned.alpha, tuned.error, strict=True):
        again = theory.learning_curve(kernel, y, widths=width, alpha=alpha)
        assert again.error == pytest.approx(error)


def test_sevens_against_nines(mnist):
    X, y = prepared(*mnist, digits=(7, 9))
    kernel, y = theory.expected_kernel(X[:2048]), y[:2048] - 8.0
    alphas = 1024 / 512 * np.array([1e-4, 0.01, 1])
    errors = theory.network_errors(kernel, y[:1024], y[1024:], n_components=512, alpha=alphas)
    np.testing.assert_allclose(errors.test_error, [0.295, 0.218, 0.232], rtol=0.05)
    assert errors.train_error[1] == pytest.approx(0.071, rel=0.05)
    assert errors.kernel_test_error[1] == pytest.approx(0.115, rel=0.05)
    resolvent = theory.resolvent(kernel[:512, :512], -0.01, n_components=1024)
    assert np.trace(resolvent) / 512 == pytest.approx(20.8, rel=0.02)


def test_the_variance_can_dominate_the_test_error(mnist):
    X, y = prepared(*mnist, digits=(0, 1))
    kernel, y = theory.expected_kernel(X[:1024], activation="quadratic"), 2.0 * y[:1024] - 1
    alphas = np.array([1e-4, 0.01, 1])
    errors = theory.network_errors(kernel, y[:512], y[512:], n_components=512, alpha=alphas)
    np.testing.assert_allclose(errors.test_error, [1.58, 0.281, 0.108], rtol=0.05)
    np.testing.assert_allclose(errors.test_bias, [0.062, 0.055, 0.064], rtol=0.05)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.quadratic_kernel(PAIR, moments=(1, 0, 0.5)), "No centered law"),
        (lambda: theory.resolvent(np.eye(2), 1.0, n_components=2), "z must be"),
        (lambda: theory.resolvent(PAIR, -1.0, n_components=2), "square"),
        (lambda: theory.spectral_density([0], [1], n_components=2), "positive"),
        (lambda: theory.network_errors(np.eye(3), [1], [1], n_components=2, alpha=1), "3 rows"),
        (lambda: theory.learning_curve(np.eye(3), [1, 2, 3], widths=[0]), "widths"),
        (lambda: theory.learning_curve(np.eye(3), [1, 2, 3], widths=2, alpha="tuned"), "alpha"),
    ],
)
def test_bad_parameters_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
