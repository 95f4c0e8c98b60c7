"""The `NonlinearShrinkage` estimator."""

import operator
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from rmtlearn._core.data.blocks import reduce_rows
from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.data.moments import Moments
from rmtlearn._core.data.validation import check_choice, check_matrix
from rmtlearn._core.reporting.messages import narrated, progress
from rmtlearn._core.reporting.summary import Summary
from rmtlearn._core.typing import Matrix
from rmtlearn.covariance._base import CovarianceEstimator
from rmtlearn.covariance._column_bounds import within_bounds
from rmtlearn.covariance._fit_rows import FitRows
from rmtlearn.covariance._gaussian import FactoredGaussian
from rmtlearn.covariance._hazards import (
    NOTHING_VARIES,
    caution_if_collinear,
    caution_if_one_row_rules,
)
from rmtlearn.covariance._scaled_shrinkage import choose_scale, shrink_scaled
from rmtlearn.covariance._wording import covariance_summary

# Arrays of min(n, p) × p alive at once: the scaled data or scatter, its axes, and LAPACK's work.
_WORKING_COPIES = 4


class NonlinearShrinkage(CovarianceEstimator):
    """A covariance matrix that is safe to invert, however few the rows.

    The sample covariance overstates its large eigenvalues and understates its small ones. This
    keeps its eigenvectors, and gives each the variance that left-out rows have along it. It needs
    no tuning and assumes no distribution. For heavy tails or outliers, use `RobustCovariance`.

    Cells may be NaN, as before a late listing. Autocorrelated rows are left out in runs.

    Parameters
    ----------
    standardize : bool, default=True
        Even out the columns' scales first, as far as the rows support. This suits any use of the
        inverse. Turn it off for the least squared error in the matrix itself, when the columns
        share a unit.
    half_life : float, optional
        For rows in time order: the number of rows back from the last at which a row's weight has
        halved. By default, old and new rows count alike.
    verbose : bool, default=False
        Print each step as it starts.

    Attributes
    ----------
    location_ : array of shape (n_features,)
        The mean.
    covariance_, precision_ : arrays of shape (n_features, n_features)
        The estimate and its inverse, formed on first use. `solve`, `mahalanobis` and `score` need
        neither.
    scale_ : array of shape (n_features,)
        What each column was divided by.
    sample_eigenvalues_, eigenvalues_ : arrays of shape (n_features,)
        The spectrum of the scaled columns before and after shrinkage, descending.
    predicted_score_ : float
        The `score` expected on new rows. It is too hopeful if they drift, or have heavy tails.
    n_effective_samples_ : float
        How many independent rows of equal weight the rows are worth.
    n_features_in_ : int
    feature_names_in_ : array of str

    See Also
    --------
    RobustCovariance : The same shrinkage, with less weight on far rows.

    Notes
    -----
    Time is O(n·p·m) and memory O(p·m), where m = min(n, p). A memory map, sparse matrix or Dask
    array with n > p is read by blocks, in four passes. With n ≤ p the eigenvectors are as large
    as the dense data, which is then loaded whole. So is a table with NaN, which costs 10 to 100
    fits; a Dask array must hold none. Autocorrelated rows cost about 10 fits.

    References
    ----------
    Ledoit and Péché (2011), "Eigenvectors of some large sample covariance matrix ensembles",
    for the target: the true variance along each sample eigenvector.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.covariance import NonlinearShrinkage
    >>> X = np.random.default_rng(0).standard_normal((100, 300))
    >>> model = NonlinearShrinkage().fit(X)
    >>> model.sample_eigenvalues_[[0, -1]].round(1) > 0
    array([ True, False])
    >>> np.linalg.eigvalsh(model.covariance_)[[0, -1]].round()
    array([1., 1.])
    >>> model.solve(np.ones(300)).shape
    (300,)
    """

    def __init__(
        self, *, standardize: bool = True, half_life: float | None = None, verbose: bool = False
    ) -> None:
        self.standardize = standardize
        self.half_life = half_life
        self.verbose = verbose

    @narrated
    def fit(self, X: Matrix, y: None = None, *, sample_weight: Any = None) -> Self:
        """Estimate the mean and the covariance.

        Parameters
        ----------
        X : array, sparse matrix or Dask array of shape (n_samples, n_features)
            The rows. NaN marks a missing cell.
        y : None
            Ignored.
        sample_weight : array of shape (n_samples,), optional
            How much each row counts. Only the ratios matter: a weight of 2 is not a second row.

        Returns
        -------
        self
        """
        check_choice("standardize", self.standardize, (True, False))
        rows = self._rows_to_fit(X, sample_weight)
        moments, n_features = _moments(rows), self.n_features_in_
        unbiased = rows.effective_rows / (rows.effective_rows - 1)
        variances = moments.variance * (1 - 1 / moments.count) * unbiased
        scale, optimism = np.ones(n_features), 1.0
        if self.standardize:
            scale, optimism = choose_scale(rows, moments.mean, variances)
        progress("Shrinking the eigenvalues by leave-one-out")
        eigenvalues, axes, shrunk = shrink_scaled(rows, moments, scale)
        gaussian = FactoredGaussian(moments.mean, scale, axes, shrunk.variances, shrunk.rest)
        n_constant = int(np.sum(variances == 0))
        self._keep(within_bounds(gaussian, rows, variances), eigenvalues * unbiased, n_constant)
        if shrunk.singular:
            caution_if_collinear(len(eigenvalues), n_features - n_constant)
        # Left-out rows have a mean distance of p, since the variances were measured on them.
        self.predicted_score_ = self._predictor.log_likelihood(n_features * optimism)
        return self

    def summary(self) -> Summary:
        """Say how far the sample covariance was corrected, and what to expect of new rows."""
        check_is_fitted(self)
        return covariance_summary(
            self,
            details=[
                "Each direction was given the variance that rows left out of the fit have along "
                f"it. New rows should score a mean log-likelihood near {self.predicted_score_:,.1f}"
                "; a much lower score means that they differ from these."
            ],
            facts={"method": "shrinkage", "predicted_score": self.predicted_score_},
        )

    def _checked(self, X: Matrix, *, fitting: bool) -> Matrix:
        min_rows = 2 if fitting else 1
        return check_matrix(
            self, X, fitting=fitting, min_rows=min_rows, sparse=True, lazy=True, finite="allow-nan"
        )


def _moments(rows: FitRows) -> Moments:
    """Sum the whole scatter of tall data, and only the variances of wide data."""
    X, (n_samples, n_features) = rows.X, rows.X.shape
    require_memory(
        8 * _WORKING_COPIES * min(X.shape) * n_features,
        f"The covariance of {n_samples:,} rows and {n_features:,} columns",
        "Keep fewer columns.",
    )
    progress("Summing the rows")
    summarize = partial(Moments.of, diagonal=n_samples <= n_features)
    weights = () if rows.weights is None else (rows.weights,)
    moments = reduce_rows(summarize, operator.add, X, *weights)
    if not moments.variance.any():
        raise ValueError(NOTHING_VARIES)
    caution_if_one_row_rules(X, moments.mean, rows.weights)
    return moments
