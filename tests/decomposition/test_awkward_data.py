"""The cases that break other estimators."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal

from rmtlearn import TrustWarning
from rmtlearn.datasets import make_spiked
from rmtlearn.decomposition import SpikedPCA
from rmtlearn.diagnostics import inspect

pytestmark = pytest.mark.filterwarnings("ignore:The noise is hard to tell")


@pytest.fixture(params=[(120, 60), (60, 120)], ids=["tall", "wide"])
def X(request):
    return make_spiked(*request.param, strengths=[30, 15], random_state=0)[0]


def checked_fit(X, **settings):
    before = X.copy()
    pca = SpikedPCA(**settings).fit(X)
    assert_array_equal(X, before)
    for result in (pca.transform(X), pca.denoise(X), pca.denoise(X + 1), pca.scale_):
        assert np.isfinite(result).all()
    assert (pca.explained_variance_ > 0).all()
    assert ((pca.reliability_ >= 0) & (pca.reliability_ <= 1 + 1e-12)).all()
    assert_allclose(pca.components_ @ pca.components_.T, np.eye(pca.n_components_), atol=1e-4)
    json.dumps(pca.summary().to_dict(), allow_nan=False)
    return pca


@pytest.mark.parametrize("n_features", [78, 79, 80, 81])
def test_as_many_columns_as_rows(n_features):
    X, signal, _ = make_spiked(80, n_features, strengths=[20, 10], random_state=0)
    pca = checked_fit(X)
    assert pca.n_components_ == 2
    assert np.mean((pca.denoise(X) - signal) ** 2) < 0.1


def test_constant_columns_change_nothing(X):
    padded = np.column_stack([np.full((len(X), 70), 0.1), X])
    pca, plain = checked_fit(padded), SpikedPCA().fit(X)
    assert_allclose(pca.explained_variance_, plain.explained_variance_)
    assert_allclose(pca.denoise(padded), np.column_stack([padded[:, :70], plain.denoise(X)]))


def test_duplicate_and_collinear_columns(X):
    pca = checked_fit(np.column_stack([X, X[:, 0], X[:, 1] - X[:, 2]]))
    assert 2 <= pca.n_components_ <= 4


RELATIONS = {
    "difference": lambda X: X[:, [4]] - X[:, [5]],
    "rounded": lambda X: (0.37 * X[:, [4]] - X[:, [5]] / 3).round(2),
    "total and mean": lambda X: np.column_stack([X.sum(axis=1), X[:, 4:].mean(axis=1)]),
    "other unit": lambda X: 1.8 * X[:, [6]] + 32,
}


@pytest.mark.parametrize("relation", RELATIONS.values(), ids=RELATIONS)
@pytest.mark.parametrize("units", [1, 1000])
def test_derived_columns_change_no_count_and_still_hold_after_denoising(relation, units):
    X, signal, _ = make_spiked(150, 12, strengths=[30, 15, 8], random_state=0)
    scales = np.repeat([units, 1], [4, 8])
    extended = np.column_stack([X * scales, relation(X)])
    pca = checked_fit(extended)
    assert pca.n_components_ == SpikedPCA().fit(X * scales).n_components_ == 3
    assert "that the others determine" in pca.summary().details[1]
    denoised = pca.denoise(extended)
    assert np.mean((denoised[:, :12] / scales - signal) ** 2) < 0.4
    assert_allclose(denoised[:, 12:], relation(denoised[:, :12] / scales), atol=0.01)


def test_duplicate_rows_are_warned_of(X):
    with pytest.warns(TrustWarning, match="5 exact copies"):
        assert checked_fit(np.vstack([X, X[:5]])).n_components_ >= 2


def test_a_huge_mean_costs_no_accuracy(X):
    pca, plain = checked_fit(X + 1e8), SpikedPCA().fit(X)
    assert_allclose(pca.explained_variance_, plain.explained_variance_, rtol=1e-6)
    assert_allclose(pca.denoise(X + 1e8) - 1e8, plain.denoise(X), atol=1e-5)


def test_one_huge_cell_is_named_and_spares_the_other_columns(X):
    clean = SpikedPCA().fit(X).denoise(X)
    X[7, 3] = 1e8
    with pytest.warns(TrustWarning, match="row 7 and column 3"):
        pca = checked_fit(X)
    assert pca.n_components_ == 2
    assert np.delete(pca.denoise(X) - clean, 3, axis=1).std() < 0.15 * clean.std()


def test_the_units_of_the_columns_do_not_matter(X):
    units = np.logspace(-8, 8, X.shape[1])
    pca, clean = checked_fit(X * units), SpikedPCA().fit(X).denoise(X)
    assert pca.n_components_ == 2
    assert (pca.denoise(X * units) / units - clean).std() < 0.15 * clean.std()


@pytest.mark.parametrize("dtype", [np.float32, np.uint8])
def test_narrow_types_are_summed_in_double_precision(X, dtype):
    narrow = (10 * X + 128).astype(dtype)
    expected = SpikedPCA().fit(narrow.astype(float)).eigenvalues_
    assert_allclose(checked_fit(narrow).eigenvalues_, expected, rtol=1e-10)


@pytest.mark.parametrize("shape", [(60, 30), (30, 60)])
def test_data_of_exactly_low_rank_come_back_unchanged(shape):
    signal = make_spiked(*shape, random_state=0)[1]
    with pytest.warns(TrustWarning, match="rank 3 exactly"):
        pca = checked_fit(signal)
    assert (pca.noise_model_, pca.reliability_.tolist()) == ("none", [1, 1, 1])
    assert_allclose(pca.denoise(signal), signal, atol=1e-12)


@pytest.mark.parametrize(
    ("table", "cause"),
    [(np.ones((9, 4)), "constant"), (np.eye(2), "2 sample"), (np.full((9, 4), np.nan), "NaN")],
)
def test_impossible_tables_are_refused(table, cause):
    with pytest.raises(ValueError, match=cause):
        SpikedPCA().fit(table)


@pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")
@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, max_side=9).filter(lambda shape: shape[0] > 2),
        elements=st.sampled_from([0, 1, -1, 2.5, 1e3]),
    ).filter(lambda X: np.ptp(X, axis=0).any())
)
def test_any_small_table_gives_a_finite_result(X):
    checked_fit(X)
    checked_fit(X, noise_variance=0.5)
    assert np.isfinite(inspect(X).distance_excess)


@pytest.mark.filterwarnings("ignore:The table has")
@pytest.mark.parametrize(("shape", "rate"), [((1000, 30), 0.05), ((500, 20), 0.1)])
def test_independent_sparse_counts_have_no_component(shape, rate):
    tables = np.random.default_rng(0).poisson(rate, (20, *shape))
    assert sum(SpikedPCA().fit(X).n_components_ > 0 for X in tables) <= 1


def test_a_rank_above_half_gets_a_caution_whose_advice_works():
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.standard_normal((100, 60)))[0].T
    X = 10 * rng.standard_normal((1000, 60)) @ axes + rng.standard_normal((1000, 100))
    with pytest.warns(TrustWarning, match=r"after the first 60,.* noise_variance=0\.9"):
        SpikedPCA().fit(X)
    assert SpikedPCA(noise_variance=0.94).fit(X).n_components_ == 60
