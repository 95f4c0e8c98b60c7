import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from rmtlearn import TrustWarning
from rmtlearn._core.data import blocks
from rmtlearn._core.linalg.eigen import PrincipalAxes, top_eigenpairs
from rmtlearn._core.linalg.neighbors import nearest_neighbors, smallest_in_rows
from rmtlearn._core.linalg.noise_edge import count_spikes, tracy_widom_threshold
from rmtlearn._core.linalg.partitions import k_means_runs, matched_accuracy, number_by_size
from rmtlearn._core.linalg.solvers import find_root, fixed_point
from rmtlearn._core.models.kernel_functions import evaluate, expand
from rmtlearn._core.prepare.rows import distinct_rows, signed_root, unit_rows


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("shape", [(8, 30), (30, 8)])
@pytest.mark.parametrize("imaginary", [0, 1j])
def test_principal_axes_are_the_singular_vectors_without_the_null_part(rng, shape, imaginary):
    factor = rng.standard_normal((shape[0], 5)) + imaginary * rng.standard_normal((shape[0], 5))
    data = factor @ rng.standard_normal((5, shape[1]))
    axes = PrincipalAxes.of(data)
    assert_allclose(axes.eigenvalues, np.linalg.svd(data, compute_uv=False)[:5] ** 2)
    assert_allclose(axes.left * np.sqrt(axes.eigenvalues) @ axes.right.conj().T, data, atol=1e-10)


def test_a_few_eigenpairs_are_the_first_of_all(rng):
    matrix = np.cov(rng.standard_normal((40, 90)))
    for few, every in zip(top_eigenpairs(matrix, 3), top_eigenpairs(matrix), strict=True):
        assert_allclose(few, every[..., :3], atol=1e-10)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_tied_eigenvalues_give_as_many_eigenpairs_as_were_asked_for(dtype):
    for size in range(20, 130, 7):
        matrix = (np.eye(size) - 1 / size).astype(dtype)
        for count in (1, 2, 3):
            values, vectors = top_eigenpairs(matrix, count)
            assert_allclose(values, np.ones(count), atol=1e-5)
            assert_allclose(vectors.T @ matrix @ vectors, np.eye(count), atol=1e-5)


def test_spikes_are_counted_at_the_level_asked_for(rng):
    def count(data):
        values = np.linalg.svd(data, compute_uv=False) ** 2
        return count_spikes(values, values.sum(), 60, 30, significance=0.1)[0]

    assert tracy_widom_threshold(0.01) == pytest.approx(2.0234, abs=1e-4)
    assert 0.05 < np.mean([count(rng.standard_normal((60, 30))) > 0 for _ in range(600)]) < 0.12
    assert count(rng.standard_normal((60, 30)) * np.r_[5, 4, np.ones(28)]) == 2


def test_neighbors_found_by_blocks_are_exact(rng, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_CELLS", 350)
    rows = rng.standard_normal((50, 4))
    distances = cdist(rows, rows, "sqeuclidean")
    for matrix in (rows, sparse.csr_array(rows)):
        indices, found = nearest_neighbors(matrix, 3)
        assert_array_equal(indices, np.argsort(distances)[:, 1:4])
        assert_allclose(found, np.sort(distances)[:, 1:4])
    assert_array_equal(nearest_neighbors(rows, 1, rows[20:])[0].ravel(), np.arange(20, 50))


def test_k_means_reaches_the_inertia_of_scikit_learn(rng):
    points = rng.standard_normal((300, 3)) + 3 * rng.standard_normal((6, 3)).repeat(50, axis=0)
    labels, inertia = k_means_runs(points, 6, 10, rng)
    best = labels[inertia.argmin()]
    by_hand = sum(
        points[best == group].var(axis=0).sum() * np.sum(best == group) for group in range(6)
    )
    assert inertia.min() == pytest.approx(by_hand)
    assert inertia.min() == pytest.approx(
        KMeans(6, n_init=10, random_state=0).fit(points).inertia_, rel=0.01
    )


def test_labelings():
    assert matched_accuracy(["a", "a", "b", "b", "c"], [7, 7, 7, 3, 3]) == 0.6
    assert_array_equal(number_by_size(np.array([5, 2, 2, 9, 9, 9, 1])), [2, 1, 1, 0, 0, 0, 3])


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_row_views(form):
    rows = form([[3.0, -4.0], [0.0, 0.0], [3.0, -4.0], [-0.0, 0.0], [3.0 + 1e-12, -4.0]])
    assert_allclose(blocks.dense(unit_rows(rows))[:2], [[0.6, -0.8], [0, 0]])
    assert_allclose(blocks.dense(signed_root(rows))[0], [np.sqrt(3), -2])
    assert [list(part) for part in distinct_rows(rows)] == [[0, 1, 4], [0, 1, 0, 1, 2]]


def test_a_kernel_and_its_three_numbers():
    assert_allclose(expand(np.sin, 1.0), [np.sin(1), np.cos(1), -np.sin(1)], rtol=1e-6)
    assert_allclose(evaluate((4, -1, 3), 2, np.array([0.0, 2.0])), [12, 4])


def test_solvers_solve_or_say_that_they_did_not():
    assert fixed_point(np.cos, 1.0, name="x") == pytest.approx(0.7390851332)
    assert find_root(np.cos, 0, 3, name="x") == pytest.approx(np.pi / 2)
    with pytest.warns(TrustWarning, match="The flip did not converge"):
        fixed_point(np.negative, 1.0, name="The flip", max_steps=5)
    with pytest.raises(ValueError, match="no finite solution"):
        fixed_point(lambda x: x + np.inf, 1.0, name="x")
    with pytest.raises(ValueError, match="The zero has no solution"):
        find_root(np.exp, 0, 1, name="The zero")


@pytest.mark.parametrize(("width", "count"), [(7, 7), (7, 1), (101, 5), (500, 15)])
@pytest.mark.parametrize("levels", [2, 10**6], ids=["ties", "no ties"])
def test_smallest_entries_match_a_full_sort(width, count, levels):
    distances = np.random.default_rng(0).integers(levels, size=(40, width)).astype(float)
    distances[:, 3] = np.inf
    columns, values = smallest_in_rows(distances, count)
    assert np.array_equal(columns, np.argsort(distances, axis=1, kind="stable")[:, :count])
    assert np.array_equal(values, np.sort(distances, axis=1)[:, :count])
