"""From each feature's fit to its p-value and q-value."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special, stats

from rmtlearn._core.typing import Array
from rmtlearn.feature_selection._linear import LinearFits

# With fewer features, they say too little of one another: of the variances, or of a row's depth.
MANY_FEATURES = 50
# With this many degrees of freedom a variance is known to a fifth, and needs no help from others.
_ENOUGH_DOF = 50
# Half the degrees of freedom of the prior. Under the first, the features are in unlike units.
_WEAKEST_PRIOR, _STRONGEST_PRIOR = 0.5, 500.0
_TREND_BINS = 20
# The spread is measured on this many features of the highest leverage, then on three times as
# many, and so on. The median of a hundred is good to about a tenth.
_FIRST_BIN, _BIN_GROWTH = 100, 3


@dataclass(frozen=True)
class Significance:
    """`spread` is how many times wider the bulk of the statistics is than theory says."""

    p_values: Array
    q_values: Array
    prior_dof: float
    spread: float

    @classmethod
    def of(cls, fits: LinearFits, trend: Array | None, leverage: Array | None) -> "Significance":
        """Test the features; those that cannot be tested get 1.

        Variances may follow a `trend`. With each feature's `leverage` on hidden factors, the
        statistics are measured against their own bulk.
        """
        kept = fits.testable
        p_values, q_values = np.ones(len(kept)), np.ones(len(kept))
        if not kept.any():
            return cls(p_values, q_values, 0.0, 1.0)
        variance, dof = fits.variance[kept], fits.dof[kept]
        variance, added = moderated(variance, dof, None if trend is None else trend[kept])
        statistics, dof, spread = fits.scores[kept] / np.sqrt(variance)[:, None], dof + added, 1.0
        statistics = _without_skew(statistics, fits.skew[kept])
        if leverage is not None:
            statistics, spread = _against_bulk(statistics, dof, leverage[kept])
        p_values[kept] = _p_values(statistics, dof)
        q_values[kept] = stats.false_discovery_control(p_values[kept])
        return cls(p_values, q_values, float(added.max()), spread)


def moderated(variance: Array, dof: Array, trend: Array | None = None) -> tuple[Array, Array]:
    """Pull each variance towards the others; also return the degrees of freedom that it gains.

    The prior is the scaled inverse χ² law that gives the log variances their mean and variance
    (Smyth 2004). A variance too large for it is left alone.
    """
    if len(variance) < MANY_FEATURES or np.median(dof) >= _ENOUGH_DOF:
        return variance, np.zeros(len(dof))
    halves, places = np.unique(dof / 2, return_inverse=True)
    # Tied values give a variance of 0, whose logarithm would decide the prior.
    logs = np.log(np.maximum(variance, 1e-5 * np.median(variance)))
    logs -= (special.digamma(halves) - np.log(halves))[places]
    center = logs.mean() if trend is None else _running_mean(logs, trend)
    excess = np.mean((logs - center) ** 2 - special.polygamma(1, halves)[places])
    if excess > special.polygamma(1, _WEAKEST_PRIOR):
        return variance, np.zeros(len(dof))
    excess = max(excess, special.polygamma(1, _STRONGEST_PRIOR))
    half = optimize.brentq(lambda x: special.polygamma(1, x) - excess, 0.1, 2 * _STRONGEST_PRIOR)
    prior = np.exp(center + special.digamma(half) - np.log(half))
    largest = special.fdtri(2 * halves, 2 * half, 1 - 1 / len(dof))[places]
    added = 2 * half * (variance < largest * prior)
    return (added * prior + dof * variance) / (added + dof), added


def _running_mean(values: Array, trend: Array) -> Array:
    bins = np.array_split(np.argsort(trend), min(_TREND_BINS, len(values) // MANY_FEATURES))
    return np.interp(trend, [trend[b].mean() for b in bins], [values[b].mean() for b in bins])


def _p_values(statistics: Array, dof: Array) -> Array:
    return special.fdtrc(statistics.shape[1], dof, np.mean(statistics**2, axis=1))


def _without_skew(statistics: Array, skew: Array) -> Array:
    """Shorten the statistics that lie in a long tail, by Wilson and Hilferty's cube root.

    A rare gene that happens to show in a small class would otherwise pass any threshold.
    """
    sizes, skew = np.linalg.norm(statistics, axis=1) + 1e-100, np.maximum(skew, 1e-6)
    normal = 6 / skew * (np.cbrt(1 + skew * sizes / 2) - 1) + skew / 6
    return statistics * np.minimum(normal / sizes, 1)[:, None]


def _against_bulk(statistics: Array, dof: Array, leverage: Array) -> tuple[Array, float]:
    """Divide the statistics by the spread of those with no effect, where that is above 1.

    What is left of the factors widens them, more so along some contrasts than others, and most in
    the features that follow the factors most.
    """
    directions = statistics / (np.linalg.norm(statistics, axis=1, keepdims=True) + 1e-300)
    statistics = statistics @ np.linalg.eigh(directions.T @ directions)[1]
    levels, places = np.unique(dof, return_inverse=True)
    sizes = np.abs(statistics) / special.stdtrit(levels, 0.75)[places, None]
    return statistics / _spreads(sizes, leverage), float(np.median(sizes, axis=0).max())


def _spreads(sizes: Array, leverage: Array) -> Array:
    """The median of the sizes among features of like leverage. It never falls as that grows."""
    cuts = _FIRST_BIN * _BIN_GROWTH ** np.arange(20)
    bins = np.split(np.argsort(-leverage), cuts[2 * cuts <= len(sizes)])[::-1]
    centers = [np.median(leverage[places]) for places in bins]
    spreads = np.maximum.accumulate([np.median(sizes[places], axis=0) for places in bins])
    return np.column_stack([np.interp(leverage, centers, np.maximum(s, 1)) for s in spreads.T])
