"""The effect on a series of inputs that are known in advance, such as prices or promotions.

The series is that effect plus a rest, which the network forecasts. The effect is a regression on
the inputs' lags. Its errors, the rest, are correlated in time, so both sides are first filtered to
make them white (Cochrane and Orcutt, 1949). Otherwise any two trends would explain each other.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import signal

from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.ridge.folds import mean_residuals, mean_square
from rmtlearn._core.typing import Array
from rmtlearn.neural_network._echo_state.blend import NEGLIGIBLE
from rmtlearn.neural_network._echo_state.linear import (
    SEASON_LAGS,
    Candidate,
    LagModel,
    fit_lag_model,
    longest_lag,
)
from rmtlearn.neural_network._echo_state.memory import lagged
from rmtlearn.neural_network._echo_state.steps import MOST_JUDGED, Scale, Stretch, Training
from rmtlearn.neural_network._echo_state.uncertainty import p_value_of_gain

# The effect of an input may bend at these quantiles, as demand for power does with temperature.
_BENDS = (0.05, 0.25, 0.5, 0.75, 0.95)
# Lags of all terms together. With more inputs than leave two lags each, the effects are straight.
_LAG_BUDGET = 120
# The first round is unfiltered; each later one is filtered by the rest that the last one left.
_ROUNDS = 3


@dataclass(frozen=True)
class Effects:
    """A linear filter of the standardized inputs and of hinges: max(input − knot, 0).

    `coefficients` is (n_terms, n_lags, n_series), in the units of the series.
    """

    scale: Scale
    hinged_inputs: Array
    knots: Array
    coefficients: Array

    def __call__(self, known: Array) -> Array:
        """The effect at each step. Before the start, the first row repeats."""
        terms, steps = self.terms(known), np.arange(len(known))
        by_lag = enumerate(self.coefficients.transpose(1, 0, 2))
        return np.asarray(sum(terms[(steps - lag).clip(0)] @ each for lag, each in by_lag))

    def terms(self, known: Array) -> Array:
        inputs = self.scale.apply(known)
        return np.hstack([inputs, np.maximum(inputs[:, self.hinged_inputs] - self.knots, 0)])

    def slopes(self, known: Array) -> Array:
        """The mean effect of a lasting rise by one unit, (n_inputs, n_series), over these steps."""
        n_inputs, totals = known.shape[1], self.coefficients.sum(axis=1)
        active = np.mean(self.terms(known)[:, n_inputs:] > 0, axis=0)
        np.add.at(totals, self.hinged_inputs, active[:, None] * totals[n_inputs:])
        return totals[:n_inputs] / self.scale.divisor[:, None]


def fit_effects(series: Array, known: Array, *, bent: bool) -> tuple[Effects, float, Array]:
    """Return the effects, the p-value of "none", and each series' optimism in the error."""
    progress("Learning the effect of the known inputs")
    require_memory(1000 * known.shape[1] ** 2, f"{known.shape[1]:,} known inputs", "Use fewer.")
    series, known = series[-MOST_JUDGED:], known[-MOST_JUDGED:]
    basis, scale = _basis(known, bent), Scale.of(series)
    terms = basis.terms(known)
    order, standardized = min(longest_lag(len(known)), SEASON_LAGS), scale.apply(series).T
    fits = [_regress(values, terms, order) for values in standardized]
    coefficients = np.dstack([fitted.part.coefficients for fitted, _ in fits]) * scale.spread
    left_out = np.hstack([fitted.residuals for fitted, _ in fits])
    targets = np.hstack([white.targets for _, white in fits])
    explained = np.hstack([fitted.part.predict(white.inputs, len(white)) for fitted, white in fits])
    optimism = (mean_square(left_out) + NEGLIGIBLE) / (
        mean_square(targets - explained) + NEGLIGIBLE
    )
    # The null model gets its own filter: one random walk less another can look stationary.
    alone = [_filtered(values, _whitener(values, order))[order:] for values in standardized]
    p_value = p_value_of_gain(left_out, mean_residuals(np.column_stack(alone)))
    return replace(basis, coefficients=coefficients), p_value, np.sqrt(np.maximum(optimism, 1))


def _basis(known: Array, bent: bool) -> Effects:
    scale = Scale.of(known)
    hinges = [
        (j, knot)
        for j, values in enumerate(scale.apply(known).T)
        for knot in np.unique(np.quantile(values, _BENDS, method="nearest"))
        if values.min() < knot < values.max()
    ]
    if not bent or 2 * (known.shape[1] + len(hinges)) > _LAG_BUDGET:
        hinges = []
    inputs, knots = np.reshape(hinges, (-1, 2)).T
    return Effects(scale, inputs.astype(int), knots, np.empty((0, 0, 0)))


def _regress(values: Array, terms: Array, order: int) -> tuple[Candidate[LagModel], Stretch]:
    """The regression of one series, and the filtered steps on which it was fitted."""
    n_lags, whitener = max(1, min(order, _LAG_BUDGET // terms.shape[1])), np.ones(1)
    for _ in range(_ROUNDS):
        white = Stretch(_filtered(terms, whitener), _filtered(values, whitener)[order:, None])
        fitted = fit_lag_model(Training(white), n_lags)
        rest = values - fitted.part.predict(terms, len(terms))[:, 0]
        whitener = _whitener(rest, order)
    return fitted, white


def _filtered(values: Array, whitener: Array) -> Array:
    return signal.lfilter(whitener, 1, values - values[0], axis=0)


def _whitener(values: Array, order: int) -> Array:
    """The filter that leaves the errors of an autoregression, whose order is chosen by AIC."""
    lags = lagged(values[:, None], order + 1, len(values) - order)
    lags = lags - lags.mean(axis=0)
    # With the present value last, its column of R holds what each further lag explains.
    factor = np.asarray(np.linalg.qr(np.roll(lags, -1, axis=1), mode="r"))
    left = np.cumsum(factor[::-1, -1] ** 2)[::-1] / len(lags) + NEGLIGIBLE
    best = int(np.argmin(len(lags) * np.log(left) + 2 * np.arange(order + 1)))
    return np.r_[1, -np.linalg.lstsq(factor[:best, :best], factor[:best, -1])[0]]
