import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist

from rmtlearn._core.linalg.eigen import PrincipalAxes, top_eigenpairs
from rmtlearn.datasets import make_correlated_noise, make_spiked, make_spiked_wishart
from rmtlearn.theory import generalized_marchenko_pastur, spectra

MODELS = ["covariance", "information", "additive"]


def top_spike(strength, model, seed, n=600, p=300):
    """The top eigenvalue, and its alignment over the columns and over the rows."""
    if model == "additive":
        matrix, truth = make_spiked_wishart(n, p, strengths=[strength], random_state=seed)
        values, vectors = top_eigenpairs(matrix, 1)
        return values[0], (truth @ vectors).item() ** 2, np.nan
    X, signal, truth = make_spiked(n, p, strengths=[strength], model=model, random_state=seed)
    axes, scores = PrincipalAxes.of(X, 1), signal @ truth[0]
    rows = (scores @ axes.left).item() ** 2 / (scores @ scores)
    return axes.eigenvalues[0] / n, (truth @ axes.right).item() ** 2, rows


@pytest.mark.parametrize("model", MODELS)
def test_a_spike_lands_where_predicted(model):
    simulated = np.mean([top_spike(2, model, seed) for seed in range(12)], axis=0)
    assert_allclose(simulated, spectra.spike_limit(2, 0.5, model=model), rtol=0.035)


@pytest.mark.parametrize("model", MODELS)
def test_a_weak_spike_stays_hidden(model):
    weak = spectra.spike_threshold(0.5, model=model) / 2
    simulated = np.mean([top_spike(weak, model, seed) for seed in range(4)], axis=0)
    assert_allclose(simulated, spectra.spike_limit(weak, 0.5, model=model), atol=0.06)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("ratio", [0.1, 1, 7])
def test_strength_inverts_the_limit_above_the_threshold(model, ratio):
    strengths = spectra.spike_threshold(ratio, model=model) * np.array([1.01, 2, 1e6])
    limit = spectra.spike_limit(strengths, ratio, model=model)
    assert_allclose(spectra.spike_strength(limit.eigenvalue, ratio, model=model), strengths)
    assert spectra.spike_strength(1.0, ratio, model=model) == 0


def test_the_largest_eigenvalue_of_noise_follows_tracy_widom():
    # Dumitriu and Edelman's bidiagonal matrix has the singular values of a Gaussian one.
    n, p, draws, rng = 100, 50, 4000, np.random.default_rng(0)
    factor, steps = np.zeros((draws, p, p)), np.arange(p)
    factor[:, steps, steps] = np.sqrt(rng.chisquare(n - steps, (draws, p)))
    factor[:, steps[1:], steps[:-1]] = np.sqrt(rng.chisquare(p - steps[1:], (draws, p - 1)))
    largest = np.linalg.eigvalsh(factor @ factor.mT)[:, -1] / n
    p_values = spectra.largest_eigenvalue(n, p).sf(largest)
    assert np.mean(p_values < 0.05) == pytest.approx(0.05, abs=0.01)
    assert np.mean(p_values < 0.01) == pytest.approx(0.01, abs=0.004)


@pytest.mark.parametrize("z", [-0.3, 2 + 1j])
def test_one_class_gives_the_generalized_law(z):
    equivalent = spectra.deterministic_equivalent([np.diag([1.0, 3, 7] * 10)], [20], z=z)
    law = generalized_marchenko_pastur(1.5, [1, 3, 7])
    assert equivalent.stieltjes == pytest.approx(law.stieltjes(z))


def test_the_equivalent_gives_traces_and_bilinear_forms_of_a_mixture():
    sizes, populations = [60, 140], [np.linspace(0.1, 2, 150), [0.2, 9] * 75]
    covariances = [make_correlated_noise(1, t, random_state=0)[1] for t in populations]
    factors, rng = np.linalg.cholesky(covariances), np.random.default_rng(0)
    mean = 0
    for _ in range(60):
        X = np.vstack(
            [rng.standard_normal((n, 150)) @ f.T for n, f in zip(sizes, factors, strict=True)]
        )
        mean += np.linalg.inv(X.T @ X / 200 + 0.2 * np.eye(150)) / 60
    equivalent = spectra.deterministic_equivalent(covariances, sizes, z=-0.2)
    assert np.trace(mean) / 150 == pytest.approx(equivalent.stieltjes, rel=0.01)
    assert mean.sum() == pytest.approx(equivalent.resolvent.sum(), rel=0.04)


def test_the_equivalent_holds_for_real_digits(real_data):
    digits, rng = np.load(real_data / "mnist.npz"), np.random.default_rng(0)
    X, y = digits["X"], digits["y"]
    classes = [X[y == digit] / 255 - X[y == digit].mean(axis=0) / 255 for digit in (3, 8)]
    covariances = [rows.T @ rows / len(rows) for rows in classes]
    sample = np.vstack([rng.permutation(rows)[:200] for rows in classes])
    values = np.pad(np.linalg.eigvalsh(sample @ sample.T / 400), (384, 0))
    predicted = spectra.deterministic_equivalent(covariances, [200, 200], z=-0.1).stieltjes
    assert predicted == pytest.approx(8.939, abs=0.002)
    assert np.mean(1 / (values + 0.1)) == pytest.approx(predicted, abs=0.04)  # 0.13 off if δ = 0


def test_distances_concentrate():
    rng = np.random.default_rng(0)
    distances = pdist(rng.standard_normal((500, 250)), "sqeuclidean") / 250
    law = spectra.distance_concentration(250)
    assert_allclose([distances.mean(), distances.std()], [law.mean(), law.std()], rtol=0.03)
    first, second = rng.standard_normal((2, 500, 250)) * np.sqrt([1, 4] * 125)
    distances = cdist(first, second + 1, "sqeuclidean") / 250
    law = spectra.distance_concentration(250, eigenvalues=[1, 4], mean_distance=np.sqrt(250))
    assert_allclose([distances.mean(), distances.std()], [law.mean(), law.std()], rtol=0.04)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: spectra.spike_limit(-1, 0.5), "strength"),
        (lambda: spectra.spike_limit(1, 0.5, model="other"), "model"),
        (lambda: spectra.deterministic_equivalent([np.eye(2)], [5], z=1), "z must"),
        (lambda: spectra.deterministic_equivalent([np.eye(2)], [5, 5], z=-1), "each class"),
    ],
)
def test_bad_parameters_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
