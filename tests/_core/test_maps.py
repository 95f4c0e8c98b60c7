import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from rmtlearn._core.data.blocks import dense
from rmtlearn._core.prepare import maps

ROWS = np.array([[0.0, 9, -16], [0, 0, 0], [4, 0, 0]])


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    ("step", "first_row", "keeps_zeros"),
    [
        (maps.Rescale(scale=np.array([1, 2, 0.5])), [0, 18, -8], True),
        (maps.Rescale(np.array([1.0, 1, 0]), 2, "float32"), [-2, 16, -32], False),
        (maps.Chain.of(maps.SignedRoot(), maps.UnitRows()), [0, 0.6, -0.8], True),
        (maps.CenterRows(), ROWS[0] + 7 / 3, False),
        (maps.Project(np.ones((3, 1)), np.arange(3.0), 100), [90], False),
        (
            maps.Chain.of(maps.Storage(False), maps.SignedRoot(), maps.DirectionAndLength(2)),
            [0, 0.6, -0.8, 10],
            False,
        ),
    ],
)
def test_a_map_gives_one_answer_for_dense_and_sparse_rows(step, first_row, keeps_zeros, form):
    block = form(ROWS)
    result = step(block)
    assert_allclose(dense(result)[0], first_row)
    assert sparse.issparse(result) == (keeps_zeros and sparse.issparse(block))
    assert_array_equal(dense(block), ROWS)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_fill_replaces_only_the_empty_cells(form):
    block = form([[np.nan, 0, 1], [2, np.nan, 0]])
    assert_array_equal(dense(maps.Fill(np.array([7, 8, 9]))(block)), [[7, 0, 1], [2, 8, 0]])
