"""The error on new rows at every width, from the training rows alone."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from rmtlearn._core.assess.calibration import without_mean_shift
from rmtlearn._core.data.targets import check_targets, encode_groups
from rmtlearn._core.data.validation import check_positive
from rmtlearn._core.ridge.path import RidgePath
from rmtlearn._core.typing import Array
from rmtlearn.theory.random_features._kernels import checked_kernel
from rmtlearn.theory.random_features._spectrum import effective_ridge

# Effective ridges, in units of the kernel's trace: from interpolation to little but the mean.
_RIDGES = np.logspace(-8, 1, 28)
# Random directions that stand for the whole feature space when groups are left out.
_PROBES = 16
# Equally likely values of a Gaussian, to integrate over the score of the true class.
_QUANTILES = special.ndtri((np.arange(40) + 0.5) / 40)


@dataclass(frozen=True)
class LearningCurve:
    """The error to expect on new rows, against the width of the network.

    Attributes
    ----------
    widths : array
        The numbers of neurons.
    error : array
        The error at each width: a rate for classes, else a mean squared error.
    squared_error : array
        The mean squared error over the rows and the outputs, which tuning minimizes.
    row_errors : array of shape (n_widths, n_samples)
        The squared error of each training row, when it is left out.
    alpha : array
        The ridge at each width.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.theory.random_features import expected_kernel, learning_curve
    >>> X = np.random.default_rng(0).standard_normal((100, 5))
    >>> curve = learning_curve(expected_kernel(X), np.abs(X[:, 0]), widths=[20, np.inf])
    >>> curve.row_errors.shape, bool(curve.error[0] > curve.error[1])
    ((2, 100), True)
    """

    widths: Array
    error: Array
    squared_error: Array
    row_errors: Array
    alpha: Array


def learning_curve(
    kernel: ArrayLike,
    y: ArrayLike,
    *,
    widths: ArrayLike,
    alpha: float | str = "auto",
    groups: ArrayLike | None = None,
    classes: bool = False,
) -> LearningCurve:
    """Predict the test error of a network with an intercept at every width, with no test set.

    This applies `network_errors` to each training row in turn, left out. At a given effective
    ridge only the variance depends on the width, so one eigendecomposition serves all widths.
    With a small fixed ridge the curve peaks where the width equals the number of rows (double
    descent); tuning removes the peak.

    Parameters
    ----------
    kernel : array of shape (n, n)
        The expected kernel of the training rows.
    y : array of shape (n,) or (n, n_outputs)
        Their targets.
    widths : array
        Numbers of neurons; `np.inf` gives the limit.
    alpha : "auto" or float
        The ridge; "auto" tunes it at each width.
    groups : array of shape (n,), optional
        Rows of a group are left out together. The variance is then estimated from 16 fixed
        random directions.
    classes : bool
        Whether y has one column a class, holding 1 in the row's own and 0 elsewhere. `error` is
        then the chance that another column scores higher, their noises being taken as independent.

    Returns
    -------
    LearningCurve

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.theory.random_features import expected_kernel, learning_curve
    >>> X = np.random.default_rng(0).standard_normal((100, 5))
    >>> kernel, y = expected_kernel(X), np.sign(X[:, 0])
    >>> curve = learning_curve(kernel, y, widths=[25, 50, 100, 200, 400], alpha=1e-6)
    >>> int(curve.widths[curve.error.argmax()])
    100
    """
    matrix, widths = checked_kernel(kernel), np.atleast_1d(widths)
    if widths.dtype.kind not in "iuf" or widths.ndim != 1 or not (widths >= 1).all():
        raise ValueError(f"widths must be numbers of neurons, at least 1 each; got {widths}.")
    check_positive("alpha", alpha, auto=True)
    targets = check_targets(y, len(matrix)).reshape(len(matrix), -1)
    groups = encode_groups(groups, len(matrix))
    path = RidgePath.of_kernel(matrix)
    tuned = alpha == "auto"
    ridges = (path.trace or 1) * _RIDGES if tuned else _effective(path, widths, float(alpha))
    law = _LeftOutLaw.of(path, targets, ridges, groups)
    chosen = [law.best_ridge(width) for width in widths] if tuned else list(range(len(widths)))
    row_errors = np.array(list(map(law.row_errors, chosen, widths)))
    squared = row_errors.mean(axis=1)
    error = np.array(list(map(law.error_rate, chosen, widths))) if classes else squared
    alphas = ridges[chosen] * (1 - law.fitted_shares[chosen].sum(axis=1) / widths)
    return LearningCurve(widths, error, squared, row_errors, alphas)


def _effective(path: RidgePath, widths: Array, alpha: float) -> Array:
    solve = partial(effective_ridge, path.eigenvalues, alpha=alpha)
    return np.array([solve(n_components=int(w)) if w < np.inf else alpha for w in widths])


@dataclass(frozen=True)
class _LeftOutLaw:
    """For each effective ridge (the first axis), what the left-out predictions' law depends on.

    `novelty` is a row's squared distance, in feature space, from its reconstruction by the others,
    and `energy` is the squared norm of each output's coefficients there.
    """

    targets: Array
    groups: Array | None
    residuals: Array
    novelty: Array
    energy: Array
    fitted_shares: Array

    @classmethod
    def of(
        cls, path: RidgePath, targets: Array, ridges: Array, groups: Array | None
    ) -> "_LeftOutLaw":
        values, k = path.eigenvalues, targets.shape[1]
        inverse = 1 / (values + ridges[:, None])
        if groups is None:
            residuals, squares = path.loo_residuals(targets, ridges), np.square(path.vectors.T)
            novelty = (values * inverse**2) @ squares / (inverse @ squares) ** 2
        else:
            signs = np.random.default_rng(0).choice([-1, 1], (len(values), _PROBES))
            probes = path.vectors @ (np.sqrt(values)[:, None] * signs)
            missed = path.loo_residuals(np.hstack([targets, probes]), ridges, groups)
            residuals, novelty = missed[..., :k], np.square(missed[..., k:]).mean(axis=-1)
        projected = path.vectors.T @ (targets - targets.mean(axis=0))
        energy = (values * inverse**2) @ np.square(projected)
        return cls(targets, groups, residuals, novelty, energy, values * inverse)

    def best_ridge(self, width: float) -> int:
        """A network cannot fit more directions than it has neurons, which rules small ones out."""
        reachable = np.flatnonzero(self.fitted_shares.sum(axis=1) < width).tolist()
        return min(reachable, key=lambda ridge: self.row_errors(ridge, width).mean())

    def row_errors(self, ridge: int, width: float) -> Array:
        variances = self.novelty[ridge] * self._noise(ridge, width).mean()
        return np.square(self.residuals[ridge]).mean(axis=1) + variances

    def error_rate(self, ridge: int, width: float) -> float:
        scores = without_mean_shift(self.targets - self.residuals[ridge], self.targets, self.groups)
        variances = np.outer(self.novelty[ridge], self._noise(ridge, width))
        k = scores.shape[1]
        own = self.targets.argmax(axis=1)[:, None] == np.arange(k)
        # The scores of a row sum to 1. Independent noises give their differences the right
        # variance once they are larger by this factor.
        spreads = np.sqrt(variances * k / (k - 1)) + 1e-12
        leads = (scores[own] + _QUANTILES[:, None] * spreads[own])[..., None] - scores
        beaten = np.where(own, 1, special.ndtr(leads / spreads))
        return float(1 - beaten.prod(axis=-1).mean())

    def _noise(self, ridge: int, width: float) -> Array:
        return self.energy[ridge] / (width - np.square(self.fitted_shares[ridge]).sum())
