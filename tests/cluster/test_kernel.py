import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons
from sklearn.utils.estimator_checks import parametrize_with_checks

from rmtlearn import TrustWarning
from rmtlearn._core.linalg.partitions import matched_accuracy
from rmtlearn.cluster import AdaptiveSpectralClustering, KernelSpectralClustering
from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.theory.clustering import activation_coefficients

pytestmark = pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")

LAPLACIANS = ["centered", "unnormalized", "symmetric", "random_walk"]
MEANS = make_gaussian_mixture([100, 100], np.outer([-2.5, 2.5], np.eye(1, 200)), random_state=0)
SPREADS = make_gaussian_mixture([100, 100], np.zeros((2, 400)), [1, 1.8], random_state=0)


def fit(X, n_clusters=2, kernel="rbf", **settings):
    return KernelSpectralClustering(n_clusters, kernel, random_state=0, **settings).fit(X)


def accuracy(data, kernel, **settings):
    return matched_accuracy(data[1], fit(data[0], data[1].max() + 1, kernel, **settings).labels_)


@parametrize_with_checks([KernelSpectralClustering()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("laplacian", LAPLACIANS)
def test_eigenpairs_are_those_of_the_textbook_matrix(laplacian):
    X = MEANS[0][::4, :10]
    kernel = np.exp(-cdist(X, X, "sqeuclidean") / 20)
    degrees, identity = kernel.sum(axis=1), np.eye(50)
    matrix = {
        "centered": (identity - 1 / 50) @ kernel @ (identity - 1 / 50),
        "unnormalized": np.diag(degrees) - kernel,
        "symmetric": identity - kernel / np.sqrt(np.outer(degrees, degrees)),
        "random_walk": identity - kernel / degrees[:, None],
    }[laplacian]
    spectrum = np.sort(linalg.eigvals(matrix).real)
    model = fit(X, 4, laplacian=laplacian, rescale=False)
    assert_allclose(
        model.eigenvalues_, spectrum[:-4:-1] if laplacian == "centered" else spectrum[1:4]
    )
    assert_allclose(matrix @ model.embedding_, model.embedding_ * model.eigenvalues_, atol=1e-10)
    assert_array_equal(fit(kernel, 4, "precomputed", laplacian=laplacian).labels_, model.labels_)


@pytest.mark.parametrize("laplacian", LAPLACIANS[1:])
def test_two_moons_with_a_sharp_kernel(laplacian):
    assert (
        accuracy(make_moons(300, noise=0.05, random_state=0), "rbf", gamma=50, laplacian=laplacian)
        == 1
    )


@pytest.mark.parametrize(
    "activation",
    [
        "linear",
        "step",
        "sign",
        "sin",
        "erf",
        "abs",
        "cos",
        "gaussian",
        "relu",
        ("quadratic", 1, 1, 0),
    ],
    ids=str,
)
def test_each_activation_sees_what_the_theory_says(activation):
    weights = activation_coefficients(activation)
    for data, weight in [(MEANS, weights.mean), (SPREADS, weights.covariance)]:
        assert accuracy(data, activation) > 0.93 if weight else accuracy(data, activation) < 0.7


def test_only_a_balanced_activation_sees_means_and_spreads_together():
    means, spreads = 5 * np.eye(2, 512)[[0, 0, 1, 1]], [1, 1 + 15 / np.sqrt(512)] * 2
    data = make_gaussian_mixture([64] * 4, means, spreads, random_state=0)
    found = {name: accuracy(data, name, n_components=2) for name in ["linear", "abs", "relu"]}
    assert max(found["linear"], found["abs"]) < 0.65
    assert found["relu"] > 0.9


def test_a_flat_kernel_finds_shapes_that_the_gaussian_kernel_misses():
    tilt = np.repeat([-0.8, 0.8], 50)
    X, y = make_gaussian_mixture(
        [200, 200], np.zeros((2, 100)), [1 + tilt, 1 - tilt], random_state=0
    )
    data = X / np.linalg.norm(X, axis=1, keepdims=True), y
    assert accuracy(data, (4, 0, 2)) > 0.95
    assert accuracy(data, np.square, kernel_type="inner_product") > 0.95
    assert accuracy(data, "rbf") < 0.7


def test_every_way_to_name_a_kernel_agrees():
    X = MEANS[0]
    same = [
        (fit(X), fit(X, kernel=lambda t: np.exp(-t / 2))),
        (fit(X), fit(sparse.csr_array(X * 1e6))),
        (fit(X, kernel="linear"), fit(X, kernel=(7, 1, 0), kernel_type="inner_product")),
        (fit(X, kernel="linear"), fit(X, kernel=(3, -0.5, 0))),
        (fit(X, kernel="sin"), fit(X, kernel=np.sin, kernel_type="activation")),
    ]
    for first, second in same:
        assert_allclose(first.eigenvalues_, second.eigenvalues_, rtol=1e-6)
    assert "2 clusters in 200 rows" in str(same[0][0].summary())


@pytest.mark.parametrize(
    ("X", "settings", "cause"),
    [
        (np.eye(4), {"n_clusters": 5}, "only 4 rows"),
        (np.ones((9, 2)), {}, "identical"),
        (np.eye(4), {"kernel": "rfb"}, "kernel must be"),
        (np.eye(4), {"kernel": (1, 2)}, "three numbers"),
        (np.eye(4, 3), {"kernel": "precomputed"}, "square, symmetric"),
        (np.eye(4), {"kernel": (-1, 0, 0), "laplacian": "symmetric"}, "positive sums"),
        (np.eye(4), {"laplacian": "signless"}, "laplacian must be"),
    ],
)
def test_bad_input_names_its_cause(X, settings, cause):
    with pytest.raises(ValueError, match=cause):
        fit(X, **settings)


def test_a_kernel_matrix_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError, match="would need"):
        fit(np.arange(2e6)[:, None])


def test_choices_may_be_spelled_with_hyphens():
    X = np.random.default_rng(0).standard_normal((30, 8))
    first, second = (
        KernelSpectralClustering(
            2, np.exp, kernel_type=f"inner{mark}product", laplacian=f"random{mark}walk"
        )
        .fit(X + 4 * (np.arange(30) % 2)[:, None])
        .embedding_
        for mark in "-_"
    )
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize(
    ("model", "n_wide"), [(KernelSpectralClustering(3), 1), (AdaptiveSpectralClustering(), 60)]
)
def test_columns_in_other_units_that_hide_the_groups_are_cautioned(model, n_wide):
    rng, is_wide = np.random.default_rng(0), np.arange(100) < n_wide
    X = rng.normal((rng.normal(0, 0.8, (3, 100)) * ~is_wide)[np.arange(300) % 3])
    assert not model.set_params(random_state=0).fit(X).summary().cautions
    with pytest.warns(TrustWarning, match=f"^{n_wide} column.* different units"):
        model.fit(X * np.where(is_wide, 10, 1))
