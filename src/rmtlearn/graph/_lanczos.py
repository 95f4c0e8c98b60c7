"""The eigenpairs at both ends of a large sparse spectrum, from one Lanczos run.

ARPACK must be told how many eigenpairs to find, and is slow to resolve those at the edge of the
noise. Here the number is the unknown, and only those beyond the edge need to converge.
"""

import numpy as np
from scipy import linalg, sparse

from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.typing import Array

# Up to this size, a full decomposition is as quick.
MAX_DENSE_NODES = 300
# An eigenvalue that is barely outside the noise takes this many times log(n) steps to surface.
_STEPS_TO_SURFACE = 8
# Beside outliers that are all this far out, one that half those steps miss would add little.
_CLEAR = 1.05
_STEPS_PER_EIGENPAIR = 8
# The basis is most of the memory that a large graph takes.
_BASIS_BYTES = 600e6
_CHECK_EVERY = 10
# Eigenvalues within the edge that are kept, to show where the noise ends.
_WITHIN_EDGE = 8
# Eigenvectors only start the search for groups, so a rough one will do.
_RESIDUAL = 3e-3
# Rounding errors of 1e-7 may grow by this much before the basis is made orthogonal again.
_MAX_DRIFT = 1e4
# A remainder this short, beside the norm of the matrix, is rounding error.
_BREAKDOWN = 1e-5


def extreme_eigenpairs(
    matrix: sparse.csr_array, edge: float, count: int, n_groups: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return some eigenvalues from each end of the spectrum, descending, and their vectors.

    They are those beyond ±`edge`, up to `count` of them, and a few more, with enough from each
    end for `n_groups` groups. Those within the edge are rough, and err towards 0.
    """
    if matrix.shape[0] <= max(MAX_DENSE_NODES, 2 * count):
        values, vectors = linalg.eigh(matrix.toarray(), driver="evd", check_finite=False)
        kept = _ends(values, edge, count, n_groups)
        return values[kept].astype(float), vectors[:, kept]
    n = matrix.shape[0]
    fewest = max(int(_STEPS_TO_SURFACE * np.log(n)), 2 * count)
    most = min(fewest + _STEPS_PER_EIGENPAIR * count, int(_BASIS_BYTES / (4 * n)))
    run = _Lanczos(matrix, min(max(most, fewest), n - 1), rng)
    n_outside = None
    while True:
        progress(f"Searching the spectrum: step {run.steps}")
        run.advance(_CHECK_EVERY)
        values, mixtures, residuals = run.ritz_pairs()
        leading = np.argsort(-np.abs(values))[:count]
        outside = leading[np.abs(values[leading]) > edge]
        settled = len(outside) == n_outside and (residuals[outside] < _RESIDUAL * edge).all()
        # With this many on the positive side, groups are built without the eigenvectors.
        crowded = np.sum(values[outside] > 0) == count
        clear = len(outside) > 1 and np.abs(values[outside]).min() > _CLEAR * edge
        needed = fewest / 2 if settled and clear and len(outside) < count else fewest
        if run.is_full or ((settled or crowded) and run.steps >= needed):
            kept = _ends(values, edge, count, n_groups)
            return values[kept], run.combine(mixtures[:, kept])
        n_outside = len(outside)


def _ends(ascending: Array, edge: float, count: int, n_groups: int) -> Array:
    """The places of the values to return, from the largest down."""
    n_outside = np.count_nonzero(np.abs(ascending) > edge)
    n_kept = count if n_outside >= count else n_outside + _WITHIN_EDGE
    kept = np.zeros(len(ascending), bool)
    kept[np.argsort(-np.abs(ascending))[:n_kept]] = True
    kept[-n_groups:] = True
    kept[: n_groups - 1] = True  # the top end also holds the eigenvalue that every graph has
    return np.flatnonzero(kept)[::-1]


class _Lanczos:
    """A growing orthonormal basis, in single precision, in which the matrix is tridiagonal."""

    def __init__(self, matrix: sparse.csr_array, max_steps: int, rng: np.random.Generator) -> None:
        self.matrix, self.rng = matrix, rng
        self.basis = np.zeros((max_steps + 1, matrix.shape[0]), np.float32)
        self.diagonal: list[float] = []
        self.off_diagonal = [0.0]
        self.norm, self.drift = 0.0, 1.0
        self._restart()

    @property
    def steps(self) -> int:
        return len(self.diagonal)

    @property
    def is_full(self) -> bool:
        return self.steps == len(self.basis) - 1

    def advance(self, n_steps: int) -> None:
        for _ in range(n_steps):
            if not self.is_full:
                self._step()

    def ritz_pairs(self) -> tuple[Array, Array, Array]:
        """Approximate eigenvalues, ascending, their vectors in the basis, and their residuals."""
        values, mixtures = linalg.eigh_tridiagonal(self.diagonal, self.off_diagonal[1:-1])
        return values, mixtures, np.abs(self.off_diagonal[-1] * mixtures[-1])

    def combine(self, mixtures: Array) -> Array:
        return (mixtures.T.astype(np.float32) @ self.basis[: self.steps]).T

    def _step(self) -> None:
        current, before = self.basis[self.steps], self.off_diagonal[-1]
        remainder = self.matrix @ current
        if before:
            remainder -= before * self.basis[self.steps - 1]
        along = float(current @ remainder)
        remainder -= along * current
        length = float(np.linalg.norm(remainder))
        self.norm = max(self.norm, before + abs(along) + length)
        self.drift *= 1 + (self.norm + abs(along)) / max(length, _BREAKDOWN * self.norm)
        if self.drift > _MAX_DRIFT:
            # The recurrence carries errors in two vectors, so both are cleaned.
            self._orthogonalize(current, self.steps)
            self._orthogonalize(remainder, self.steps + 1)
            length, self.drift = float(np.linalg.norm(remainder)), 1.0
        self.diagonal.append(along)
        if length > _BREAKDOWN * self.norm:
            self.off_diagonal.append(length)
            np.divide(remainder, length, out=self.basis[self.steps])
        else:
            self.off_diagonal.append(0.0)
            self._restart()

    def _restart(self) -> None:
        """Go on in a new random direction, which is how repeated eigenvalues are found."""
        fresh = self.rng.standard_normal(self.basis.shape[1], dtype=np.float32)
        self._orthogonalize(fresh, self.steps)
        self.basis[self.steps] = fresh / np.linalg.norm(fresh)

    def _orthogonalize(self, vector: Array, n_rows: int) -> None:
        basis = self.basis[:n_rows]
        for _ in range(2):
            overlaps = basis @ vector
            vector -= overlaps @ basis
            if overlaps @ overlaps < 1e-4 * (vector @ vector):  # else cancellation calls for two
                return
