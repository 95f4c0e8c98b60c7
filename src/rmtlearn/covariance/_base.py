"""What every covariance estimator does with its fitted Gaussian."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from rmtlearn._core.data.blocks import gather, map_rows
from rmtlearn._core.data.frames import time_order
from rmtlearn._core.data.validation import check_positive, feature_names
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.covariance._fit_rows import FitRows, row_weights
from rmtlearn.covariance._gaussian import FactoredGaussian


class CovarianceEstimator(BaseEstimator):
    """The methods of an estimator whose `fit` leaves a `FactoredGaussian` in `_predictor`."""

    _predictor: FactoredGaussian
    half_life: float | None

    @property
    def covariance_(self) -> Array:
        """The covariance matrix, formed on first use."""
        check_is_fitted(self)
        return self._predictor.covariance

    @property
    def precision_(self) -> Array:
        """The inverse of the covariance matrix, formed on first use."""
        check_is_fitted(self)
        return self._predictor.precision

    def get_precision(self) -> Array:
        """Return `precision_`, as scikit-learn's covariance estimators do."""
        return self.precision_

    def mahalanobis(self, X: Matrix) -> Matrix:
        """Return each row's squared Mahalanobis distance from `location_`.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
            New rows. Those of the fit get distances that are too small, since they shaped it.
            A row with NaN is measured over the cells that it has.

        Returns
        -------
        array of shape (n_samples,)
            Lazy if X is a Dask array.
        """
        X = self._checked(X, fitting=False)
        return map_rows(self._predictor.distances, X)

    def score(self, X: Matrix, y: None = None) -> float:
        """Return the mean Gaussian log-likelihood of new rows.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
            The rows. One with NaN gets the density of the cells that it has.
        y : None
            Ignored.

        Returns
        -------
        float
        """
        X = self._checked(X, fitting=False)
        deviances = gather(map_rows(self._predictor.deviances, X))
        return self._predictor.log_likelihood(deviances.mean())

    def solve(self, b: ArrayLike) -> Array:
        """Return `precision_ @ b` without forming a p × p matrix.

        Parameters
        ----------
        b : array of shape (n_features,) or (n_features, k)
            One right-hand side, or one in each column.

        Returns
        -------
        array of the shape of b
        """
        check_is_fitted(self)
        b = np.asarray(b)
        if b.ndim not in (1, 2) or len(b) != self.n_features_in_:
            raise ValueError(
                f"b needs one row for each of the {self.n_features_in_} features; "
                f"got shape {b.shape}."
            )
        return self._predictor.solve(b.reshape(len(b), -1)).reshape(b.shape)

    def _rows_to_fit(self, X: Matrix, sample_weight: Any) -> FitRows:
        if self.half_life is not None:
            check_positive("half_life", self.half_life)
        order, X = time_order(X), self._checked(X, fitting=True)
        weights = row_weights(X.shape[0], sample_weight, self.half_life, order)
        rows = FitRows.of(X, weights, partial(feature_names, self))
        self._n_samples, self.n_effective_samples_ = X.shape[0], rows.effective_rows
        self._n_missing = 0 if rows.missing is None else int(rows.missing.sum())
        return rows

    def _keep(self, gaussian: FactoredGaussian, sample: Array, n_constant: int) -> None:
        self._predictor, self._n_constant = gaussian, n_constant
        self.location_, self.scale_ = gaussian.location, gaussian.scale
        self.eigenvalues_ = gaussian.spectrum
        self.sample_eigenvalues_ = np.pad(sample, (0, gaussian.dimension - len(sample)))

    def _checked(self, X: Matrix, *, fitting: bool) -> Matrix:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags
