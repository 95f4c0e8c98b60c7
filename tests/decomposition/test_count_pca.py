import json

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from rmtlearn import TrustWarning
from rmtlearn._core.counts.matrix import Counts
from rmtlearn._core.counts.whitening import Whitened
from rmtlearn._core.data import blocks
from rmtlearn.datasets import make_counts
from rmtlearn.decomposition import CountPCA

X, KINDS, BATCH = make_counts([80, 60, 60], 200, n_batches=2, random_state=0)


@pytest.fixture(scope="module")
def fitted():
    return CountPCA().fit(X, batch=BATCH)


@pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")
@parametrize_with_checks([CountPCA(1)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_the_spectrum_is_that_of_residuals_with_even_noise(fitted):
    white = Whitened.of(Counts.checked(CountPCA(), X, BATCH, fitting=True))
    residuals = X.toarray() * white.factors[BATCH] - white.depths[:, None] * white.shares[BATCH]
    Z = residuals * np.sqrt(np.outer(white.cell_weights, white.gene_weights))
    assert_allclose(np.mean(Z**2, axis=1), 1, atol=0.07)
    assert_allclose(np.median(np.mean(Z**2, axis=0)), 1, atol=0.02)
    _, values, axes = np.linalg.svd(Z, full_matrices=False)
    assert fitted.n_components_ == 2
    assert_allclose(fitted.eigenvalues_[:2], values[:2] ** 2 / (200 - 2), rtol=1e-4)
    assert_allclose(np.abs(fitted.components_ @ axes[:2].T), np.eye(2), atol=1e-3)


@pytest.mark.parametrize(
    ("shape", "depth", "dispersion"),
    [((100, 400), 2000, 0), ((600, 60), 300, 0.5), ((200, 600), 60, 2), ((12, 500), 1e6, 0.05)],
)
def test_independent_counts_have_no_component(shape, depth, dispersion):
    settings = {"depth": depth, "dispersion": dispersion, "n_batches": 1}
    nulls = (make_counts(shape[:1], shape[1], **settings, random_state=s)[0] for s in range(10))
    assert sum(CountPCA().fit(null).n_components_ > 0 for null in nulls) <= 1


@pytest.mark.parametrize("dispersion", [1e-6, 1])
def test_one_dominant_gene_is_no_component(dispersion):
    null, rng = make_counts([300], 200, random_state=0)[0].toarray(), np.random.default_rng(0)
    null[:, 0] = rng.poisson(2 * null.sum(axis=1) * rng.gamma(1 / dispersion, dispersion, 300))
    assert CountPCA().fit(null).n_components_ == 0


def test_the_edge_is_that_of_the_noise():
    pca = CountPCA().fit(make_counts([300], 300, depth=5000, random_state=0)[0])
    assert 0.92 < pca.eigenvalues_[0] / pca.noise_edge_ < 1


def test_reliability_is_the_alignment_with_the_true_component():
    many = make_counts([2000, 2000], 300, fold_change=1.7, random_state=0)[0]
    truth = CountPCA(1).fit(many).components_[0]
    fits = [CountPCA(1).fit(many[start::25]) for start in range(6)]
    measured = np.mean([(fit.components_[0] @ truth) ** 2 for fit in fits])
    assert 0.3 < measured < 0.8
    assert np.mean([fit.reliability_[0] for fit in fits]) == pytest.approx(measured, abs=0.08)


def test_scores_are_free_of_depth_and_batch(fitted):
    scores = fitted.transform(X, batch=BATCH)
    assert_allclose(fitted.transform(3 * X, batch=BATCH), scores, atol=1e-9)
    assert CountPCA().fit(X).n_components_ == 3
    first, second = (scores[(KINDS == 0) & (b == BATCH)].mean(axis=0) for b in (0, 1))
    assert np.linalg.norm(first - second) < 0.4 * np.linalg.norm(first)


def test_denoising_comes_near_the_true_means_of_fitted_and_new_cells():
    rng = np.random.default_rng(0)
    profiles = rng.lognormal(0, 1, 400) * rng.lognormal(0, 0.3, (3, 400))
    means = rng.lognormal(0, 0.3, (300, 1)) * profiles[rng.integers(3, size=300)]
    counts = rng.poisson(means)
    pca, plain = CountPCA().fit(counts[:150]), CountPCA(0).fit(counts[:150])
    for rows in (slice(150), slice(150, None)):
        ours, flat = (
            np.mean((m.denoise(counts[rows]) - means[rows]) ** 2 / means[rows])
            for m in (pca, plain)
        )
        assert ours < min(0.04, flat / 3)  # the counts' own error is 1


def test_a_frame_keeps_its_names():
    frame = pd.DataFrame(X.toarray()).add_prefix("gene")
    pca = CountPCA().fit(frame)
    assert list(pca.denoise(frame)) == list(frame)
    facts = json.loads(json.dumps(pca.summary().to_dict(), allow_nan=False))
    assert facts["components"][0]["heaviest_columns"][0].startswith("gene")


def with_duplicate_entries(X):
    halves = np.column_stack([X.data // 2, X.data - X.data // 2]).ravel()
    return sparse.csr_array((halves, X.indices.repeat(2), 2 * X.indptr), shape=X.shape)


def as_memory_map(X, folder):
    np.save(folder / "X.npy", X.toarray())
    return np.load(folder / "X.npy", mmap_mode="r")


def as_zarr(X, folder):
    return pytest.importorskip("zarr").create_array(folder / "X.zarr", data=X.toarray())


def as_backed(X, folder):
    anndata = pytest.importorskip("anndata")
    anndata.AnnData(X).write_h5ad(folder / "X.h5ad")
    return anndata.read_h5ad(folder / "X.h5ad", backed="r")


CONTAINERS = {
    "dense": lambda X, _: X.toarray().astype(float),
    "CSC": lambda X, _: sparse.csc_matrix(X),
    "duplicates": lambda X, _: with_duplicate_entries(X),
    "memory map": as_memory_map,
    "Zarr": as_zarr,
    "backed h5ad": as_backed,
    "Dask": lambda X, _: da.from_array(X.toarray(), chunks=(110, 120)),
    "sparse Dask": lambda X, _: da.from_array(sparse.csr_matrix(X), (110, -1), asarray=False),
}


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_every_container_gives_the_same_result_by_blocks(fitted, container, tmp_path, monkeypatch):
    other = container(X, tmp_path)
    monkeypatch.setattr(blocks, "_BLOCK_CELLS", 1500 if sparse.issparse(other) else 20_000)
    pca = CountPCA().fit(other, batch=BATCH)
    for method in (CountPCA.transform, CountPCA.denoise):
        result = method(pca, other, batch=BATCH)
        assert isinstance(result, da.Array) == isinstance(other, da.Array)
        assert_allclose(result, method(fitted, X, batch=BATCH), atol=2e-3, rtol=1e-3)


def test_a_sparse_matrix_is_never_made_dense_or_changed():
    huge = sparse.hstack([X, sparse.csr_array((200, 2000))], format="csr")
    before = huge.copy()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sparse.csr_array, "toarray", None)
        pca = CountPCA().fit(huge, batch=BATCH)
    assert (pca.n_components_, np.abs(pca.components_[:, 200:]).max()) == (2, 0)
    assert_array_equal(huge.data, before.data)


def test_an_unseen_batch_is_matched_to_the_fitted_cells(fitted):
    rows = BATCH == 1
    known, new = (fitted.transform(X[rows], batch=[name] * rows.sum()) for name in (1.0, "new"))
    assert np.abs(new - known).mean() < 0.1 * known.std()
    with pytest.warns(TrustWarning, match="did not see"):
        fitted.transform(X[:3], batch=["new"] * 3)
    with pytest.raises(ValueError, match="fitted with batch"):
        fitted.transform(X)


def test_tiny_batches_make_no_component():
    null = make_counts([60], 500, random_state=0)[0]
    assert CountPCA().fit(null, batch=np.minimum(np.arange(1, 61) // 2, 3)).n_components_ == 0


def test_doubtful_input_is_cautioned():
    with pytest.warns(TrustWarning, match="not whole numbers"):
        CountPCA().fit(X.log1p())
    with pytest.warns(TrustWarning, match="2 cells have no count"):
        scores = CountPCA().fit_transform(sparse.vstack([X, sparse.csr_array((2, 200))]))
    assert not scores[-2:].any()
    with pytest.warns(TrustWarning, match="Only 2 of the 5"):
        assert CountPCA(5).fit(X, batch=BATCH).components_.shape == (5, 200)


@pytest.mark.parametrize(
    ("table", "batch", "cause"),
    [
        (X.toarray() - 1, None, "Negative values"),
        (da.full((9, 4), np.nan), None, "NaN"),
        (np.zeros((9, 4)), None, "Fewer than two genes"),
        (np.outer(np.arange(1, 10), [1, 2, 3]), None, "Fewer than two genes"),
        (X, np.arange(200), "a batch has many"),
        (X, BATCH[:9], "one label a row"),
        (X, np.where(BATCH, "a", None), "is missing"),
        (X, "plate", "needs an AnnData"),
    ],
)
def test_bad_input_is_refused(table, batch, cause):
    with pytest.raises(ValueError, match=cause):
        CountPCA().fit(table, batch=batch)
