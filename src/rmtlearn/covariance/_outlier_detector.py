"""The `OutlierDetector` estimator."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import stats
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from rmtlearn._core.assess.dependence import Dependence
from rmtlearn._core.data.blocks import dense, gather, is_lazy, sample_rows, take_rows
from rmtlearn._core.data.validation import (
    check_choice,
    check_fraction,
    check_matrix,
    check_non_negative,
)
from rmtlearn._core.prepare.rows import squared_norms
from rmtlearn._core.reporting.messages import caution, collect_cautions, narrated, progress
from rmtlearn._core.reporting.summary import Summary, count_of, format_p_value
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.covariance._hazards import MIN_ROWS, dependence_of, require_room, without_repeats
from rmtlearn.covariance._outlyingness import Outlyingness, screening_distances
from rmtlearn.covariance._standardized import Standardized
from rmtlearn.covariance._tails import gross_cut
from rmtlearn.covariance._wording import farthest_rows

# Rows that the others are measured from. Each new row costs the square of this.
_REFERENCE_ROWS = 1500
# Dependent rows are left out in runs as long as their reach, or longer if the refits would
# otherwise hold more rows than this.
_REFITTED_ROWS = 5 * _REFERENCE_ROWS
# A row is called gross only if a heavy tail would reach as far in this share of samples. It is so
# small because one common factor stretches the far tail more than the quantiles below it show.
_GROSS_BY_CHANCE = 0.002
# More trimming than this would leave a minority to stand for the data.
_MAX_TRIM = 0.5


@dataclass(frozen=True)
class OutlierTest:
    """A distance, its sorted values on ordinary rows, and the value past which a row is gross."""

    outlyingness: Outlyingness
    ordinary: Array
    gross_cut: float

    def p_values(self, distances: Array) -> Array:
        places = len(self.ordinary) + 1
        return (places - np.searchsorted(self.ordinary, distances)) / places


class OutlierDetector(OutlierMixin, BaseEstimator):
    """Flag unusual rows at the false-alarm rate asked for, even when p > n.

    Distances from a fit are far too small for the rows that made it, so a threshold set on them
    flags nearly every new row. Here each row is measured from the others by exact leave-one-out.
    Its p-value is its rank among those distances, which assumes no distribution.

    A row is far if it breaks the relations between the columns, or if it is unlike its nearest
    neighbors; the larger of the two distances counts. Autocorrelated rows are noticed, and each is
    then measured without its neighbors in time.

    Parameters
    ----------
    significance : float, default=0.05
        The share of ordinary rows that are flagged.
    trim : float, default=0.0
        The share of rows, the farthest, not to measure from; gross rows never are. Set it near the
        share of outliers if X may hold several that are alike, and would hide each other. On clean
        data it costs power.
    standardize : bool, default=True
        Even out the columns' scales first.
    verbose : bool, default=False
        Print each step as it starts.

    Attributes
    ----------
    dist_ : array of shape (n_samples,)
        How far each row lies from the others, where a usual row has about 1. It ranks rows, and
        grows faster than any length.
    p_values_ : array of shape (n_samples,)
        The chance that an ordinary row lies as far. None is below 1/(n + 1).
    support_ : array of bool, of shape (n_samples,)
        False for gross rows, which no tail of the others explains. They set no threshold.
    threshold_ : float
        Rows farther than this are flagged.
    offset_ : float
        Minus the threshold, as in scikit-learn.
    n_features_in_ : int
    feature_names_in_ : array of str

    See Also
    --------
    RobustCovariance : A covariance matrix that outliers do not sway.

    Notes
    -----
    Rows are measured from m = min(n, 1500) of them, drawn with a fixed seed. Time is
    O(n·m·(p + m)), and memory O(m·(p + m)) beside the result. Memory maps, sparse and Dask input
    are read by blocks.

    Mild outliers in X raise the threshold, so the test is then conservative. The rate holds for new
    rows drawn as the old ones were, and varies from fit to fit by about √(significance/n).

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.covariance import OutlierDetector
    >>> rng = np.random.default_rng(0)
    >>> model = OutlierDetector().fit(rng.standard_normal((200, 400)))
    >>> bool(0.02 < np.mean(model.predict(rng.standard_normal((1000, 400))) == -1) < 0.08)
    True
    >>> model.p_values(1.5 * rng.standard_normal((1, 400))).round(3)
    array([0.005])
    """

    def __init__(
        self,
        significance: float = 0.05,
        *,
        trim: float = 0.0,
        standardize: bool = True,
        verbose: bool = False,
    ) -> None:
        self.significance = significance
        self.trim = trim
        self.standardize = standardize
        self.verbose = verbose

    @narrated
    def fit(self, X: Matrix, y: None = None) -> Self:
        """Measure each row from the others, and set the threshold.

        Parameters
        ----------
        X : array, sparse matrix or Dask array of shape (n_samples, n_features)
            Rows that are mostly ordinary.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        self._check_settings()
        X = check_matrix(self, X, fitting=True, min_rows=MIN_ROWS, sparse=True, lazy=True)
        X, places = without_repeats(X)
        chosen = sample_rows(X.shape[0], _REFERENCE_ROWS, np.random.default_rng(0))
        require_room(len(chosen), X.shape[1])
        rows = dense(take_rows(X, chosen))
        outlyingness, kept = self._fit_reference(rows)
        progress("Measuring each row from the others")
        if dependence := dependence_of(X):
            fits = self._fits_without_runs(rows, chosen, dependence)
            outlyingness, distances = outlyingness.left_out_in_runs(X, chosen[kept], fits)
        else:
            distances = outlyingness.left_out_singly(X, chosen[kept])
        cut = gross_cut(distances, _GROSS_BY_CHANCE)
        self._predictor = OutlierTest(outlyingness, np.sort(distances[distances <= cut]), cut)
        self.threshold_ = self._threshold()
        self.offset_ = -self.threshold_
        self.dist_ = distances[places]
        self.support_ = self.dist_ <= cut
        self.p_values_ = self._predictor.p_values(self.dist_)
        return self

    def score_samples(self, X: Matrix) -> Matrix:
        """Return minus each row's distance. A row of the fit is measured from the others."""
        X = check_matrix(self, X, fitting=False, sparse=True, lazy=True)
        return -self._predictor.outlyingness.distances(X)

    def decision_function(self, X: Matrix) -> Matrix:
        """Return the threshold less each row's distance: negative for the rows flagged."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Matrix) -> Matrix:
        """Return −1 for each row that is flagged, and 1 for the others."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def p_values(self, X: Matrix) -> Matrix:
        """Return for each row the chance that an ordinary row lies as far."""
        distances = -self.score_samples(X)
        if is_lazy(distances):
            return distances.map_blocks(self._predictor.p_values, dtype=float)
        return self._predictor.p_values(distances)

    def summary(self, X: Matrix | None = None) -> Summary:
        """Say which rows stand out, and how many would by chance: those of the fit, or of `X`."""
        check_is_fitted(self)
        return self._summary_of(None if X is None else gather(-self.score_samples(X)))

    def _summary_of(self, new_distances: Array | None) -> Summary:
        distances = self.dist_ if new_distances is None else new_distances
        test, flagged = self._predictor, distances > self.threshold_
        n_rows, n_flagged, n_ordinary = len(distances), int(flagged.sum()), len(test.ordinary)
        n_gross = int(np.sum(distances > test.gross_cut))
        facts = {"n_samples": len(self.dist_), "n_features": self.n_features_in_}
        facts |= {"significance": self.significance, "threshold": self.threshold_}
        facts |= {"n_tested": n_rows, "n_outliers": n_flagged, "n_gross": n_gross}
        gross = count_of(n_gross, "row is", "rows are") if n_gross else "No row is"
        verdict = (
            f"{gross} far beyond the usual range. At the {100 * self.significance:g}% level, "
            f"{n_flagged:,} of {count_of(n_rows, 'row')} {'is' if n_flagged == 1 else 'are'} "
            f"flagged; chance alone would flag about {self.significance * n_rows:,.0f}."
        )
        if new_distances is None:
            meaning = (
                "The threshold is set on these same rows, so about that share is flagged even in "
                "clean data. Look first at the rows far beyond the range, then down the list."
            )
        else:
            # The share beyond an order statistic follows a beta law, whatever the distances' law.
            beyond = max(int(self.significance * (n_ordinary + 1)), 1)
            excess = stats.betabinom(n_rows, beyond, n_ordinary + 1 - beyond).sf(n_flagged - 1)
            facts["p_value"] = excess
            meaning = (
                f"That is {'more' if excess <= self.significance else 'no more'} than expected of "
                f"rows like those of the fit ({format_p_value(excess)})."
            )
        method = (
            f"A row's p-value is its rank among {count_of(n_ordinary, 'ordinary row')}, each "
            f"measured from the others, so none can be below {1 / (n_ordinary + 1):.2g}. A usual "
            f"row has a distance of about 1, and the threshold is {self.threshold_:.3g}."
        )
        p_values = self._predictor.p_values(distances)
        listing = farthest_rows("outliers", "Rows flagged", flagged, distances, p_value=p_values)
        return Summary(verdict, [meaning, method], self._cautions, facts, [listing])

    def _check_settings(self) -> None:
        check_fraction("significance", self.significance)
        check_choice("standardize", self.standardize, (True, False))
        check_non_negative("trim", self.trim)
        if self.trim > _MAX_TRIM:
            raise ValueError(f"trim must be at most {_MAX_TRIM}; got {self.trim!r}.")

    def _fit_reference(self, rows: Array) -> tuple[Outlyingness, Array]:
        """Choose the rows to measure from, none of them gross or trimmed, and give their places."""
        with collect_cautions():
            data = Standardized.of(rows, center=True, scale=self.standardize)
        lengths = squared_norms(data.rows)
        distances = screening_distances(data.rows, lengths <= gross_cut(lengths[data.typical]))
        cut = min(gross_cut(distances[data.typical]), np.quantile(distances, 1 - self.trim))
        usable = np.flatnonzero(distances <= cut)
        # A column that was constant so far may well be where a new row is odd.
        outlyingness, kept = Outlyingness.of(rows[usable], np.where(data.scale > 0, data.scale, 1))
        return outlyingness, usable[kept]

    def _fits_without_runs(
        self, rows: Array, times: Array, dependence: Dependence
    ) -> Iterator[tuple[slice, Outlyingness]]:
        """All is refitted, since even the columns' scales lean towards a run of dependent rows."""
        count = min(dependence.n_rows // dependence.reach, _REFITTED_ROWS // len(rows))
        for run, cut in dependence.runs(count):
            yield run, self._fit_reference(rows[(times < cut.start) | (times >= cut.stop)])[0]

    def _threshold(self) -> float:
        """The largest distance whose p-value is above the level."""
        ordinary = self._predictor.ordinary
        if 1 / (len(ordinary) + 1) <= self.significance:
            return float(ordinary[self._predictor.p_values(ordinary) > self.significance][-1])
        caution(
            f"{count_of(len(ordinary), 'ordinary row')} cannot set a threshold at a level of "
            f"{self.significance:g}. Only gross rows are flagged, at an unknown rate. Use at least "
            f"{np.ceil(1 / self.significance):,.0f} rows, or a higher level."
        )
        return float(self._predictor.gross_cut)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
