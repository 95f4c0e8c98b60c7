import json
import pickle

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from rmtlearn import TrustWarning
from rmtlearn.cluster import CountClustering
from rmtlearn.cluster._counts import markers
from rmtlearn.datasets import make_counts

X, KINDS, BATCH = make_counts([240, 160, 25], 400, n_batches=2, fold_change=5, random_state=0)


def fit(X, n_clusters="auto", **batch):
    return CountClustering(n_clusters, random_state=0).fit(X, **batch)


@pytest.fixture(scope="module")
def fitted():
    return fit(X, batch=BATCH)


@pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")
@parametrize_with_checks(
    [CountClustering()],
    expected_failed_checks=lambda _: {"check_clustering": "Its blobs have negative values."},
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_kinds_are_found_across_batches(fitted):
    assert (fitted.n_clusters_, fitted.n_separated_, fitted.summary().cautions) == (3, 3, ())
    assert adjusted_rand_score(KINDS, fitted.labels_) > 0.98
    assert adjusted_rand_score(KINDS, fit(X).labels_) < 0.7
    facts = json.loads(json.dumps(fitted.summary().to_dict(), allow_nan=False))
    assert facts["cluster_sizes"] == np.bincount(fitted.labels_).tolist()


def test_predict_gives_fitted_cells_their_labels_and_new_ones_their_kinds(fitted):
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict(X, batch=BATCH), fitted.labels_)
    half = fit(X[::2], 3, batch=BATCH[::2])
    assert adjusted_rand_score(KINDS[1::2], half.predict(X[1::2], batch=BATCH[1::2])) > 0.9


def test_dask_gives_the_same_clusters(fitted):
    lazy = da.from_array(sparse.csr_matrix(X), (250, -1), asarray=False)
    model = fit(lazy, batch=BATCH)
    assert_array_equal(model.predict(lazy, batch=BATCH).compute(), fitted.labels_)
    assert set(model.markers_[0]) == set(fitted.markers_[0])


@pytest.mark.parametrize("dispersion", [0, 1])
def test_noise_is_one_cluster(dispersion):
    model = fit(make_counts([300], 300, dispersion=dispersion, random_state=0)[0])
    assert (model.n_clusters_, model.n_components_, len(model.markers_[0])) == (1, 0, 0)
    assert model.summary().verdict.startswith("One cluster")


@pytest.mark.parametrize("n_cells", [300, 6000])
@pytest.mark.parametrize("shape", ["line", "ring", "sheet"])
def test_a_gradient_is_one_cluster(shape, n_cells):
    rng = np.random.default_rng(0)
    u, v = rng.uniform(-1, 1, (2, n_cells))
    place = {"line": [u], "sheet": [u, v], "ring": [np.cos(np.pi * u), np.sin(np.pi * u)]}[shape]
    model = fit(rng.poisson(np.exp(1 + np.transpose(place) @ rng.normal(0, 0.4, (len(place), 60)))))
    assert model.n_components_ >= len(place)
    assert model.n_clusters_ == 1


def test_a_rare_kind_is_found_and_marked_beyond_the_sample(monkeypatch):
    monkeypatch.setattr(markers, "ENOUGH_ROWS", 300)
    cells, kinds, _ = make_counts(
        [4000, 2650, 20], 100, n_markers=10, fold_change=8, depth=500, random_state=0
    )
    model = fit(cells)
    assert adjusted_rand_score(kinds == 2, model.labels_ == 2) > 0.9
    true = model.markers_[2] // 10 == 2
    assert (true.sum() >= 7, (~true).sum() <= 1) == (True, True)


def test_nearly_empty_droplets_make_no_clusters():
    droplets = X[:150].copy()
    droplets.data = np.random.default_rng(0).binomial(droplets.data, 0.003)
    with pytest.warns(TrustWarning, match=r"150 cells are over 20 times shallower|no count"):
        model = fit(sparse.vstack([X, droplets]), batch=np.append(BATCH, BATCH[:150]))
    assert model.n_clusters_ == 3
    assert adjusted_rand_score(KINDS, model.labels_[: len(KINDS)]) > 0.98


def test_a_given_number_joins_or_splits_the_separated_groups(fitted):
    two = fit(X, 2, batch=BATCH)
    assert (two.n_clusters_, two.n_separated_) == (2, 3)
    assert adjusted_rand_score(KINDS[:400], two.labels_[:400]) > 0.98
    with pytest.warns(TrustWarning, match="only 3 separated groups"):
        five = fit(X, 5, batch=BATCH)
    assert five.n_clusters_ == 5
    assert np.nanmin(five.gaps_) < 3.5 < np.nanmin(fitted.gaps_)
    assert sum(np.bincount(KINDS[five.labels_ == k]).max() for k in range(5)) > 0.98 * len(KINDS)


def test_markers_are_the_raised_genes_with_their_fold_change(fitted):
    for kind, genes in enumerate(fitted.markers_):
        true = genes // 25 == kind
        assert (true.sum() >= 20, (~true).sum() <= 2) == (True, True)
    changes = fitted.log2_fold_changes_[0]
    assert np.median(changes[:25]) - np.median(changes[75:]) == pytest.approx(np.log2(5), abs=0.2)


@pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")
@pytest.mark.parametrize(("dispersion", "n_clusters"), [(0, 2), (1, 2), (3, 6)])
def test_clusters_forced_on_noise_have_no_markers(dispersion, n_clusters, monkeypatch):
    nulls = [make_counts([600], 100, dispersion=dispersion, random_state=s)[0] for s in range(3)]

    def false_markers():
        return sum(len(genes) for null in nulls for genes in fit(null, n_clusters).markers_)

    assert false_markers() <= 1
    monkeypatch.setattr(markers, "_redrawn", lambda counts, labels, *_: labels)
    assert false_markers() > 5  # what testing on the clusters' own genes gives


@pytest.mark.parametrize("dispersion", [0, 1])
def test_p_values_are_uniform_for_labels_drawn_at_random(dispersion, monkeypatch):
    monkeypatch.setattr(markers, "LEAST_FOLD_CHANGE", 1.0)
    null, _, batch = make_counts(
        [400], 1500, depth=15_000, dispersion=dispersion, n_batches=2, random_state=0
    )
    labels = np.where(np.random.default_rng(0).random(400) < 0.1 + 0.3 * batch, 1, 0)
    p_values = markers._Excess.of(markers.Counts(null, np.arange(2), batch), labels, 2).p_values
    assert 0.025 < np.mean(p_values < 0.05) < 0.065


@pytest.mark.parametrize("held", [[{0, 1}, {0, 1, 2}], [{0, 1}, {1, 2}], [{0}, {0, 1}]])
def test_a_kind_in_one_batch_is_kept_and_cautioned(held):
    cells, kinds, batch = make_counts([160] * 3, 400, n_batches=2, random_state=1)
    rows = np.array([kind in held[b] for kind, b in zip(kinds, batch, strict=True)])
    with pytest.warns(TrustWarning, match="one batch only"):
        model = fit(cells[rows], batch=batch[rows])
    assert adjusted_rand_score(kinds[rows], model.labels_) > 0.95


@pytest.mark.filterwarnings("ignore:In batch")
@pytest.mark.parametrize(
    "shares", [[1, 1, 1], [5, 2, 1], [1, 1, 0]], ids=["even", "uneven", "absent"]
)
@pytest.mark.parametrize("spread", [0.3, 1])
def test_a_batch_that_multiplies_deep_counts_splits_no_kind(shares, spread):
    rng = np.random.default_rng(0)
    profiles = rng.lognormal(1.5, 1, 300) * np.where(rng.random((3, 300)) < 0.1, 4, 1)
    batch = np.repeat([0, 1], 240)
    kinds = np.append(rng.choice(3, 240), rng.choice(3, 240, p=np.divide(shares, sum(shares))))
    cells = rng.poisson(profiles[kinds] * rng.lognormal(0, spread, (2, 300))[batch])
    assert adjusted_rand_score(kinds, fit(cells, batch=batch).labels_) > 0.95


def test_kinds_that_are_the_batches_are_cautioned():
    cells, kinds, _ = make_counts([100, 100], 200, random_state=0)
    with pytest.warns(TrustWarning, match="its own kind of cell"):
        assert fit(cells, batch=kinds).n_clusters_ == 1


def test_a_few_samples_are_cautioned_and_can_be_split_on_request():
    samples, kinds, _ = make_counts([6, 6], 500, depth=1e5, n_markers=60, random_state=0)
    with pytest.warns(TrustWarning, match="too few"):
        assert adjusted_rand_score(kinds, fit(samples, 2).labels_) == 1
    with pytest.raises(ValueError, match="only 12 rows"):
        fit(samples, 13)


def test_forty_t_cells_among_b_cells(real_data):
    path = real_data / "cells" / "pbmc_facs.npz"
    cells, kinds = (
        sparse.load_npz(path).tocsr(),
        np.unique(np.load(path)["y"], return_inverse=True)[1],
    )
    rows = np.append(np.flatnonzero(kinds == 0), np.flatnonzero(kinds == 4)[:40])
    assert adjusted_rand_score(kinds[rows], fit(cells[rows]).labels_) > 0.9


@pytest.mark.filterwarnings("error::rmtlearn.TrustWarning")
@pytest.mark.parametrize("kept", [[1], [0, 2], [0, 1, 2]])
def test_a_new_batch_may_have_another_mix_of_kinds(kept):
    X, kinds, batch = make_counts([200, 200, 200], 400, n_batches=3, fold_change=5, random_state=0)
    old, new = batch < 2, (batch == 2) & np.isin(kinds, kept)
    model = fit(X[old], batch=batch[old])
    kind_of = np.array([np.bincount(kinds[old][model.labels_ == c]).argmax() for c in range(3)])
    assert np.mean(kind_of[model.predict(X[new], batch=batch[new])] == kinds[new]) > 0.97


def test_a_new_batch_with_cells_unlike_any_fitted_one_is_cautioned():
    X, kinds, batch = make_counts([200, 200, 200], 400, n_batches=3, fold_change=8, random_state=0)
    model = fit(X[batch < 2], batch=batch[batch < 2])
    new, own = X[batch == 2].toarray(), kinds[batch == 2]
    doublets = new[own == 0][:40] + new[own == 1][:40]
    with pytest.warns(TrustWarning, match=r"new batch '2', 1\d% of the cells resemble no fitted"):
        model.predict(np.vstack([new, doublets]), batch=np.full(len(new) + 40, 2))


def test_batches_that_took_most_of_the_structure_are_cautioned():
    X, kinds, _ = make_counts([100] * 6, 400, fold_change=6, random_state=0)
    with pytest.warns(TrustWarning, match="the kinds went with it"):
        assert fit(X, batch=np.maximum(kinds, 1)).n_separated_ > 1
