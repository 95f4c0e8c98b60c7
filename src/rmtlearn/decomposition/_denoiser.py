"""Shrink rows along the components, by the gains that suit fitted rows or new ones."""

import operator
from dataclasses import dataclass
from functools import partial

import numpy as np

from rmtlearn._core.data.blocks import dense, is_lazy, map_rows, reduce_rows
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.decomposition._noise import NoiseFit
from rmtlearn.decomposition._scaled import ScaledTable, is_wide
from rmtlearn.decomposition._shrinkage import gains

# 130 MB of axes. Those of a very wide table would be as large as the table, so the weaker ones
# share one gain.
_MAX_AXIS_CELLS = 2**24
# With this many rows to a column, no row moves the components, and fitted rows are like new ones.
_ROWS_TO_FORGET = 100


@dataclass(frozen=True)
class Denoiser:
    """Row 0 of `gains` is for new rows and row 1 for fitted ones, known by their fingerprints.

    Its last column is the gain of every direction outside `axes`.
    """

    mean: Array
    scale: Array
    axes: Array
    gains: Array
    fingerprints: Array

    @classmethod
    def of(cls, fit: NoiseFit, n_components: int, *, only_those: bool) -> "Denoiser":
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
        scale = 1 / np.where(table.varying, table.column_weights, 1)
        kept = np.column_stack([both[:, :count], rest])
        return cls(table.mean, scale, table.components(count), kept, _fitted_fingerprints(table))

    def __call__(self, X: Matrix) -> Matrix:
        if not (is_lazy(X) and is_wide(X) and X.numblocks[1] > 1):
            return map_rows(partial(self._denoise_rows, _keys(X.shape[1])), X)
        # A row is spread over every chunk, so its scores are summed first.
        columns = (self.mean, self.scale, self.axes.T)
        scores, prints = reduce_rows(
            lambda block, *rest: _measure(dense(block).T, *rest),
            lambda first, second: tuple(map(operator.add, first, second)),
            X.T,
            _keys(X.shape[1]),
            *columns,
        )
        rebuild = partial(_rebuild, *self._shrunk(scores, prints))
        return map_rows(lambda block, *rest: rebuild(dense(block).T, *rest).T, X.T, *columns).T

    def shrink(self, eigenvalues: Array) -> Array:
        """What is left of the fitted table's eigenvalues."""
        axis = np.minimum(np.arange(len(eigenvalues)), len(self.axes))
        return eigenvalues * self.gains[1, axis] ** 2

    def _denoise_rows(self, keys: Array, block: Matrix) -> Array:
        rows, columns = dense(block), (self.mean, self.scale, self.axes.T)
        return _rebuild(*self._shrunk(*_measure(rows, keys, *columns)), rows, *columns)

    def _shrunk(self, scores: Array, prints: Array) -> tuple[Array, Array]:
        gains = self.gains[np.isin(prints, self.fingerprints).astype(int)]
        return scores * (gains[:, :-1] - gains[:, -1:]), gains[:, -1:]


def _measure(
    rows: Array, keys: Array, mean: Array, scale: Array, axes: Array
) -> tuple[Array, Array]:
    return (rows - mean) / scale @ axes, _fingerprints(rows, keys)


def _rebuild(
    scores: Array, rest: Array, rows: Array, mean: Array, scale: Array, axes: Array
) -> Array:
    rebuilt = scores @ axes.T
    rebuilt *= scale
    rebuilt += rest * rows + (1 - rest) * mean
    return rebuilt


def _fitted_fingerprints(table: ScaledTable) -> Array:
    keys = _keys(len(table.mean))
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


def _keys(n_columns: int) -> Array:
    return np.random.PCG64(0).random_raw(n_columns) | 1
