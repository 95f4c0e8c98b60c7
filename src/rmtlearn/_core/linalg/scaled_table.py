"""A centered and scaled table that is never formed, but read by blocks along its longer side."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import linalg, sparse

from rmtlearn._core.data.blocks import dense, reduce_rows, with_known_shape
from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.data.moments import Moments, column_moments
from rmtlearn._core.linalg.eigen import numerical_rank, top_eigenpairs
from rmtlearn._core.typing import Array, Matrix

# Gram matrices alive at once: those of the noise models, and the eigensolver's work space.
_GRAM_COPIES = 6


def is_wide(X: Matrix) -> bool:
    """Whether X has more columns than rows, and so is read by blocks of columns."""
    return X.shape[1] > X.shape[0]


@dataclass(frozen=True)
class ScaledTable:
    """The matrix (X − mean) · column weight · row weight. Weight 0 sets a row or column aside.

    `tall` is X, or its transpose if `wide`. What is kept in memory is one number for each row and
    each column, and the Gram matrix of the shorter side.
    """

    tall: Matrix
    wide: bool
    mean: Array
    column_weights: Array
    row_weights: Array
    _known_gram: Array | None = None

    @classmethod
    def centered(cls, X: Matrix) -> "ScaledTable":
        """Center the columns of X, and set the constant ones aside."""
        X = with_known_shape(X)
        require_memory(
            _GRAM_COPIES * 8 * min(X.shape) ** 2,
            f"Decomposing {X.shape[0]:,} rows by {X.shape[1]:,} columns",
            "Fit on a sample of the rows.",
        )
        tall = X.T if is_wide(X) else X
        tall = tall.tocsr() if sparse.issparse(tall) else tall
        if is_wide(X):
            mean, variance = np.hstack(reduce_rows(_moments_of_rows, operator.add, tall))
        else:
            moments = column_moments(X, diagonal=True)
            mean, variance = moments.mean, moments.variance
        if not variance.any():
            raise ValueError("Every column of X is constant, so there is nothing to decompose.")
        if not np.isfinite(variance).all():
            raise ValueError("X has values too large to square; rescale it.")
        return cls(tall, is_wide(X), mean, (variance > 0).astype(float), np.ones(X.shape[0]))

    @property
    def varying(self) -> Array:
        return self.column_weights > 0

    @cached_property
    def n(self) -> int:
        """The degrees of freedom that centering leaves the rows."""
        return int(np.count_nonzero(self.row_weights)) - 1

    @cached_property
    def p(self) -> int:
        """The number of columns that vary."""
        return int(self.varying.sum())

    @property
    def gram(self) -> Array:
        """The Gram matrix of the shorter side."""
        return self._products[0] if self._known_gram is None else self._known_gram

    @property
    def row_squares(self) -> Array:
        return np.diag(self.gram) if self.wide else self._products[1]

    @property
    def column_squares(self) -> Array:
        return self._products[1] if self.wide else np.diag(self.gram)

    @cached_property
    def eigenvalues(self) -> Array:
        """Those of the sample covariance that stand above rounding error, descending."""
        values = linalg.eigh(self.gram, eigvals_only=True, driver="evd", check_finite=False)[::-1]
        return values[: min(numerical_rank(values, self.tall.shape[0]), self.n, self.p)] / self.n

    def components(self, count: int) -> Array:
        """The leading eigenvectors of the sample covariance, as rows."""
        if not count:
            return np.empty((0, len(self.mean)))
        values, vectors = top_eigenpairs(self.gram, count)
        if not self.wide:
            return np.ascontiguousarray(vectors.T)
        components = self._transpose_times(vectors / np.sqrt(values)).T
        # The sign goes by the loadings, as it does for a tall table.
        components *= np.sign(components.max(axis=1) + components.min(axis=1) + 1e-300)[:, None]
        return components

    def leverages(self, ridge: float) -> tuple[Array, Array]:
        """The leverage of each row, and of each column, in a ridge regression on the others."""
        identity = np.eye(len(self.gram))
        factor = linalg.cholesky(self.gram + self.n * ridge * identity, lower=True)
        whitener = linalg.solve_triangular(factor, identity, lower=True, overwrite_b=True)
        short = 1 - self.n * ridge * np.einsum("ij,ij->j", whitener, whitener)
        long = np.concatenate(self.reduce(partial(_whitened_squares, whitener)))
        return (short, long) if self.wide else (long, short)

    @cached_property
    def standardized(self) -> "ScaledTable":
        """The table with the same total variance, shared equally by the columns that vary."""
        squares = np.where(self.varying, self.column_squares, 1)
        return self.rescaled(np.sqrt(self.column_squares.sum() / self.p / squares))

    def rescaled(self, factors: Array) -> "ScaledTable":
        """The table with its columns multiplied. If it is tall, that takes no pass over it."""
        gram = None if self.wide else self.gram * factors * factors[:, None]
        return replace(self, column_weights=self.column_weights * factors, _known_gram=gram)

    def reweighted(self, column_weights: Array, row_weights: Array) -> "ScaledTable":
        """The table with other weights, centered on the mean that those row weights call for."""
        shares = row_weights**2 / np.sum(row_weights**2)
        shift = self._transpose_times((shares / self.row_weights)[:, None])[:, 0]
        mean = self.mean + shift / np.where(self.varying, self.column_weights, 1)
        return ScaledTable(self.tall, self.wide, mean, column_weights, row_weights)

    def column_sums(self, cells: Callable[[Array], Array]) -> Array:
        """Apply `cells` to every cell of the table, and sum each column."""
        if self.wide:
            return np.concatenate(self.reduce(lambda block: [cells(block).sum(axis=1)]))
        return self.reduce(lambda block: cells(block).sum(axis=0))

    def reduce(
        self, summarize: Callable[..., Any], *aligned: Array, merge: Any = operator.add
    ) -> Any:
        """Merge `summarize(block, *aligned_blocks)` over the blocks of the longer side."""
        rows = np.column_stack([np.zeros(len(self.row_weights)), self.row_weights])
        columns = np.column_stack([self.mean, self.column_weights])
        long, short = (columns, rows) if self.wide else (rows, columns)
        scaled = partial(_on_scaled_block, summarize, np.ascontiguousarray(short.T))
        return reduce_rows(scaled, merge, self.tall, long, *aligned)

    @cached_property
    def _products(self) -> tuple[Array, Array]:
        gram, squares = self.reduce(
            lambda block: (block.T @ block, [np.einsum("ij,ij->i", block, block)]),
            merge=lambda first, second: tuple(map(operator.add, first, second)),
        )
        return gram, np.concatenate(squares)

    def _transpose_times(self, over_rows: Array) -> Array:
        if self.wide:
            return np.concatenate(self.reduce(lambda block: [block @ over_rows]))
        return self.reduce(lambda block, part: block.T @ part, over_rows)


def _on_scaled_block(
    summarize: Callable[..., Any], short: Array, block: Matrix, long: Array, *aligned: Array
) -> Any:
    """`short` and `long` hold each side's offsets and weights. Only one side has offsets."""
    scaled = dense(block) - (short[0] if short[0].any() else long[:, :1])
    for weights in (short[1], long[:, 1:]):
        if (weights != 1).any():
            scaled *= weights
    return summarize(scaled, *aligned)


def _moments_of_rows(block: Matrix) -> list[Array]:
    moments = Moments.of(block.T, diagonal=True)
    return [np.array([moments.mean, moments.variance])]


def _whitened_squares(whitener: Array, block: Array) -> list[Array]:
    whitened = linalg.blas.dtrmm(1.0, whitener, block.T, lower=True)
    return [np.einsum("ij,ij->j", whitened, whitened)]
