import logging
import operator

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator

from rmtlearn._core.data import blocks
from rmtlearn._core.data.moments import Moments, column_moments
from rmtlearn._core.data.validation import check_matrix
from rmtlearn._core.reporting import pulse

X = np.random.default_rng(0).standard_normal((101, 6))


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_CELLS", 60)


@pytest.fixture(params=["array", "memory map", "sparse", "dask"])
def stored(request, tmp_path):
    def store(values):
        if request.param == "memory map":
            np.save(tmp_path / "x.npy", values)
            return np.load(tmp_path / "x.npy", mmap_mode="r")
        if request.param == "dask":
            uneven = ((1, 0, 30, 5, 5, 5, 55), (4, 2))
            return pytest.importorskip("dask.array").from_array(values, chunks=uneven)
        return sparse.csr_array(values) if request.param == "sparse" else values

    return store


def test_reduction_keeps_aligned_rows_together_and_in_order(stored):
    y = np.arange(101.0)
    product = blocks.reduce_rows(lambda x, y: x.T @ y, operator.add, stored(X), y)
    order = blocks.reduce_rows(lambda _, y: list(y), operator.add, stored(X), y)
    assert_allclose(product, X.T @ y)
    assert order == list(y)


def test_blocks_shrink_when_the_work_is_wider_than_the_data():
    assert blocks.reduce_rows(len, max, X) == 10
    assert blocks.reduce_rows(len, max, X, width=30) == 2


def test_mapping_matches_the_whole_and_is_lazy_only_for_dask(stored):
    matrix = stored(X)
    mapped = blocks.map_rows(lambda x: blocks.dense(x)[:, :2] * 2, matrix)
    assert blocks.is_lazy(mapped) == blocks.is_lazy(matrix)
    assert_array_equal(blocks.gather(mapped), X[:, :2] * 2)


def test_taking_rows(stored):
    rows = blocks.sample_rows(101, 20, np.random.default_rng(0))
    assert len(set(rows)) == 20
    assert_array_equal(blocks.dense(blocks.take_rows(stored(X), rows)), X[rows])


def test_moments_stay_accurate_when_the_mean_dwarfs_the_spread(stored):
    moments = column_moments(stored(X + 1e8))
    assert_allclose(moments.scatter / 100, np.cov(X.T), atol=1e-7)
    assert_allclose(moments.mean - 1e8, X.mean(axis=0), atol=1e-7)
    diagonal = column_moments(stored(X + 1e8), diagonal=True)
    assert_allclose(diagonal.variance, X.var(axis=0, ddof=1), rtol=1e-7)


def test_a_constant_column_has_exactly_no_variance(stored):
    assert not column_moments(stored(np.full((101, 6), 0.1)), diagonal=True).variance.any()


@pytest.mark.parametrize("seconds, speaks", [(0, True), (np.inf, False)])
def test_only_a_long_pass_reports_progress(stored, monkeypatch, caplog, seconds, speaks):
    monkeypatch.setattr(pulse, "PULSE_SECONDS", seconds)
    for run in (column_moments, lambda x: blocks.gather(blocks.map_rows(blocks.dense, x))):
        caplog.clear()
        with caplog.at_level(logging.INFO, "rmtlearn"):
            run(stored(X))
        assert (len(set(caplog.messages)) > 5) == speaks


@pytest.fixture
def da():
    return pytest.importorskip("dask.array")


def test_dask_chunks_are_split_where_a_map_widens_them(da):
    with pytest.importorskip("dask").config.set({"array.chunk-size": 8 * 1000}):
        wider = blocks.map_rows(lambda x: np.tile(x, 10), da.from_array(X))
    assert wider.chunksize == (16, 60)
    assert_array_equal(wider, np.tile(X, 10))


def test_dask_chunks_thinner_than_their_summary_are_joined(da):
    heights = blocks.reduce_rows(lambda x: [len(x)], operator.add, da.from_array(X, chunks=(2, 6)))
    assert heights == [6] * 16 + [5]


def test_few_partial_results_wait_at_once(da):
    from dask.callbacks import Callback

    waiting = []

    def count(_key, _result, _graph, state, _worker):
        waiting.append(sum(isinstance(value, Moments) for value in state["cache"].values()))

    with pytest.importorskip("dask").config.set(scheduler="sync"), Callback(posttask=count):
        column_moments(da.ones((6 * 128, 6), chunks=6))
    assert 0 < max(waiting) <= np.log2(128) + 1


def test_sparse_dask_chunks_are_read_one_at_a_time(da):
    lazy = da.from_array(X, chunks=(30, 6)).map_blocks(sparse.csr_array)
    checked = check_matrix(BaseEstimator(), lazy, fitting=True, lazy=True)
    assert_allclose(column_moments(checked).mean, X.mean(axis=0))
