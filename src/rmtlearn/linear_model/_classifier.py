"""A linear classifier that chooses its own loss, ridge and scaling."""

from functools import partial

import numpy as np

from rmtlearn._core.assess.calibration import Calibration, without_mean_shift
from rmtlearn._core.assess.classifier import SupervisedClassifier
from rmtlearn._core.assess.left_out import LeftOut
from rmtlearn._core.assess.predictor import Predictor
from rmtlearn._core.assess.supervised import Learned
from rmtlearn._core.assess.wording import Description
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.data.validation import pick_choice
from rmtlearn._core.models.losses import MARGIN_LOSSES, Loss, Square, SquaredHinge, get_loss
from rmtlearn._core.prepare.maps import Project
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.typing import Array, Seed
from rmtlearn.linear_model._base import LinearModel
from rmtlearn.linear_model._search import Search, Trial, search_rows

# From this many rows and features, float32 halves the time, and a tiny ridge is seldom the best.
_SINGLE_PRECISION_SIZE = 256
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
        The L2 penalty; larger values give smaller coefficients. With `scaling=0` and the
        logistic loss, it is scikit-learn's 1/C.
    scaling : float or "auto", default="auto"
        Columns are divided by this power of their spread, keeping the total variance: 0 leaves
        them as they are, and 1 standardizes them. "auto" tries 0, 1/2 and 1.
    standardize : bool or "auto", default="auto"
        The other estimators' name for it: True is `scaling=1`, and False is `scaling=0`.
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
        Calibrated log-odds for a unit of each feature, in the order of `encoded_features_`.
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
        The rows that were left out in turn, their labels, and their left-out predictions.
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
        standardize: bool | str = "auto",
        balanced: bool = False,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.loss = loss
        self.alpha = alpha
        self.scaling = scaling
        self.standardize = standardize
        self.balanced = balanced
        self.random_state = random_state
        self.verbose = verbose

    def _check_settings(self) -> None:
        pick_choice("loss", self.loss, ["auto", *MARGIN_LOSSES])
        super()._check_settings()

    def _learn(self, data: FitData, rng: np.random.Generator) -> Learned:
        is_single = min(data.X.shape) >= _SINGLE_PRECISION_SIZE and self.alpha == "auto"
        dtype = np.float32 if is_single and data.weights is None else np.float64
        signs = 2.0 * (data.targets[:, 1:] if len(self.classes_) == 2 else data.targets) - 1
        problem = self._problem(data, signs, dtype)
        search = Search(problem, search_rows(data, rng), _cross_entropy)
        chosen = self._choose(search)
        model = search.finish(chosen, rng)
        scored = partial(_left_out_scores, problem.data.labels_of(model.rows))
        left_out = LeftOut(
            model.rows,
            data.labels_of(model.rows),
            scored(chosen.loss, model.left_out),
            partial(problem.p_value, data.targets, rng),
            [scored(rival.loss, rival.left_out) for rival in search.rivals()],
        )
        slopes, intercepts = map(_one_column_a_class, (model.slopes, model.intercepts))
        return Learned(Project(slopes, offset=intercepts), 0, left_out)

    def _keep_predictor(self, predictor: Predictor, data: FitData, left_out: LeftOut) -> None:
        super()._keep_predictor(predictor, data, left_out)
        head = predictor.model
        assert isinstance(head, Project)
        slopes = self._calibration.slope * head.matrix.T
        intercepts = self._calibration.logits(np.asarray(head.offset))
        if len(slopes) == 2:
            slopes, intercepts = np.diff(slopes, axis=0), np.diff(intercepts)
        self.coef_, self.intercept_ = slopes, intercepts

    def _choose(self, search: Search) -> Trial:
        """The square loss, whose classes share one factorization, picks the scaling for all."""
        chosen = search.best_scaling(Square(), self._scaling)
        if self.loss != "square":
            loss = SquaredHinge() if self.loss == "auto" else get_loss(self.loss)
            progress(f"Following the {loss.name.replace('_', ' ')} loss")
            other = search.walk(loss, chosen)
            chosen = chosen if self.loss == "auto" and chosen.badness <= other.badness else other
        self.loss_, self.scaling_ = chosen.loss.name, chosen.scaling
        self.alpha_ = search.user_alpha(chosen)
        self.path_ = search.path(lambda trial: f"{trial.loss.name}, scaling {trial.scaling:g}")
        return chosen

    def _description(self) -> Description:
        loss = self.loss_.replace("_", " ")
        method = f"The model is linear, with the {loss} loss and {self._settings_in_words()}."
        title = "Leading features (log-odds for a rise of one standard deviation)"
        return Description(
            [method],
            {"loss": self.loss_, "alpha": self.alpha_, "scaling": self.scaling_},
            [self._leading_features(title, self.classes_)],
        )


def _cross_entropy(signed: FitData, loss: Loss, left_out: Array) -> float:
    labels = _one_column_a_class(signed.targets).argmax(axis=1)
    return Calibration.of(_left_out_scores(signed, loss, left_out), labels, signed.weights).loss


def _left_out_scores(signed: FitData, loss: Loss, scores: Array) -> Array:
    if loss == Square():
        scores = without_mean_shift(scores, signed.targets, signed.groups, signed.weights)
    return _one_column_a_class(scores * (np.ptp(scores, axis=0).max() > _ROUNDING))


def _one_column_a_class(scores: Array) -> Array:
    return np.hstack([-scores, scores]) / 2 if scores.shape[-1] == 1 else scores
