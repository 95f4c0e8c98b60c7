"""Kernel ridge with one kernel and one ridge: exact, or on landmark rows when there are many."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from rmtlearn._core.data.blocks import is_lazy, map_rows
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.linalg.kernels import Kernel
from rmtlearn._core.prepare.maps import Chain, Project
from rmtlearn._core.prepare.rows import squared_norms
from rmtlearn._core.prepare.views import View
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.ridge.streamed import StreamedRidge, joint_moments
from rmtlearn._core.ridge.system import RidgeSystem
from rmtlearn._core.typing import Array, Matrix

# Near this many rows, the exact fit costs as much as one on the default number of landmarks.
_MAX_EXACT_ROWS, _DEFAULT_LANDMARKS = 8000, 2000
# Single precision halves time and memory. It is used where that matters, and where n / alpha,
# a bound on the condition number, is low enough that the factorization cannot fail.
_MIN_ROWS_FOR_SINGLE, _MAX_SINGLE_CONDITION = 500, 2e6
# Distances are differences of squared lengths, so far-off rows cost the kernel digits.
_MAX_SINGLE_EXPONENT = 10
# All rows may favor another ridge than the sample that chose the kernel; trying these is free.
_RIDGE_FACTORS = np.logspace(-2, 1, 7)


@dataclass(frozen=True)
class Machine:
    """A fit, and the `residuals` of some `rows` when left out in any given groups."""

    view: View
    kernel: Kernel
    alpha: float
    dual_coef: Array
    intercept: Array
    rows: Array
    residuals: Callable[[Array | None], Array]

    @property
    def model(self) -> Chain:
        """The map from rows to kernel(row, landmarks)·dual_coef + intercept."""
        return Chain.of(self.view.rows, self.kernel, Project(self.dual_coef, offset=self.intercept))


def count_landmarks(X: Matrix, n_landmarks: int | Literal["auto"]) -> int:
    """0 stands for the exact fit."""
    if n_landmarks != "auto":
        return n_landmarks
    return _DEFAULT_LANDMARKS if is_lazy(X) or X.shape[0] > _MAX_EXACT_ROWS else 0


def landmark_pool(data: FitData, n_landmarks: int, rng: np.random.Generator) -> Array:
    """The rows to bring into memory, to tune on and draw landmarks from; all for the exact fit."""
    return data.sample(max(_MAX_EXACT_ROWS, n_landmarks) if n_landmarks else len(data), rng)


def fit_exactly(
    data: FitData, view: View, gamma: float, alpha: float, *, may_round: bool
) -> Machine:
    """One Cholesky factorization of the n × n kernel; `may_round` allows single precision."""
    n, weights, rows = len(data), data.row_weights, view.of_seen(data.X)
    if (
        may_round
        and data.weights is None
        and _MIN_ROWS_FOR_SINGLE < n < _MAX_SINGLE_CONDITION * alpha
        and gamma * squared_norms(rows).mean() <= _MAX_SINGLE_EXPONENT
    ):
        rows = rows.astype(np.float32)
    require_memory(rows.dtype.itemsize * n**2, f"The kernel of {n:,} rows", "Set n_landmarks.")
    kernel = Kernel(rows, gamma, view.kind)
    gram = kernel.gram()
    column_means = gram.mean(axis=0, dtype=float) if data.weights is None else weights @ gram / n
    try:
        system = RidgeSystem.of(gram, alpha / weights, overwrite=True)
    except np.linalg.LinAlgError:
        raise ValueError(f"alpha={alpha:g} is lost in the kernel's rounding; raise it.") from None
    mean = np.average(data.targets, axis=0, weights=data.weights)
    spread = np.abs(data.targets - mean).max() or 1.0
    standard = (data.targets - mean) / spread
    dual_coef = spread * system.solve(standard)[0]
    # The optimum has both of these properties; imposing them cancels most of the rounding error.
    dual_coef -= dual_coef.mean(axis=0)
    intercept = mean - column_means @ dual_coef

    def residuals(groups: Array | None) -> Array:
        return spread * system.loo_residuals(standard, groups)

    return Machine(view, kernel, alpha, dual_coef, intercept, np.arange(n), residuals)


def fit_on_landmarks(
    data: FitData,
    view: View,
    gamma: float,
    alpha: float,
    landmarks: Matrix,
    rows: Array,
    *,
    retune: bool,
) -> Machine:
    """Nyström's method: one pass over X by blocks, and memory that does not grow with n.

    `rows`, in whole groups, are those whose left-out residuals will be wanted.
    """
    (n, k), width = data.targets.shape, landmarks.shape[0]
    require_memory(8 * 8 * width**2, f"A fit on {width:,} landmarks", "Lower n_landmarks.")
    kernel = Kernel(view.of_seen(landmarks), gamma, view.kind)
    columns = Chain.of(view.rows, kernel)
    progress(f"Comparing all {n:,} rows with {width:,} landmarks")
    moments = joint_moments(columns, data.X, data.targets, data.weights, width=width)
    progress("Solving for the landmarks' coefficients")
    ridge = StreamedRidge.of(moments, k, kernel.penalty())
    if retune:
        alpha *= float(_RIDGE_FACTORS[ridge.generalized_errors(alpha * _RIDGE_FACTORS).argmin()])
    progress("Predicting rows left out")
    some = data.take(rows)
    features = map_rows(columns, some.X, width=width)
    residuals = partial(ridge.loo_residuals, features, some.targets, alpha, weights=some.weights)
    return Machine(view, kernel, alpha, *ridge.solve(alpha), rows, residuals)
