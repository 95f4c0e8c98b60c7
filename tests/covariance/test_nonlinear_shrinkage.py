import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.linalg import toeplitz
from sklearn.covariance import LedoitWolf

from rmtlearn import TrustWarning
from rmtlearn._core.data import blocks
from rmtlearn.covariance import NonlinearShrinkage, RobustCovariance
from rmtlearn.datasets import make_elliptical


def correlated(n_samples, n_features, seed=0):
    covariance = toeplitz(0.7 ** np.arange(n_features))
    return make_elliptical(n_samples, covariance, random_state=seed)[0]


@pytest.mark.parametrize(("n_samples", "lead"), [(40, 5), (100, 5), (101, 5), (400, 1)])
def test_score_beats_ledoit_wolf_and_is_predicted(n_samples, lead):
    scales = np.exp(np.random.default_rng(1).standard_normal(100) / 2)
    train, test = np.split(correlated(n_samples + 1000, 100) * scales, [n_samples])
    model = NonlinearShrinkage().fit(train)
    assert model.score(test) > LedoitWolf().fit(train).score(test) + lead
    assert model.predicted_score_ == pytest.approx(model.score(test), abs=2.5)
    assert model.mahalanobis(test).mean() == pytest.approx(100, rel=0.1)


def test_it_tends_to_the_sample_covariance_with_many_rows():
    X = correlated(20_000, 6) * [1e-4, 1, 1, 1, 1, 1e4]
    assert_allclose(NonlinearShrinkage().fit(X).covariance_, np.cov(X.T), rtol=0.02)


def test_one_column_gets_its_unbiased_variance():
    X = correlated(30, 1)
    assert_allclose(NonlinearShrinkage().fit(X).covariance_, X.var(ddof=1))


def test_two_rows_give_a_multiple_of_the_identity_and_a_caution():
    X = correlated(2, 10)
    with pytest.warns(TrustWarning, match="2 distinct rows"):
        model = NonlinearShrinkage(standardize=False).fit(X)
    assert_allclose(model.covariance_, X.var(axis=0, ddof=1).mean() * np.eye(10), atol=1e-8)


def test_a_wild_cell_is_named_and_spares_the_other_columns():
    X = np.random.default_rng(0).standard_normal((60, 30))
    X[4, 0] = 1e8
    with pytest.warns(TrustWarning, match="One row holds more variance"):
        model = NonlinearShrinkage().fit(X)
    assert_allclose(np.linalg.eigvalsh(model.covariance_[1:, 1:]), 1, rtol=0.5)
    assert "RobustCovariance" in str(model.summary())


@pytest.mark.parametrize("shape", [(500, 20), (20, 50)])
@pytest.mark.parametrize("kind", ["memory map", "sparse", "dask", "unknown chunks"])
def test_every_container_gives_the_same_result(kind, shape, tmp_path, monkeypatch):
    X = np.maximum(correlated(*shape), 0) + (1e4 if kind == "dask" else 0)
    expected = NonlinearShrinkage().fit(X)
    np.save(tmp_path / "X.npy", X)
    lazy = da.from_array(X, chunks=((3, shape[0] - 10, 7), 8))
    data = {
        "memory map": np.load(tmp_path / "X.npy", mmap_mode="r"),
        "sparse": sparse.csc_array(X),
        "dask": lazy,
        "unknown chunks": lazy[lazy[:, 0] > -1],
    }[kind]
    monkeypatch.setattr(blocks, "_BLOCK_CELLS", 5000)
    model = NonlinearShrinkage().fit(data)
    assert_allclose(model.covariance_, expected.covariance_, atol=1e-9)
    assert model.score(data) == pytest.approx(expected.score(X))
    assert blocks.is_lazy(model.mahalanobis(data)) == blocks.is_lazy(data)


def test_tall_sparse_input_is_never_dense_as_a_whole(monkeypatch):
    X = sparse.random_array((30_000, 10), density=0.1, format="csr", rng=0)
    heights, toarray = [], sparse.csr_array.toarray
    monkeypatch.setattr(blocks, "_BLOCK_CELLS", 20_000)
    monkeypatch.setattr(
        sparse.csr_array, "toarray", lambda self: heights.append(self.shape[0]) or toarray(self)
    )
    NonlinearShrinkage().fit(X)
    assert 0 < max(heights) <= 2000


def test_the_summary_contrasts_the_two_matrices():
    X = correlated(30, 50)
    X[:, 0] = 1
    summary = NonlinearShrinkage().fit(X).summary()
    assert "no variance at all in 21 directions" in summary.verdict
    assert "1 column is constant" in str(summary)
    assert summary.to_dict()["directions"][-1]["sample"] == 0


@pytest.mark.parametrize("n_days", [126, 471])
def test_minimum_variance_risk_is_below_ledoit_wolfs(real_data, n_days):
    returns = np.load(real_data / "returns.npz")["X"].astype(float)
    held = []
    for day in range(500, 1250, 250):
        past, ones = returns[day - n_days : day], np.ones(471)
        mixes = [np.linalg.solve(LedoitWolf(store_precision=False).fit(past).covariance_, ones)]
        mixes += [
            model.fit(past).solve(ones) for model in (NonlinearShrinkage(), RobustCovariance())
        ]
        held.append(returns[day : day + 250] @ np.transpose(mixes) / np.sum(mixes, axis=1))
    ledoit_wolf, *ours = np.vstack(held).std(axis=0)
    assert max(ours) < ledoit_wolf
