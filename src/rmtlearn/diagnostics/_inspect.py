"""Measure the regime, the signal and the tails of a table."""

import numpy as np
from scipy import stats

from rmtlearn._core.data.validation import check_matrix
from rmtlearn._core.linalg.scaled_table import ScaledTable
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.typing import Matrix
from rmtlearn.decomposition import SpikedPCA
from rmtlearn.diagnostics._inspection import Inspection


def inspect(X: Matrix, *, significance: float = 0.01, verbose: bool = False) -> Inspection:
    """Say which regime a table is in, what in it is signal, and which estimator suits it.

    It costs one fit of `SpikedPCA`, and three more passes over X.

    Parameters
    ----------
    X : array, DataFrame, sparse or Dask array of shape (n_samples, n_features)
        The table.
    significance : float
        The chance of finding a component in independent noise.
    verbose : bool
        Whether to name each step as it starts.

    Returns
    -------
    Inspection
        It prints as plain words, and holds the figures as attributes.

    Examples
    --------
    >>> from rmtlearn.datasets import make_spiked
    >>> from rmtlearn.diagnostics import inspect
    >>> found = inspect(make_spiked(200, 100, strengths=[9, 4], random_state=0)[0])
    >>> found.regime, found.n_components, found.heavy_tailed
    ('proportional', 2, False)
    >>> found.suggestions["covariance"]
    'NonlinearShrinkage'
    """
    pca = SpikedPCA(significance=significance, verbose=verbose).fit(X)
    progress("Measuring the tails")
    table = ScaledTable.centered(check_matrix(pca, X, fitting=False, sparse=True, lazy=True))
    dimension, excess = _distance_spread(table)
    return Inspection(
        pca=pca,
        ratio=table.p / table.n,
        law_distance=_law_distance(pca),
        effective_dimension=dimension,
        distance_excess=excess,
        kurtosis=_median_kurtosis(table),
        row_distances=np.sqrt(table.row_squares / table.row_squares.mean()),
    )


def _law_distance(pca: SpikedPCA) -> float:
    if pca.noise_law_ is None:
        return np.nan
    rest = pca.eigenvalues_[pca.n_components_ :]
    return float(stats.ks_1samp(rest, pca.noise_law_.cdf, method="asymp").statistic)


def _distance_spread(table: ScaledTable) -> tuple[float, float]:
    """Return (tr C)²/tr C², and the spread of the squared distances over that of Gaussian rows."""
    n, total = table.n, np.trace(table.gram)
    rows, purity = table.row_squares / total, np.sum((table.gram / total) ** 2)
    # The sample's own purity, tr S²/(tr S)², is too high by about 1/n.
    dimension = 1 / max(n * (n * purity - 1) / ((n - 1) * (n + 2)), 1 / table.p)
    squared_variation = n * ((n + 1) * (rows @ rows) + 1 + 2 * purity) / (2 * (n + 1)) - 1
    return float(dimension), float(np.sqrt(max(squared_variation, 0) * dimension / 2))


def _median_kurtosis(table: ScaledTable) -> float:
    standard = table.standardized
    unit = np.sqrt(table.p / table.column_squares.sum())  # gives each column a length of 1
    fourth = standard.column_sums(lambda cells: np.square(np.square(cells * unit)))
    return float(np.median(fourth[table.varying]) * (table.n + 1))
