"""Nonlinear shrinkage of a weighted scatter matrix, by exact leave-one-out.

The eigenvectors of S = Σ wᵢ yᵢ yᵢᴴ are kept. Each eigenvalue is replaced by the variance that a new
row would have along its eigenvector. To find it, leave out each row in turn, project that row on
the eigenvectors of the others' scatter, and average the squares over windows of nearby eigenvalues.

No second decomposition is needed. A window is a rational function of the eigenvalue, so its sums
are values of the resolvent (S − z)⁻¹, which Sherman and Morrison's formula gives without any row.
Nothing is assumed of the distribution or of p/n. Rows that depend on their neighbors are left out
in runs instead, by `shrink_by_runs`.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from rmtlearn._core.linalg.eigen import numerical_rank, top_eigenpairs
from rmtlearn._core.typing import Array

# A window's width is this over ∛n, which balances its blur against its noise.
_WIDTH = 0.8
# Window centers are this many widths apart, so that each eigenvalue counts in one or two.
_SPACING = 1.5
# The steps around an eigenvalue that get a window: leaving out a large row lowers it.
_REACH = (-1, 0, 1, 2)
# No variance is much below that of the weakest direction, so this share of it is detail enough.
_FINEST = 0.5
# When p ≈ n the smallest eigenvalues are erratic, so the lowest window pools this many times √rank.
_POOLED = 3
# A variance below this share of the smallest eigenvalue is nil: it is only a window's far tail.
_NEGLIGIBLE = 1e-3
# A direction in which no row varies gets at most this share of the mean variance.
_UNSEEN_SHARE = 0.01
# A leverage this near to 1 is 1 but for rounding: the other rows do not span that row.
_FULL_LEVERAGE = 1e-9


@dataclass(frozen=True)
class Shrunk:
    """The variance along each eigenvector, and along any direction outside their span.

    `singular` says that there are such directions and that no left-out row entered them, so that
    `rest` is a convention and not an estimate.
    """

    variances: Array
    rest: float
    singular: bool = False

    @classmethod
    def as_they_are(cls, variances: Array, n_features: int) -> "Shrunk":
        """Keep descending variances, and give any direction that they miss a small one."""
        if len(variances) == n_features:
            return cls(variances, variances[-1])
        return cls(
            variances, min(variances[-1], _UNSEEN_SHARE * variances.sum() / n_features), True
        )


@dataclass(frozen=True)
class Windows:
    """Smooth windows that cover a spectrum, evenly wide in log(eigenvalue + offset).

    At a distance u on that scale, a window weighs 1/((cosh u − cos θ)(cosh u − cos 2θ)), where θ is
    its width. That falls as e^(−2u), so that large eigenvalues do not leak into small ones.
    """

    eigenvalues: Array
    n_samples: int
    n_features: int
    n_effective: float
    offset: float
    poles: Array

    @classmethod
    def over(
        cls, eigenvalues: Array, n_samples: int, n_features: int, n_effective: float | None = None
    ) -> "Windows":
        """Cover the positive `eigenvalues`, descending, and 0 if there are fewer than features.

        `n_effective` is what the rows are worth, if some were asked to count more than others.
        """
        n_effective = n_effective or n_samples
        offset, width = _offset(eigenvalues, n_samples, n_features), _WIDTH / np.cbrt(n_effective)
        shifted = np.append(eigenvalues, 0)[:n_features] + offset
        occupied = np.round(np.log(shifted[0] / shifted) / (_SPACING * width))
        steps = np.unique(np.add.outer(occupied, _REACH))
        poles = shifted[0] * np.exp(width * np.add.outer([1j, 2j], -_SPACING * steps)).ravel()
        return cls(eigenvalues, n_samples, n_features, n_effective, offset, poles)

    def held_out_sums(self, leverages: Array, weights: Array) -> Array:
        """Sum over some rows what `shrink` needs of them. Sums of separate rows add up.

        `leverages[i, j]` is wᵢ/(1 − wᵢ) · |vⱼᴴyᵢ|²/λⱼ for rows centered on their weighted mean.
        The `weights` of all rows sum to 1.
        """
        points = self.poles - self.offset
        resolvent = 1 / (self.eigenvalues[:, None] - points)
        slack = 1 - leverages.sum(axis=1, keepdims=True)
        slack[slack < _FULL_LEVERAGE] = 0
        # Sherman and Morrison's denominator, written so that nothing cancels near z = 0.
        gain = 1 / (slack - points * _real_times_complex(leverages, resolvent))
        slope = _real_times_complex(leverages, self.eigenvalues[:, None] * resolvent**2)
        return np.array([gain.sum(axis=0), weights @ (gain * slope)])

    def shrink(self, held_out_sums: Array) -> Shrunk:
        """Read each eigenvalue's variance off the curve through the windows; keep the trace."""
        eigenvalues, n_null = self.eigenvalues, self.n_features - len(self.eigenvalues)
        positions, variances, counts = self._averages(held_out_sums)
        order = np.argsort(positions)
        rising = isotonic_regression(variances[order], weights=counts[order]).x
        curve = np.interp(np.append(eigenvalues, 0), positions[order], rising)
        nil = _NEGLIGIBLE * eigenvalues[-1]
        curve = np.maximum(curve, nil)
        singular = curve[-1] == nil
        curve *= self._growth * eigenvalues.sum() / (curve[:-1].sum() + n_null * curve[-1])
        if n_null and not singular:
            return Shrunk(curve[:-1], curve[-1])
        return Shrunk.as_they_are(curve[:-1], self.n_features)

    @property
    def _growth(self) -> float:
        """From the scatter of n − 1 rows to that of n, and from S to an unbiased estimate."""
        return self.n_effective / (self.n_effective - 1)

    def _averages(self, held_out_sums: Array) -> tuple[Array, Array, Array]:
        """Each window's mean eigenvalue and mean held-out variance, and how much it holds."""
        gain, trace_change = held_out_sums
        points = self.poles - self.offset
        n_null = self.n_features - len(self.eigenvalues)
        trace = np.sum(1 / (self.eigenvalues[:, None] - points), axis=0) - n_null / points
        counted = self.n_features + self.poles * (trace + trace_change)
        terms = np.array([counted, self.poles * counted, self.poles * (gain - self.n_samples)])
        narrow, wide = np.split(terms.imag / np.sin(np.angle(self.poles)), 2, axis=1)
        sums = narrow - wide
        counts, shifted, variances = sums[:, sums[0] > _NEGLIGIBLE]
        return (shifted / counts - self.offset) * self._growth, variances / counts, counts


def shrink(
    eigenvalues: Array,
    leverages: Array,
    weights: Array,
    n_features: int,
    n_effective: float | None = None,
) -> Shrunk:
    """Shrink a spectrum whose rows are all at hand; see `Windows.held_out_sums`."""
    windows = Windows.over(eigenvalues, len(weights), n_features, n_effective)
    return windows.shrink(windows.held_out_sums(leverages, weights))


def shrink_by_runs(
    eigenvalues: Array, runs: Iterable[tuple[Array, Array]], n_features: int, *, centered: bool
) -> Shrunk:
    """Shrink a spectrum by leaving out runs of rows, which takes a decomposition for each.

    For each run come the `score_moments` of its rows, then those of the rows left out with it. The
    k-th eigenvalue becomes the variance of held-out rows along the others' k-th eigenvector.
    """
    held_out, rank = np.zeros(len(eigenvalues)), len(eigenvalues)
    for held, hidden in runs:
        others = np.diag(np.append(1, eigenvalues)) - hidden
        mean = others[0, 1:] / others[0, 0] * centered
        values, vectors = top_eigenpairs(others[1:, 1:] - np.outer(others[1:, 0], mean))
        rank = min(rank, numerical_rank(np.append(eigenvalues[0], values), len(values)) - 1)
        directions = np.vstack([-mean @ vectors, vectors])
        held_out += np.vecdot(directions.T, (held @ directions).T).real
    # Directions that some set of others does not span are all alike.
    n_unseen = n_features - rank if rank < len(eigenvalues) else 0
    sizes = np.append(np.ones(rank), [n_unseen] if n_unseen else [])
    sums = np.add.reduceat(held_out, np.arange(len(sizes)))
    falling = isotonic_regression(sums / sizes, weights=sizes, increasing=False).x
    curve = np.maximum(falling, _NEGLIGIBLE * eigenvalues[-1])
    if not n_unseen:
        return Shrunk.as_they_are(curve, n_features)
    return Shrunk(np.pad(curve, (0, len(eigenvalues) - len(curve)), "edge"), curve[-1])


def score_moments(scores: Array, weights: Array) -> Array:
    """Σ wᵢ aᵢᴴaᵢ for aᵢ = (1, the scores of row i on the eigenvectors). Those of runs add up."""
    rows = np.column_stack([np.ones(len(scores)), scores]) * np.sqrt(weights)[:, None]
    return rows.conj().T @ rows


def _offset(eigenvalues: Array, n_samples: int, n_features: int) -> float:
    """The size below which eigenvalues are not worth telling apart."""
    rank = len(eigenvalues)
    n_zeros = n_samples - 1 + n_features - 2 * rank  # in both Gram matrices together
    pooled = min(int(_POOLED * np.sqrt(rank)) - n_zeros, rank)
    offset = eigenvalues[-pooled] if pooled > 0 else _NEGLIGIBLE * eigenvalues[-1]
    if rank < min(n_samples - 1, n_features):
        return offset
    # The variance along the weakest directions, as Marchenko and Pastur's equation has it at z = 0.
    weakest = rank * n_samples / (max(n_zeros, 1) * np.sum(1 / eigenvalues))
    return max(offset, _FINEST * weakest)


def _real_times_complex(real: Array, matrix: Array) -> Array:
    """Multiply without making `real` complex, which would double the work."""
    return (real @ matrix.view(float)).view(complex)
