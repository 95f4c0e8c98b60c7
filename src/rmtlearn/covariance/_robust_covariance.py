"""The `RobustCovariance` estimator."""

from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from rmtlearn._core.data.blocks import is_lazy
from rmtlearn._core.data.validation import (
    check_choice,
    check_count,
    check_matrix,
    check_positive,
    check_unit_interval,
    pick_choice,
    refuse_ragged,
)
from rmtlearn._core.reporting.messages import caution, narrated
from rmtlearn._core.reporting.summary import Summary, count_of
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.covariance._base import CovarianceEstimator
from rmtlearn.covariance._column_bounds import within_bounds
from rmtlearn.covariance._fit_rows import FitRows
from rmtlearn.covariance._gaussian import FactoredGaussian
from rmtlearn.covariance._hazards import (
    MIN_ROWS,
    caution_if_collinear,
)
from rmtlearn.covariance._robust_fits import RobustFit, RobustFitter
from rmtlearn.covariance._standardized import Standardized
from rmtlearn.covariance._tails import student_weights
from rmtlearn.covariance._wording import covariance_summary, farthest_rows

_METHODS = ("auto", "maronna", "huber", "tyler", "regularized_tyler")
# Past this predicted relative error, the estimate is mostly noise.
_MOSTLY_ERROR = 0.5
# With more than this share of the rows set aside, they are a second population and no outliers.
_MANY_ASIDE = 0.25
# A Student law with more degrees of freedom than this is Gaussian for practical purposes.
_GAUSSIAN_DOF = 30
# With fewer than this, it is as good as Cauchy's, which has no variance.
_CAUCHY_DOF = 1.2


class RobustCovariance(CovarianceEstimator):
    """A covariance matrix that heavy tails and outliers do not sway, for any p/n. Real or complex.

    By default it measures each row's distance from the others by leave-one-out, sets aside those
    that no tail explains, gives far rows less weight, and shrinks the spectrum as
    `NonlinearShrinkage` does. The classical M-estimators are options. Real cells may be NaN.

    Parameters
    ----------
    method : {"auto", "maronna", "huber", "tyler", "regularized_tyler"}, default="auto"
        "maronna", "huber" and "tyler" solve Ĉ = (1/n) Σ u(dᵢ) yᵢ yᵢᴴ for the weight functions of
        `theory.robust.WeightFunction`. They shrink nothing, and need n ≥ p + 2.
        "regularized_tyler" mixes Tyler's estimator with the identity, for any n.
    reweight : bool or "auto", default="auto"
        For `method="auto"`: whether the rows that are kept get unequal weights. With "auto" they
        do, unless the bias would cost more than it saves, as on images.
    max_influence : float or "auto", default="auto"
        For "maronna" and "huber": the pull of a very far row, where the mean pull is 1. It must
        lie between 1 and n/p. "auto" is 1.1, or half-way to n/p if that is less, and also scales
        the result to be right for Gaussian rows. With few columns, the bare solution is too small.
    shrinkage : float or "auto", default="auto"
        For "regularized_tyler": the share of the identity. "auto" estimates the best one.
    standardize : bool, default=True
        Even out the columns' scales first.
    assume_centered : bool, default=False
        Take the location to be 0.
    tol : float, default=1e-6
        For the classical methods: the relative change in the weights at which to stop.
    max_iter : int, default=200
        The most passes over the weights. Reaching it raises a `TrustWarning`.
    half_life : float, optional
        For rows in time order: the number of rows back from the last at which a row's weight has
        halved. By default, old and new rows count alike.
    verbose : bool, default=False
        Print each step as it starts.

    Attributes
    ----------
    location_ : array of shape (n_features,)
        The weighted mean.
    covariance_, precision_ : arrays of shape (n_features, n_features)
        The estimate of E[y·yᴴ] and its inverse, formed on first use. Under heavy tails the overall
        size is low, since the farthest rows do not count.
    weights_ : array of shape (n_samples,)
        The weight of each row: 1 on average over `support_`, and 0 elsewhere.
    support_ : array of bool, of shape (n_samples,)
        False for the rows that were set aside.
    dist_ : array of shape (n_samples,)
        Each row's squared distance from the others, where the median row has 1. It is NaN for a
        row that is empty or has no weight.
    tail_dof_ : float
        The degrees of freedom of a Student law fitted to the distances: about 3 for very heavy
        tails, and hundreds for Gaussian rows.
    predicted_relative_error_ : float
        The expected ‖Ĉ − C‖²/‖C‖² in Frobenius norm, for the scaled columns and with both at one
        trace. It holds for complete, elliptical rows.
    reweighted_ : bool
        Whether the rows in `support_` have unequal weights.
    shrinkage_ : float or None
        The share of the identity, for "regularized_tyler".
    scale_ : array of shape (n_features,)
        What each column was divided by.
    sample_eigenvalues_, eigenvalues_ : arrays
        The spectrum of the scaled, weighted columns, before and after shrinkage.
    n_iter_ : int
        The passes over the weights.
    n_effective_samples_ : float
        How many independent rows of equal weight the rows are worth.
    n_features_in_ : int
    feature_names_in_ : array of str

    See Also
    --------
    NonlinearShrinkage : Faster, and takes data that do not fit in memory.
    OutlierDetector : A test for each row.

    Notes
    -----
    Time is O(n·p·min(n, p)) for each pass, of which the default takes about three. Memory is
    O(n·p). A tight group of outliers may be missed once it holds more than a tenth of the rows.

    References
    ----------
    Couillet, Pascal and Silverstein (2015), "The random matrix regime of Maronna's M-estimator
    with elliptically distributed samples". Couillet and McKay (2014), "Large dimensional analysis
    and optimization of robust shrinkage covariance matrix estimators".

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.covariance import RobustCovariance
    >>> X = np.random.default_rng(0).standard_normal((60, 100))
    >>> X[7] *= 1000
    >>> model = RobustCovariance().fit(X)
    >>> bool(model.support_[7]), np.linalg.eigvalsh(model.covariance_)[[0, -1]].round()
    (False, array([1., 1.]))
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        reweight: bool | str = "auto",
        max_influence: float | str = "auto",
        shrinkage: float | str = "auto",
        standardize: bool = True,
        assume_centered: bool = False,
        tol: float = 1e-6,
        max_iter: int = 200,
        half_life: float | None = None,
        verbose: bool = False,
    ) -> None:
        self.method = method
        self.reweight = reweight
        self.max_influence = max_influence
        self.shrinkage = shrinkage
        self.standardize = standardize
        self.assume_centered = assume_centered
        self.tol = tol
        self.max_iter = max_iter
        self.half_life = half_life
        self.verbose = verbose

    @narrated
    def fit(self, X: Matrix, y: None = None, *, sample_weight: Any = None) -> Self:
        """Estimate the location and the covariance.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
            The rows, real or complex. Sparse rows are made dense, as centering does anyway.
            NaN marks a missing cell of real rows.
        y : None
            Ignored.
        sample_weight : array of shape (n_samples,), optional
            How much each row counts. Only the ratios matter: a weight of 2 is not a second row.

        Returns
        -------
        self
        """
        self._check_settings()
        rows = self._rows_to_fit(X, sample_weight)
        data = Standardized.of(
            rows.X, rows.weights, center=not self.assume_centered, scale=self.standardize
        )
        fit = self._fit_method(RobustFitter(data, rows.dependence, self.tol, self.max_iter))
        gaussian = _in_original_units(fit.gaussian, data)
        gaussian = within_bounds(gaussian, rows, _plain_variances(data), fit.kept)
        self._keep(gaussian, fit.size * fit.scatter.eigenvalues, int(np.sum(data.scale == 0)))
        self._describe_rows(fit, data, rows)
        self._assess(fit, rows)
        return self

    def summary(self) -> Summary:
        """Say how heavy the tails are, which rows were set aside, and the error to expect."""
        check_is_fitted(self)
        is_aside = ~self.support_ & ~np.isnan(self.dist_)
        n_aside = int(is_aside.sum())
        tails = "no heavier than Gaussian" if self.tail_dof_ > _GAUSSIAN_DOF else "heavy"
        aside = count_of(n_aside, "row was", "rows were") if n_aside else "No row was"
        weighing = (
            "Far rows got less weight than near ones."
            if self.reweighted_
            else "The rows kept have equal weights."
        )
        return covariance_summary(
            self,
            details=[
                f"The tails are {tails}: a Student law fits them with {self.tail_dof_:,.0f} "
                f"degrees of freedom. {aside} set aside. {weighing}",
                "If the rows differ only in size, the squared error of the "
                f"matrix is about {self.predicted_relative_error_:.1%} of its own squared size."
                + " With empty cells or dependent rows, it can be twice that or more."
                * self._is_rough,
            ],
            facts={
                "method": "robust" if self.method == "auto" else self._method,
                "predicted_relative_error": self.predicted_relative_error_,
                "tail_dof": self.tail_dof_,
                "n_set_aside": n_aside,
                "reweighted": self.reweighted_,
                "shrinkage": self.shrinkage_,
                "n_iter": self.n_iter_,
            },
            listings=[farthest_rows("set_aside", "Rows set aside", is_aside, self.dist_)],
        )

    def _check_settings(self) -> None:
        self._method = pick_choice("method", self.method, _METHODS)
        check_choice("reweight", self.reweight, ("auto", True, False))
        check_choice("standardize", self.standardize, (True, False))
        check_choice("assume_centered", self.assume_centered, (True, False))
        check_positive("max_influence", self.max_influence, auto=True)
        check_unit_interval("shrinkage", self.shrinkage, auto=True)
        check_positive("tol", self.tol)
        check_count("max_iter", self.max_iter)

    def _checked(self, X: Matrix, *, fitting: bool) -> Matrix:
        min_rows = MIN_ROWS if fitting else 1
        refuse_ragged(X)
        if is_lazy(X) or issparse(X) or not np.iscomplexobj(np.asarray(X)):
            return check_matrix(
                self,
                X,
                fitting=fitting,
                min_rows=min_rows,
                sparse=True,
                lazy=not fitting,
                finite="allow-nan",
            )
        # scikit-learn refuses complex numbers, so it checks their sizes and the names apart.
        if not fitting:
            check_is_fitted(self)
        check_array(np.abs(X), ensure_min_samples=min_rows, input_name="X", estimator=self)
        return np.asarray(validate_data(self, X, reset=fitting, skip_check_array=True))

    def _fit_method(self, fitter: RobustFitter) -> RobustFit:
        if self.method == "auto":
            return fitter.shrunk(self.reweight)
        if self.method in ("maronna", "huber"):
            return fitter.maronna(self.method, self.max_influence)
        return fitter.tyler(
            None if self.method == "tyler" or self.shrinkage == 0 else self.shrinkage
        )

    def _describe_rows(self, fit: RobustFit, data: Standardized, rows: FitRows) -> None:
        weights, distances = np.zeros(len(fit.kept)), fit.distances
        weights[fit.kept] = fit.scatter.weights / fit.scatter.weights.mean()
        self.weights_, self.support_ = rows.spread(weights, 0), rows.spread(fit.kept, False)
        self.dist_ = rows.spread(distances / np.median(distances[distances > 0]), np.nan)
        self.tail_dof_ = student_weights(distances, data.rows, data.typical)[1]
        own = fit.scatter.weights / data.weights[fit.kept]
        self.reweighted_ = not np.allclose(own / own[0], 1)
        if (aside := np.average(~fit.kept, weights=data.weights)) > _MANY_ASIDE:
            caution(
                f"{aside:.0%} of the rows were set aside, so the matrix describes only the others. "
                "The table may mix two kinds of row; fit each on its own."
            )
        elif self.tail_dof_ < _CAUCHY_DOF:
            caution(
                "The rows differ so much in size that the variances are unreliable. The table may "
                "mix two kinds of row, such as trading days and holidays; fit each on its own."
            )

    def _assess(self, fit: RobustFit, rows: FitRows) -> None:
        self.n_iter_, self.shrinkage_ = fit.n_iter, fit.shrinkage
        spectrum, self._is_rough = fit.gaussian.spectrum, bool(rows.dependence or self._n_missing)
        self.predicted_relative_error_ = fit.scatter.relative_error(
            spectrum, fit.held_out, rows.inflation
        )
        if fit.singular:
            caution_if_collinear(len(fit.gaussian.variances), len(spectrum))
        if self.predicted_relative_error_ > _MOSTLY_ERROR:
            advice = "Use more rows" if self.method == "auto" else 'Try method="auto", or more rows'
            caution(
                "These rows show less than half of the true matrix: the predicted relative error "
                f"is {self.predicted_relative_error_:.2g}. {advice}."
            )


def _in_original_units(fit: FactoredGaussian, data: Standardized) -> FactoredGaussian:
    """Undo the standardizing, and put the constant columns back at the smallest scale."""
    varying = data.scale > 0
    location = data.median.astype(fit.location.dtype)
    location[varying] += fit.location * data.scale[varying]
    axes = np.zeros((len(varying), fit.axes.shape[1]), fit.axes.dtype)
    axes[varying] = fit.axes
    scale = np.where(varying, data.scale, data.scale[varying].min())
    return FactoredGaussian(location, scale, axes, fit.variances, fit.rest)


def _plain_variances(data: Standardized) -> Array:
    """Each column's mean square about its median, in the original units."""
    variances = data.scale**2
    variances[data.scale > 0] *= data.weights @ np.abs(data.rows) ** 2 / len(data.rows)
    return variances
