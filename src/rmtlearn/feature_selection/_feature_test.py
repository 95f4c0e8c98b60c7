"""The selector."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from rmtlearn._core.assess.replicates import find_bunches
from rmtlearn._core.counts.matrix import NOT_WHOLE
from rmtlearn._core.data.blocks import dense, sample_rows
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.data.frames import as_frame, by_name, caution_if_reordered
from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.data.validation import (
    check_choice,
    check_count,
    check_fraction,
    check_matrix,
    feature_names,
)
from rmtlearn._core.reporting.messages import caution, collect_cautions, narrated, progress
from rmtlearn._core.reporting.summary import Summary, count_of, list_of
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.feature_selection._counts import (
    are_counts,
    caution_if_depth_follows_target,
    size_factors,
)
from rmtlearn.feature_selection._design import Design
from rmtlearn.feature_selection._factors import Factors, find_factors
from rmtlearn.feature_selection._linear import LinearFits
from rmtlearn.feature_selection._significance import Significance
from rmtlearn.feature_selection._summary import Findings, top_features

_WORKING_COPIES = 5
# Enough features to tell which rows are replicates.
_COMPARED_FEATURES = 2000


@dataclass(frozen=True)
class ColumnSelection:
    """The places of the columns that are kept, ascending."""

    columns: Array


class FeatureTest(SelectorMixin, BaseEstimator):
    """Find the features that differ with a target, with the share of false ones controlled.

    In wide data, hidden factors such as batches both hide real effects and make false ones come in
    bursts. `SpikedPCA` finds them in what the target leaves, a robust regression over the features
    says how the target lies along them, and each feature is then tested with them taken out. This
    assumes that most features have no effect; a caution says when that seems untrue.

    With m the shorter side of X, `fit` takes O(n·p·m) time, and memory for five dense copies of X.

    Parameters
    ----------
    false_discovery_rate : float
        The share of false features that the selection may hold, on average.
    n_factors : int or "auto"
        How many hidden factors to take out. "auto" takes up to a quarter of the number of rows, and
        none with fewer than 100 features. 0 gives plain t-tests or F-tests, moderated if rows are
        few.
    target_type : {"auto", "classes", "numeric"}
        "auto" takes text, categories and a few repeated whole numbers as classes.
    counts : bool or "auto"
        Whether X holds counts, which are tested as log₂(1 + count/depth). "auto" says so of 50 or
        more columns of whole numbers from 0 that have no ceiling.
    verbose : bool
        Whether to name each step as it starts.

    Attributes
    ----------
    effects_ : array of shape (n_features,)
        For two classes, the mean in the second less that in the first; for more, the highest mean
        less the lowest; for a number, the slope. All are adjusted for the factors and covariates.
        It is NaN where empty cells hide the effect.
    p_values_ : array of shape (n_features,)
        The test of "no effect". It is 1 for a feature that cannot be tested.
    q_values_ : array of shape (n_features,)
        The lowest false discovery rate at which each feature is selected.
    tested_ : array of bool, of shape (n_features,)
        False for features that are constant or too nearly empty.
    classes_ : array or None
        The sorted classes, or None if the target is a number.
    class_effects_ : array of shape (n_classes, n_features) or None
        The adjusted mean in each class, less the mean of those.
    n_factors_ : int
        The number of hidden factors taken out.
    factors_ : array of shape (n_samples, n_factors_)
        Each row's value of them, with variance 1. Rows that were averaged share theirs.
    size_factors_ : array of shape (n_samples,) or None
        Each row's depth over the typical one, if X was taken as counts.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : array of str
        Their names, if they had any.

    References
    ----------
    Wang, Zhao, Hastie and Owen (2017), Confounder adjustment in multiple hypothesis testing. Smyth
    (2004), Linear models and empirical Bayes methods for assessing differential expression in
    microarray experiments. Benjamini and Hochberg (1995), Controlling the false discovery rate.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.feature_selection import FeatureTest
    >>> rng = np.random.default_rng(0)
    >>> y = np.arange(40) % 2
    >>> batch = y + rng.standard_normal(40)  # unrecorded, and it leans with the labels
    >>> X = np.outer(batch, rng.standard_normal(1000)) + rng.standard_normal((40, 1000))
    >>> X[:, :5] += 3 * y[:, None]
    >>> test = FeatureTest(0.05).fit(X, y)
    >>> test.n_factors_, test.get_support(indices=True)
    (1, array([0, 1, 2, 3, 4]))
    >>> print(FeatureTest(0.05, n_factors=0).fit(X, y).get_support().sum() > 100)
    True
    """

    _cautions: tuple[str, ...]

    def __init__(
        self,
        false_discovery_rate: float = 0.1,
        *,
        n_factors: int | str = "auto",
        target_type: str = "auto",
        counts: bool | str = "auto",
        verbose: bool = False,
    ) -> None:
        self.false_discovery_rate = false_discovery_rate
        self.n_factors = n_factors
        self.target_type = target_type
        self.counts = counts
        self.verbose = verbose

    @narrated
    def fit(self, X: Matrix, y: Any, groups: Any = None, *, covariates: Any = None) -> Self:
        """Test every feature.

        Parameters
        ----------
        X : array, sparse array or DataFrame of shape (n_samples, n_features)
            NaN marks an empty cell. Each feature is tested on the rows that it has.
        y : array of shape (n_samples,)
            The classes, or a number.
        groups : array of shape (n_samples,), optional
            Each row's subject. If the target varies within subjects the test is paired; if not,
            each subject's rows are averaged.
        covariates : DataFrame, dict or array, optional
            Known causes to adjust for, a column each. Text, categories and a few repeated whole
            numbers are taken as levels, and other numbers as straight lines.

        Returns
        -------
        self
        """
        self._check_settings()
        caution_if_reordered(X, y=y, groups=groups, covariates=covariates)
        X = check_matrix(self, X, fitting=True, min_rows=3, sparse=True, finite=False)
        design = Design.of(y, groups, covariates, X.shape[0], self.target_type)
        features, trend = self._prepare(X, design)
        progress("Testing the features")
        fits = LinearFits.of(features, design)
        plain = result = Significance.of(fits, trend, None)
        progress("Finding the hidden factors")
        factors = find_factors(features, design, fits, self.n_factors)
        if factors.count:
            progress("Testing the features again, without the factors")
            fits = factors.adjusted_fits(features, design)
            result = Significance.of(fits, trend, factors.leverage)
        self._record(design, factors, fits, result)
        self._findings = self._describe(design, factors, plain, result)
        self._findings.check()
        if groups is None and self._findings.n_either:
            self._check_replicates(
                features, design, partial(clone(self).fit, X, y, covariates=covariates)
            )
        return self

    def transform(self, X: Matrix) -> Matrix:
        """Keep the selected columns of X as they are. A frame's are matched by name."""
        check_is_fitted(self)
        if (frame := as_frame(X)) is not None:
            X, absent = by_name(frame, self)
            if len(needed := np.intersect1d(absent, self._predictor.columns)):
                raise ValueError(f"X lacks the selected {list_of(self.feature_names_in_[needed])}.")
        return super().transform(X)

    def summary(self) -> Summary:
        """Say how many features differ, which are surest, and what was taken out first."""
        check_is_fitted(self)
        found, findings = self._predictor.columns, self._findings
        facts = {
            "n_samples": len(self.factors_),
            "n_features": self.n_features_in_,
            "n_selected": len(found),
            "n_selected_without_factors": findings.n_plain,
            "n_factors": self.n_factors_,
            "false_discovery_rate": findings.rate,
            "classes": self.classes_,
            "counts": self.size_factors_ is not None,
        }
        names = feature_names(self)
        top = top_features(found, names, self.effects_, self.p_values_, self.q_values_)
        return Summary(findings.verdict, findings.details, self._cautions, facts, [top])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self._predictor.columns)

    def _check_settings(self) -> None:
        check_fraction("false_discovery_rate", self.false_discovery_rate)
        check_count("n_factors", self.n_factors, minimum=0, auto=True)
        check_choice("target_type", self.target_type, ("auto", "classes", "numeric"))
        check_choice("counts", self.counts, ("auto", True, False))

    def _prepare(self, X: Matrix, design: Design) -> tuple[Array, Array | None]:
        """Return a centered feature a row, and for counts their means, which variances follow."""
        needed = 8 * _WORKING_COPIES * X.shape[0] * X.shape[1]
        require_memory(needed, "Testing the features", "Add up rows by sample, or use fewer.")
        X = dense(X)
        if np.isinf(X).any():
            raise ValueError("Input X contains infinity. For the logarithm of 0, use NaN or log1p.")
        self.size_factors_ = None
        if self.counts is True and np.any(X % 1 > 0):
            caution(NOT_WHOLE)
        if self.counts is True or (self.counts == "auto" and are_counts(X)):
            self.size_factors_ = size_factors(X)
            caution_if_depth_follows_target(self.size_factors_, design)
            X = np.log2(1 + X / self.size_factors_[:, None])
        X = design.averaged(X)
        means = np.nansum(X, axis=0) / np.maximum(np.sum(~np.isnan(X), axis=0), 1)
        features = np.subtract(X.T, means[:, None], order="C")
        # Averaging and centering leave rounding errors in a constant, which could pass for effects.
        features[np.abs(features) <= 1e-14 * np.abs(means)[:, None]] = 0
        return features, None if self.size_factors_ is None else means

    def _check_replicates(
        self, features: Array, design: Design, refit: Callable[[Array | None], Self]
    ) -> None:
        """If the rows come in tight bunches, test again with those as groups, and compare."""
        targets, is_classes = design.contrasts, design.classes is not None
        rng = np.random.default_rng(0)
        if is_classes:
            targets = np.column_stack([(targets <= 0).all(axis=1), targets > 0])
        rows = np.nan_to_num(features[sample_rows(len(features), _COMPARED_FEATURES, rng)].T)
        data = FitData(rows, targets, is_classes=is_classes)
        bunches = find_bunches(data, rng)
        if bunches is None or len(bunches.rows) < len(data):
            return
        try:
            with collect_cautions():
                n_found = refit(bunches.data.groups)._findings.n_either
        except ValueError:  # the bunches leave too little to test
            n_found = 0
        if 2 * n_found < self._findings.n_either:
            caution(
                f"{bunches.n_rows:,} rows lie in {bunches.n_bunches:,} tight bunches, as "
                "replicates do, and were tested as if independent. With each bunch as one subject, "
                f"{count_of(n_found, 'feature is', 'features are')} found. Name each row's subject "
                "with `groups`."
            )

    def _record(
        self, design: Design, factors: Factors, fits: LinearFits, result: Significance
    ) -> None:
        self.p_values_, self.q_values_, self.tested_ = (
            result.p_values,
            result.q_values,
            fits.testable,
        )
        self.classes_, self.class_effects_, self.effects_ = design.classes, None, fits.effects[:, 0]
        if design.classes is not None:
            means = np.vstack([np.zeros(len(fits.effects)), fits.effects.T])
            self.class_effects_ = means - means.mean(axis=0)
            self.effects_ = self.effects_ if len(means) == 2 else np.ptp(means, axis=0)
        values = factors.values
        values = values if design.averaging is None else design.averaging.sign().T @ values
        self.n_factors_, self.factors_ = factors.count, values / values.std(axis=0)
        self._predictor = ColumnSelection(
            np.flatnonzero(self.q_values_ <= self.false_discovery_rate)
        )

    def _describe(
        self, design: Design, factors: Factors, plain: Significance, result: Significance
    ) -> Findings:
        about_counts = (
            "The table holds counts. They were divided by each row's depth and logged, so an "
            "effect is a log₂ fold change, shrunk towards 0 for small counts."
        )
        return Findings(
            rate=self.false_discovery_rate,
            n_found=len(self._predictor.columns),
            n_plain=int(np.sum(plain.q_values <= self.false_discovery_rate)),
            n_tested=int(self.tested_.sum()),
            n_features=self.n_features_in_,
            n_factors=factors.count,
            overlap=factors.overlap,
            spread=result.spread,
            prior_dof=result.prior_dof,
            classes=() if design.classes is None else tuple(design.classes.tolist()),
            notes=design.notes + (() if self.size_factors_ is None else (about_counts,)),
        )
