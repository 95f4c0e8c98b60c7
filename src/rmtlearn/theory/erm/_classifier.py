"""The law of a linear classifier fitted by any convex loss to two Gaussian classes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from rmtlearn._core.data.validation import check_count, check_non_negative
from rmtlearn._core.linalg.solvers import fixed_point
from rmtlearn._core.models.losses import Loss, get_loss
from rmtlearn._core.models.mixture import Mixture
from rmtlearn._core.typing import Array
from rmtlearn.theory.erm._limits import separability_threshold

# An even grid for Gaussian means: Gauss–Hermite rules converge badly on the kinks of the hinge.
_NODES = np.linspace(-8, 8, 1601)
_WEIGHTS = special.softmax(-(_NODES**2) / 2)


@dataclass(frozen=True)
class ClassifierLaw:
    """What `classifier_law` predicts.

    Attributes
    ----------
    test_error, train_error : float
        The error rates.
    margin_mean, margin_std : float
        The margin y·xᵀβ of a new row is Gaussian, with this mean and standard deviation.
    coef_mean : array of shape (n_features,)
        The mean of β, which is about Gaussian.
    coef_covariance : array of shape (n_features,) or (n_features, n_features)
        Its covariance: the diagonal alone if that of the classes is diagonal.
    inflation : float
        The mean margin over that of the true log-odds vector 2C⁻¹μ. Maximum likelihood promises
        1 for the logistic loss; above 1, it is overconfident. NaN if μ = 0.
    log_odds_factor : float
        Multiply a score xᵀβ by this to get its true log-odds.

    Examples
    --------
    >>> from rmtlearn.theory import erm
    >>> round(erm.classifier_law(600, [0.1] * 100, loss="logistic").inflation, 2)
    1.5
    """

    test_error: float
    train_error: float
    margin_mean: float
    margin_std: float
    coef_mean: Array
    coef_covariance: Array
    inflation: float
    log_odds_factor: float


def classifier_law(
    n_samples: int,
    mean: ArrayLike,
    *,
    covariance: ArrayLike = 1.0,
    loss: str = "logistic",
    alpha: float = 0.0,
) -> ClassifierLaw:
    """Predict the errors and coefficients of the β that minimizes Σᵢ ℓ(yᵢ·xᵢᵀβ) + alpha·‖β‖²/2.

    The classes are N(±μ, C), and there is no intercept. A new row has the margin r ~ N(m, s²), and
    a training row has prox(r), for a step κ. The three numbers (m, s, κ) solve a fixed point.

    Parameters
    ----------
    n_samples : int
        The number of training rows.
    mean : array of shape (n_features,)
        μ.
    covariance : float or array
        C: one variance, a variance for each feature, or a positive definite matrix.
    loss : {"square", "squared_hinge", "hinge", "logistic", "exponential"}
        ℓ.
    alpha : float
        The ridge. For the logistic loss it is 1/C of scikit-learn.

    Returns
    -------
    ClassifierLaw

    Raises
    ------
    ValueError
        If `alpha` is 0 and there are too few rows for a unique minimizer.

    Examples
    --------
    >>> from rmtlearn.theory import erm
    >>> for loss in ["square", "logistic"]:
    ...     print(loss, round(erm.classifier_law(600, [0.1] * 100, loss=loss).test_error, 3))
    square 0.199
    logistic 0.208
    """
    check_count("n_samples", n_samples)
    check_non_negative("alpha", alpha)
    mean = np.asarray(mean, dtype=float)
    variances, axes = _principal_axes(Mixture.of([n_samples], mean[None], [covariance]))
    signal = mean if axes is None else mean @ axes
    snr = float(signal**2 @ (1 / variances))
    if alpha == 0:
        _require_minimizer(loss, len(signal) / n_samples, snr)
    system = _System(get_loss(loss), signal, variances, n_samples, alpha / n_samples)
    state = fixed_point(system.update, np.ones(3), name="The margin's law", tolerance=1e-9)
    margin, spread, step = map(float, state)
    coef_mean, coef_variance, _ = system.coefficients(state)
    # prox is increasing, so a training row is misclassified when r lies below prox⁻¹(0).
    threshold = step * system.loss.derivative(np.zeros(1))[0]
    return ClassifierLaw(
        test_error=float(special.ndtr(-margin / spread)),
        train_error=float(special.ndtr((threshold - margin) / spread)),
        margin_mean=margin,
        margin_std=spread,
        coef_mean=coef_mean if axes is None else axes @ coef_mean,
        coef_covariance=coef_variance if axes is None else (axes * coef_variance) @ axes.T,
        inflation=margin / (2 * snr) if snr else np.nan,
        log_odds_factor=2 * margin / spread**2,
    )


@dataclass(frozen=True)
class _System:
    """The equations for (m, s, κ), in the principal axes of C."""

    loss: Loss
    signal: Array
    variances: Array
    n_samples: int
    ridge: float

    def coefficients(self, state: Array) -> tuple[Array, Array, Array]:
        """The mean and variance of β along each axis, and the inverse curvature there."""
        margin, spread, step = state
        margins = margin + spread * _NODES
        pull = (self.loss.prox(margins, step) - margins) / step
        # Stein's lemma gives the mean slope of the pull without differentiating its kinks.
        stiffness = -(_WEIGHTS @ (pull * _NODES)) / spread
        response = 1 / (stiffness * self.variances + self.ridge)
        variance = (_WEIGHTS @ pull**2) * self.variances * response**2 / self.n_samples
        return (_WEIGHTS @ pull) * response * self.signal, variance, response

    def update(self, state: Array) -> Array:
        mean, variance, response = self.coefficients(state)
        spread = np.sqrt(self.variances @ (mean**2 + variance))
        step = self.variances @ response / self.n_samples
        # Going half way in the logarithm stops the iteration from oscillating.
        return np.sqrt(state * [mean @ self.signal, spread, step])


def _principal_axes(model: Mixture) -> tuple[Array, Array | None]:
    covariance = model.covariances[0]
    variances, axes = (covariance, None) if model.is_diagonal else np.linalg.eigh(covariance)
    if variances.min() <= 0:
        raise ValueError("covariance must be positive definite.")
    return variances, axes


def _require_minimizer(loss: str, ratio: float, snr: float) -> None:
    limit = 1.0 if loss == "square" else separability_threshold(snr)
    if ratio >= limit:
        raise ValueError(
            f"With {ratio:.3g} features a sample, and alpha = 0, the {loss} loss has no unique "
            f"minimizer: the training set is fitted perfectly from {limit:.3g} on. Set alpha > 0."
        )
