"""What the two linear estimators share: their settings, and the table of leading features."""

from typing import Any

import numpy as np
from sklearn.utils import Tags

from rmtlearn._core.assess.supervised import SupervisedModel
from rmtlearn._core.data.targets import caution_if_duplicates, encode_groups
from rmtlearn._core.data.validation import check_positive, check_unit_interval, feature_names
from rmtlearn._core.reporting.summary import Listing, format_value
from rmtlearn._core.ridge.design import Columns
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.linear_model._search import Problem

_LISTED_FEATURES = 10
_SCALING_WORDS = {0.0: "left on their own scales", 1.0: "put on a common scale"}


class LinearModel(SupervisedModel):
    """A supervised model with the settings `alpha` and `scaling`, and the attribute `coef_`."""

    alpha: Any
    scaling: Any
    alpha_: float
    scaling_: float
    coef_: Array

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _problem(self, X: Matrix, targets: Array, groups: Any, dtype: type) -> Problem:
        check_positive("alpha", self.alpha, auto=True)
        check_unit_interval("scaling", self.scaling, auto=True)
        groups, columns = encode_groups(groups, len(targets)), Columns.of(X)
        caution_if_duplicates(X, groups)
        self._spread = columns.spread
        alpha = None if self.alpha == "auto" else float(self.alpha)
        return Problem(X, targets, groups, columns, dtype, alpha)

    def _settings_in_words(self) -> str:
        scales = _SCALING_WORDS.get(self.scaling_, "brought part of the way to a common scale")
        return f"a ridge of {format_value(self.alpha_)}, and the features were {scales}"

    def _leading_features(self, title: str, classes: Array | None = None) -> Listing:
        """The largest effects of a standard deviation; with `classes`, whom each one favors."""
        effects = np.atleast_2d(self.coef_) * self._spread
        if classes is not None and len(effects) == 1:
            effects = np.vstack([-effects, effects])
        sizes = np.abs(effects[0]) if classes is None else effects.max(axis=0)
        names, rows = feature_names(self), []
        for column in np.argsort(-sizes, kind="stable")[:_LISTED_FEATURES]:
            winner = effects[:, column].argmax()
            favored = {} if classes is None else {"points_to": classes[winner]}
            if sizes[column] > 0:
                rows.append(
                    {"feature": names[column], **favored, "effect": effects[winner, column]}
                )
        return Listing("leading_features", title, rows)
