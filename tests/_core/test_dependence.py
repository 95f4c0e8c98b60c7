import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal, sparse
from scipy.linalg import toeplitz

from rmtlearn._core.assess.dependence import find_dependence


def noise(n_rows, n_columns, correlation=0.0, seed=0):
    white = np.random.default_rng(seed).standard_normal((n_rows + 100, n_columns))
    return signal.lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], white, axis=0)[100:]


@pytest.mark.parametrize("correlation", [-0.5, 0.2, 0.5, 0.8])
def test_autoregressive_rows_are_measured(correlation):
    found = find_dependence(noise(300, 200, correlation))
    assert found.autocorrelation[1] == pytest.approx(correlation, abs=0.04)
    assert abs(correlation) ** found.reach < 0.1 < abs(correlation) ** (found.reach / 3)
    expected = 300 * (1 - correlation**2) / (1 + correlation**2)
    assert found.effective_rows == pytest.approx(expected, rel=0.12)
    spectrum = np.linalg.eigvalsh(toeplitz(correlation ** np.arange(300)))
    assert np.abs(np.sort(found.row_variances) - spectrum).mean() < 0.15


@pytest.mark.parametrize("structure", ["factor", "sorted classes"])
def test_structure_does_not_hide_the_noise_under_it(structure):
    scores = noise(200, 1, seed=1) if structure == "factor" else np.eye(4)[np.arange(200) // 50]
    X = noise(200, 300, 0.5) + 2 * scores @ noise(scores.shape[1], 300, seed=2)
    found = find_dependence(X)
    assert found.autocorrelation[1] == pytest.approx(0.5, abs=0.08)
    assert found.reach < 8


@pytest.mark.parametrize("shape", [(20, 5), (40, 200), (200, 1), (200, 30)])
def test_independent_rows_show_none(shape):
    assert not any(find_dependence(noise(*shape, seed=seed) ** 3) for seed in range(100))


@pytest.mark.parametrize("size", [5, 10, 100])
def test_rows_sorted_by_class_are_not_dependent(size):
    centers = 3 * noise(600, 100, seed=1)
    assert find_dependence(noise(600, 100) + centers[np.arange(600) // size]) is None


@pytest.mark.parametrize("n_classes", [2, 3, 4, 6])
def test_classes_taken_in_turn_are_not_dependent(n_classes):
    for seed in range(10):
        centers = 3 * noise(n_classes, 50, seed=seed)
        assert (
            find_dependence(noise(120, 50, seed=99) + centers[np.arange(120) % n_classes]) is None
        )


def test_sorted_tied_and_constant_rows_are_not_dependent():
    X, levels = noise(500, 2), np.random.default_rng(0).integers(3, size=(500, 4))
    for rows in (X[X[:, 0].argsort()], np.sort(X[:, :1], axis=0), levels, np.ones((50, 3))):
        assert find_dependence(rows) is None
    assert find_dependence(levels[np.lexsort(levels.T)]) is None


def test_every_container_gives_the_same_result():
    X = np.maximum(noise(1200, 30, 0.7), 0)
    expected = find_dependence(X)
    for other in (sparse.csr_array(X), da.from_array(X, (500, 10)), X * np.geomspace(1, 1e6, 30)):
        assert_allclose(find_dependence(other).autocorrelation, expected.autocorrelation)


def test_runs_cover_the_rows_and_leave_out_what_is_within_reach():
    found, rows = find_dependence(noise(103, 200, 0.5)), np.arange(103)
    runs = list(found.runs(10))
    assert np.array_equal(np.concatenate([rows[held] for held, _ in runs]), rows)
    for held, hidden in runs:
        assert np.abs(np.delete(rows, hidden)[:, None] - rows[held]).min() == found.reach


def test_only_the_sampled_columns_of_a_wide_dask_array_are_gathered():
    from dask.callbacks import Callback

    sizes, X = [], da.random.default_rng(0).standard_normal((200, 5000), chunks=(200, 250))
    with Callback(posttask=lambda key, result, *_: sizes.append(getattr(result, "size", 0))):
        assert find_dependence(X) is None
    assert 0 < max(sizes) <= X.size // 10
