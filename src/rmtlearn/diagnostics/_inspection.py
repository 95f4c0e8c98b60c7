"""What the measurements of a table mean, in plain words."""

from dataclasses import dataclass
from typing import Any

from rmtlearn._core.reporting.summary import Listing, Summary, count_of
from rmtlearn._core.typing import Array
from rmtlearn.decomposition import SpikedPCA

# Under the first ratio, noise moves an eigenvalue by about a fifth at most. Over the second, nine
# tenths of all directions are unseen.
_CLASSICAL_RATIO, _WIDE_RATIO = 0.01, 10.0
# Half as much again as Gaussian data give: 1 for the distances, and 3 for the kurtosis.
_MAX_DISTANCE_EXCESS, _MAX_KURTOSIS = 1.5, 4.5
_REGIMES = {
    "classical": "Rows far outnumber columns, so classical statistics hold.",
    "proportional": "There are too few rows to a column for classical statistics to hold.",
    "wide": "Columns far outnumber rows, so only strong structure can be seen.",
}


@dataclass(frozen=True, repr=False, eq=False)
class Inspection:
    """What `inspect` returns. It prints as its `summary()`.

    Attributes
    ----------
    regime : {"classical", "proportional", "wide"}
        Whether `ratio` is under 0.01, between that and 10, or over 10.
    ratio : float
        The columns that vary, over the rows less one.
    n_components : int
        How many components stand above the noise.
    heavy_tailed : bool
        Whether `distance_excess` is over 1.5, or `kurtosis` over 4.5.
    suggestions : dict
        The name of the estimator that suits each task.
    pca : SpikedPCA
        The fit behind the count.
    law_distance : float
        The Kolmogorov distance from the other eigenvalues to Marchenko–Pastur's law.
    effective_dimension : float
        (tr C)²/tr C², for the covariance C: how many independent columns of equal size would make
        distances as concentrated as they are.
    distance_excess : float
        The spread of the squared distances between rows, over that of Gaussian rows with the same
        covariance.
    kurtosis : float
        That of the median column; 3 if it is Gaussian.
    row_distances : array of shape (n_samples,)
        Each row's distance from the mean, scaled to a mean square of 1.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.diagnostics import inspect
    >>> found = inspect(np.random.default_rng(0).standard_t(3, (100, 50)))
    >>> found.n_components, found.to_dict()["heavy_tailed"]
    (0, True)
    """

    pca: SpikedPCA
    ratio: float
    law_distance: float
    effective_dimension: float
    distance_excess: float
    kurtosis: float
    row_distances: Array

    @property
    def regime(self) -> str:
        if self.ratio < _CLASSICAL_RATIO:
            return "classical"
        return "wide" if self.ratio > _WIDE_RATIO else "proportional"

    @property
    def n_components(self) -> int:
        return self.pca.n_components_

    @property
    def heavy_tailed(self) -> bool:
        return self.distance_excess > _MAX_DISTANCE_EXCESS or self.kurtosis > _MAX_KURTOSIS

    @property
    def suggestions(self) -> dict[str, str]:
        return {row["task"]: row["estimator"] for row in self._advice()}

    def summary(self) -> Summary:
        """Give the findings as words, figures and tables."""
        of_pca = self.pca.summary()
        shared = ["n_samples", "n_features", "n_components", "n_components_max", "p_value"]
        own = ["ratio", "regime", "law_distance", "effective_dimension", "distance_excess"]
        facts = {name: of_pca.facts[name] for name in [*shared, "noise_model", "noise_edge"]}
        facts |= {name: getattr(self, name) for name in [*own, "kurtosis", "heavy_tailed"]}
        verdict = (
            f"{count_of(facts['n_samples'], 'row')} and {count_of(facts['n_features'], 'column')}, "
            f"with {count_of(self.n_components, 'real component')} and "
            f"{'' if self.heavy_tailed else 'no '}heavy tails."
        )
        details = [self._shape(), f"{of_pca.verdict} {of_pca.details[1]}", self._tails()]
        advice = Listing("suggestions", "Which estimator suits this table", self._advice())
        return Summary(verdict, details, of_pca.cautions, facts, [advice, *of_pca.listings])

    def to_dict(self) -> dict[str, Any]:
        """Return the summary as JSON types."""
        return self.summary().to_dict()

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def _shape(self) -> str:
        singular = ", and the sample covariance has no inverse" * (self.ratio > 1)
        return (
            f"{_REGIMES[self.regime]} At this shape, the top component of pure noise would show "
            f"{(1 + self.ratio**0.5) ** 2:,.1f} times its true variance{singular}. Distances "
            f"between rows behave as if there were {self.effective_dimension:,.0f} independent "
            "columns of equal size."
        )

    def _tails(self) -> str:
        text = (
            f"Distances between rows vary {self.distance_excess:.2f} times as much as Gaussian "
            f"rows' would, and a typical column has kurtosis {self.kurtosis:.1f} (3 if Gaussian)."
        )
        if self.distance_excess > _MAX_DISTANCE_EXCESS:
            return f"{text} Some rows dwarf the others: scale the rows, or use a robust estimator."
        if self.heavy_tailed:
            return (
                f"{text} A few cells carry much of each column's variance: use a robust "
                "estimator, or take logs or square roots of counts and intensities."
            )
        return text

    def _advice(self) -> list[dict[str, str]]:
        """One estimator for each task. Without a component, there is nothing to reduce or group."""
        heavy, advice = self.heavy_tailed, []
        if self.n_components:
            advice.append(("reduce or denoise", "SpikedPCA", "there is signal to keep"))
            advice.append(("cluster", "AdaptiveSpectralClustering", "the signal may be groups"))
        if heavy:
            advice.append(("covariance", "RobustCovariance", "the tails are heavy"))
            advice.append(("find outliers", "OutlierDetector", "the tails may be bad rows"))
        else:
            advice.append(("covariance", "NonlinearShrinkage", "the tails are not heavy"))
        if self.regime == "wide":
            advice.append(("classify", "LinearClassifier", "few rows to learn a curve from"))
        else:
            advice.append(("classify", "LSSVMClassifier", "enough rows to try a kernel"))
        if heavy or self.regime == "wide":
            advice.append(("regress", "RobustRidge", "a line, which resists wild targets"))
        else:
            advice.append(("regress", "LSSVMRegressor", "enough rows to try a kernel"))
        return [dict(zip(("task", "estimator", "why"), row, strict=True)) for row in advice]
