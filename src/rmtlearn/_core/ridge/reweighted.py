"""Ridge with new weights at every call, as Newton's method needs, on whichever side is smaller.

Each space minimizes Σ weightᵢ·(targetᵢ − scoreᵢ)² + alpha·‖β‖² for targets (n, k), and predicts
the `assessed` rows as if each, or its group, had been left out. `groups` describes those rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

from rmtlearn._core.data.blocks import row_slices
from rmtlearn._core.ridge.design import Design
from rmtlearn._core.ridge.leave_out import leave_out
from rmtlearn._core.ridge.system import RidgeSystem, factorize, whitened
from rmtlearn._core.sizes import ENOUGH_ROWS
from rmtlearn._core.typing import Array

# The smallest weight. Rows at it are skipped, which makes the squared hinge cheap.
NO_WEIGHT = 1e-7
# The largest matrices that are factorized. The second is rebuilt from the rows at every step.
_MAX_KERNEL_ROWS, _MAX_FACTORIZED_FEATURES = 6000, 3000
# Features are kept in memory up to this many cells.
_MAX_KEPT_CELLS = 2**23
_CG_TOLERANCE, _CG_STEPS = 1e-5, 1000


@dataclass(frozen=True)
class Fit:
    """Coefficients in the terms of a space, intercepts, and the scores of all rows; k columns."""

    coefficients: Array
    intercepts: Array
    scores: Array

    @classmethod
    def joined(cls, fits: list["Fit"]) -> "Fit":
        return cls(*map(np.hstack, zip(*(fit._parts for fit in fits), strict=True)))

    def column(self, index: int) -> "Fit":
        return Fit(*(part[..., index : index + 1] for part in self._parts))

    def halfway_to(self, other: "Fit") -> "Fit":
        return Fit(*((a + b) / 2 for a, b in zip(self._parts, other._parts, strict=True)))

    @property
    def _parts(self) -> tuple[Array, Array, Array]:
        return self.coefficients, self.intercepts, self.scores


class KernelSpace:
    """β = featuresᵀ·coefficients, through the n × n Gram matrix."""

    def __init__(self, design: Design) -> None:
        self.design, self.n_assessed = design, design.X.shape[0]
        self._kernel = design.gram()
        # The free intercept absorbs a constant, which lifts the null vector that centering made.
        self._kernel += 1 / len(self._kernel)

    def solve(self, weights: Array, targets: Array, alpha: float) -> Fit:
        rows = _weighty(weights)
        band = self._kernel[rows]
        sides = np.column_stack([targets[rows], np.ones(len(rows))])
        solved = _solve(factorize(band.take(rows, axis=1), alpha / weights[rows]), sides)
        intercepts = solved[:, :-1].sum(axis=0) / solved[:, -1].sum()
        dual = np.zeros(targets.shape)
        dual[rows] = solved[:, :-1] - solved[:, -1:] * intercepts
        return Fit(dual, intercepts, band.T @ dual[rows].astype(band.dtype) + intercepts)

    def left_out(
        self, weights: Array, targets: Array, alpha: float, assessed: Array, groups: Array | None
    ) -> Array:
        # A row of no weight changes nothing by leaving, but the rest of its group does.
        rows = _weighty(weights) if groups is None else assessed
        if len(rows) == len(targets):
            system = RidgeSystem.of(self._kernel, alpha / weights)
            return targets - system.loo_residuals(targets, groups)
        band = self._kernel[rows]
        system = RidgeSystem.of(band.take(rows, axis=1), alpha / weights[rows], overwrite=True)
        dual, intercepts = system.solve(targets[rows])
        predictions = band.T @ dual + intercepts
        predictions[rows] = targets[rows] - system.loo_residuals(targets[rows])
        return predictions

    def squared_length(self, fit: Fit) -> float:
        return float(np.vdot(fit.coefficients, fit.scores - fit.intercepts))

    def feature_weights(self, fit: Fit) -> Array:
        return self.design.transposed_times(fit.coefficients)


class _PrimalSpace:
    """β is the coefficients themselves."""

    def __init__(self, design: Design) -> None:
        self.design = design

    def squared_length(self, fit: Fit) -> float:
        return float(np.vdot(fit.coefficients, fit.coefficients))

    def feature_weights(self, fit: Fit) -> Array:
        return fit.coefficients

    def _ridges(self, alpha: float) -> Array:
        """The intercept comes last, and is free."""
        return np.append(np.full(len(self.design.mean), alpha), 0)


class FeatureSpace(_PrimalSpace):
    """Through the p × p scatter matrix, summed over blocks of rows."""

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        n_rows, n_features = design.X.shape
        self.n_assessed = min(n_rows, ENOUGH_ROWS)
        self._kept = design.rows(slice(None)) if n_rows * n_features <= _MAX_KEPT_CELLS else None

    def solve(self, weights: Array, targets: Array, alpha: float) -> Fit:
        solution = self._factor_and_solve(weights, targets, alpha)[1]
        slopes, intercepts = solution[:-1], solution[-1]
        if self._kept is None:
            return Fit(slopes, intercepts, self.design.times(slopes) + intercepts)
        return Fit(slopes, intercepts, self._kept @ slopes.astype(self._kept.dtype) + intercepts)

    def left_out(
        self, weights: Array, targets: Array, alpha: float, assessed: Array, groups: Array | None
    ) -> Array:
        factor, solution = self._factor_and_solve(weights, targets, alpha)
        features, roots = self._rows(assessed), np.sqrt(weights[assessed, None])
        predictions = (features @ solution.astype(features.dtype)).astype(float)
        moved = _weighty(weights[assessed]) if groups is None else slice(None)
        features, roots, own = features[moved], roots[moved], targets[assessed[moved]]
        features *= roots
        hat_factor = whitened(factor, features)
        residuals = leave_out(roots * (own - predictions[moved]), hat_factor, groups)
        predictions[moved] = own - residuals / roots
        return predictions

    def _factor_and_solve(
        self, weights: Array, targets: Array, alpha: float
    ) -> tuple[Array, Array]:
        rows, width = _weighty(weights), len(self.design.mean) + 1
        scatter: Array = np.zeros((width, width), self.design.dtype)
        sides = np.zeros((width, targets.shape[1]))
        for block in (rows[part] for part in row_slices(len(rows), width)):
            roots = np.sqrt(weights[block, None]).astype(scatter.dtype)
            features = self._rows(block)
            features *= roots
            scatter += features.T @ features
            sides += features.T @ (roots * targets[block]).astype(scatter.dtype)
        factor = factorize(scatter, self._ridges(alpha))
        return factor, _solve(factor, sides)

    def _rows(self, index: Array) -> Array:
        features = self.design.rows(index) if self._kept is None else self._kept[index]
        return np.column_stack([features, np.ones(len(index), features.dtype)])


class IterativeSpace(_PrimalSpace):
    """By conjugate gradients, when both sides are too large to factorize.

    There are no leverages then, so the assessed rows, a tenth, are left out all at once.
    """

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        self.n_assessed = min(design.X.shape[0] // 10, ENOUGH_ROWS)

    def solve(self, weights: Array, targets: Array, alpha: float) -> Fit:
        ridges, weighting = self._ridges(alpha), weights[:, None]

        def scores(solution: Array) -> Array:
            return self.design.times(solution[:-1]) + solution[-1]

        def pull(values: Array) -> Array:
            return np.vstack([self.design.transposed_times(values), values.sum(axis=0)])

        def curvature(vector: Array) -> Array:
            return pull(weighting * scores(vector[:, None]))[:, 0] + ridges * vector

        system = LinearOperator((len(ridges), len(ridges)), curvature, dtype=float)
        sides = pull(weighting * targets).T
        columns = [cg(system, side, rtol=_CG_TOLERANCE, maxiter=_CG_STEPS)[0] for side in sides]
        solution = np.column_stack(columns)
        return Fit(solution[:-1], solution[-1], scores(solution))

    def left_out(
        self, weights: Array, targets: Array, alpha: float, assessed: Array, groups: Array | None
    ) -> Array:
        # A few large groups may hold all the rows, so groups are left out in two turns.
        turns = np.zeros(len(assessed), int) if groups is None else groups % 2
        predictions = np.empty((len(assessed), targets.shape[1]))
        for turn in np.unique(turns):
            rows, others = assessed[turns == turn], weights.copy()
            others[rows] = 0
            predictions[turns == turn] = self.solve(others, targets, alpha).scores[rows]
        return predictions


Space = KernelSpace | FeatureSpace | IterativeSpace


def space_of(design: Design) -> Space:
    n_rows, n_features = design.X.shape
    if n_rows <= min(2 * n_features, _MAX_KERNEL_ROWS):
        return KernelSpace(design)
    return (FeatureSpace if n_features <= _MAX_FACTORIZED_FEATURES else IterativeSpace)(design)


def _weighty(weights: Array) -> Array:
    rows = np.flatnonzero(weights > NO_WEIGHT)
    return rows if len(rows) > 1 else np.arange(len(weights))


def _solve(factor: Array, sides: Array) -> Array:
    solved = linalg.cho_solve((factor, True), sides.astype(factor.dtype), check_finite=False)
    return solved.astype(float)
