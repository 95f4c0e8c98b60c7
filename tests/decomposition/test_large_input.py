import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from rmtlearn._core.data import blocks
from rmtlearn.datasets import make_spiked
from rmtlearn.decomposition import SpikedPCA, _serial
from rmtlearn.diagnostics import inspect

pytestmark = pytest.mark.filterwarnings("ignore:The noise is hard to tell")


@pytest.fixture(params=[(300, 40), (40, 300)], ids=["tall", "wide"])
def X(request):
    settings = {"strengths": [40, 20], "column_spread": 0.5, "row_spread": 0.3}
    return make_spiked(*request.param, **settings, random_state=0)[0] + 1e4


def assert_same_fit(other, X):
    expected, pca = SpikedPCA().fit(X), SpikedPCA().fit(other)
    assert pca.n_components_ == expected.n_components_ > 0
    assert_allclose(pca.eigenvalues_, expected.eigenvalues_, rtol=1e-8)
    assert_allclose(pca.transform(other), expected.transform(X), atol=1e-8)
    assert_allclose(pca.denoise(other), expected.denoise(X), rtol=0, atol=1e-8)


def in_uneven_chunks(X):
    return da.from_array(X, chunks=[(3, size // 2, 0, size - size // 2 - 3) for size in X.shape])


def test_small_blocks_give_the_result_of_one(X, monkeypatch, tmp_path):
    expected = SpikedPCA().fit(X).denoise(X)
    np.save(tmp_path / "X.npy", X)
    on_disk = np.load(tmp_path / "X.npy", mmap_mode="r")
    monkeypatch.setattr(blocks, "_BLOCK_CELLS", 1000)
    assert_allclose(SpikedPCA().fit(on_disk).denoise(on_disk), expected, rtol=0, atol=1e-8)


@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csc_matrix])
def test_sparse_input_gives_the_dense_result(X, container):
    X = np.maximum(X - 1e4, 0)
    assert_same_fit(container(X), X)


def test_dask_gives_the_in_memory_result(X):
    assert_same_fit(in_uneven_chunks(X), X)


def test_chunks_of_unknown_size():
    X = make_spiked(200, 20, random_state=0)[0]
    lazy = da.from_array(X, chunks=(50, 20))
    assert_same_fit(lazy[lazy[:, 0] > -1], X[X[:, 0] > -1])


def test_transform_reads_nothing_until_asked(X):
    def unreadable(chunk):
        raise AssertionError("a chunk was read")

    pca, lazy = SpikedPCA().fit(X), in_uneven_chunks(X).map_blocks(unreadable, meta=X[:0, :0])
    assert isinstance(pca.inverse_transform(pca.transform(lazy)), da.Array)


def test_no_task_holds_more_than_a_block_of_the_longer_side(X, monkeypatch):
    from dask.callbacks import Callback

    # The test for dependent rows gathers a sample of a fixed size, which would be all of this X.
    monkeypatch.setattr(_serial, "TESTED_ROWS", 40)
    monkeypatch.setattr(_serial, "_SAMPLED_COLUMNS", 40)
    sizes = []
    lazy = da.from_array(X, chunks=[30 if size == 300 else -1 for size in X.shape])
    with Callback(posttask=lambda key, result, *_: sizes.append(getattr(result, "size", 0))):
        pca = SpikedPCA().fit(lazy)
        (pca.denoise(lazy).sum() + pca.transform(lazy).sum()).compute()
    assert 0 < max(sizes) <= 40 * 40


def test_inspect_takes_dask(X):
    lazy, expected = inspect(in_uneven_chunks(X)), inspect(X)
    assert lazy.kurtosis == pytest.approx(expected.kurtosis)
    assert_allclose(lazy.row_distances, expected.row_distances)


def test_a_table_too_large_to_decompose_is_refused_at_once():
    with pytest.raises(MemoryError, match="sample of the rows"):
        SpikedPCA().fit(sparse.eye_array(10**6, format="csr"))
