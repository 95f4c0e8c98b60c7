"""Choose a kernel's ridge by exact leave-one-out along its path."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from rmtlearn._core.assess.calibration import cross_entropies, without_mean_shift
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.ridge.path import RidgePath
from rmtlearn._core.typing import Array

# Up to this many rows, a kernel costs little in any precision.
FEW_ROWS = 200
# In units of the centered kernel's mean eigenvalue, descending. Single precision is twice as fast,
# and can resolve the first of the two lists.
_SINGLE_RIDGES, _DOUBLE_RIDGES = 10 ** np.arange(2, -3.6, -0.5), 10 ** np.arange(2, -7.1, -0.5)
_MIN_SINGLE_EIGENVALUE = 0.01
# Of two ridges whose losses differ by less than this, the larger is safer.
_TIE = 1e-3
# Embedded rows have distances of order 1; below this, two of them differ only by rounding.
_SAME_ROW = 1e-12


@dataclass(frozen=True)
class Scan:
    """One kernel along its ridges, and the left-out `predictions` at the best one.

    A loss is the share of the variance left unexplained, or with `by_entropy`, of the entropy.
    `unexplained` is the least share of the variance, whichever loss chose.
    """

    path: RidgePath
    alphas: Array
    losses: Array
    choice: int
    predictions: Array
    unexplained: float

    @classmethod
    def of(
        cls,
        kernel: Callable[[DTypeLike], Array],
        data: FitData,
        alpha: float | None = None,
        *,
        by_entropy: bool = False,
    ) -> "Scan":
        """`kernel(dtype)` builds the matrix, which need not be centered. A given `alpha` is kept.

        Single precision is tried first where that saves time.
        """
        if alpha is None and data.weights is None and len(data) > FEW_ROWS:
            quick = cls.along(RidgePath.of_kernel(kernel(np.float32)), data, alpha, by_entropy)
            if quick.suits_single_precision and quick.choice < len(quick.alphas) - 1:
                return quick
        return cls.along(
            RidgePath.of_kernel(kernel(np.float64), data.weights), data, alpha, by_entropy
        )

    @property
    def loss(self) -> float:
        return float(self.losses[self.choice])

    @property
    def alpha(self) -> float:
        return float(self.alphas[self.choice])

    @property
    def suits_single_precision(self) -> bool:
        """Whether rounding the kernel to 7 digits would leave its predictions about 4."""
        return self.path.eigenvalues[-1] + self.alpha > _MIN_SINGLE_EIGENVALUE

    @classmethod
    def along(cls, path: RidgePath, data: FitData, alpha: float | None, by_entropy: bool) -> "Scan":
        """The same from a path, in its precision."""
        targets, weights = data.targets, data.row_weights
        ridges = _SINGLE_RIDGES if path.vectors.dtype == np.float32 else _DOUBLE_RIDGES
        alphas = (path.trace / len(data) or 1.0) * ridges if alpha is None else np.array([alpha])
        centered = targets - np.average(targets, axis=0, weights=weights)
        spread = np.sqrt(weights @ np.vecdot(centered, centered)) or 1.0
        residuals = path.loo_residuals(centered / spread, alphas, data.groups)
        losses = squared = np.vecdot(residuals, residuals) @ weights
        predictions = targets - spread * residuals
        if by_entropy:
            scores = without_mean_shift(predictions, targets, data.groups, data.weights)
            losses = cross_entropies(scores, targets, weights)
        choice = int(np.argmax(losses <= losses.min() * (1 + _TIE)))
        return cls(path, alphas, losses, choice, predictions[choice].copy(), float(squared.min()))


def typical_distance(distances: Array) -> float:
    """The median over pairs of distinct rows."""
    apart = distances[distances > _SAME_ROW]
    return float(np.partition(apart, len(apart) // 2)[len(apart) // 2]) if len(apart) else 1.0
