"""What a fitted `SpikedPCA` does to rows: score them, rebuild them, and remove their noise."""

import operator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from rmtlearn._core.data.blocks import dense, is_lazy, map_rows, reduce_rows
from rmtlearn._core.linalg.scaled_table import ScaledTable, is_wide
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.decomposition._derived import DerivedColumns
from rmtlearn.decomposition._noise import NoiseFit
from rmtlearn.decomposition._shrinkage import gains
from rmtlearn.decomposition._trust import doubt_about_denoising

# 130 MB of axes. Those of a very wide table would be as large as the table, so the weaker ones
# share one gain.
_MAX_AXIS_CELLS = 2**24
# Beyond this many rows per column, in-sample and out-of-sample gains agree, so no hash is kept.
_ROWS_TO_FORGET = 100


@dataclass(frozen=True)
class Denoiser:
    """Shrinks (X − mean) · weights along `axes`, of which the first are the components.

    Row 0 of `gains` is for new rows and row 1 for fitted ones, known by their fingerprints. Its
    last column is the gain of every direction outside `axes`. A column of weight 0 is not read, but
    is rebuilt from its entries in `axes`. `doubt` is the warning that `denoise` gives, or "".
    """

    mean: Array
    weights: Array
    axes: Array
    n_components: int
    gains: Array
    fingerprints: Array
    doubt: str

    @classmethod
    def of(
        cls, fit: NoiseFit, derived: DerivedColumns, n_components: int, *, only_those: bool
    ) -> "Denoiser":
        """Keep the first `n_components` axes and, unless `only_those`, all others with a gain."""
        table, shares = fit.table, gains(fit, n_components)
        both, rank = np.array([shares.new, shares.fitted]), len(table.eigenvalues)
        count, rest = n_components, np.zeros(2)
        if not only_those:
            affordable = max(_MAX_AXIS_CELLS, len(table.gram) ** 2) // len(table.mean)
            count = max(count, min(int(both[:, :rank].any(axis=0).sum()), affordable))
            sizes = np.append(np.ones(rank), table.p - rank)
            energies = np.array([shares.variances * sizes, np.append(table.eigenvalues, 0)])
            energies = energies[:, count:] + np.finfo(float).tiny
            rest = np.average(both[:, count:], axis=1, weights=energies)
        mean, weights, axes = table.mean.copy(), table.column_weights, table.components(count)
        mean[derived.columns] = mean @ derived.coefficients + derived.intercepts
        axes[:, derived.columns] = axes @ (derived.coefficients * _scales(weights)[:, None])
        kept, prints = np.column_stack([both[:, :count], rest]), _fitted_fingerprints(table)
        return cls(mean, weights, axes, n_components, kept, prints, doubt_about_denoising(fit))

    @property
    def scale(self) -> Array:
        return _scales(self.weights)

    def scores(self, X: Matrix) -> Matrix:
        scores = partial(_scores, self.mean, (self.axes[: self.n_components] * self.weights).T)
        # A wide Dask array is multiplied chunk by chunk, since not even one row block need fit.
        return scores(X) if is_lazy(X) and is_wide(X) else map_rows(scores, X)

    def rows_with(self, scores: Matrix) -> Matrix:
        mean, axes = self.mean, self.axes[: self.n_components] * self.scale
        return map_rows(lambda block: block @ axes + mean, scores, width=len(mean))

    def denoise(self, X: Matrix) -> Matrix:
        if not (is_lazy(X) and is_wide(X) and X.numblocks[1] > 1):
            return map_rows(partial(self._denoise_rows, hash_keys(X.shape[1])), X)
        # A row is spread over every chunk, so its scores are summed first.
        columns = (self.mean, self.weights, self.axes.T)
        scores, prints = reduce_rows(
            lambda block, *rest: _measure(dense(block).T, *rest),
            lambda first, second: tuple(map(operator.add, first, second)),
            X.T,
            hash_keys(X.shape[1]),
            *columns,
        )
        rebuild = partial(_rebuild, *self._shrunk(scores, prints))
        return map_rows(lambda block, *rest: rebuild(dense(block).T, *rest).T, X.T, *columns).T

    def shrink(self, eigenvalues: Array) -> Array:
        """What is left of the fitted table's eigenvalues."""
        axis = np.minimum(np.arange(len(eigenvalues)), len(self.axes))
        return eigenvalues * self.gains[1, axis] ** 2

    def _denoise_rows(self, keys: Array, block: Matrix) -> Array:
        rows, columns = dense(block), (self.mean, self.weights, self.axes.T)
        return _rebuild(*self._shrunk(*_measure(rows, keys, *columns)), rows, *columns)

    def _shrunk(self, scores: Array, prints: Array) -> tuple[Array, Array]:
        gains = self.gains[np.isin(prints, self.fingerprints).astype(int)]
        return scores * (gains[:, :-1] - gains[:, -1:]), gains[:, -1:]


def _scales(weights: Array) -> Array:
    return 1 / np.where(weights > 0, weights, 1)


def _scores(mean: Array, weights: Array, rows: Matrix) -> Matrix:
    return rows @ weights - mean @ weights if sparse.issparse(rows) else (rows - mean) @ weights


def _measure(
    rows: Array, keys: Array, mean: Array, weights: Array, axes: Array
) -> tuple[Array, Array]:
    return (rows - mean) * weights @ axes, _fingerprints(rows, keys)


def _rebuild(
    scores: Array, rest: Array, rows: Array, mean: Array, weights: Array, axes: Array
) -> Array:
    rebuilt = scores @ axes.T
    rebuilt *= _scales(weights)
    rebuilt += rest * rows + (1 - rest) * mean
    return rebuilt


def _fitted_fingerprints(table: ScaledTable) -> Array:
    keys = hash_keys(len(table.mean))
    if table.wide:
        return reduce_rows(
            lambda block, part: _fingerprints(dense(block).T, part), operator.add, table.tall, keys
        )
    if table.n > _ROWS_TO_FORGET * table.p:
        return np.empty(0, np.uint64)
    return np.concatenate(
        reduce_rows(lambda block: [_fingerprints(dense(block), keys)], operator.add, table.tall)
    )


def _fingerprints(rows: Array, keys: Array) -> Array:
    """A hash of each row that is a sum over its cells, so that blocks of columns add up."""
    bits = (rows + 0.0).view(np.uint64)  # adding 0 copies, and turns -0.0 into 0.0
    bits ^= bits >> 32  # round numbers differ only in their high bits
    return np.einsum("ij,j->i", bits, keys)


def hash_keys(n_columns: int) -> Array:
    return np.random.PCG64(0).random_raw(n_columns) | 1
