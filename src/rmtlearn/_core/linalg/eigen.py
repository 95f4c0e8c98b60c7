"""Eigenpairs of a data matrix, through the smaller of its two Gram matrices."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from rmtlearn._core.typing import Array

# Past this share of the eigenvectors, divide and conquer finds all of them in less time.
_PARTIAL_SOLVE_SHARE = 0.2


def top_eigenpairs(symmetric: Array, count: int | None = None) -> tuple[Array, Array]:
    """Return the `count` largest eigenvalues of a Hermitian matrix, descending, and their vectors.

    Each vector's largest entry is positive, so that results do not depend on the LAPACK build.
    """
    size = len(symmetric)
    count = size if count is None else min(count, size)
    is_partial = 0 < count < _PARTIAL_SOLVE_SHARE * size
    if is_partial:
        wanted = (size - count, size - 1)
        values, vectors = linalg.eigh(symmetric, subset_by_index=wanted, check_finite=False)
    # Bisection returns too few eigenvalues when the range starts inside a run of equal ones.
    if not is_partial or len(values) < count:
        values, vectors = linalg.eigh(symmetric, driver="evd", check_finite=False)
    values, vectors = values[::-1][:count], vectors[:, ::-1][:, :count]
    largest = vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])]
    return values, vectors * np.sign(largest).conj()


def numerical_rank(eigenvalues: Array, longest_side: int) -> int:
    """Count the descending eigenvalues of a Gram matrix that stand above its rounding error."""
    # Rounding errors add like a random walk; the worst-case bound would cost float32 real signal.
    tolerance = 4 * np.sqrt(longest_side) * np.finfo(eigenvalues.dtype).eps
    return int(np.sum(eigenvalues > tolerance * eigenvalues.max(initial=0)))


@dataclass(frozen=True)
class PrincipalAxes:
    """The thin decomposition data = left · diag(√eigenvalues) · rightᴴ, without its null part.

    `eigenvalues` are those of dataᴴ·data, descending and not divided by n. The side that was not
    decomposed costs one product, on first use.
    """

    data: Array
    eigenvalues: Array
    _vectors: Array

    @classmethod
    def of(cls, data: Array, count: int | None = None) -> "PrincipalAxes":
        """Decompose `data` as it is, in its own precision; keep at most `count` axes."""
        adjoint = data.conj().T
        gram = data @ adjoint if data.shape[0] <= data.shape[1] else adjoint @ data
        values, vectors = top_eigenpairs(gram, count)
        rank = numerical_rank(values, max(data.shape))
        return cls(data, values[:rank], vectors[:, :rank])

    @cached_property
    def left(self) -> Array:
        """Unit eigenvectors over the rows, (n, rank)."""
        if self._is_wide:
            return self._vectors
        return self.data @ (self._vectors / np.sqrt(self.eigenvalues))

    @cached_property
    def right(self) -> Array:
        """Unit eigenvectors over the columns, (p, rank)."""
        if not self._is_wide:
            return self._vectors
        return self.data.conj().T @ (self._vectors / np.sqrt(self.eigenvalues))

    @property
    def _is_wide(self) -> bool:
        return self.data.shape[0] <= self.data.shape[1]
