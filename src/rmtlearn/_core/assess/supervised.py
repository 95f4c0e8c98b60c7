"""The one `fit` of every classifier and regressor: read, learn, judge, and keep a predictor.

A method implements `_check_settings`, `_learn` and `_description`.
"""

import copy
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, TypedDict

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from rmtlearn._core.assess import guard, wording
from rmtlearn._core.assess.left_out import Assessment, LeftOut
from rmtlearn._core.assess.permutation import SIGNIFICANCE
from rmtlearn._core.assess.predictor import Predictor
from rmtlearn._core.assess.replicates import find_bunches
from rmtlearn._core.data.blocks import is_lazy
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.data.frames import caution_if_reordered
from rmtlearn._core.data.targets import check_weights, encode_groups, one_a_row
from rmtlearn._core.data.validation import as_generator, feature_names
from rmtlearn._core.prepare.maps import RowMap
from rmtlearn._core.prepare.table import Encoded, read_new_rows, read_training_rows
from rmtlearn._core.reporting.messages import caution, collect_cautions, narrated, progress
from rmtlearn._core.typing import Array, Matrix, Seed


class TuningPath(TypedDict):
    """One entry for each setting tried. `loss` is what the search minimized."""

    setting: Array
    alpha: Array
    loss: Array


@dataclass(frozen=True)
class Learned:
    """A map from encoded rows to scores, the columns it builds on the way, and how well it did."""

    model: RowMap
    width: int
    left_out: LeftOut


class SupervisedModel(BaseEstimator):
    """The part that does not depend on the kind of target."""

    random_state: Seed
    _predictor: Any
    _is_classifier: bool
    _min_rows, _takes_dask = 2, True

    @narrated
    def fit(self, X: Matrix, y: Any, groups: Any = None, *, sample_weight: Any = None) -> Self:
        """Tune, fit, and estimate the error on new rows.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_samples, n_features)
            Cells may be NaN. A pandas or polars frame may have text, categorical and boolean
            columns.
        y : array of shape (n_samples,)
            The labels or targets.
        groups : array of shape (n_samples,), optional
            Rows with the same value, such as one patient's, are left out together.
        sample_weight : array of shape (n_samples,), optional
            How much each row counts, in the fit and in the predicted error. A row of weight 0 is
            ignored.
        """
        self._check_settings()
        caution_if_reordered(X, y=y, groups=groups, sample_weight=sample_weight)
        table, rng = self._read(X, y, groups, sample_weight), as_generator(self.random_state)
        learned = self._learn_independently(table.data, rng)
        assessment = self._judge(learned.left_out)
        self._record(assessment, learned.left_out)
        self._check_replicates(table.in_memory, assessment, rng)
        envelope = guard.Envelope.of(table.encode, table.raw_sample)
        predictor = Predictor(table.encode, learned.model, learned.width, envelope)
        self._keep_predictor(predictor, table.data, learned.left_out)
        return self

    @property
    def encoded_features_(self) -> Array:
        """The names of the columns that the model sees, with one for each level of a category."""
        return self._predictor.encode.names(feature_names(self))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def _check_settings(self) -> None:
        raise NotImplementedError

    def _learn(self, data: FitData, rng: np.random.Generator) -> Learned:
        """Tune and fit, and set the method's own attributes. It may be called on a shallow copy."""
        raise NotImplementedError

    def _description(self) -> wording.Description:
        """What this method chose, for the summary."""
        raise NotImplementedError

    def _read_targets(self, y: Any, n_rows: int) -> Array:
        """Return the targets as (n, k)."""
        raise NotImplementedError

    def _judge(self, left_out: LeftOut) -> Assessment:
        """Assess the left-out scores, and set the `loo_` attributes."""
        raise NotImplementedError

    def _keep_predictor(self, predictor: Predictor, data: FitData, left_out: LeftOut) -> None:
        """Set `_predictor`, with what this kind of target adds to it."""
        raise NotImplementedError

    def _learn_independently(self, data: FitData, rng: np.random.Generator) -> Learned:
        return self._learn(data, rng)

    def _read_weights(self, sample_weight: Any, y: Any, n_rows: int) -> Array:
        return check_weights(sample_weight, n_rows)

    def _read(self, X: Matrix, y: Any, groups: Any, sample_weight: Any) -> Encoded:
        X, categories = read_training_rows(self, X, min_rows=self._min_rows, lazy=self._takes_dask)
        n, weights = X.shape[0], self._read_weights(sample_weight, y, X.shape[0])
        self._rows = rows = np.flatnonzero(weights)
        if len(rows) < n:
            X, y, weights = X[rows], one_a_row("y", y, n)[rows], weights[rows]
            groups = None if groups is None else one_a_row("groups", groups, n)[rows]
        targets, groups = self._read_targets(y, len(rows)), encode_groups(groups, len(rows))
        if len(rows) < self._min_rows:
            raise ValueError(f"At least {self._min_rows} rows need a sample_weight above 0.")
        unit = float(weights.mean())
        uneven = weights / unit if np.ptp(weights) else None
        data = FitData(X, targets, uneven, groups, self._is_classifier, unit)
        return Encoded.of(data, categories)

    def _record(self, assessment: Assessment, left_out: LeftOut) -> None:
        self.predicted_error_, self.predicted_error_interval_ = (
            assessment.error,
            assessment.interval,
        )
        self.trivial_error_, self.p_value_ = assessment.trivial_error, assessment.p_value
        self.loo_rows_, groups = self._rows[left_out.rows], left_out.truth.groups
        self._n_groups = None if groups is None else int(groups.max()) + 1
        if self.p_value_ > SIGNIFICANCE:
            caution(
                "The features do not predict the target better than they predict a shuffled one. "
                "Do not rely on the predictions; more rows or other features may help."
            )

    def _check_replicates(self, data: FitData, alone: Assessment, rng: np.random.Generator) -> None:
        """If the rows come in tight bunches, fit again with those left out, and compare."""
        self._error_without_replicates = None
        if not alone.error < alone.trivial_error or (bunches := find_bunches(data, rng)) is None:
            return
        if not self._bunches_may_matter(bunches.data):
            return
        progress("Leaving out bunches of nearly equal rows")
        trial = partial(copy.copy(self)._try, rng)
        together = trial(bunches.data)
        if together.error > alone.interval[1] and len(bunches.rows) < len(self._rows):
            alone = trial(data.take(bunches.rows))  # fewer rows would raise the error too
        if together.error > alone.interval[1]:
            self._error_without_replicates = together.error
            caution(wording.of_replicates(bunches, together, self._is_classifier))

    def _bunches_may_matter(self, grouped: FitData) -> bool:
        """A method that is slow to fit can rule that out by a quicker one."""
        return True

    def _try(self, rng: np.random.Generator, data: FitData) -> Assessment:
        with collect_cautions():
            return self._judge(self._learn(data, rng).left_out)

    def _new_rows(self, X: Matrix) -> Matrix:
        """Check new rows, and warn if they are unlike the fitted ones."""
        if not hasattr(self, "_predictor"):
            check_is_fitted(self, "_predictor")
        predictor, names = self._predictor, partial(feature_names, self)
        rows, absent = read_new_rows(self, X, predictor.encode.categories)
        if len(absent):
            guard.caution_absent(names()[absent], predictor.weight_of(absent))
        if is_lazy(rows):
            return rows
        findings = predictor.envelope.findings(rows, names, X)
        findings += guard.unseen_levels(rows, predictor.encode.categories, names)
        if len(empty := guard.empty_columns(rows)) > len(absent):
            empty = np.setdiff1d(empty, absent)
            findings += guard.emptied(names()[empty], predictor.weight_of(empty))
        guard.caution_unlike(findings)
        guard.caution_empty_rows(rows, X)
        return rows
