"""The least-squares support vector machine, for classes and for numbers."""

from typing import Any, Literal, Self

import numpy as np
from sklearn.utils import Tags

from rmtlearn._core.blocks import is_lazy, sample_rows, take_rows
from rmtlearn._core.calibration import without_mean_shift
from rmtlearn._core.messages import narrated
from rmtlearn._core.serial import consecutive_runs, needs_runs
from rmtlearn._core.summary import format_value
from rmtlearn._core.supervised import SupervisedClassifier, SupervisedModel, SupervisedRegressor
from rmtlearn._core.supervised_summary import Description
from rmtlearn._core.targets import caution_if_duplicates, encode_groups
from rmtlearn._core.typing import Array, Matrix, Seed
from rmtlearn._core.validation import (
    as_generator,
    check_choice,
    check_count,
    check_matrix,
    check_positive,
)
from rmtlearn.svm._machine import LeftOut, fit_exactly, fit_on_landmarks
from rmtlearn.svm._search import Search, search_kernels
from rmtlearn.svm._views import DESCRIPTIONS, build_views, suitable_views

# Near this many rows, the exact fit costs as much as one on the default number of landmarks.
_MAX_EXACT_ROWS, _DEFAULT_LANDMARKS = 8000, 2000


class _LSSVM(SupervisedModel):
    """The kernel ridge regression under both estimators."""

    _min_search_rows = 300

    def __init__(
        self,
        kernel: str = "auto",
        *,
        gamma: float | Literal["auto"] = "auto",
        alpha: float | Literal["auto"] = "auto",
        n_landmarks: int | Literal["auto"] = "auto",
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.alpha = alpha
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _check_input(self, X: Matrix) -> Matrix:
        check_choice("kernel", self.kernel, ["auto", *DESCRIPTIONS])
        check_positive("gamma", self.gamma, auto=True)
        check_positive("alpha", self.alpha, auto=True)
        check_count("n_landmarks", self.n_landmarks, minimum=2, auto=True)
        return check_matrix(self, X, fitting=True, min_rows=2, sparse=True, lazy=True)

    def _tune_and_fit(
        self, X: Matrix, targets: Array, groups: Array | None, rng: np.random.Generator
    ) -> tuple[Search, LeftOut]:
        n, n_landmarks = len(targets), self._count_landmarks(X)
        rows = sample_rows(n, max(_MAX_EXACT_ROWS, n_landmarks), rng)
        sample = take_rows(X, rows) if n_landmarks else X
        caution_if_duplicates(*((sample, _of(groups, rows)) if is_lazy(X) else (X, groups)))
        views = build_views(self._view_names(sample), sample)
        gamma, alpha = (None if v == "auto" else float(v) for v in (self.gamma, self.alpha))
        search = search_kernels(
            sample,
            targets[rows],
            _of(groups, rows),
            views,
            gamma=gamma,
            alpha=alpha,
            min_rows=self._min_search_rows,
            rng=rng,
        )
        best = search.best
        problem = (X, targets, groups, views[best.name], best.gamma, best.alpha)
        if n_landmarks:
            chosen = sample_rows(len(rows), n_landmarks, rng)
            retune = alpha is None and groups is None
            fitted = fit_on_landmarks(*problem, landmarks=sample[chosen], retune=retune, rng=rng)
            rows = rows[chosen]
        else:
            fitted = fit_exactly(*problem, may_round=alpha is None and best.suits_single_precision)
        self._machine, left_out = fitted
        self.kernel_, self.gamma_ = best.name, best.gamma * views[best.name].gamma_unit
        self.alpha_, self.support_, self.path_ = self._machine.alpha, rows, search.tuning_path()
        self.dual_coef_, self.intercept_ = self._machine.dual_coef, self._machine.intercept
        return search, left_out

    def _count_landmarks(self, X: Matrix) -> int:
        """0 stands for the exact fit."""
        if self.n_landmarks != "auto":
            return self.n_landmarks
        return _DEFAULT_LANDMARKS if is_lazy(X) or X.shape[0] > _MAX_EXACT_ROWS else 0

    def _view_names(self, sample: Matrix) -> list[str]:
        if self.kernel != "auto":
            return [self.kernel]
        return suitable_views(sample) if self.gamma == "auto" else ["rbf"]

    def _scores(self, block: Matrix) -> Array:
        return self._machine.scores(block)

    def _scoring_width(self) -> int:
        return len(self.support_)

    def _description(self) -> Description:
        n_settings = len(self.path_["alpha"])
        text = (
            f"The model is a kernel machine that compares rows by {DESCRIPTIONS[self.kernel_]} "
            f'(kernel "{self.kernel_}", gamma {format_value(self.gamma_)}, ridge '
            f"{format_value(self.alpha_)})."
        )
        if n_settings > 1:
            text += f" It was the best of {n_settings:,} settings at predicting rows left out."
        if len(self.support_) < self._n_samples:
            text += f" To save time, rows are compared with {len(self.support_):,} landmarks only."
        return Description(
            [text], {"kernel": self.kernel_, "gamma": self.gamma_, "alpha": self.alpha_}
        )


def _of(groups: Array | None, rows: Array) -> Array | None:
    return None if groups is None else groups[rows]


def _rivals(search: Search, left_out: LeftOut) -> list[Array]:
    """A choice made on a part of many rows hardly flatters the error on all of them."""
    return search.rivals if len(search.targets) == len(left_out.rows) else []


def _is_serial(left_out: LeftOut) -> bool:
    runs = consecutive_runs(len(left_out.rows))
    return needs_runs(left_out.targets, left_out.predictions(None), left_out.predictions(runs))


class LSSVMClassifier(_LSSVM, SupervisedClassifier):
    """A kernel classifier that tunes itself, and predicts its own error.

    The least-squares SVM is a kernel ridge regression of the one-hot labels, with a free
    intercept. Its leave-one-out scores are exact and cost nothing more, so they choose the kernel,
    its width and the ridge, turn scores into probabilities, and estimate the error on new rows.

    The exact fit takes n²p + n³ time and one n × n array. On m landmarks it takes nm(p + m) time
    and m² memory, reads X by blocks, and accepts a Dask array. The search adds about eight
    eigendecompositions, of 1,200 rows at most. Sparse input stays sparse.

    Parameters
    ----------
    kernel : {"auto", "rbf", "scaled", "root", "even", "energy"}
        The squared distance d in the kernel exp(−gamma·d). "rbf" is Euclidean, and "scaled" the
        same on standardised columns. "root" takes sign(x)·√|x| and gives rows length 1. "even" is
        one less the squared correlation of two rows. "energy" compares their log energy in bands
        of the covariance's spectrum. "auto" tries those that suit X; if `gamma` is given, "rbf".
    gamma : float or "auto"
        The kernel's inverse width.
    alpha : float or "auto"
        The ridge added to the kernel's diagonal.
    balanced : bool
        Treat the classes as equally likely whatever their sizes, and average the predicted error
        over classes. Use it when a rare class matters as much as a common one.
    n_landmarks : int or "auto"
        The number of random rows in Nyström's approximation. "auto" fits exactly up to 8,000
        rows, and takes 2,000 landmarks above that or for a Dask array.
    random_state : int, Generator or None
        Seeds the rows that are sampled, and the permutation test.
    verbose : bool
        Show progress.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    predicted_error_ : float
        The share of new rows expected to be misclassified.
    predicted_error_interval_ : tuple of float
        Its 95% interval.
    trivial_error_ : float
        The error of always answering the commonest class.
    p_value_ : float
        From a permutation test of "X says nothing about y"; at least 0.005.
    kernel_, gamma_, alpha_ : str, float, float
        The settings used.
    path_ : dict of arrays
        The "setting", "alpha" and leave-one-out "loss" of everything tried.
    support_ : array of int
        The rows that new ones are compared with: all of them, or the landmarks.
    dual_coef_, intercept_ : arrays of shape (n_support, n_classes) and (n_classes,)
        The regression's coefficients, before calibration.
    loo_rows_ : array of int
        The rows that were predicted while left out: all, or about 8,000 on landmarks.
    loo_targets_, loo_predictions_, loo_probabilities_ : arrays
        For those rows: the label, the class predicted, and the probability of each class.

    References
    ----------
    Suykens and Vandewalle (1999), "Least squares support vector machine classifiers".
    Liao and Couillet (2019), "A large dimensional analysis of least squares support vector
    machines".

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from rmtlearn.svm import LSSVMClassifier
    >>> X, y = load_digits(return_X_y=True)
    >>> model = LSSVMClassifier(random_state=0).fit(X[::6], y[::6])
    >>> low, high = model.predicted_error_interval_
    >>> low < 1 - model.score(X[1::6], y[1::6]) < high < 0.1
    True
    """

    def __init__(
        self,
        kernel: str = "auto",
        *,
        gamma: float | Literal["auto"] = "auto",
        alpha: float | Literal["auto"] = "auto",
        balanced: bool = False,
        n_landmarks: int | Literal["auto"] = "auto",
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            kernel,
            gamma=gamma,
            alpha=alpha,
            n_landmarks=n_landmarks,
            random_state=random_state,
            verbose=verbose,
        )
        self.balanced = balanced

    @narrated
    def fit(self, X: Matrix, y: Any, groups: Any = None) -> Self:
        """Tune, fit and assess. Rows that share a value of `groups` are left out together."""
        X, rng = self._check_input(X), as_generator(self.random_state)
        targets = self._read_targets(y, X.shape[0])
        search, left_out = self._tune_and_fit(X, targets, encode_groups(groups, len(targets)), rng)
        scores, rivals = left_out.predictions(left_out.groups), _rivals(search, left_out)
        if len(scores) == len(targets):  # on a sample of many rows, the shift is nil
            shifted = (without_mean_shift(s, targets, left_out.groups) for s in [scores, *rivals])
            scores, *rivals = shifted
        self._assess(
            scores,
            left_out.targets,
            p_value=lambda: search.p_value(rng),
            groups=left_out.groups,
            rivals=rivals,
            rows=left_out.rows,
            balanced=self.balanced,
        )
        return self


class LSSVMRegressor(_LSSVM, SupervisedRegressor):
    """A kernel regressor that tunes itself, and predicts its own error.

    Kernel ridge regression with a free intercept, for one target or several. Exact leave-one-out
    residuals choose the kernel, its width and the ridge, and give the error and the intervals of
    `predict_interval`. The cost is that of `LSSVMClassifier`: n²p + n³ time and one n × n array,
    or nm(p + m) time and m² memory on m landmarks.

    If consecutive rows turn out to depend on each other, as windows of a series do, it warns and
    tunes again with runs of rows left out together.

    Parameters
    ----------
    kernel : {"auto", "rbf", "scaled", "root", "even", "energy"}
        The squared distance d in the kernel exp(−gamma·d); see `LSSVMClassifier`.
    gamma : float or "auto"
        The kernel's inverse width.
    alpha : float or "auto"
        The ridge added to the kernel's diagonal.
    n_landmarks : int or "auto"
        The number of random rows in Nyström's approximation. "auto" fits exactly up to 8,000
        rows, and takes 2,000 landmarks above that or for a Dask array.
    random_state : int, Generator or None
        Seeds the rows that are sampled, and the permutation test.
    verbose : bool
        Show progress.

    Attributes
    ----------
    predicted_error_ : float
        The mean squared error expected on new rows, averaged over the outputs.
    predicted_error_interval_ : tuple of float
        Its 95% interval.
    trivial_error_ : float
        The mean squared error of always answering the mean.
    p_value_ : float
        From a permutation test of "X says nothing about y"; at least 0.005.
    kernel_, gamma_, alpha_ : str, float, float
        The settings used.
    path_ : dict of arrays
        The "setting", "alpha" and leave-one-out "loss" of everything tried.
    support_ : array of int
        The rows that new ones are compared with: all of them, or the landmarks.
    dual_coef_, intercept_ : arrays of shape (n_support, n_outputs) and (n_outputs,)
        A prediction is kernel(x, support)·dual_coef_ + intercept_.
    loo_rows_ : array of int
        The rows that were predicted while left out: all, or about 8,000 on landmarks.
    loo_targets_, loo_predictions_ : arrays
        For those rows: the target, and its prediction.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from rmtlearn.svm import LSSVMRegressor
    >>> X, y = make_friedman1(200, noise=1.0, random_state=0)
    >>> model = LSSVMRegressor(random_state=0).fit(X, y)
    >>> model.predicted_error_ < 0.25 * model.trivial_error_
    True
    >>> model.predict_interval(X[:3], level=0.9).shape
    (3, 2)
    """

    _min_search_rows = 500  # a few large residuals can sway a small sample

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    @narrated
    def fit(self, X: Matrix, y: Any, groups: Any = None) -> Self:
        """Tune, fit and assess. Rows that share a value of `groups` are left out together."""
        X, rng = self._check_input(X), as_generator(self.random_state)
        targets = self._read_targets(y, X.shape[0])
        search, left_out = self._tune_and_fit(X, targets, encode_groups(groups, len(targets)), rng)
        if left_out.groups is None and _is_serial(left_out):
            del left_out  # it holds an n × n array
            search, left_out = self._tune_and_fit(X, targets, consecutive_runs(len(targets)), rng)
        self._assess(
            left_out.predictions(left_out.groups),
            left_out.targets,
            p_value=lambda: search.p_value(rng),
            groups=left_out.groups,
            rivals=_rivals(search, left_out),
            rows=left_out.rows,
        )
        return self
