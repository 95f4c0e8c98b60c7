"""A covariance matrix held as its factors, and what every estimator here does with it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from rmtlearn._core.data.blocks import dense, map_rows
from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.typing import Array, Matrix


@dataclass(frozen=True)
class FactoredGaussian:
    """A location, and the covariance D·(V·diag(variances − rest)·Vᴴ + rest·I)·D.

    D is the diagonal of `scale`, and V the orthonormal columns of `axes`.
    """

    location: Array
    scale: Array
    axes: Array
    variances: Array
    rest: float

    @cached_property
    def covariance(self) -> Array:
        return self._matrix(self.scale, self.variances, self.rest)

    @cached_property
    def precision(self) -> Array:
        return self._matrix(1 / self.scale, 1 / self.variances, 1 / self.rest)

    @property
    def dimension(self) -> int:
        return len(self.scale)

    @property
    def spectrum(self) -> Array:
        """The variances of the scaled features in all directions."""
        return np.append(self.variances, np.full(self.dimension - len(self.variances), self.rest))

    def log_likelihood(self, mean_distance: float) -> float:
        """The mean log-density of rows, given their mean squared Mahalanobis distance."""
        log_det = np.log(self.spectrum).sum() + 2 * np.log(self.scale).sum()
        if np.iscomplexobj(self.axes):
            return float(-(mean_distance + log_det + self.dimension * np.log(np.pi)))
        return float(-(mean_distance + log_det + self.dimension * np.log(2 * np.pi)) / 2)

    def distances(self, block: Matrix) -> Array:
        """The squared Mahalanobis distance of each row."""
        rows = dense(block, np.result_type(block.dtype, float)) - self.location
        rows /= self.scale
        along = np.abs(rows @ self.axes.conj()) ** 2
        distances = along @ (1 / self.variances)
        if len(self.variances) < self.dimension:
            outside = np.vecdot(rows, rows).real - along.sum(axis=1)
            distances += np.maximum(outside, 0) / self.rest
        return distances

    def solve(self, columns: Array) -> Array:
        """Multiply a (p, k) array by the precision matrix."""
        scaled = columns / self.scale[:, None]
        along = (self.axes.conj().T @ scaled) * (1 / self.variances - 1 / self.rest)[:, None]
        return (self.axes @ along + scaled / self.rest) / self.scale[:, None]

    def _matrix(self, scale: Array, along_axes: Array, elsewhere: float) -> Array:
        require_square_matrix(len(scale), self.axes.itemsize)
        if len(along_axes) == self.dimension:
            elsewhere = 0
        # The differences share one sign. A product F·Fᴴ is exactly symmetric, at half the cost.
        excess = along_axes - elsewhere
        factor = self.axes * scale[:, None] * np.sqrt(np.abs(excess))
        matrix = factor @ factor.conj().T
        matrix *= np.sign(excess.sum())
        matrix[np.diag_indices_from(matrix)] += elsewhere * scale**2
        return matrix


def require_square_matrix(n_features: int, cell_bytes: int = 8) -> None:
    """Refuse a covariance matrix that would not fit in memory."""
    require_memory(
        cell_bytes * n_features**2,
        f"A covariance matrix of {n_features:,} × {n_features:,}",
        "Keep fewer columns, or use solve, mahalanobis and score in Python: they never form it.",
    )


class CovarianceEstimator(BaseEstimator):
    """The methods of an estimator whose `fit` leaves a `FactoredGaussian` in `_predictor`."""

    _predictor: FactoredGaussian
    _n_samples: int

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
            The rows.
        y : None
            Ignored.

        Returns
        -------
        float
        """
        mean_distance = float(self.mahalanobis(X).mean())
        return self._predictor.log_likelihood(mean_distance)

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

    def _keep(self, gaussian: FactoredGaussian, sample: Array, n_constant: int) -> None:
        self._predictor, self._n_constant = gaussian, n_constant
        self.location_, self.scale_ = gaussian.location, gaussian.scale
        self.eigenvalues_ = gaussian.spectrum
        self.sample_eigenvalues_ = np.pad(sample, (0, gaussian.dimension - len(sample)))

    def _checked(self, X: Matrix, *, fitting: bool) -> Matrix:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
