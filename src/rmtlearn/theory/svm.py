"""The score and the error of a least-squares SVM on two Gaussian classes in high dimension.

The machine has labels ∓1, the kernel f(‖x − x′‖²/p), a free intercept and the ridge n/γ. The law
is that of Liao and Couillet (2019), with one more term in the variance. It holds for a fixed γ, at
which the ridge swamps the kernel: it can neither tune γ nor give the error on real data.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

from rmtlearn._core.data.validation import check_fraction, check_positive
from rmtlearn._core.models.kernel_functions import KernelFunction, expand, gaussian
from rmtlearn._core.models.mixture import Covariances, Mixture
from rmtlearn._core.typing import Array

__all__ = ["ScoreLaw", "score_law"]


@dataclass(frozen=True)
class ScoreLaw:
    """The Gaussian law of a new row's score in each of two classes.

    Attributes
    ----------
    means, deviations : arrays of shape (2,)
        The score's mean and standard deviation in each class.
    offset : float
        The second class's share less the first's. Both means lie within O(1/p) of it, so a
        threshold of 0 gives every row to the larger class.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.theory.svm import ScoreLaw
    >>> law = ScoreLaw(np.array([-1.0, 1.0]), np.array([1.0, 1.0]), offset=0.0)
    >>> round(law.error(), 3)
    0.159
    """

    means: Array
    deviations: Array
    offset: float

    def class_errors(self, threshold: float) -> Array:
        """Return each class's error when scores above `threshold` go to the second class."""
        margins = (self.means - threshold) * [1, -1]
        return special.ndtr(margins / np.maximum(self.deviations, np.finfo(float).eps ** 2))

    def error(self, threshold: float | None = None, *, prior: float = 0.5) -> float:
        """Return the error, by default with the threshold midway between the means.

        `prior` is the probability of the second class; 0.5 gives the balanced error.
        """
        check_fraction("prior", prior)
        cut = float(self.means.mean()) if threshold is None else threshold
        return float(self.class_errors(cut) @ [1 - prior, prior])

    def best_threshold(self, *, prior: float = 0.5) -> float:
        """Return the threshold with the least error, for this probability of the second class."""
        reach = 8 * self.deviations.max()
        # Unequal deviations give the error two turning points, so a grid finds the right one first.
        grid = np.linspace(self.means.min() - reach, self.means.max() + reach, 201)
        start, step = min(grid, key=lambda cut: self.error(cut, prior=prior)), grid[1] - grid[0]
        found = optimize.minimize_scalar(
            lambda t: self.error(start + t * step, prior=prior), bounds=(-1, 1), method="bounded"
        )
        return float(start + found.x * step)


def score_law(
    sizes: ArrayLike,
    means: ArrayLike,
    covariances: Covariances = None,
    *,
    kernel: KernelFunction = gaussian,
    alpha: float | None = None,
) -> ScoreLaw:
    """Predict the law of the score that a least-squares SVM gives a new row.

    All squared distances over p tend to one value τ, so only f′ = f′(τ) and f″ = f″(τ) matter.
    With Δ for the second class less the first, and c₁, c₂ their shares, the classes' mean scores
    differ by 2γc₁c₂·D, where D = −2f′‖Δμ‖²/p + f″[(tr ΔC)² + 2 tr ΔC²]/p².

    Parameters
    ----------
    sizes : two ints
        The training rows in each class.
    means : array of shape (2, n_features)
        The mean of each class.
    covariances : two variances, diagonals or matrices, optional
        The covariance of each class; by default, the identity.
    kernel : callable or three floats
        The function f, or (f, f′, f″) at τ; by default, exp(−t/2).
    alpha : float, optional
        The ridge n/γ, as in `LSSVMClassifier`; by default n, which is γ = 1.

    Returns
    -------
    ScoreLaw

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn import theory
    >>> law = theory.svm.score_law([128, 384], 2 * np.eye(2, 512))
    >>> round(law.error(), 3), law.error(threshold=0)
    (0.137, 0.5)
    """
    mixture = Mixture.of(sizes, means, covariances)
    alpha = mixture.n_samples if alpha is None else alpha
    check_positive("alpha", alpha)
    if len(mixture.sizes) != 2:
        raise ValueError(f"The law is for two classes; got {len(mixture.sizes)}.")
    shares, p, products = mixture.shares, mixture.n_features, mixture.trace_products
    _, slope, curvature = expand(kernel, mixture.typical_distance)
    shift, trace_gap = mixture.means[1] - mixture.means[0], np.diff(mixture.traces)[0]
    shape_gap = products[0, 0] - 2 * products[0, 1] + products[1, 1]
    separation = -2 * slope * shift @ shift / p + curvature * (trace_gap**2 + 2 * shape_gap) / p**2

    along_shift = np.array([mixture.times_covariance(a, shift) @ shift for a in range(2)])
    from_slope = 2 * (along_shift + products @ (1 / mixture.sizes))
    from_curvature = trace_gap**2 * np.diag(products) + _lower_order_variance(mixture)
    variances = (slope / p) ** 2 * from_slope + (curvature / p**2) ** 2 * from_curvature

    scale, offset = 2 * mixture.n_samples / alpha * shares.prod(), float(shares[1] - shares[0])
    centers = offset + scale * separation * np.array([-shares[1], shares[0]])
    return ScoreLaw(centers, scale * np.sqrt(2 * variances), offset)


def _lower_order_variance(mixture: Mixture) -> Array:
    """What is left of the variance when f′ = 0 and the traces agree, in units of (f″/p²)²."""
    gap, products = mixture.covariances[1] - mixture.covariances[0], mixture.trace_products
    mixed = (mixture.times_covariance(a, gap) for a in range(2))
    of_new_row = np.array([np.vdot(product, product.T) for product in mixed])
    own = np.diag(products)
    of_training = 2 * np.outer(own, own) + 4 * products * (products + own[:, None] + own)
    return 4 * of_new_row + of_training @ (1 / mixture.sizes)
