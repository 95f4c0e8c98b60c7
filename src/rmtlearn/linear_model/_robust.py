"""Ridge regression with Huber's loss, which wild targets cannot drag along."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.utils import column_or_1d

from rmtlearn._core.assess.left_out import LeftOut
from rmtlearn._core.assess.predicted_error import cost_of_choosing
from rmtlearn._core.assess.regressor import SupervisedRegressor
from rmtlearn._core.assess.supervised import Learned
from rmtlearn._core.assess.wording import Description
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.data.targets import check_targets
from rmtlearn._core.data.validation import check_positive
from rmtlearn._core.models.losses import Huber, Loss
from rmtlearn._core.prepare.maps import Project
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.reporting.summary import format_value
from rmtlearn._core.typing import Array, Seed
from rmtlearn.linear_model._base import LinearModel
from rmtlearn.linear_model._search import Problem, Search, Trial, search_rows

_LEAST_SQUARES = Huber(np.inf)
# The thresholds tried, in robust standard deviations of the best left-out residuals so far.
_THRESHOLDS = (2, 1, 0.5)
# For choosing the scaling, targets are clipped at this many of theirs.
# When settings are compared, a miss counts for at most the width of that range.
_CLIP = 4


class RobustRidge(SupervisedRegressor, LinearModel):
    """Linear regression that tunes itself and is not thrown by outliers in the target.

    It minimizes Σ huber(residual) + alpha·‖β‖²/2, and takes the settings with the least mean
    absolute residual under approximate leave-one-out. On clean data that may be plain ridge.

    With m = min(n, p), a fit takes three Gram matrices (n·p·m each) and about sixty Cholesky
    factors of size m. Past 3,000 rows the settings are chosen on a sample, and time is linear in
    n. Memory is m², beside X.

    Parameters
    ----------
    alpha : float or "auto", default="auto"
        Strength of the L2 penalty. Larger values give smaller coefficients.
    delta : float or "auto", default="auto"
        The residual, in the units of y, past which the loss grows linearly. Infinity is ridge.
    scaling : float or "auto", default="auto"
        Columns are divided by this power of their spread, keeping the total variance: 0 leaves
        them as they are, and 1 standardizes them. "auto" tries 0, 1/2 and 1.
    standardize : bool or "auto", default="auto"
        The other estimators' name for it: True is `scaling=1`, and False is `scaling=0`.
    random_state : int, Generator or RandomState, optional
        Seeds the permutation test, and the sample of a large data set.
    verbose : bool, default=False
        Whether to print progress.

    Attributes
    ----------
    coef_ : array of shape (n_features,)
        In the order of `encoded_features_`.
    intercept_ : float
    alpha_, delta_, scaling_ : float
        The settings used.
    predicted_absolute_error_ : float
        The mean absolute error expected on rows like the training rows, outliers included.
    predicted_error_ : float
        The same for the mean squared error.
    predicted_error_interval_ : (float, float)
        Its 95% interval.
    trivial_error_ : float
        The mean squared error of always answering the mean.
    p_value_ : float
        The permutation test of "the features say nothing about the target".
    loo_rows_, loo_targets_, loo_predictions_ : arrays
        The rows that were left out in turn, their targets, and their left-out predictions.
    path_ : dict of arrays
        The "setting", "alpha" and "loss" of each trial: its mean absolute left-out residual, with
        wild ones capped.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.linear_model import RobustRidge
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((200, 40))
    >>> y = 2 * X[:, 0] + 0.3 * rng.standard_normal(200)
    >>> y[::10] = 100 * rng.standard_normal(20)
    >>> round(float(RobustRidge(random_state=0).fit(X, y).coef_[0]))
    2
    """

    def __init__(
        self,
        alpha: float | str = "auto",
        *,
        delta: float | str = "auto",
        scaling: float | str = "auto",
        standardize: bool | str = "auto",
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.alpha = alpha
        self.delta = delta
        self.scaling = scaling
        self.standardize = standardize
        self.random_state = random_state
        self.verbose = verbose

    def _check_settings(self) -> None:
        if self.delta != np.inf:
            check_positive("delta", self.delta, auto=True)
        super()._check_settings()

    def _read_targets(self, y: ArrayLike, n_rows: int) -> Array:
        return super()._read_targets(column_or_1d(check_targets(y, n_rows), warn=True), n_rows)

    def _learn(self, data: FitData, rng: np.random.Generator) -> Learned:
        values = data.targets
        center, unit = float(np.median(values)), _robust_spread(values) or float(values.std()) or 1
        problem = self._problem(data, (values - center) / unit, np.float64)
        search, chosen = self._choose(problem, unit, rng)
        model = search.finish(chosen, rng)
        self.coef_ = unit * model.slopes[:, 0]
        self.intercept_ = center + unit * float(model.intercepts[0])
        left_out = LeftOut(
            model.rows,
            data.labels_of(model.rows),
            center + unit * model.left_out,
            partial(problem.p_value, np.tanh(problem.data.targets), rng),  # tames wild targets
            [center + unit * trial.left_out for trial in search.rivals()],
        )
        self.predicted_absolute_error_ = _absolute_error(left_out)
        return Learned(Project(self.coef_[:, None], offset=self.intercept_), 0, left_out)

    def _choose(
        self, problem: Problem, unit: float, rng: np.random.Generator
    ) -> tuple[Search, Trial]:
        rows, targets = search_rows(problem.data, rng), problem.data.targets
        clipped = replace(problem.data, targets=np.clip(targets, -_CLIP, _CLIP))
        tame = Search(replace(problem, data=clipped), rows, _capped_miss)
        start = tame.best_scaling(_LEAST_SQUARES, self._scaling)
        search = Search(problem, rows, _capped_miss, spaces=tame.spaces)
        start = replace(start, fit=tame.solution(start))
        progress("Comparing thresholds for outliers")
        if self.delta == "auto":
            chosen, guide = search.walk(_LEAST_SQUARES, start), start
            for threshold in _THRESHOLDS:
                if spread := _robust_spread(targets[rows] - guide.left_out):
                    guide = search.walk(Huber(threshold * spread), guide)
                    chosen = guide if guide.badness < chosen.badness else chosen
        else:
            chosen = search.walk(Huber(float(self.delta) / unit), start)
        self.alpha_, self.scaling_ = search.user_alpha(chosen), chosen.scaling
        self.delta_ = unit * _delta(chosen)
        self.path_ = search.path(lambda trial: f"delta {unit * _delta(trial):.3g}")
        self.path_["loss"] *= unit
        return search, chosen

    def _description(self) -> Description:
        outliers = (
            "No target was treated as an outlier."
            if self.delta_ == np.inf
            else f"A row missed by more than {format_value(self.delta_)} had no further pull on it."
        )
        method = (
            f"The mean absolute miss is about {format_value(self.predicted_absolute_error_)}. The "
            f"model is linear, with {self._settings_in_words()}. {outliers}"
        )
        names = ("predicted_absolute_error", "alpha", "delta", "scaling")
        title = "Leading features (change in the target for a rise of one standard deviation)"
        facts = {name: getattr(self, f"{name}_") for name in names}
        return Description([method], facts, [self._leading_features(title)])


def _capped_miss(sample: FitData, _: Loss, left_out: Array) -> float:
    misses = np.minimum(np.abs(sample.targets - left_out), 2 * _CLIP)
    return float(np.average(misses[:, 0], weights=sample.weights))


def _robust_spread(values: Array) -> float:
    """The median absolute deviation, scaled to a Gaussian's standard deviation."""
    return float(np.median(np.abs(values - np.median(values))) / special.ndtri(0.75))


def _delta(trial: Trial) -> float:
    assert isinstance(trial.loss, Huber)
    return trial.loss.delta


def _absolute_error(left_out: LeftOut) -> float:
    """The mean absolute left-out residual, plus what choosing among the rivals hid."""
    truth, shares = left_out.truth, left_out.shares
    # The squares of these are the absolute residuals.
    roots = [np.sqrt(np.abs(truth.targets - rival)) for rival in left_out.rivals]
    hidden = cost_of_choosing(roots, replace(truth, targets=0 * truth.targets), shares)
    return float(shares @ np.abs(truth.targets - left_out.scores)[:, 0]) + hidden
