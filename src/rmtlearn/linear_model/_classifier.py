"""A linear classifier that chooses its own loss, ridge and scaling."""

import numpy as np
from numpy.typing import ArrayLike

from rmtlearn._core.assess.calibration import Calibration, without_mean_shift
from rmtlearn._core.assess.supervised import SupervisedClassifier
from rmtlearn._core.data.validation import as_generator, check_choice, check_matrix
from rmtlearn._core.models.losses import MARGIN_LOSSES, Loss, Square, SquaredHinge, get_loss
from rmtlearn._core.reporting.messages import narrated, progress
from rmtlearn._core.reporting.supervised_summary import Description
from rmtlearn._core.typing import Array, Matrix, Seed
from rmtlearn.linear_model._base import LinearModel
from rmtlearn.linear_model._search import Model, Problem, Search, Trial

# From this many rows and features, float32 halves the time, and a tiny ridge is seldom the best.
_SINGLE_PRECISION_SIZE = 256
# A sample for the search gets this many rows of every class, however rare.
_MIN_SEARCHED_A_CLASS = 5
# Scores that vary less are rounding error, which calibration would blow up into a signal.
_ROUNDING = 1e-5


class LinearClassifier(SupervisedClassifier, LinearModel):
    """A regularized linear classifier that tunes itself and predicts its own error.

    For each class it minimizes Σ loss(±score) + alpha·‖β‖²/2 by Newton's method. Settings are
    compared by approximate leave-one-out, which needs no refit, and the same left-out scores
    calibrate the probabilities.

    With m = min(n, p), a fit takes three Gram matrices (n·p·m each) and about ten Cholesky
    factors of size m, plus some twenty smaller ones a class. Past 3,000 rows the settings are
    chosen on a sample, and time is linear in n. Memory is m², beside X.

    Parameters
    ----------
    loss : {"auto", "square", "squared_hinge", "hinge", "logistic", "exponential"}, default="auto"
        "auto" takes the better of the first two. The hinge is slightly smoothed.
    alpha : float or "auto", default="auto"
        The ridge. With `scaling=0` and the logistic loss, it is scikit-learn's 1/C.
    scaling : float or "auto", default="auto"
        Columns are divided by this power of their spread, keeping the total variance: 0 leaves
        them as they are, and 1 standardizes them. "auto" tries 0, 1/2 and 1.
    balanced : bool, default=False
        Whether to treat the classes as equally likely, whatever their sizes in y.
    random_state : int, Generator or RandomState, optional
        Seeds the permutation test, and the sample of a large data set.
    verbose : bool, default=False
        Whether to print progress.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    coef_ : array of shape (n_classes, n_features), or (1, n_features) for two classes
        Calibrated log-odds for a unit of each feature, in the order of `feature_names_in_`.
    intercept_ : array of shape (n_classes,) or (1,)
    loss_, alpha_, scaling_ : str, float, float
        The settings used.
    predicted_error_ : float
        The error rate expected on new rows; averaged over the classes if `balanced`.
    predicted_error_interval_ : (float, float)
        Its 95% interval.
    trivial_error_ : float
        The same error, for always giving one answer.
    p_value_ : float
        The permutation test of "the features say nothing about the classes".
    loo_rows_, loo_targets_, loo_predictions_, loo_probabilities_ : arrays
        The rows that were left out in turn, their labels, and the answers given meanwhile.
    path_ : dict of arrays
        The "setting", "alpha" and left-out cross-entropy, "loss", of each trial.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from rmtlearn.linear_model import LinearClassifier
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = LinearClassifier(random_state=0).fit(X[::5], y[::5])
    >>> low, high = model.predicted_error_interval_
    >>> bool(low < 1 - model.score(X[1::5], y[1::5]) < high)
    True
    """

    def __init__(
        self,
        loss: str = "auto",
        *,
        alpha: float | str = "auto",
        scaling: float | str = "auto",
        balanced: bool = False,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.loss = loss
        self.alpha = alpha
        self.scaling = scaling
        self.balanced = balanced
        self.random_state = random_state
        self.verbose = verbose

    @narrated
    def fit(self, X: Matrix, y: ArrayLike, groups: ArrayLike | None = None) -> "LinearClassifier":
        """Tune and fit. The rows of one of `groups`, such as a patient, are left out together."""
        check_choice("loss", self.loss, ["auto", *MARGIN_LOSSES])
        X = check_matrix(self, X, fitting=True, min_rows=2, sparse=True)
        one_hot, rng = self._read_targets(y, X.shape[0]), as_generator(self.random_state)
        is_single = min(X.shape) >= _SINGLE_PRECISION_SIZE and self.alpha == "auto"
        signs = 2.0 * (one_hot[:, 1:] if len(self.classes_) == 2 else one_hot) - 1
        problem = self._problem(X, signs, groups, np.float32 if is_single else np.float64)
        search = _search(problem, one_hot.argmax(axis=1), rng)
        chosen = self._choose(search)
        model = search.finish(chosen, rng)
        assessed = signs[model.rows], model.groups
        self._assess(
            _left_out_scores(chosen.loss, model.left_out, *assessed),
            one_hot[model.rows],
            p_value=lambda: problem.p_value(one_hot, rng),
            groups=model.groups,
            rivals=[_left_out_scores(one.loss, one.left_out, *assessed) for one in search.rivals()],
            rows=model.rows,
            balanced=self.balanced,
        )
        self._fold_calibration(model)
        return self

    def _choose(self, search: Search) -> Trial:
        """The square loss, whose classes share one factorization, picks the scaling for all."""
        chosen = search.best_scaling(Square(), self.scaling)
        if self.loss != "square":
            loss = SquaredHinge() if self.loss == "auto" else get_loss(self.loss)
            progress(f"Following the {loss.name.replace('_', ' ')} loss")
            other = search.walk(loss, chosen)
            chosen = chosen if self.loss == "auto" and chosen.badness <= other.badness else other
        self.loss_, self.scaling_ = chosen.loss.name, chosen.scaling
        self.alpha_ = search.user_alpha(chosen)
        self.path_ = search.path(lambda trial: f"{trial.loss.name}, scaling {trial.scaling:g}")
        return chosen

    def _fold_calibration(self, model: Model) -> None:
        slope, offsets = self._calibration.slope, self._calibration.offsets
        self.coef_ = slope * model.slopes.T
        self.intercept_ = slope * model.intercepts + (
            np.diff(offsets) if len(offsets) == 2 else offsets
        )
        self._calibration = Calibration(1.0, np.zeros_like(offsets), self._calibration.loss)

    def _scores(self, block: Matrix) -> Array:
        return _one_column_a_class(block @ self.coef_.T + self.intercept_)

    def _description(self) -> Description:
        loss = self.loss_.replace("_", " ")
        method = f"The model is linear, with the {loss} loss and {self._settings_in_words()}."
        title = "Leading features (log-odds for a rise of one standard deviation)"
        return Description(
            [method],
            {"loss": self.loss_, "alpha": self.alpha_, "scaling": self.scaling_},
            [self._leading_features(title, self.classes_)],
        )


def _search(problem: Problem, labels: Array, rng: np.random.Generator) -> Search:
    """A search on a sample with every class, which judges by calibrated cross-entropy."""
    firsts = (np.flatnonzero(labels == one)[:_MIN_SEARCHED_A_CLASS] for one in np.unique(labels))
    rows, groups = problem.sample(rng, *firsts)
    signs, codes = problem.targets[rows], labels[rows]

    def judge(loss: Loss, left_out: Array) -> float:
        return Calibration.of(_left_out_scores(loss, left_out, signs, groups), codes).loss

    return Search(problem, rows, groups, judge)


def _left_out_scores(loss: Loss, left_out: Array, signs: Array, groups: Array | None) -> Array:
    scores = without_mean_shift(left_out, signs, groups) if loss == Square() else left_out
    return _one_column_a_class(scores * (np.ptp(scores, axis=0).max() > _ROUNDING))


def _one_column_a_class(scores: Array) -> Array:
    return np.hstack([-scores, scores]) / 2 if scores.shape[1] == 1 else scores
