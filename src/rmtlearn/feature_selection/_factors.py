"""Hidden factors, and how the target happens to lie along them (Wang and others 2017)."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from rmtlearn._core.data.blocks import sample_rows
from rmtlearn._core.linalg.eigen import PrincipalAxes
from rmtlearn._core.reporting.messages import collect_cautions
from rmtlearn._core.typing import Array
from rmtlearn.decomposition import SpikedPCA
from rmtlearn.feature_selection._design import Design
from rmtlearn.feature_selection._linear import LinearFits, residuals_of
from rmtlearn.feature_selection._significance import MANY_FEATURES, moderated

# Each factor costs a degree of freedom, and is told from the target by a regression over features.
_ROWS_PER_FACTOR, _FEATURES_PER_FACTOR = 4, 20
# Features with fewer of their cells than this, beside the typical one, do not shape the factors.
_FULL_ENOUGH = 0.8
# A factor that this many features do not show is too weak to matter.
_COUNTED_FEATURES = 10_000
# Three median misses are two standard deviations.
_HUBER_LIMIT, _HUBER_STEPS = 3.0, 8
# Scaling features by their noise, and not their whole spread, brings out a batch that hits few.
_RESCALINGS = 2
# Copies of one feature would otherwise make a factor that leaves them no noise.
_LEAST_NOISE = 1e-3


@dataclass(frozen=True)
class Factors:
    """Each row's `values`, and each feature's `leverage`: the size of its loadings over its noise.

    No feature's noise is taken to be under its `least_variance`. `overlap` is the largest share of
    a contrast's variation that the factors explain.
    """

    values: Array
    leverage: Array | None = None
    least_variance: Array | float = 0.0
    overlap: float = 0.0

    @property
    def count(self) -> int:
        return self.values.shape[1]

    def adjusted_fits(self, features: Array, design: Design) -> LinearFits:
        fits = LinearFits.of(features, design.with_nuisance(self.values))
        return replace(fits, variance=np.maximum(fits.variance, self.least_variance))


def find_factors(features: Array, design: Design, plain: LinearFits, wanted: int | str) -> Factors:
    """Find the factors in the residuals of the `plain` fits, then their part along the target."""
    none = Factors(np.empty((len(design.contrasts), 0)))
    most = _most_factors(design, int(plain.testable.sum()), wanted)
    if not most:
        return none
    used = plain.testable & (plain.dof >= _FULL_ENOUGH * np.median(plain.dof[plain.testable]))
    # Empty cells are filled without the target, so that they shrink effects and loadings alike.
    centered = residuals_of(features, design.nuisance)
    directions = design.basis[:, -design.contrasts.shape[1] :]
    effects = centered @ directions
    residuals = centered - effects @ directions.T
    least_variance = plain.variance * _least_noise(residuals)
    residuals, effects, floor = residuals[used], effects[used], least_variance[used]
    axes = _axes(residuals, np.maximum(np.sum(residuals**2, axis=1) / design.dof, floor))
    count = _count(axes, design.dof) if wanted == "auto" else most
    if (count := min(count, axes.left.shape[1] - 1, len(residuals) // _FEATURES_PER_FACTOR)) < 1:
        return none
    patterns, noise = _patterns_and_noise(residuals, axes, count, design.dof, floor)
    loadings, effects = (part / np.sqrt(noise)[:, None] for part in (residuals @ patterns, effects))
    slopes = _robust_slopes(loadings, effects)
    if count > most:
        kept = _merging(slopes, most)
        patterns, loadings, slopes = patterns @ kept, loadings @ kept, kept.T @ slopes
    leverage = np.full(len(features), len(slopes) / used.sum())  # the mean, for those not used
    leverage[used] = np.sum(loadings @ np.linalg.pinv(loadings.T @ loadings) * loadings, axis=1)
    stretch = np.linalg.norm(slopes, 2) ** 2
    values = patterns + directions @ slopes.T
    return Factors(values, leverage, least_variance, stretch / (1 + stretch))


def _merging(slopes: Array, most: int) -> Array:
    """Keep the strongest factors, and of the others only the mixtures that follow the target.

    Those bias the effects, and the rest only add noise. So a weak batch is not lost to the limit.
    """
    n_mixed = min(slopes.shape[1], most)
    mixtures = np.linalg.svd(slopes[most - n_mixed :], full_matrices=False)[0]
    return linalg.block_diag(np.eye(most - n_mixed), mixtures[:, :n_mixed])


def _least_noise(residuals: Array) -> Array:
    """The share of each feature's variance that stays noise, whatever the factors fit.

    A factor can fit the one row in which a rare gene shows, and leave no residual at all. For a
    feature that is 0 in all but m rows this share is about 1/m, and for a normal one about 0.
    """
    squares = residuals**2
    shares = np.einsum("ij,ij->i", squares, squares) / (squares.sum(axis=1) ** 2 + 1e-300)
    return np.maximum(shares - 3 / residuals.shape[1], _LEAST_NOISE)


def _axes(residuals: Array, variances: Array) -> PrincipalAxes:
    return PrincipalAxes.of((residuals / np.sqrt(variances)[:, None]).T)


def _patterns_and_noise(
    residuals: Array, axes: PrincipalAxes, count: int, dof: int, floor: Array
) -> tuple[Array, Array]:
    """Factor analysis: orthonormal patterns over the rows, and the variance that they leave."""
    squares, left = np.sum(residuals**2, axis=1), np.full(len(residuals), dof - count)
    for rescalings_left in range(_RESCALINGS, -1, -1):
        patterns = axes.left[:, :count]
        variance = (squares - np.sum((residuals @ patterns) ** 2, axis=1)) / left
        noise = moderated(np.maximum(variance, floor), left)[0]
        if rescalings_left:
            axes = _axes(residuals, noise)
    return patterns, noise


def _most_factors(design: Design, n_features: int, wanted: int | str) -> int:
    if isinstance(wanted, str):
        if n_features < 2 * MANY_FEATURES:
            return 0
        return min((design.dof + 2) // _ROWS_PER_FACTOR, n_features // _FEATURES_PER_FACTOR)
    if wanted > (most := min(design.dof - 1, n_features // _FEATURES_PER_FACTOR)):
        raise ValueError(
            f"{wanted:,} factors were asked for, and {design.dof:,} residual degrees of freedom "
            f"with {n_features:,} features allow at most {most:,}."
        )
    return wanted


def _count(axes: PrincipalAxes, dof: int) -> int:
    """How many factors it takes to leave white noise. Weak ones matter too, so all are counted.

    `SpikedPCA` takes rows as independent but for their mean, and residuals are less so. They are
    turned into `dof` + 1 centered rows with the same products of columns.
    """
    rng, rank = np.random.default_rng(0), len(axes.eigenvalues)
    columns = sample_rows(axes.data.shape[1], _COUNTED_FEATURES, rng)
    frame = rng.standard_normal((dof + 1, min(rank, dof)))
    frame = np.linalg.qr(frame - frame.mean(axis=0))[0]
    table = frame @ (axes.left[:, : frame.shape[1]].T @ axes.data[:, columns])
    with collect_cautions():  # they are about components that nobody will see
        return SpikedPCA().fit(table).n_components_max_


def _robust_slopes(loadings: Array, effects: Array) -> Array:
    """Regress the effects on the loadings by Huber's loss, which a few real effects do not sway."""
    weights = np.ones(len(effects))
    for _ in range(_HUBER_STEPS):
        weighted = loadings.T * weights
        slopes = np.linalg.lstsq(weighted @ loadings, weighted @ effects)[0]
        misses = np.linalg.norm(effects - loadings @ slopes, axis=1) + 1e-300
        weights = np.minimum(1, _HUBER_LIMIT * np.median(misses) / misses)
    return slopes
