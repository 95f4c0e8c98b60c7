"""What the two linear estimators share: their settings, and the table of leading features."""

from dataclasses import replace
from typing import Any

import numpy as np

from rmtlearn._core.assess.permutation import SIGNIFICANCE
from rmtlearn._core.assess.supervised import SupervisedModel
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.data.validation import check_choice, check_positive, check_unit_interval
from rmtlearn._core.reporting.summary import Listing, format_value
from rmtlearn._core.ridge.design import Columns
from rmtlearn._core.sizes import MAX_LISTED
from rmtlearn._core.typing import Array
from rmtlearn.linear_model._search import Problem

_SCALING_WORDS = {0.0: "left on their own scales", 1.0: "put on a common scale"}


class LinearModel(SupervisedModel):
    """A supervised model with the settings `alpha` and `scaling`, and the attribute `coef_`."""

    alpha: Any
    scaling: Any
    standardize: Any
    alpha_: float
    scaling_: float
    coef_: Array
    _takes_dask = False

    def _check_settings(self) -> None:
        check_positive("alpha", self.alpha, auto=True)
        check_unit_interval("scaling", self.scaling, auto=True)
        check_choice("standardize", self.standardize, ["auto", True, False])
        if self.scaling not in ("auto", self._scaling):
            raise ValueError("scaling and standardize set the same thing; give only one.")

    @property
    def _scaling(self) -> float | str:
        return self.scaling if self.standardize == "auto" else float(self.standardize)

    def _problem(self, data: FitData, targets: Array, dtype: type) -> Problem:
        columns = Columns.of(data.X, data.least_spreads)
        self._spread = columns.spread
        alpha = None if self.alpha == "auto" else float(self.alpha)
        return Problem(replace(data, targets=targets), columns, dtype, alpha)

    def _settings_in_words(self) -> str:
        scales = _SCALING_WORDS.get(self.scaling_, "brought part of the way to a common scale")
        return f"a ridge of {format_value(self.alpha_)}, and the features were {scales}"

    def _leading_features(self, title: str, classes: Array | None = None) -> Listing:
        """The largest effects of a standard deviation; with `classes`, whom each one favors."""
        if self.p_value_ > SIGNIFICANCE:  # the largest effects would be noise
            return Listing("leading_features", title, [])
        effects = np.atleast_2d(self.coef_) * self._spread
        if classes is not None and len(effects) == 1:
            effects = np.vstack([-effects, effects])
        sizes = np.abs(effects[0]) if classes is None else effects.max(axis=0)
        names, rows = self.encoded_features_, []
        for column in np.argsort(-sizes, kind="stable")[:MAX_LISTED]:
            winner = effects[:, column].argmax()
            favored = {} if classes is None else {"points_to": classes[winner]}
            if sizes[column] > 0:
                rows.append(
                    {"feature": names[column], **favored, "effect": effects[winner, column]}
                )
        return Listing("leading_features", title, rows)
