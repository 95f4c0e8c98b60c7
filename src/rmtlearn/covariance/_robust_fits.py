"""The methods of `RobustCovariance`, each from standardized rows to one kind of result."""

from dataclasses import dataclass

import numpy as np

from rmtlearn._core.linalg.shrinkage import Shrunk
from rmtlearn._core.typing import Array
from rmtlearn.covariance._m_estimators import (
    estimate_shrinkage,
    gaussian_size,
    m_weights,
    regularized_tyler_weights,
    span_of,
)
from rmtlearn.covariance._reweighting import (
    equal_weights_are_better,
    gross_cut,
    reweight,
    ridge_distances,
    student_weights,
)
from rmtlearn.covariance._weighted_scatter import WeightedScatter
from rmtlearn.theory.robust import WeightFunction

# A far row pulls this much more than the average one: near to Tyler's estimator, yet with a scale.
_EXCESS_INFLUENCE = 0.1


@dataclass(frozen=True)
class RobustFit:
    """A covariance on its axes, and the weighted rows that it came from.

    `scatter` holds the `kept` rows. Its spectrum times `size` is the one before any shrinkage.
    """

    location: Array
    axes: Array
    spectrum: Shrunk
    size: float
    scatter: WeightedScatter
    kept: Array
    distances: Array
    n_iter: int
    shrinkage: float | None = None


def fit_shrunk(rows: Array, *, center: bool, weigh: bool | str, max_iter: int) -> RobustFit:
    """Set gross rows aside, weigh the others, and shrink their scatter by leave-one-out."""
    found = reweight(rows, center=center, max_iter=max_iter)
    scatter, kept = found.scatter, found.kept
    if not weigh or (weigh == "auto" and equal_weights_are_better(scatter)):
        scatter = WeightedScatter.of(rows[kept], np.ones(kept.sum()), center=center)
    shrunk, trace = scatter.shrunk(), _total_variance(scatter, slice(None), center)
    n_null = rows.shape[1] - len(shrunk.variances)
    factor = trace / (shrunk.variances.sum() + n_null * shrunk.rest)
    spectrum = Shrunk(factor * shrunk.variances, factor * shrunk.rest, shrunk.singular)
    size = trace / scatter.eigenvalues.sum()
    return RobustFit(
        scatter.location, scatter.axes, spectrum, size, scatter, kept, found.distances, found.n_iter
    )


def fit_maronna(
    rows: Array, kind: str, *, center: bool, max_influence: float | str, tol: float, max_iter: int
) -> RobustFit:
    """Maronna's or Huber's estimator, with the location that its weights give."""
    scores = _in_span(rows - _first_location(rows, center), kind, center)
    room = (len(scores) - center) / scores.shape[1]
    if isinstance(max_influence, str):
        weight = WeightFunction(kind, 1 + min(_EXCESS_INFLUENCE, (room - 1) / 2))
        shortfall = gaussian_size(weight, scores.shape[1] * (2 if np.iscomplexobj(rows) else 1))
    elif max_influence < room:
        weight, shortfall = WeightFunction(kind, max_influence), 1.0
    else:
        raise ValueError(f"max_influence must be below {room:.4g}, the rows for each column.")
    weights, n_iter = m_weights(scores, weight, center=center, tol=tol, max_iter=max_iter)
    scatter = WeightedScatter.of(rows, weights, center=center)
    kept, size = np.ones(len(rows), bool), weights.mean() / shortfall
    spectrum = Shrunk.as_they_are(size * scatter.eigenvalues, rows.shape[1])
    distances = ridge_distances(scatter, rows, kept)
    return RobustFit(
        scatter.location, scatter.axes, spectrum, size, scatter, kept, distances, n_iter
    )


def fit_tyler(
    rows: Array, *, center: bool, shrinkage: float | str | None, tol: float, max_iter: int
) -> RobustFit:
    """Tyler's shape, regularized unless `shrinkage` is None, at the size of the rows not gross.

    Its location is fixed beforehand, since a joint one does not converge when p nears n.
    """
    location, n_features = _first_location(rows, center), rows.shape[1]
    kept = np.any(rows != location, axis=1)  # a row at the center has no direction
    centered = rows[kept] - location
    if shrinkage is None:
        scores, tyler = _in_span(centered, "tyler", center), WeightFunction("tyler")
        weights, n_iter = m_weights(scores, tyler, center=False, tol=tol, max_iter=max_iter)
    else:
        span = span_of(centered)
        if isinstance(shrinkage, str):
            shrinkage = estimate_shrinkage(span.eigenvalues, len(centered) - center, n_features)
        weights, n_iter = regularized_tyler_weights(
            centered @ span.right, n_features, shrinkage, tol=tol, max_iter=max_iter
        )
    shape = WeightedScatter.of(centered, weights, center=False)
    # Leave-one-out has to move the center too, or each row would be in the span of the others.
    scatter = WeightedScatter.of(rows[kept], weights) if center else shape
    distances = ridge_distances(scatter, rows, kept)
    trace = _total_variance(shape, distances[kept] <= gross_cut(distances), center)
    variances = trace * shape.eigenvalues / shape.eigenvalues.sum()
    if shrinkage is None:
        spectrum = Shrunk.as_they_are(variances, n_features)
    else:
        identity = shrinkage * trace / n_features
        spectrum = Shrunk((1 - shrinkage) * variances + identity, identity)
    size = trace / scatter.eigenvalues.sum()
    return RobustFit(
        location, shape.axes, spectrum, size, scatter, kept, distances, n_iter, shrinkage
    )


def _first_location(rows: Array, center: bool) -> Array:
    """A weighted mean: nearer than the median, and like the rows in any linear relation."""
    if not center:
        return np.zeros_like(rows[0])
    weights, _ = student_weights(np.vecdot(rows, rows).real, rows)
    return weights @ rows / weights.sum()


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


def _total_variance(scatter: WeightedScatter, counted: Array | slice, center: bool) -> float:
    """The trace at which the typical column has the plain variance of the `counted` rows.

    Matching the plain trace would let one skewed column inflate all the others.
    """
    squares = np.abs(scatter.principal.data) ** 2
    weighted, plain = squares.sum(axis=0), (squares / scatter.weights[:, None])[counted]
    ratios = plain.sum(axis=0) / (len(plain) - center) / np.where(weighted > 0, weighted, 1)
    return weighted.sum() * np.quantile(ratios, 0.5, weights=weighted, method="inverted_cdf")
