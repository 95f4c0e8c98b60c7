"""The weighted scatter of some rows, and what leave-one-out says about it. Real or complex."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rmtlearn._core.assess.dependence import Dependence
from rmtlearn._core.linalg.eigen import PrincipalAxes
from rmtlearn._core.linalg.shrinkage import Shrunk, score_moments, shrink, shrink_by_runs
from rmtlearn._core.typing import Array
from rmtlearn.covariance._gaussian import FactoredGaussian

# One minus a leverage cannot be told from 0 below this.
ROUNDING = 1e-14
# Dependent rows are left out in this many runs, each of which costs a decomposition.
N_RUNS = 10


@dataclass(frozen=True)
class WeightedScatter:
    """S = Σ wᵢ yᵢ yᵢᴴ for weights of sum 1, where yᵢ is a row less the weighted mean."""

    weights: Array
    location: Array
    centered: bool
    principal: PrincipalAxes

    @classmethod
    def of(cls, rows: Array, weights: Array, *, center: bool = True) -> "WeightedScatter":
        weights = weights / weights.sum()
        location = weights @ rows if center else np.zeros_like(rows[0])
        weighted = rows - location
        weighted *= np.sqrt(weights)[:, None]
        return cls(weights, location, center, PrincipalAxes.of(weighted, len(rows) - center))

    @property
    def eigenvalues(self) -> Array:
        return self.principal.eigenvalues

    @property
    def axes(self) -> Array:
        """The eigenvectors of S, in columns."""
        return self.principal.right.conj()

    @property
    def scores(self) -> Array:
        """Each yᵢ in the coordinates of the eigenvectors, (n, rank)."""
        return self.principal.left * np.sqrt(self.eigenvalues / self.weights[:, None])

    @property
    def variance_of_one_row(self) -> float:
        """The trace over the number of rows: the natural unit of a ridge."""
        return self.eigenvalues.sum() / len(self.weights)

    @property
    def stretch(self) -> Array:
        """How many times farther each row lies from the others' mean than from that of all."""
        return 1 / np.maximum(1 - self.weights * self.centered, ROUNDING)

    @cached_property
    def leverages(self) -> Array:
        """The share of each eigenvalue that is lost with each row, (n, rank)."""
        return np.abs(self.principal.left) ** 2 * self.stretch[:, None]

    @cached_property
    def squared_lengths(self) -> Array:
        """|yᵢ|² for each row."""
        return np.vecdot(self.principal.data, self.principal.data).real / self.weights

    def shrunk(
        self, n_effective: float | None = None, dependence: Dependence | None = None
    ) -> Shrunk:
        """The variance of left-out rows along each eigenvector; they go in runs if dependent."""
        n_features = len(self.location)
        if not dependence:
            return shrink(self.eigenvalues, self.leverages, self.weights, n_features, n_effective)
        scores = self.scores
        # Rows that were set aside only lengthen the gaps between the others.
        runs = replace(dependence, n_rows=len(scores)).runs(N_RUNS)
        moments = (
            (
                score_moments(scores[run], self.weights[run]),
                score_moments(scores[cut], self.weights[cut]),
            )
            for run, cut in runs
        )
        return shrink_by_runs(self.eigenvalues, moments, n_features, centered=self.centered)

    def gaussian(self, spectrum: Shrunk) -> FactoredGaussian:
        """The law with this location and these axes, and the given variances along them."""
        scale = np.ones(len(self.location))
        return FactoredGaussian(self.location, scale, self.axes, spectrum.variances, spectrum.rest)

    def left_out_distances(self, ridge: float) -> Array:
        """Each row's squared distance from the others, under their scatter plus `ridge`·I."""
        leverage = self.leverages @ (self.eigenvalues / (self.eigenvalues + ridge))
        return self.stretch / self.weights * leverage / np.maximum(1 - leverage, ROUNDING)

    def distances(self, new_rows: Array, ridge: float) -> Array:
        """The same distance for rows that are not in the scatter."""
        centered = new_rows - self.location
        along = np.abs(centered @ self.principal.right) ** 2
        outside = np.maximum(np.vecdot(centered, centered).real - along.sum(axis=1), 0)
        return along @ (1 / (self.eigenvalues + ridge)) + outside / ridge

    def relative_error(self, spectrum: Array, shrunk: Shrunk, inflation: float) -> float:
        """Predict ‖Ĉ − C‖²/‖C‖², both of trace 1, for a Ĉ with this spectrum on the axes of S.

        The matrix on these axes that is nearest to C has the held-out variances as its spectrum.
        Its error is at a right angle both to itself and to any other matrix on these axes.
        `shrunk` has those variances, and `inflation` is the rows that make one independent row.
        """
        n_samples = len(self.weights) / inflation
        n_null = len(spectrum) - len(self.eigenvalues)
        sample = np.pad(self.eigenvalues, (0, n_null)) / self.eigenvalues.sum()
        best = np.pad(shrunk.variances, (0, n_null), constant_values=shrunk.rest)
        best /= best.sum()
        own_terms = np.sum((self.weights * self.squared_lengths / self.eigenvalues.sum()) ** 2)
        own_terms *= inflation
        # ‖C‖² from the products of distinct rows.
        dof = n_samples - self.centered
        signal = (dof * sample @ sample - n_samples * own_terms) / max(dof - 1, 1)
        if signal <= 0:
            return 0.0
        noise = sample @ sample - signal
        # The two differences agree in theory. That of the smaller terms is the more accurate.
        least = noise - np.sum((sample - best) ** 2) if noise < signal else signal - best @ best
        return float((max(least, 0) + np.sum((spectrum / spectrum.sum() - best) ** 2)) / signal)
