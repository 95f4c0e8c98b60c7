"""The methods of `RobustCovariance`, each from standardized rows to one kind of result."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rmtlearn._core.assess.dependence import Dependence
from rmtlearn._core.linalg.shrinkage import Shrunk
from rmtlearn._core.typing import Array
from rmtlearn.covariance._gaussian import FactoredGaussian
from rmtlearn.covariance._m_estimators import (
    estimate_shrinkage,
    gaussian_size,
    m_weights,
    regularized_tyler_weights,
    span_of,
)
from rmtlearn.covariance._reweighting import (
    equal_weights_are_better,
    reweight,
    ridge_distances,
)
from rmtlearn.covariance._standardized import Standardized
from rmtlearn.covariance._tails import gross_cut, student_weights
from rmtlearn.covariance._weighted_scatter import WeightedScatter
from rmtlearn.theory.robust import WeightFunction

# A far row pulls this much more than the average one: near to Tyler's estimator, yet with a scale.
_EXCESS_INFLUENCE = 0.1


@dataclass(frozen=True)
class RobustFit:
    """A covariance in the standardized columns, and the weighted rows that it came from.

    `scatter` holds the `kept` rows. Its spectrum times `size` is the one before any shrinkage, and
    `held_out` has the variances of left-out rows along its axes.
    """

    gaussian: FactoredGaussian
    singular: bool
    size: float
    scatter: WeightedScatter
    held_out: Shrunk
    kept: Array
    distances: Array
    n_iter: int
    shrinkage: float | None = None


@dataclass(frozen=True)
class RobustFitter:
    """The rows, what is known of their dependence, and when to stop iterating."""

    data: Standardized
    dependence: Dependence | None
    tol: float
    max_iter: int

    def shrunk(self, weigh: bool | str) -> RobustFit:
        """Set gross rows aside, weigh the others, and shrink their scatter by leave-one-out."""
        found, rows = reweight(self.data, self.max_iter), self.data.rows
        scatter, kept, given = found.scatter, found.kept, self.data.weights[found.kept]
        if not weigh or (weigh == "auto" and equal_weights_are_better(scatter, given)):
            scatter = WeightedScatter.of(rows[kept], given, center=self.data.center)
        shrunk = self._held_out(scatter, kept)
        trace = _total_variance(scatter, given, self.data.center)
        n_null = rows.shape[1] - len(shrunk.variances)
        factor = trace / (shrunk.variances.sum() + n_null * shrunk.rest)
        gaussian = scatter.gaussian(Shrunk(factor * shrunk.variances, factor * shrunk.rest))
        size = trace / scatter.eigenvalues.sum()
        return RobustFit(
            gaussian, shrunk.singular, size, scatter, shrunk, kept, found.distances, found.n_iter
        )

    def maronna(self, kind: str, max_influence: float | str) -> RobustFit:
        """Maronna's or Huber's estimator, with the location that its weights give."""
        rows, given, center = self.data.rows, self.data.weights, self.data.center
        scores = _in_span(rows - self._first_location(), kind, center)
        room = (len(scores) - center) / scores.shape[1]
        if isinstance(max_influence, str):
            weight = WeightFunction(kind, 1 + min(_EXCESS_INFLUENCE, (room - 1) / 2))
            shortfall = gaussian_size(weight, scores.shape[1] * (2 if np.iscomplexobj(rows) else 1))
        elif max_influence < room:
            weight, shortfall = WeightFunction(kind, max_influence), 1.0
        else:
            raise ValueError(f"max_influence must be below {room:.4g}, the rows for each column.")
        weights, n_iter = m_weights(
            scores, weight, given, center=center, tol=self.tol, max_iter=self.max_iter
        )
        scatter = WeightedScatter.of(rows, given * weights, center=center)
        kept, size = np.ones(len(rows), bool), np.mean(given * weights) / shortfall
        spectrum = Shrunk.as_they_are(size * scatter.eigenvalues, rows.shape[1])
        gaussian, held_out = scatter.gaussian(spectrum), self._held_out(scatter, kept)
        distances = ridge_distances(scatter, rows, kept)
        return RobustFit(
            gaussian, spectrum.singular, size, scatter, held_out, kept, distances, n_iter
        )

    def tyler(self, shrinkage: float | str | None) -> RobustFit:
        """Tyler's shape, regularized unless `shrinkage` is None, at the size of the rows not gross.

        Its location is fixed beforehand, since a joint one does not converge when p nears n.
        """
        rows, center, location = self.data.rows, self.data.center, self._first_location()
        kept = np.any(rows != location, axis=1)  # a row at the center has no direction
        centered, given, n_features = rows[kept] - location, self.data.weights[kept], rows.shape[1]
        weights, n_iter, shrinkage = self._tyler_weights(centered, given, shrinkage)
        shape = WeightedScatter.of(centered, given * weights, center=False)
        # Leave-one-out has to move the center too, or each row would be in the span of the others.
        scatter = WeightedScatter.of(rows[kept], given * weights) if center else shape
        distances = ridge_distances(scatter, rows, kept)
        is_usual = distances[kept] <= gross_cut(distances[self.data.typical])
        trace = _total_variance(shape, given * is_usual, center)
        variances = trace * shape.eigenvalues / shape.eigenvalues.sum()
        if shrinkage is None:
            spectrum = Shrunk.as_they_are(variances, n_features)
        else:
            identity = shrinkage * trace / n_features
            spectrum = Shrunk((1 - shrinkage) * variances + identity, identity)
        gaussian = replace(shape.gaussian(spectrum), location=location)
        size, held_out = trace / scatter.eigenvalues.sum(), self._held_out(scatter, kept)
        return RobustFit(
            gaussian, spectrum.singular, size, scatter, held_out, kept, distances, n_iter, shrinkage
        )

    def _tyler_weights(
        self, centered: Array, given: Array, shrinkage: float | str | None
    ) -> tuple[Array, int, float | None]:
        center, n_features = self.data.center, centered.shape[1]
        stop: dict[str, Any] = {"tol": self.tol, "max_iter": self.max_iter}
        if shrinkage is None:
            scores, tyler = _in_span(centered, "tyler", center), WeightFunction("tyler")
            return *m_weights(scores, tyler, given, center=False, **stop), None
        span = span_of(centered)
        if isinstance(shrinkage, str):
            count = self.dependence.effective_rows if self.dependence else len(centered)
            shrinkage = estimate_shrinkage(span.eigenvalues, count - center, n_features)
        scores = centered @ span.right
        return *regularized_tyler_weights(scores, n_features, shrinkage, given, **stop), shrinkage

    def _held_out(self, scatter: WeightedScatter, kept: Array) -> Shrunk:
        return scatter.shrunk(max(_worth(self.data.weights[kept]), 2), self.dependence)

    def _first_location(self) -> Array:
        """A weighted mean: nearer than the median, and like the rows in any linear relation."""
        rows = self.data.rows
        if not self.data.center:
            return np.zeros_like(rows[0])
        weights, _ = student_weights(np.vecdot(rows, rows).real, rows, self.data.typical)
        return np.average(rows, axis=0, weights=self.data.weights * weights)


def _worth(weights: Array) -> float:
    """How many rows of equal weight these are worth."""
    return weights.sum() ** 2 / (weights @ weights)


def _in_span(centered: Array, kind: str, center: bool) -> Array:
    """The rows in whitened coordinates of their span, to which these estimators are blind."""
    span = span_of(centered)
    if len(span.eigenvalues) >= len(centered) - center:
        raise ValueError(
            f'method="{kind}" needs at least {1 + center} more rows than columns; got '
            f"{len(centered):,} distinct rows and {centered.shape[1]:,} columns that vary. Use "
            'method="auto" or "regularized_tyler".'
        )
    return centered @ (span.right / np.sqrt(span.eigenvalues))


def _total_variance(scatter: WeightedScatter, given: Array, center: bool) -> float:
    """The trace at which the typical column has its plain variance, under the `given` weights.

    Matching the plain trace would let one skewed column inflate all the others.
    """
    squares, count = np.abs(scatter.principal.data) ** 2, max(_worth(given), 2)
    weighted, plain = squares.sum(axis=0), (given / given.sum() / scatter.weights) @ squares
    ratios = plain * count / (count - center) / np.where(weighted > 0, weighted, 1)
    return weighted.sum() * np.quantile(ratios, 0.5, weights=weighted, method="inverted_cdf")
