"""The final fit with one kernel: exact, or on landmark rows when there are many."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from rmtlearn._core.data.blocks import map_rows, take_rows
from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.data.targets import sample_groups
from rmtlearn._core.linalg.nystrom import Nystrom, gaussian_kernel
from rmtlearn._core.prepare.rows import squared_norms
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.ridge.streamed import StreamedRidge, joint_moments
from rmtlearn._core.ridge.system import RidgeSystem
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.svm._views import View

# Single precision halves time and memory. It is used where that matters, and where n / alpha,
# a bound on the condition number, is low enough that the factorization cannot fail.
_MIN_ROWS_FOR_SINGLE, _MAX_SINGLE_CONDITION = 500, 2e6
# Distances are differences of squared lengths, so far-off rows cost the kernel digits.
_MAX_SINGLE_EXPONENT = 10
# Enough to know an error rate to within a point.
_ROWS_ASSESSED = 8000
# All rows may favor another ridge than the sample that chose the kernel; trying these is free.
_RIDGE_FACTORS = np.logspace(-2, 1, 7)


@dataclass(frozen=True)
class Machine:
    """Scores k(x, support)·dual_coef + intercept; the support is the kernel's landmarks."""

    view: View
    kernel: Nystrom
    alpha: float
    dual_coef: Array
    intercept: Array

    def scores(self, block: Matrix) -> Array:
        return _columns(self.view, self.kernel, block) @ self.dual_coef + self.intercept


@dataclass(frozen=True)
class LeftOut:
    """Some rows of X, their groups, and their residuals when left out in any given groups."""

    rows: Array
    targets: Array
    groups: Array | None
    residuals: Callable[[Array | None], Array]

    def predictions(self, groups: Array | None) -> Array:
        return self.targets - self.residuals(groups)


def fit_exactly(
    X: Matrix,
    targets: Array,
    groups: Array | None,
    view: View,
    gamma: float,
    alpha: float,
    *,
    may_round: bool,
) -> tuple[Machine, LeftOut]:
    """One Cholesky factorization of the n × n kernel; `may_round` allows single precision."""
    n = len(targets)
    progress(f"Fitting on all {n:,} rows")
    single = may_round and _MIN_ROWS_FOR_SINGLE < n < _MAX_SINGLE_CONDITION * alpha
    rows = view.embed(X, np.float32 if single else np.float64, seen=True)
    if single and gamma * squared_norms(rows).mean() > _MAX_SINGLE_EXPONENT:
        rows = view.embed(X, np.float64, seen=True)
    require_memory(rows.dtype.itemsize * n**2, f"The kernel of {n:,} rows", "Set n_landmarks.")
    kernel = gaussian_kernel(rows, None, gamma, view.distances)
    column_means = kernel.mean(axis=0, dtype=float)
    try:
        system = RidgeSystem.of(kernel, alpha, overwrite=True)
    except np.linalg.LinAlgError:
        raise ValueError(f"alpha={alpha:g} is lost in the kernel's rounding; raise it.") from None
    mean = targets.mean(axis=0)
    spread = np.abs(targets - mean).max() or 1.0
    standard = (targets - mean) / spread
    dual_coef = spread * system.solve(standard)[0]
    # The optimum has both of these properties; imposing them cancels most of the rounding error.
    dual_coef -= dual_coef.mean(axis=0)
    intercept = mean - column_means @ dual_coef
    machine = Machine(view, Nystrom(rows, gamma, view.distances), alpha, dual_coef, intercept)
    return machine, LeftOut(
        np.arange(n), targets, groups, lambda left: spread * system.loo_residuals(standard, left)
    )


def fit_on_landmarks(
    X: Matrix,
    targets: Array,
    groups: Array | None,
    view: View,
    gamma: float,
    alpha: float,
    *,
    landmarks: Matrix,
    retune: bool,
    rng: np.random.Generator,
) -> tuple[Machine, LeftOut]:
    """Nyström's method: one pass over X by blocks, and memory that does not grow with n."""
    (n, k), width = targets.shape, landmarks.shape[0]
    require_memory(8 * 8 * width**2, f"A fit on {width:,} landmarks", "Lower n_landmarks.")
    kernel = Nystrom(view.embed(landmarks, np.float64, seen=True), gamma, view.distances)
    columns = partial(_columns, view, kernel)
    progress(f"Comparing all {n:,} rows with {width:,} landmarks")
    moments = joint_moments(columns, X, targets, width=width)
    progress("Solving for the landmarks' coefficients")
    ridge = StreamedRidge.of(moments, k, kernel.penalty())
    if retune:
        alpha *= float(_RIDGE_FACTORS[ridge.generalized_errors(alpha * _RIDGE_FACTORS).argmin()])
    progress("Predicting rows left out")
    rows, groups = sample_groups(n, groups, _ROWS_ASSESSED, rng)
    features = map_rows(columns, take_rows(X, rows), width=width)
    residuals = partial(ridge.loo_residuals, features, targets[rows], alpha)
    left_out = LeftOut(rows, targets[rows], groups, residuals)
    return Machine(view, kernel, alpha, *ridge.solve(alpha)), left_out


def _columns(view: View, kernel: Nystrom, block: Matrix) -> Array:
    return kernel.columns(view.embed(block, np.float64))
