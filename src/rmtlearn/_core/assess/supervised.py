"""What every classifier and regressor shares: predictions, self-assessment and summary.

A subclass implements `_scores` and `_description`. Its `fit` calls `_read_targets` first and
`_assess` last, and sets `path_`.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypedDict

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from rmtlearn._core.assess import predicted_error
from rmtlearn._core.assess.calibration import Calibration
from rmtlearn._core.assess.permutation import SMALLEST_P_VALUE, is_overwhelming
from rmtlearn._core.assess.serial import caution_if_serial, is_sorted
from rmtlearn._core.data.blocks import map_rows
from rmtlearn._core.data.targets import caution_if_alone, check_targets, encode_labels
from rmtlearn._core.data.validation import check_fraction, check_matrix
from rmtlearn._core.linalg.partitions import one_hot
from rmtlearn._core.reporting import supervised_summary
from rmtlearn._core.reporting.messages import caution, progress
from rmtlearn._core.reporting.summary import Summary
from rmtlearn._core.reporting.supervised_summary import SIGNIFICANCE, Description
from rmtlearn._core.typing import Array, Matrix

# Wild targets bring any model near the trivial error, so only this much more is reported.
_CLEARLY_WORSE = 1.1


class TuningPath(TypedDict):
    """One entry for each setting tried. `loss` is what the search minimized."""

    setting: Array
    alpha: Array
    loss: Array


class SupervisedModel(BaseEstimator):
    """The part that does not depend on the kind of target."""

    def _scores(self, block: Matrix) -> Array:
        """Raw outputs for one block of checked rows: one column a class, or an output."""
        raise NotImplementedError

    def _description(self) -> Description:
        """What this method chose, for the summary."""
        raise NotImplementedError

    def _scoring_width(self) -> int:
        """The number of columns that `_scores` builds, where that exceeds those of X."""
        return 0

    def _map(self, function: Callable[[Matrix], Array], X: Matrix) -> Matrix:
        X = check_matrix(self, X, fitting=False, sparse=get_tags(self).input_tags.sparse, lazy=True)
        return map_rows(function, X, width=self._scoring_width())

    def _record(self, n_assessed: int, groups: Array | None, rows: Array | None) -> None:
        self.loo_rows_ = np.arange(n_assessed) if rows is None else rows
        self._n_groups = None if groups is None else len(np.unique(groups))

    def _test(self, predictions: Array, targets: Array, p_value: Callable[[], float]) -> None:
        total = np.var(targets, axis=0).sum()
        explained = 1 - np.square(targets - predictions).sum(axis=1).mean() / total if total else 0
        if is_overwhelming(explained, self._n_groups or len(targets)):
            self.p_value_ = SMALLEST_P_VALUE
            return
        progress("Testing against shuffled targets")
        self.p_value_ = p_value() if total else 1.0
        if self.p_value_ > SIGNIFICANCE:
            caution(
                "The features do not predict the target better than they predict a shuffled one. "
                "Do not rely on the predictions; more rows or other features may help."
            )


class SupervisedClassifier(ClassifierMixin, SupervisedModel):
    """A classifier whose probabilities and predicted error come from left-out scores."""

    def decision_function(self, X: Matrix) -> Matrix:
        """Return the log-odds: of the second class if there are two, else one column a class."""
        return self._map(self._block_decisions, X)

    def predict_proba(self, X: Matrix) -> Matrix:
        """Return the probability of each class, in the order of `classes_`."""
        return self._map(self._block_probabilities, X)

    def predict(self, X: Matrix) -> Matrix:
        """Return the most probable class of each row."""
        return self._map(self._block_classes, X)

    def summary(self) -> Summary:
        """Say what error to expect, how the model was chosen, and which labels look wrong."""
        check_is_fitted(self)
        return supervised_summary.of_classifier(self, self._description())

    def _read_targets(self, y: Any, n_rows: int) -> Array:
        """Set `classes_`, and return one-hot targets."""
        self.classes_, labels = encode_labels(y, n_rows)
        self._n_samples = n_rows
        return one_hot(labels, len(self.classes_))

    def _assess(
        self,
        scores: Array,
        targets: Array,
        *,
        p_value: Callable[[], float],
        groups: Array | None = None,
        rivals: Sequence[Array] = (),
        rows: Array | None = None,
        balanced: bool = False,
    ) -> None:
        """Calibrate on left-out `scores`, and set the shared attributes.

        `scores`, the one-hot `targets`, `groups` and each of `rivals` (the left-out scores of all
        settings that competed) describe the same `rows` of X: by default, all of them.
        """
        labels = targets.argmax(axis=1)
        self._record(len(labels), groups, rows)
        self._balanced = balanced
        self._calibration = Calibration.of(scores, labels, balanced=balanced)
        self.loo_probabilities_ = self._calibration.probabilities(scores)
        guesses = self.loo_probabilities_.argmax(axis=1)
        self.loo_targets_, self.loo_predictions_ = self.classes_[labels], self.classes_[guesses]
        self._test(self.loo_probabilities_, targets, p_value)

        weights = predicted_error.row_weights(labels, balanced)
        self.trivial_error_ = float(1 - np.bincount(labels, weights).max())
        rate = predicted_error.error_rate(scores, targets, groups, balanced=balanced)
        rate += predicted_error.cost_of_choosing(rivals, targets, weights, groups, classes=True)
        floor = self.trivial_error_ if self.p_value_ > SIGNIFICANCE else 0.0
        self.predicted_error_ = min(max(rate, floor), 1.0)
        self.predicted_error_interval_ = predicted_error.rate_interval(
            self.predicted_error_, guesses != labels, weights, groups
        )
        if len(labels) == self._n_samples:
            caution_if_alone(self.classes_, labels, groups)
        if groups is None:
            # Within classes, so that rows which are merely sorted by class raise no alarm.
            means = targets.T @ scores / np.maximum(targets.sum(axis=0), 1)[:, None]
            caution_if_serial(scores - means[labels])

    def _block_decisions(self, block: Matrix) -> Array:
        logits = self._calibration.logits(self._scores(block))
        return logits[:, 1] - logits[:, 0] if len(self.classes_) == 2 else logits

    def _block_probabilities(self, block: Matrix) -> Array:
        return self._calibration.probabilities(self._scores(block))

    def _block_classes(self, block: Matrix) -> Array:
        return self.classes_[self._block_probabilities(block).argmax(axis=1)]


class SupervisedRegressor(RegressorMixin, SupervisedModel):
    """A regressor whose predicted error and intervals come from left-out predictions."""

    def predict(self, X: Matrix) -> Matrix:
        """Return the predicted targets, with as many axes as y had."""
        return self._map(self._block_values, X)

    def predict_interval(self, X: Matrix, level: float = 0.9) -> tuple[Matrix, Matrix]:
        """Return a lower and an upper bound that hold a new target with probability `level`.

        The width is a quantile of the left-out residuals, and the same for every row. It needs
        level / (1 − level) training rows or more; with fewer, it is the largest residual.
        """
        check_fraction("level", level)
        predictions = self.predict(X)
        bound = predicted_error.residual_bound(self.loo_targets_ - self.loo_predictions_, level)
        return predictions - bound, predictions + bound

    def summary(self) -> Summary:
        """Say what error to expect, how the model was chosen, and which targets look wrong."""
        check_is_fitted(self)
        return supervised_summary.of_regressor(self, self._description())

    def _read_targets(self, y: Any, n_rows: int) -> Array:
        """Return the targets as (n, k)."""
        y = check_targets(y, n_rows)
        self._n_samples, self._target_shape = n_rows, y.shape[1:]
        return y.reshape(n_rows, -1)

    def _assess(
        self,
        predictions: Array,
        targets: Array,
        *,
        p_value: Callable[[], float],
        groups: Array | None = None,
        rivals: Sequence[Array] = (),
        rows: Array | None = None,
    ) -> None:
        """Set the shared attributes from left-out `predictions`; see the classifier's."""
        n = len(targets)
        self._record(n, groups, rows)
        self.loo_targets_ = targets.reshape(n, *self._target_shape).copy()
        self.loo_predictions_ = predictions.reshape(n, *self._target_shape)
        self._test(predictions, targets, p_value)

        losses = np.square(targets - predictions).mean(axis=1)
        self.trivial_error_ = float(np.var(targets, axis=0, ddof=1).mean() * (1 + 1 / n))
        error = float(losses.mean()) + predicted_error.cost_of_choosing(
            rivals, targets, np.full(n, 1 / n), groups, classes=False
        )
        floor = self.trivial_error_ if self.p_value_ > SIGNIFICANCE else 0.0
        self.predicted_error_ = max(error, floor)
        self.predicted_error_interval_ = predicted_error.mean_loss_interval(
            self.predicted_error_, losses, groups
        )
        if self.predicted_error_ > _CLEARLY_WORSE * self.trivial_error_:
            caution(
                "In squared error, the model does worse than always answering the mean. If the "
                "target is skewed or mostly one value, transform it, or try another method."
            )
        if groups is None and not is_sorted(targets):
            caution_if_serial(targets - predictions)

    def _block_values(self, block: Matrix) -> Array:
        return self._scores(block).reshape(block.shape[0], *self._target_shape)
