import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse
from sklearn.datasets import load_digits, make_blobs, make_circles, make_moons
from sklearn.utils.estimator_checks import parametrize_with_checks

from rmtlearn import TrustWarning
from rmtlearn._core.linalg.partitions import matched_accuracy
from rmtlearn.cluster import AdaptiveSpectralClustering
from rmtlearn.datasets import make_gaussian_mixture

pytestmark = pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")

MIXTURES = {
    "mean": ([150] * 3, 5 * np.eye(3, 200), None),
    "spread": ([200] * 2, np.zeros((2, 300)), [1, 1.4]),
    "shape": ([250] * 2, np.zeros((2, 128)), [1.0, linalg.toeplitz(0.7 ** np.arange(128))]),
}


def fit(X, n_clusters="auto", **settings):
    return AdaptiveSpectralClustering(n_clusters, random_state=0, **settings).fit(X)


def mixture(signal="mean", seed=0):
    return make_gaussian_mixture(*MIXTURES[signal], random_state=seed)


@parametrize_with_checks([AdaptiveSpectralClustering(), AdaptiveSpectralClustering(2)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("signal", MIXTURES)
def test_finds_classes_and_their_number_in_each_channel(signal):
    X, y = mixture(signal)
    model = fit(X)
    assert model.n_clusters_ == y.max() + 1 == next(iter(model.candidates_))
    assert model.signals_ == (signal,)
    assert model.p_value_ < 0.01
    assert model.stability_ > 0.9
    assert matched_accuracy(y, model.labels_) > 0.93


@pytest.mark.parametrize("signal", MIXTURES)
def test_predict_keeps_the_fitted_labels_and_carries_over_to_new_rows(signal):
    X, y = mixture(signal)
    model = pickle.loads(pickle.dumps(fit(X, y.max() + 1)))
    assert np.mean(model.predict(X) == model.labels_) > 0.99
    assert np.mean(model.predict(mixture(signal, seed=1)[0]) == model.labels_) > 0.9


def test_classes_that_differ_in_mean_and_in_spread():
    means, spreads = 5 * np.eye(2, 512)[[0, 0, 1, 1]], [1, 1 + 15 / np.sqrt(512)] * 2
    X, y = make_gaussian_mixture([64] * 4, means, spreads, random_state=0)
    model = fit(X)
    assert set(model.signals_) == {"mean", "spread"}
    assert matched_accuracy(y, model.labels_) >= 0.98


def test_real_digits():
    X, y = load_digits(return_X_y=True)
    assert matched_accuracy(y, fit(X, 10).labels_) > 0.8


@pytest.mark.parametrize("decay", [0, 1, 3])
def test_one_gaussian_of_any_covariance_is_one_cluster(decay):
    X = np.random.default_rng(decay).standard_normal((200, 150)) / np.arange(1, 151) ** (decay / 2)
    model = fit(X + 3)
    assert (model.n_clusters_, model.candidates_) == (1, {})
    assert not model.labels_.any()
    assert not model.predict(X).any()
    assert "One cluster" in str(model.summary())


@pytest.mark.parametrize("draw", ["random", "exponential"])
def test_independent_noise_that_is_not_gaussian_is_one_cluster(draw):
    assert fit(getattr(np.random.default_rng(0), draw)(size=(200, 100))).n_clusters_ == 1


def test_clusters_forced_on_noise_come_with_a_warning():
    with pytest.warns(TrustWarning, match="no evidence of clusters"):
        model = fit(np.random.default_rng(0).standard_normal((100, 50)), 3)
    assert model.n_clusters_ == 3
    assert "no evidence of clusters" in model.summary().cautions[0]


def test_columns_in_different_units_come_with_a_warning():
    with pytest.warns(TrustWarning, match="standardize"):
        fit(make_blobs(90, random_state=0)[0] * [1, 1e4], 3)


@pytest.mark.parametrize("unit", [1e-6, 1e6, 1e-150, 1e150])
@pytest.mark.parametrize("signal", ["mean", "spread"])
def test_units_do_not_matter(signal, unit):
    X, _ = mixture(signal)
    assert np.mean(fit(X * unit).labels_ == fit(X).labels_) > 0.995


def test_a_huge_offset_does_not_hide_the_classes():
    X, y = mixture()
    assert matched_accuracy(y, fit(X + 1e8, 3).labels_) > 0.97


@pytest.mark.parametrize("n_clusters", [3, "auto"])
@pytest.mark.parametrize("direction", ["apart", "along one ray", "through the origin"])
def test_groups_so_far_apart_that_the_graph_is_in_pieces(direction, n_clusters):
    steps = {"apart": np.eye(3, 60), "along one ray": [[0], [1], [2]]}.get(
        direction, [[-1], [0], [1]]
    )
    X, y = make_gaussian_mixture([200, 120, 60], 1e3 * np.ones(60) * steps, random_state=0)
    assert_array_equal(fit(X, n_clusters).labels_, y)


def test_more_pieces_than_clusters_keeps_each_piece_whole():
    X, y = make_blobs(1200, 3, centers=12, cluster_std=0.01, random_state=0)
    labels = fit(X, 2).labels_
    assert labels.max() == 1
    assert all(len(set(labels[y == piece])) == 1 for piece in range(12))


@pytest.mark.parametrize("n_clusters", [2, "auto"])
@pytest.mark.parametrize("n_features", [2, 50])
@pytest.mark.parametrize("shape", ["moons", "circles"])
def test_curved_clusters(shape, n_features, n_clusters):
    settings = {"n_samples": 400, "noise": 0.05, "random_state": 0}
    X, y = make_moons(**settings) if shape == "moons" else make_circles(factor=0.5, **settings)
    rng = np.random.default_rng(0)
    X = X @ linalg.orth(rng.standard_normal((n_features, 2))).T
    X += 0.005 * rng.standard_normal(X.shape)
    assert matched_accuracy(y, fit(X, n_clusters).labels_) == 1


def test_duplicate_rows_share_a_label_and_do_not_pass_for_clusters():
    X, y = mixture()
    labels = fit(np.vstack([X, X, X[:50]])).labels_
    assert_array_equal(labels[450:900], labels[:450])
    assert matched_accuracy(y, labels[:450]) > 0.97
    assert fit(np.repeat(X[:60], 5, axis=0)).n_clusters_ == 1


@pytest.mark.parametrize("size", [17, 27, 90])
def test_equidistant_rows(size):
    X = np.eye(size)[np.arange(3 * size) % size]
    assert fit(X).n_clusters_ == 1
    model = fit(X, 3)
    assert model.n_clusters_ == 3
    assert_array_equal(model.labels_, np.tile(model.labels_[:size], 3))


def test_as_many_clusters_as_distinct_rows():
    X = np.repeat(np.random.default_rng(0).standard_normal((3, 40)), [5, 4, 3], axis=0)
    assert_array_equal(fit(X, 3).labels_, np.repeat([0, 1, 2], [5, 4, 3]))


@pytest.mark.parametrize("signal", ["mean", "spread"])
def test_rows_of_zeros(signal):
    X, y = mixture(signal)
    model = fit(np.vstack([X, np.zeros((7, X.shape[1]))]), y.max() + 1)
    assert matched_accuracy(y, model.labels_[:-7]) > 0.93
    assert len(set(model.labels_[-7:])) == 1


@pytest.mark.parametrize("n_clusters", [2, "auto"])
def test_one_column(n_clusters):
    X, y = make_gaussian_mixture([120, 80], [[0], [9]], random_state=0)
    assert_array_equal(fit(X, n_clusters).labels_, y)


@pytest.mark.parametrize("n_features", [1, 2, 500])
def test_five_rows(n_features):
    X, y = make_gaussian_mixture([3, 2], np.outer([0, 20], np.ones(n_features)), random_state=0)
    assert_array_equal(fit(X, 2).labels_, y)
    assert sorted(fit(X, 5).labels_) == [0, 1, 2, 3, 4]
    with pytest.warns(TrustWarning, match="too few"):
        assert fit(X).n_clusters_ == 1


def test_every_small_size_gives_the_number_asked_for():
    rng = np.random.default_rng(0)
    for n in [6, 11, 12, 13, 20, 31]:
        for p in [1, 15, 16, 40]:
            for k in [2, 3, n // 2, n - 1]:
                assert fit(rng.random((n, p)), k).n_clusters_ == k


def test_the_same_seed_gives_the_same_result_and_leaves_the_data_alone():
    X = np.random.default_rng(0).standard_normal((300, 40))
    before = X.copy()
    first, second = fit(X, 5), fit(X, 5)
    assert_array_equal(first.labels_, second.labels_)
    assert first.summary().to_dict() == second.summary().to_dict()
    assert_array_equal(X, before)


@pytest.mark.parametrize("rate", [0.02, 0.5])
def test_sparse_counts_give_what_dense_counts_give(rate):
    rng, y = np.random.default_rng(0), np.repeat([0, 1], [160, 140])
    X = rng.poisson(rate * np.where(np.arange(1500) % 2 == y[:, None], 1.7, 0.3))
    from_dense, from_sparse = fit(X, 2), fit(sparse.csc_matrix(X), 2)
    assert matched_accuracy(y, from_dense.labels_) > 0.97
    assert_array_equal(from_sparse.labels_, from_dense.labels_)
    assert_array_equal(from_sparse.predict(X), from_dense.predict(sparse.coo_array(X)))
    assert_allclose(from_sparse.feature_effects_, from_dense.feature_effects_, atol=1e-9)


def test_repeated_entries_of_a_sparse_matrix_are_added():
    rng, y = np.random.default_rng(0), np.repeat([0, 1], [70, 50])
    X = sparse.csr_array(rng.poisson(0.04 * (np.arange(1500) % 2 == y[:, None]) + 0.005) * 2.0)
    halves = sparse.csr_array((X.data.repeat(2) / 2, X.indices.repeat(2), 2 * X.indptr), X.shape)
    assert_allclose(fit(halves, 2).embedding_, fit(X, 2).embedding_)


def test_the_summary_names_the_features_that_mark_each_cluster():
    X, y = mixture()
    frame = pd.DataFrame(X).add_prefix("gene ")
    model = fit(frame)
    clusters = model.summary().to_dict()["clusters"]
    for group in range(3):
        rows = model.labels_ == (cluster := model.labels_[y == group][0])
        effect = (X[rows, group].mean() - X[~rows, group].mean()) / X[:, group].std()
        assert model.feature_effects_[cluster, group] == pytest.approx(effect)
        assert clusters[cluster]["features"][0] == f"gene {group} ({effect:+.1f})"
    assert fit(mixture("spread")[0]).markers_.shape == (2, 0)


@pytest.mark.parametrize("signal", MIXTURES)
def test_a_memory_map_larger_than_the_sample(signal, tmp_path):
    sizes, *rest = MIXTURES[signal]
    X, y = make_gaussian_mixture(np.multiply(sizes, 6), *rest, random_state=0)
    np.save(tmp_path / "X.npy", X.astype(np.float32))
    model = fit(np.load(tmp_path / "X.npy", mmap_mode="r"), len(sizes), max_samples=600)
    assert len(model.sample_indices_) == len(model.embedding_) == 600
    assert matched_accuracy(y, model.labels_) > 0.93
    assert "sample of 600" in str(model.summary())


@pytest.mark.parametrize(
    ("X", "settings", "cause"),
    [
        ([[0, 1], [np.nan, 2], [3, 4]], {}, "NaN"),
        ([[0, 1], [np.inf, 2], [3, 4]], {}, "infinity"),
        (np.eye(4), {"n_clusters": 5}, "5 clusters of only 4 rows"),
        (np.ones((30, 4)), {}, "identical"),
        (np.repeat(np.eye(2), 5, axis=0), {"n_clusters": 3}, "only 2 of the rows are distinct"),
        (np.eye(4), {"n_clusters": 2.5}, "n_clusters must be"),
        (np.eye(4), {"significance": 1}, "significance must be"),
        (np.eye(40), {"n_clusters": 20, "max_samples": 10}, "max_samples"),
    ],
)
def test_bad_input_names_its_cause(X, settings, cause):
    with pytest.raises(ValueError, match=cause):
        fit(X, **settings)


def test_verbose_shows_progress(capsys):
    fit(mixture()[0], verbose=True)
    assert "Testing for structure" in capsys.readouterr().err
