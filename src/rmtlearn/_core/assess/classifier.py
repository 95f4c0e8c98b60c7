"""What every classifier shares: probabilities, sets and an error rate, from left-out scores."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from rmtlearn._core.assess import wording
from rmtlearn._core.assess.calibration import Calibration
from rmtlearn._core.assess.conformal import ClassSets
from rmtlearn._core.assess.left_out import Assessment, LeftOut, ridge_error_rate
from rmtlearn._core.assess.predicted_error import balanced_weights
from rmtlearn._core.assess.predictor import ClassPredictor, Predictor
from rmtlearn._core.assess.serial import caution_if_serial
from rmtlearn._core.assess.supervised import SupervisedModel
from rmtlearn._core.data.blocks import gather, map_rows
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.data.targets import caution_if_alone, encode_labels
from rmtlearn._core.data.validation import check_fraction
from rmtlearn._core.linalg.partitions import one_hot
from rmtlearn._core.reporting.summary import Summary
from rmtlearn._core.typing import Array, Matrix


class SupervisedClassifier(ClassifierMixin, SupervisedModel):
    """A classifier whose probabilities and predicted error come from left-out scores."""

    balanced: bool
    _predictor: ClassPredictor
    _is_classifier = True

    def decision_function(self, X: Matrix) -> Matrix:
        """Return the log-odds: of the second class if there are two, else one column a class."""
        X = self._new_rows(X)
        return map_rows(self._predictor.decisions, X, width=self._predictor.width)

    def predict_proba(self, X: Matrix) -> Matrix:
        """Return the probability of each class, in the order of `classes_`."""
        X = self._new_rows(X)
        return map_rows(self._predictor.probabilities, X, width=self._predictor.width)

    def predict(self, X: Matrix) -> Matrix:
        """Return the most probable class of each row."""
        X = self._new_rows(X)
        return map_rows(self._predictor.labels, X, width=self._predictor.width)

    def predict_set(self, X: Matrix, level: float = 0.9) -> Matrix:
        """Return, for each row and class, whether the class is plausible.

        A row's set holds its true class with probability `level` or more: on average, or within
        each class if `balanced`. The most probable class is always in it. The threshold is a
        quantile of the probabilities that left-out rows gave their own labels.
        """
        check_fraction("level", level)
        probabilities = self.predict_proba(X)
        return self._predictor.sets(probabilities, level)

    def score(self, X: Matrix, y: Any, sample_weight: Any = None) -> float:
        """Return the share of the rows that are classified rightly."""
        from sklearn.metrics import accuracy_score

        predicted = gather(self.predict(X))
        return accuracy_score(gather(y), predicted, sample_weight=gather(sample_weight))

    def summary(self) -> Summary:
        """Say what error to expect, how the model was chosen, and which labels look wrong."""
        check_is_fitted(self)
        return wording.of_classifier(self, self._description())

    def _read_targets(self, y: Any, n_rows: int) -> Array:
        self.classes_, labels = encode_labels(y, n_rows)
        return one_hot(labels, len(self.classes_))

    def _judge(self, left_out: LeftOut) -> Assessment:
        truth, labels, self._balanced = left_out.truth, left_out.labels, self.balanced
        shares = balanced_weights(labels, left_out.shares) if self.balanced else left_out.shares
        calibration = Calibration.of(left_out.scores, labels, truth.weights, balanced=self.balanced)
        self._keep_left_out(left_out, calibration)
        if len(labels) == len(self._rows):
            caution_if_alone(self.classes_, labels, truth.groups)
        if truth.groups is None:
            # Within classes, so that rows which are merely sorted by class raise no alarm.
            sizes = np.maximum(truth.targets.sum(axis=0), 1)[:, None]
            caution_if_serial(left_out.scores - (truth.targets.T @ left_out.scores / sizes)[labels])
        rate = ridge_error_rate(left_out, shares, balanced=self.balanced)
        return Assessment.of_classes(left_out, self.loo_probabilities_, rate, shares)

    def _keep_left_out(self, left_out: LeftOut, calibration: Calibration) -> None:
        self._calibration = calibration
        self.loo_probabilities_ = calibration.probabilities(left_out.scores)
        self.loo_targets_ = self.classes_[left_out.labels]
        self.loo_predictions_ = self.classes_[self.loo_probabilities_.argmax(axis=1)]

    def _keep_predictor(self, predictor: Predictor, data: FitData, left_out: LeftOut) -> None:
        own = self.loo_probabilities_[np.arange(len(left_out.rows)), left_out.labels]
        sets = ClassSets(own, left_out.labels, left_out.truth.row_weights, self.balanced)
        self._predictor = ClassPredictor(
            **vars(predictor), classes=self.classes_, calibration=self._calibration, sets=sets
        )
