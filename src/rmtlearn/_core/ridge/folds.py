"""Ridge regression on rows in time order, with a penalty for each feature, judged on folds."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import linalg

from rmtlearn._core.prepare.maps import Project
from rmtlearn._core.typing import Array

# Folds are runs of consecutive steps: neighboring rows overlap, so leave-one-out is optimistic.
_N_FOLDS = 5
# The folds with enough steps before them to be predicted from the past alone.
_N_FORWARD_FOLDS = 3
# The scan ends after this many penalties in a row at which nearly all outputs are clearly worse.
_PATIENCE, _CLEARLY_WORSE, _NEARLY_ALL = 2, 1.02, 0.95


@dataclass(frozen=True)
class Leverage:
    """How far a row lies from the training rows, in the directions that a readout relies on."""

    center: Array
    cholesky: Array

    def of(self, features: Array) -> Array:
        rows = _centered(features, self.center)
        whitened = linalg.solve_triangular(self.cholesky, rows.T, lower=True, check_finite=False)
        return np.einsum("ij,ij->j", whitened, whitened)


class RidgeFolds:
    """The normal equations of a regression, whole and with each fold left out.

    `earlier` yields (features, targets) of older steps, which train every fold and test none.
    """

    def __init__(
        self, features: Array, targets: Array, earlier: Iterable[tuple[Array, Array]] = ()
    ) -> None:
        self.center, self.targets = features.mean(axis=0), targets
        self.rows = _centered(features, self.center)
        self.folds = folds_of(len(targets))
        grams = [self.rows[fold].T @ self.rows[fold] for fold in self.folds]
        crosses = [self.rows[fold].T @ targets[fold] for fold in self.folds]
        self.gram, self.cross = np.sum(grams, axis=0), np.sum(crosses, axis=0)
        for old_features, old_targets in earlier:
            old_rows = _centered(old_features, self.center)
            self.gram += old_rows.T @ old_rows
            self.cross += old_rows.T @ old_targets
        self.fold_grams = [self.gram - gram for gram in grams]
        self.fold_crosses = [self.cross - cross for cross in crosses]

    def scan(self, penalties: Array) -> tuple[Array, Array]:
        """Try each row of `penalties` in turn, as the ridge on each feature.

        Return the best row for each output, and the out-of-fold residuals with it.
        """
        residuals = self._residuals(penalties[0])
        least, chosen, stale = mean_square(residuals), np.zeros(residuals.shape[1], int), 0
        for row in range(1, len(penalties)):
            try:
                trial = self._residuals(penalties[row])
            except linalg.LinAlgError:  # the ridge has sunk below the rounding error
                break
            errors = mean_square(trial)
            better = errors < least
            np.copyto(residuals, trial, where=better)
            least[better], chosen[better] = errors[better], row
            stale = stale + 1 if np.mean(errors >= _CLEARLY_WORSE * least) >= _NEARLY_ALL else 0
            if stale == _PATIENCE:
                break
        return chosen, residuals

    def readout(self, penalties: Array, chosen: Array) -> Project:
        """Fit on all steps, each output with its chosen row of `penalties`."""
        coefficients = _solve_each(self.gram, self.cross, penalties, chosen)
        return Project(coefficients[:-1], self.center, coefficients[-1])

    def forward_residuals(self, penalties: Array, chosen: Array) -> Array:
        """The residuals of the later folds, each predicted from the steps before it alone."""
        gram, cross, residuals = self.gram, self.cross, []
        for k in range(-1, -1 - _N_FORWARD_FOLDS, -1):
            gram = gram - (self.gram - self.fold_grams[k])
            cross = cross - (self.cross - self.fold_crosses[k])
            fold, coefficients = self.folds[k], _solve_each(gram, cross, penalties, chosen)
            residuals.append(self.targets[fold] - self.rows[fold] @ coefficients)
        return np.vstack(residuals[::-1])

    def leverage(self, penalty: Array) -> Leverage:
        return Leverage(self.center, _cholesky(self.gram, penalty))

    def _residuals(self, penalty: Array) -> Array:
        residuals = self.targets.copy()
        for fold, gram, cross in zip(self.folds, self.fold_grams, self.fold_crosses, strict=True):
            residuals[fold] -= self.rows[fold] @ _solve(gram, penalty, cross)
        return residuals


def mean_residuals(targets: Array) -> Array:
    """The out-of-fold residuals of always guessing the mean."""
    residuals, total = targets.copy(), targets.sum(axis=0)
    for fold in folds_of(len(targets)):
        residuals[fold] -= (total - targets[fold].sum(axis=0)) / (len(targets) - len(targets[fold]))
    return residuals


def forward_start(n_steps: int) -> int:
    """The first step that `RidgeFolds.forward_residuals` covers."""
    return folds_of(n_steps)[-_N_FORWARD_FOLDS].start


def folds_of(n_steps: int) -> list[slice]:
    return runs(n_steps, _N_FOLDS)


def runs(n_steps: int, count: int) -> list[slice]:
    """Cut the steps into `count` runs of about equal length."""
    return [slice(*ends) for ends in pairwise(np.arange(count + 1) * n_steps // count)]


def mean_square(values: Array) -> Array:
    """The mean square of each column."""
    return np.einsum("ij,ij->j", values, values) / len(values)


def _centered(features: Array, center: Array) -> Array:
    """The centered features, and a last column of ones."""
    rows = np.ones((len(features), len(center) + 1))
    np.subtract(features, center, out=rows[:, :-1])
    return rows


def _cholesky(gram: Array, penalty: Array) -> Array:
    system = gram.copy().T  # LAPACK works in place on this order
    system[np.diag_indices(len(penalty))] += penalty
    # Called directly: with many small systems, SciPy's checks cost more than the factoring.
    factor, failed = linalg.lapack.dpotrf(system, lower=True, clean=False, overwrite_a=True)
    if failed:
        raise linalg.LinAlgError("The ridge is too small for these features.")
    return factor


def _solve_each(gram: Array, cross: Array, penalties: Array, chosen: Array) -> Array:
    coefficients = np.empty_like(cross)
    for row in np.unique(chosen):
        coefficients[:, chosen == row] = _solve(gram, penalties[row], cross[:, chosen == row])
    return coefficients


def _solve(gram: Array, penalty: Array, cross: Array) -> Array:
    return linalg.lapack.dpotrs(_cholesky(gram, penalty), cross, lower=True)[0]
