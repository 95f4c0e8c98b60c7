import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg
from scipy.spatial.distance import pdist

from rmtlearn._core.linalg.eigen import top_eigenpairs
from rmtlearn._core.linalg.partitions import matched_accuracy, one_hot
from rmtlearn._core.models.activations import get_activation
from rmtlearn._core.models.mixture import Mixture
from rmtlearn._core.ridge.path import center_kernel
from rmtlearn.datasets import make_concentrated_mixture, make_gaussian_mixture
from rmtlearn.theory import clustering as theory
from rmtlearn.theory.clustering._resolvent import solve


def three_classes(n):
    """Couillet's example, with classes that differ in mean and in trace."""
    p = 4 * n
    return [n // 4, n // 4, n // 2], 4 * np.eye(3, p), 1 + 2 * np.arange(3) / np.sqrt(p)


def two_means(n, p, half_distance, share=0.5):
    first = int(share * n)
    return [first, n - first], np.outer([-half_distance, half_distance], np.eye(1, p))


def operator_norm(symmetric):
    return np.abs(linalg.eigvalsh(symmetric)).max()


def simulated_spikes(mixture, count, n_draws, sign=1, **kernel):
    """The mean extreme eigenvalues of the Laplacian, and their alignments."""
    values, alignments = [], []
    for seed in range(n_draws):
        X, y = make_gaussian_mixture(*mixture, random_state=seed)
        found, vectors = top_eigenpairs(sign * theory.laplacian(X, **kernel), count)
        sums = vectors.T @ one_hot(y, y.max() + 1)
        values.append(sign * found)
        alignments.append(sums[:, :, None] * sums[:, None] / len(y))
    return np.mean(values, axis=0), np.mean(alignments, axis=0)


def test_distances_concentrate_whatever_the_classes():
    mixture = two_means(200, 1024, 1)
    distances = pdist(make_gaussian_mixture(*mixture, random_state=0)[0], "sqeuclidean") / 1024
    assert distances.mean() == pytest.approx(theory.typical_distance(*mixture), rel=0.01)
    assert distances.std() == pytest.approx(np.sqrt(8 / 1024), rel=0.06)


def test_the_laplacian_approaches_its_equivalent():
    gaps = []
    for n in (128, 512):
        X, _ = make_gaussian_mixture(*three_classes(n), random_state=0)
        exact, equivalent = theory.laplacian(X), theory.equivalent_laplacian(X, *three_classes(n))
        gaps.append(operator_norm(exact - equivalent))
    assert gaps[0] < 0.3
    assert gaps[1] < 0.16
    assert_allclose(top_eigenpairs(equivalent, 2)[0], top_eigenpairs(exact, 2)[0], rtol=0.02)


@pytest.mark.parametrize("kernel", [(4, -1, 3), (4, 0, 2), (1, 1, 1)])
def test_the_equivalent_has_the_trace_and_shape_channels_right(kernel):
    tilt = np.repeat([-0.8, 0.8], 4000)
    mixture = [400, 400], np.zeros((2, 8000)), [1 + tilt, (1 - tilt) * (1 + 4 / np.sqrt(8000))]
    X, y = make_gaussian_mixture(*mixture, random_state=0)
    contrast = (2 * y - 1) / np.sqrt(800)
    exact = contrast @ theory.laplacian(X, kernel) @ contrast
    equivalent = contrast @ theory.equivalent_laplacian(X, *mixture, kernel=kernel) @ contrast
    shift = theory.channel_weights(kernel, theory.typical_distance(*mixture)).shift
    assert exact - shift == pytest.approx(equivalent - shift, rel=0.05)


def test_the_trivial_eigenvector_carries_the_traces():
    mixture = three_classes(512)
    X, y = make_gaussian_mixture(*mixture, random_state=1)
    squares = np.sum(X**2, axis=1)
    roots = np.sqrt(np.exp((X @ X.T - (squares[:, None] + squares) / 2) / 2048).sum(axis=1))
    vector = roots / np.linalg.norm(roots)
    centers, spreads = theory.trivial_eigenvector(*mixture)
    assert_allclose([vector[y == a].mean() for a in range(3)], centers, atol=0.25 * spreads[0])
    assert np.ptp(centers) > 2.5 * spreads[0]
    assert_allclose([vector[y == a].std() for a in range(3)], spreads, rtol=0.15)


def test_the_resolvent_matches_that_of_simulated_noise():
    mixture = Mixture.of([100, 300], np.zeros((2, 800)), [1, 1.5])
    noise = mixture.sample(np.random.default_rng(0))[0]
    simulated = np.mean(1 / (linalg.eigvalsh(center_kernel(noise @ noise.T) / 800) - 6))
    transforms = solve(mixture, 6.0, np.full(2, -1 / 12)).transforms
    assert 2 * mixture.shares @ transforms == pytest.approx(simulated, rel=0.005)
    assert solve(mixture, 2.0, transforms) is None  # within the bulk


def test_isolated_eigenvalues_and_alignments_of_three_classes():
    mixture = three_classes(512)
    spikes = theory.isolated_eigenvalues(*mixture)
    values, alignments = simulated_spikes(mixture, 2, n_draws=4)
    assert_allclose([spike.position for spike in spikes[:2]], [2.98, 2.57], atol=0.04)
    assert_allclose([spike.eigenvalue for spike in spikes[:2]], values, rtol=0.02)
    assert_allclose(spikes[0].alignment, alignments[0], atol=0.015)
    assert_allclose(spikes[1].alignment, alignments[1], atol=0.015)


def test_an_isolated_eigenvalue_from_the_shape_channel_alone():
    tilt = np.repeat([-0.95, 0.95], 150)
    mixture = [600, 600], np.zeros((2, 300)), [1 + tilt, 1 - tilt]
    spikes = theory.isolated_eigenvalues(*mixture, kernel=(40, -0.5, 1))
    values, alignments = simulated_spikes(mixture, 2, n_draws=2, kernel=(40, -0.5, 1))
    informative = np.argmax([spike.alignment[0, 0] for spike in spikes])
    assert spikes[informative].eigenvalue == pytest.approx(values[informative], rel=0.04)
    assert_allclose(spikes[informative].alignment, alignments[informative], rtol=0.1)


def test_full_covariances_give_what_their_diagonal_forms_give():
    rng = np.random.default_rng(0)
    rotation = linalg.orth(rng.standard_normal((30, 30)))
    means, diagonals = 3 * np.eye(2, 30), rng.uniform(0.5, 1.5, (2, 30))
    matrices = [rotation.T * diagonal @ rotation for diagonal in diagonals]
    plain = theory.isolated_eigenvalues([20, 40], means, diagonals, kernel=(4, -1, 3))
    rotated = theory.isolated_eigenvalues([20, 40], means @ rotation, matrices, kernel=(4, -1, 3))
    assert len(plain) == len(rotated) == 2
    for first, second in zip(plain, rotated, strict=True):
        assert first.eigenvalue == pytest.approx(second.eigenvalue)
        assert_allclose(first.alignment, second.alignment, rtol=1e-4)


def test_a_repeated_eigenvalue_is_found_twice():
    mixture = [100] * 3, 4 * np.eye(3, 300)
    general = [s for s in theory.isolated_eigenvalues(*mixture) if s.noise_energy < 0.99]
    closed = theory.mean_spikes(*mixture)
    assert_allclose([s.position for s in general], [s.position for s in closed])
    assert_allclose(*(sum(s.alignment for s in found) for found in (general, closed)), atol=1e-5)


def test_mean_spike_whatever_the_kernel():
    mixture = two_means(800, 1600, 2)
    for kernel in [(1, -0.5, 0.25), (3, -1, 0)]:
        (spike,) = theory.mean_spikes(*mixture, kernel=kernel)
        values, alignments = simulated_spikes(mixture, 1, n_draws=3, kernel=kernel)
        assert spike.eigenvalue == pytest.approx(values[0], rel=0.03)
        assert_allclose(spike.alignment, alignments[0], rtol=0.05)
    assert theory.mean_spikes(*two_means(400, 800, 1.1)) == []


@pytest.mark.parametrize(("kernel", "sign"), [((4, -1, 3), 1), ((4, -1, -3), -1)])
def test_trace_spike_above_or_below_the_bulk(kernel, sign):
    variances = [0.95, 1.05]
    mixture = [400, 400], np.zeros((2, 1600)), variances
    spike = theory.trace_spike([400, 400], variances, 1600, kernel=kernel)
    (general,) = theory.isolated_eigenvalues(*mixture, kernel=kernel)
    values, alignments = simulated_spikes(mixture, 1, n_draws=2, sign=sign, kernel=kernel)
    weights = theory.channel_weights(kernel)
    assert spike.position == pytest.approx(general.position, rel=0.02)
    assert spike.position == pytest.approx((values[0] - weights.shift) / weights.mean, rel=0.08)
    assert_allclose(spike.alignment, alignments[0], rtol=0.08)
    assert_allclose(spike.alignment, general.alignment, rtol=0.03)
    assert theory.trace_spike([400, 400], variances, 1600, kernel=(4, -1, 0.5)) is None


@pytest.mark.parametrize("share", [0.5, 0.2])
def test_predicted_accuracy(share):
    mixture = two_means(512, 256, 1.56, share)
    accuracies = []
    for seed in range(6):
        X, y = make_gaussian_mixture(*mixture, random_state=seed)
        vector = top_eigenpairs(theory.laplacian(X), 1)[1][:, 0]
        cuts = np.quantile(vector, [share, 1 - share, share - 0.04, 1.04 - share])
        accuracies.append(max(matched_accuracy(y, vector > cut) for cut in cuts))
    assert theory.predicted_accuracy(*mixture) == pytest.approx(np.mean(accuracies), abs=0.015)
    assert theory.predicted_accuracy(*two_means(512, 256, 0.5, share)) == pytest.approx(
        1 - share, abs=0.001
    )


def test_shape_spike_when_the_kernel_is_flat():
    tilt = np.repeat([-1, 1], 200) * np.sqrt(0.15)
    spike = theory.shape_spike(800, 1 + tilt, 1 - tilt)
    X, y = make_gaussian_mixture(
        [400, 400], np.zeros((2, 400)), [1 + tilt, 1 - tilt], random_state=0
    )
    units = X / np.linalg.norm(X, axis=1, keepdims=True)
    kernel = (units @ units.T) ** 2 - 1 / 400
    np.fill_diagonal(kernel, 0)
    kernel = center_kernel(kernel)
    values, vectors = top_eigenpairs(kernel / np.sqrt(np.sum(kernel**2) / 800), 2)
    assert spike.strength == pytest.approx(3)
    assert spike.eigenvalue == pytest.approx(values[0], rel=0.04)
    assert values[1] == pytest.approx(2, rel=0.08)
    assert spike.overlap == pytest.approx((vectors[:, 0] @ (2 * y - 1)) ** 2 / 800, abs=0.05)
    with pytest.raises(ValueError, match="shape_spike"):
        theory.isolated_eigenvalues(*two_means(100, 100, 1), kernel=(4, 0, 2))


def test_inner_product_kernel_approaches_its_equivalent():
    tilt = np.repeat([-0.9, 0.9], 512)
    mixture = [256, 256], np.zeros((2, 1024)), [1 + tilt, 1 - tilt]
    X, y = make_gaussian_mixture(*mixture, random_state=0)
    exact = np.exp(X @ X.T / 1024)
    gap = exact - theory.equivalent_inner_product_kernel(X, mixture[0], mixture[2])
    contrast = (2 * y - 1) / np.sqrt(512)
    assert operator_norm(gap) < 0.15 * operator_norm(exact - 1)
    assert abs(contrast @ gap @ contrast) < 0.02  # the shapes add 0.2 in this direction


TAU = 1.3
Q = 2 * TAU / (2 * TAU + 1)
COEFFICIENTS = {
    "linear": (0, 1, 0),
    "step": (1 / 4 - 1 / (2 * np.pi), 1 / (2 * np.pi * TAU), 0),
    "sign": (1 - 2 / np.pi, 2 / (np.pi * TAU), 0),
    "sin": ((1 - np.exp(-2 * TAU)) / 2 - TAU * np.exp(-TAU), np.exp(-TAU), 0),
    "erf": (2 / np.pi * (np.arcsin(Q) - Q), 4 / (np.pi * (2 * TAU + 1)), 0),
    "abs": ((1 - 2 / np.pi) * TAU, 0, 1 / (2 * np.pi * TAU)),
    "cos": ((1 + np.exp(-2 * TAU)) / 2 - np.exp(-TAU), 0, np.exp(-TAU) / 4),
    "gaussian": ((2 * TAU + 1) ** -0.5 - 1 / (TAU + 1), 0, 1 / (4 * (TAU + 1) ** 3)),
    "relu": ((1 / 4 - 1 / (2 * np.pi)) * TAU, 1 / 4, 1 / (8 * np.pi * TAU)),
    ("quadratic", 0.5, 2, 1): (2 * 0.25 * TAU**2, 4, 0.25),
}


@pytest.mark.parametrize("activation", COEFFICIENTS, ids=str)
def test_activation_coefficients_match_their_closed_forms(activation):
    found = theory.activation_coefficients(activation, TAU)
    assert_allclose(found, COEFFICIENTS[activation], atol=1e-6)
    assert [x == 0 for x in found[1:]] == [x == 0 for x in COEFFICIENTS[activation][1:]]


@pytest.mark.parametrize("activation", COEFFICIENTS, ids=str)
def test_feature_kernel_approaches_its_equivalent(activation):
    mixture = [128, 128], 2 * np.eye(2, 512), [1, 1 + 4 / np.sqrt(512)]
    X, _ = make_gaussian_mixture(*mixture, random_state=0)
    exact = center_kernel(get_activation(activation).gram(X @ X.T / 512))
    equivalent = theory.equivalent_feature_kernel(X, *mixture, activation=activation)
    assert operator_norm(exact - equivalent) < 0.16 * operator_norm(exact)


def test_ellipses_agree_with_the_closed_form():
    mixture = two_means(200, 200, 2, share=0.3)
    ellipses = theory.class_ellipses(*mixture, n_draws=15, random_state=0)
    (spike,) = theory.mean_spikes(*mixture)
    sums = ellipses.centers[:, 0] * mixture[0]
    assert_allclose(np.outer(sums, sums) / 200, spike.alignment, rtol=0.06)
    assert_allclose(200 * ellipses.covariances[:, 0, 0], spike.noise_energy, rtol=0.2)
    offsets = ellipses.outline(1, deviations=2).T - ellipses.centers[1]
    assert_allclose(np.sum(offsets @ linalg.inv(ellipses.covariances[1]) * offsets, axis=1), 4)


def test_concentrated_vectors_behave_like_their_gaussian_mixture():
    X, y = make_concentrated_mixture([1000] * 3, 200, n_latent=64, n_hidden=128, random_state=0)
    X = (X - X.mean(axis=0)) / (X - X.mean(axis=0)).std()
    draws = [
        top_eigenpairs(theory.laplacian(X[np.arange(3000) % 1000 // 64 == i]), 3) for i in range(6)
    ]
    vectors = draws[0][1]
    ellipses = theory.class_ellipses(
        [64] * 3,
        *theory.matching_mixture(X, y)[1:],
        n_vectors=3,
        n_draws=6,
        like=vectors,
        random_state=0,
    )
    assert_allclose(
        ellipses.eigenvalues, np.mean([values for values, _ in draws], axis=0), rtol=0.06
    )
