"""What "auto" answers, the evidence that comes with it, and the tree of splits."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, signal, sparse
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import adjusted_rand_score

from rmtlearn import TrustWarning
from rmtlearn.cluster import AdaptiveSpectralClustering
from rmtlearn.datasets import make_gaussian_mixture

CLOUDS = {
    "t3": lambda rng, n, p: rng.standard_normal((n, p)) / np.sqrt(rng.chisquare(3, (n, 1))),
    "log-normal": lambda rng, n, p: rng.lognormal(size=(n, p)),
    "counts": lambda rng, n, p: rng.poisson(rng.lognormal(0, 0.5, (n, 1)) * rng.lognormal(size=p)),
    "sheet": lambda rng, n, p: rng.normal(rng.random((n, 2)) @ rng.standard_normal((2, p)), 0.1),
    "skewed factors": lambda rng, n, p: rng.normal(
        rng.exponential(size=(n, 3)) @ rng.standard_normal((3, p))
    ),
    "wild cell": lambda rng, n, p: rng.standard_normal((n, p)) + 100 * np.eye(n, p, p - 1),
}


def fit(X, n_clusters="auto", **settings):
    return AdaptiveSpectralClustering(n_clusters, random_state=0, **settings).fit(X)


def classes(sizes, p, distance):
    means = distance / np.sqrt(2) * np.eye(len(sizes), p)
    return make_gaussian_mixture(sizes, means, random_state=0)


@pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")
@pytest.mark.parametrize("shape", [(200, 300), (400, 10)])
@pytest.mark.parametrize("cloud", CLOUDS)
def test_one_cloud_that_is_not_gaussian_is_one_cluster(cloud, shape):
    model = fit(CLOUDS[cloud](np.random.default_rng(0), *shape))
    assert (model.n_clusters_, model.n_separated_, model.candidates_) == (1, 1, {})


@pytest.mark.filterwarnings("ignore:Other starts")
@pytest.mark.parametrize(("n", "p"), [(440, 5), (440, 200), (2000, 30)])
def test_a_separated_class_of_twenty_rows_is_found(n, p):
    X, y = classes([n - 20, 20], p, 10)
    model = fit(X @ linalg.qr(np.random.default_rng(0).standard_normal((p, p)))[0])
    assert_array_equal(model.labels_, y)
    assert model.n_separated_ == 2
    assert "separated groups" in model.summary().verdict


@pytest.mark.filterwarnings("ignore:Other starts")
def test_twenty_t_cells_among_the_b_cells(real_data):
    path = real_data / "cells" / "pbmc_facs.npz"
    kinds = np.load(path)["y"]
    rows = np.append(np.flatnonzero(kinds == "B cell"), np.flatnonzero(kinds == "T cell")[:20])
    assert adjusted_rand_score(kinds[rows], fit(sparse.load_npz(path)[rows]).labels_) > 0.9


def test_classes_with_correlated_noise_are_not_sliced():
    toeplitz = linalg.toeplitz(0.5 ** np.arange(150))
    X, y = make_gaussian_mixture([90] * 4, 7 * np.eye(150)[::40], [toeplitz] * 4, random_state=0)
    assert adjusted_rand_score(y, fit(X).labels_) > 0.99


def test_gaps_that_a_quick_cut_blurs_are_found():
    toeplitz = linalg.toeplitz(0.4 ** np.arange(200))
    X, y = make_gaussian_mixture([150] * 4, 4 * np.eye(200)[::50], [toeplitz] * 4, random_state=3)
    assert adjusted_rand_score(y, fit(X).labels_) > 0.9


def test_groups_that_leave_only_noise_are_not_divided():
    X, _ = make_gaussian_mixture([50] * 10, 5 * np.eye(10, 200), random_state=2)
    assert fit(X).n_clusters_ == 10


def test_overlapping_classes_are_found_and_called_parts_of_one_cloud():
    X, y = classes([300, 300], 200, 3.1)
    model = fit(X)
    assert model.n_clusters_ == 2
    assert adjusted_rand_score(y, model.labels_) > 0.6
    assert model.n_separated_ == 1
    assert "parts of one cloud, with no gap" in model.summary().verdict


def test_real_digits_get_about_their_number():
    X, y = load_digits(return_X_y=True)
    assert adjusted_rand_score(y[::3], fit(X[::3]).labels_) > 0.7


@pytest.mark.filterwarnings("ignore:Other starts")
def test_slices_of_a_class_are_told_from_separated_classes():
    X, y = classes([300, 100], 40, 10)
    model = fit(X, 5)
    assert_array_equal(model.separated_groups_[model.labels_], y)
    facts = model.summary().to_dict()
    assert (facts["n_clusters"], facts["n_separated"]) == (5, 2)
    assert "They form 2 separated groups" in facts["verdict"]
    assert len(facts["gaps"]) == 10
    assert_array_equal(model.gaps_, model.gaps_.T)
    for (first, second), (rows, others, _) in model.gap_positions_.items():
        is_across = model.separated_groups_[first] != model.separated_groups_[second]
        assert (model.gaps_[first, second] > 3.5) == is_across
        assert [len(rows), len(others)] == np.bincount(model.labels_)[[first, second]].tolist()
        assert_allclose([np.median(rows), np.median(others)], [0, 1], atol=1e-5)


def test_many_clusters_are_found_once_max_clusters_allows_them():
    X, y = make_blobs(600, 60, centers=30, cluster_std=3, random_state=0)
    with pytest.warns(TrustWarning) as caught:
        assert fit(X).n_clusters_ == 20
    assert any("raise max_clusters" in str(warning.message) for warning in caught)
    model = fit(X, max_clusters=100)
    assert adjusted_rand_score(y, model.labels_) == 1
    assert model.n_separated_ == 30


@pytest.mark.filterwarnings("ignore:Other starts")
@pytest.mark.parametrize("n_clusters", [2, 4, 6])
def test_the_tree_gives_the_other_levels(n_clusters):
    means = 5 * np.eye(4, 50) + 8 * np.eye(50)[[8, 8, 9, 9]]
    X, y = make_gaussian_mixture([150] * 4, means, random_state=0)
    model = fit(X, n_clusters, max_samples=400, max_clusters=12)
    levels = [model.labels_at(count) for count in range(1, 13)]
    assert_array_equal(levels[n_clusters - 1], model.labels_)
    assert_array_equal(levels[-1], model.leaves_)
    for count, (coarse, fine) in enumerate(pairwise(levels), start=2):
        assert len(set(fine)) == len(set(zip(coarse, fine, strict=True))) == count
    new = make_gaussian_mixture([150] * 4, means, random_state=1)[0]
    if n_clusters < 6:
        assert adjusted_rand_score(y // 2, model.labels_at(2, new)) > 0.99
    if n_clusters > 2:
        assert adjusted_rand_score(y, model.labels_at(4, new)) > 0.9
    split = model.summary().to_dict()["splits"][0]
    assert split["into"] == np.bincount(levels[1]).tolist()
    with pytest.raises(ValueError, match="ends at 12 clusters"):
        model.labels_at(13)


@pytest.mark.parametrize("p", [8, 100, 1000])
@pytest.mark.parametrize("column", ["noise", "signal"])
def test_one_column_in_larger_units_is_scaled_down_and_named(column, p):
    X, y = classes([80] * 3, p, 12)
    wide = 0 if column == "signal" else p - 1
    X[:, wide] *= 10 if p > 8 else 30
    frame = pd.DataFrame(X).add_prefix("c")
    with pytest.warns(TrustWarning, match="scaled down"):
        model = fit(frame, 3)
    assert adjusted_rand_score(y, model.labels_) > 0.98
    assert adjusted_rand_score(y, model.predict(frame)) > 0.98
    assert f"Far more variable than the other columns: c{wide}." in model.summary().details


def test_columns_that_are_wide_because_the_classes_lie_far_apart_are_left_alone():
    X, y = classes([80] * 3, 100, 60)
    model = fit(X)
    assert adjusted_rand_score(y, model.labels_) == 1
    assert not model.summary().cautions


def test_autocorrelated_noise_is_one_cluster():
    X = signal.lfilter([1], [1, -0.8], np.random.default_rng(0).standard_normal((300, 50)), axis=0)
    with pytest.warns(TrustWarning, match="Consecutive rows are correlated"):
        assert fit(X).n_clusters_ == 1
