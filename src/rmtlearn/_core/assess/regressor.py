"""What every regressor shares: intervals and a squared error, from left-out predictions."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from rmtlearn._core.assess import serial, wording
from rmtlearn._core.assess.conformal import Intervals
from rmtlearn._core.assess.guard import caution_unlike, wild_predictions
from rmtlearn._core.assess.left_out import Assessment, LeftOut
from rmtlearn._core.assess.predictor import Predictor, ValuePredictor
from rmtlearn._core.assess.supervised import Learned, SupervisedModel
from rmtlearn._core.data.blocks import gather, is_lazy, map_rows
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.data.targets import check_targets
from rmtlearn._core.data.validation import check_fraction
from rmtlearn._core.reporting.messages import caution
from rmtlearn._core.reporting.summary import Summary
from rmtlearn._core.typing import Array, Matrix

# Wild targets bring any model near the trivial error, so only this much more is reported.
_CLEARLY_WORSE = 1.1
# A target that varies this many times less than another has under 1% of the squared error.
_OTHER_UNITS = 10


class SupervisedRegressor(RegressorMixin, SupervisedModel):
    """A regressor whose predicted error and intervals come from left-out predictions."""

    _predictor: ValuePredictor
    _is_classifier = False

    def predict(self, X: Matrix) -> Matrix:
        """Return the predicted targets, with as many axes as y had."""
        rows = self._new_rows(X)
        values = map_rows(self._predictor.values, rows, width=self._predictor.width)
        if not is_lazy(values):
            caution_unlike(wild_predictions(values, self._predictor.target_range, X))
        return values

    def predict_interval(self, X: Matrix, level: float = 0.9) -> tuple[Matrix, Matrix]:
        """Return a lower and an upper bound that hold a new target with probability `level`.

        The width is a quantile of the left-out residuals. If their size follows the prediction or
        some columns, the interval widens there. It needs level / (1 − level) training rows or
        more; with fewer it spans the largest residual, and warns.
        """
        check_fraction("level", level)
        rows = self._new_rows(X)
        of_block = partial(self._predictor.limits, self._predictor.intervals.bounds(level))
        limits = map_rows(of_block, rows, width=self._predictor.width)
        if not is_lazy(limits):
            caution_unlike(wild_predictions(limits.mean(axis=1), self._predictor.target_range, X))
        return limits[:, 0], limits[:, 1]

    def score(self, X: Matrix, y: Any, sample_weight: Any = None) -> float:
        """Return R², the share of the targets' variance that the predictions explain."""
        from sklearn.metrics import r2_score

        return r2_score(gather(y), gather(self.predict(X)), sample_weight=gather(sample_weight))

    def summary(self) -> Summary:
        """Say what error to expect, how the model was chosen, and which targets look wrong."""
        check_is_fitted(self)
        return wording.of_regressor(self, self._description())

    def _read_targets(self, y: Any, n_rows: int) -> Array:
        y = check_targets(y, n_rows)
        self._target_shape, y = y.shape[1:], y.reshape(n_rows, -1)
        spreads = y.std(axis=0)
        if len(small := np.flatnonzero((spreads > 0) & (spreads * _OTHER_UNITS < spreads.max()))):
            caution(
                f"Column {small[0]} of y varies {spreads.max() / spreads[small[0]]:,.0f} times "
                f"less than column {spreads.argmax()}, so it has no say in the tuning or the "
                "predicted error. Standardize y, or fit one column at a time."
            )
        return y

    def _learn_independently(self, data: FitData, rng: np.random.Generator) -> Learned:
        """If consecutive rows give each other away, tune again with runs of them left out."""
        learned = self._learn(data, rng)
        found = learned.left_out
        if found.in_runs is not None and serial.needs_runs(
            data.X, found.truth.targets, found.scores, found.in_runs
        ):
            return self._learn(replace(data, groups=serial.consecutive_runs(len(data))), rng)
        return learned

    def _judge(self, left_out: LeftOut) -> Assessment:
        targets, assessment = left_out.truth.targets, Assessment.of_values(left_out)
        self.loo_targets_ = targets.reshape(-1, *self._target_shape).copy()
        self.loo_predictions_ = left_out.scores.reshape(-1, *self._target_shape)
        if assessment.error > _CLEARLY_WORSE * assessment.trivial_error:
            caution(
                "In squared error, the model does worse than always answering the mean. If the "
                "target is skewed or mostly one value, transform it, or try another method."
            )
        if left_out.truth.groups is None and not serial.is_sorted(targets):
            serial.caution_if_serial(targets - left_out.scores)
        return assessment

    def _keep_predictor(self, predictor: Predictor, data: FitData, left_out: LeftOut) -> None:
        self._predictor = ValuePredictor(
            **vars(predictor),
            target_shape=self._target_shape,
            target_range=np.array([data.targets.min(axis=0), data.targets.max(axis=0)]),
            intervals=Intervals.of(data.X, left_out),
        )
