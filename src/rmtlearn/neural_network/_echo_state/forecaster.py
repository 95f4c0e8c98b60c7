"""Forecasts of one or many series, several steps ahead."""

from dataclasses import replace
from typing import Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from rmtlearn._core.data.validation import check_count, check_matrix
from rmtlearn._core.reporting.messages import narrated
from rmtlearn._core.reporting.summary import Summary
from rmtlearn._core.typing import Array, Matrix, Seed
from rmtlearn.neural_network._echo_state.backtest import BacktestScores, score_backtest
from rmtlearn.neural_network._echo_state.base import EchoStateBase, Fitted
from rmtlearn.neural_network._echo_state.effects import Effects, fit_effects
from rmtlearn.neural_network._echo_state.known import (
    as_columns,
    known_inputs,
    known_names,
    later_inputs,
    names_of,
)
from rmtlearn.neural_network._echo_state.predictor import ForecastPredictor, SequencePredictor
from rmtlearn.neural_network._echo_state.steps import REPLAY, Scale, Stretch, futures
from rmtlearn.neural_network._echo_state.summary import KnownInputs, forecast_summary
from rmtlearn.neural_network._echo_state.uncertainty import fit_bands, p_value_of_gain

Forecast = Array | tuple[Array, Array, Array]

# With fewer examples of a forecast and its outcome, not even a 90% interval can be placed.
LEAST_EXAMPLES = 30
# Where the known inputs leave less of a series' spread than this, the rest is rounding.
_LEAST_REST = 1e-6


class EchoStateForecaster(EchoStateBase):
    """Forecast one or many series, with intervals and nothing to tune.

    Every step ahead has its own readout, so errors are not fed back. The model is that of
    `EchoStateRegressor`, with more linear parts: the last value, a damped trend, and each series'
    own lags and own changes. Those serve series that trend or wander, and sets of hundreds of
    series. Inputs that are known in advance, such as prices or holidays, go in `exogenous`.

    For n steps, p units and m = horizon × n_series outputs, a fit takes O((n + p) p (p + m)) time.
    It holds at most 20,000 steps in memory, and reads earlier ones by blocks.

    Parameters
    ----------
    horizon : int
        The number of steps ahead. A fit needs 30 rows more than this.
    activation : {"auto", "linear"}
        With "linear", nothing nonlinear is tried, and the fit is several times as fast.
    n_units : int
        The size of each reservoir.
    n_reservoirs : int
        The most reservoirs to blend.
    n_lags : int or "auto"
        How far back the linear parts look, counting the present step. "auto" is at most 200, and
        less for few rows or many series. Set it to reach a longer season.
    random_state : int, Generator or None
        The seed of the reservoirs.
    verbose : bool
        Whether to print each step.

    Attributes
    ----------
    predicted_error_ : float
        The mean squared error expected over all steps ahead and series, if they stay as they were.
    predicted_error_interval_ : tuple of float
        A 95% interval for it.
    predicted_relative_error_ : float
        The same error over each series' variance, averaged: 0 is exact, and 1 is no use.
    p_value_ : float
        Tests that the next step is forecast no better than by the mean.
    last_value_p_value_ : float
        Tests that the forecasts are no better than repeating the last value.
    nonlinearity_p_value_ : float
        Tests that they are no better than those of the linear parts.
    exogenous_p_value_ : float
        Tests that the known inputs have no effect. Only after a fit with `exogenous`.
    exogenous_effects_ : array of shape (n_exogenous, n_series)
        How far each series moves, on average, when an input stays one unit higher. Only after a
        fit with `exogenous`.
    memory_curve_ : array of shape (n_series, n_lags_)
        How much each lag of each series matters: the prior variance of its coefficient, in
        standard units and relative to the noise.
    n_lags_ : int
        The number of lags in that curve.
    weights_ : dict
        The share of each part of the model in a forecast, by name.
    designs_ : dict
        The settings of each nonlinear part, by name.
    residuals_ : array of shape (n_judged, horizon) or (n_judged, horizon, n_series)
        The out-of-fold residuals of the last steps.
    history_ : array of shape (n_kept, n_features_in_)
        The latest rows seen, from which predictions continue.
    n_features_in_ : int
        The number of series.
    feature_names_in_ : array of str

    See Also
    --------
    EchoStateRegressor : Predicts one sequence from another.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.neural_network import EchoStateForecaster
    >>> series = 10 + np.sin(np.arange(201) * np.pi / 2)
    >>> model = EchoStateForecaster(horizon=4, random_state=0).fit(series)
    >>> model.forecast().round(2)
    array([11., 10.,  9., 10.])
    >>> forecast, lower, upper = model.forecast(level=0.9)

    With a promotion that adds 30 to the sales of its day:

    >>> promotion = np.random.default_rng(0).random(201) < 0.2
    >>> model = model.fit(series + 30 * promotion, exogenous=promotion)
    >>> model.forecast(exogenous=[0, 1, 0, 0]).round(1)
    array([11., 40.,  9., 10.])
    """

    def __init__(
        self,
        horizon: int = 1,
        *,
        activation: str = "auto",
        n_units: int = 500,
        n_reservoirs: int = 3,
        n_lags: int | str = "auto",
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.horizon = horizon
        self.activation = activation
        self.n_units = n_units
        self.n_reservoirs = n_reservoirs
        self.n_lags = n_lags
        self.random_state = random_state
        self.verbose = verbose

    @narrated
    def fit(self, X: Matrix, y: None = None, *, exogenous: Matrix | None = None) -> Self:
        """Learn to continue the series.

        Parameters
        ----------
        X : array of shape (n_samples,) or (n_samples, n_series)
            The series, oldest row first.
        y : None
            Ignored.
        exogenous : array of shape (n_samples,) or (n_samples, n_exogenous), optional
            Inputs at the same steps, whose values will also be known for the steps ahead. Each
            acts on its own step and on later ones.

        Returns
        -------
        self
        """
        self._check_settings()
        check_count("horizon", self.horizon)
        X, flat = as_columns(X)
        X = check_matrix(self, X, fitting=True)
        _check_length(len(X), self.horizon)
        known, self._scale = known_inputs(exogenous, len(X), len(X)), Scale.of(X)
        effects, optimism = self._fit_effects(X, known)
        fitted, scale = self._fit_rest(X, known, effects, optimism)
        self._judge_forecasts(fitted, scale, X)
        shape = (self.horizon,) if flat else (self.horizon, X.shape[1])
        bands, units = fit_bands(fitted.stretch, fitted.residuals, True), scale.tiled(self.horizon)
        sequence = SequencePredictor(scale, fitted.network, units, bands, True, shape)
        n_unseen = self.horizon - 1
        kept = slice(-REPLAY - n_unseen, None)
        self._predictor = ForecastPredictor(
            sequence,
            _floor(X),
            self._scale.mean,
            effects,
            known[kept].copy(),
            names_of(exogenous),
            n_unseen,
        )
        self.residuals_ = self.residuals_.reshape(-1, *shape)
        self.history_ = np.array(X[kept], dtype=float)
        return self

    def forecast(self, level: float | None = None, *, exogenous: Matrix | None = None) -> Forecast:
        """Forecast the steps after the last row seen. The estimator does not change.

        Parameters
        ----------
        level : float, optional
            The probability with which each interval should hold its value.
        exogenous : array of shape (horizon,) or (horizon, n_exogenous), optional
            The known inputs at those steps, if the fit had any. A frame's are matched by name.

        Returns
        -------
        forecast : array of shape (horizon,) or (horizon, n_series)
        lower, upper : arrays of the same shape
            Only if `level` is given.
        """
        check_is_fitted(self)
        horizon, history = self._predictor.sequence.shape[0], self.history_
        known = later_inputs(self._predictor, exogenous, horizon, horizon)
        return _unpacked(self._predictor.forecasts(history, history[-1:], known, level)[:, 0])

    def backtest(
        self, X: Matrix, level: float | None = None, *, exogenous: Matrix | None = None
    ) -> Forecast:
        """Forecast rows that follow those seen, each from its own past, without refitting.

        Parameters
        ----------
        X : array of shape (n_samples,) or (n_samples, n_series)
            The rows that came next. The estimator does not keep them.
        level : float, optional
            The probability with which each interval should hold its value.
        exogenous : array, optional
            The known inputs at those rows, and at up to `horizon` − 1 more. Forecasts of steps
            beyond them are NaN.

        Returns
        -------
        forecasts : array of shape (n_samples, horizon) or (n_samples, horizon, n_series)
            Entry [t, h] forecasts X[t + h] from the rows before t.
        lower, upper : arrays of the same shape
            Only if `level` is given.
        """
        rows, known = self._checked(X, exogenous, self.horizon - 1)
        return _unpacked(self._predictor.forecasts(self.history_, rows, known, level))

    def backtest_scores(
        self, X: Matrix, level: float = 0.9, *, exogenous: Matrix | None = None
    ) -> BacktestScores:
        """Score `backtest(X, level)` beside a linear model, the last value and the mean.

        X needs at least `horizon` rows. Of the three rivals, only the linear one sees `exogenous`.

        Returns
        -------
        BacktestScores
        """
        rows, known = self._checked(X, exogenous, self.horizon - 1)
        predictor, history = self._predictor, self.history_
        shape = (-1, len(rows), predictor.sequence.shape[0], rows.shape[1])
        return score_backtest(
            np.vstack([history[-1:], rows]),
            predictor.forecasts(history, rows, known, level).reshape(shape),
            predictor.forecasts(history, rows, known, None, linear=True).reshape(shape)[0],
            predictor.mean,
        )

    def update(self, X: Matrix, *, exogenous: Matrix | None = None) -> Self:
        """Append the rows that came next, so that forecasts start after them. Nothing is refit."""
        rows, known = self._checked(X, exogenous)
        self._predictor = self._predictor.updated(known)
        self.history_ = np.vstack([self.history_, rows])[-len(self._predictor.known) :].copy()
        return self

    def summary(self) -> Summary:
        """Say in plain words how well the series can be forecast, and how far ahead."""
        check_is_fitted(self)
        known = None
        if self._predictor.effects:
            names = known_names(self._predictor)
            known = KnownInputs(names, self.exogenous_effects_, self.exogenous_p_value_)
        return forecast_summary(self, self.last_value_p_value_, known)

    def _checked(self, X: Matrix, exogenous: Matrix | None, spare: int = 0) -> tuple[Array, Array]:
        rows = check_matrix(self, as_columns(X)[0], fitting=False)
        return rows, later_inputs(self._predictor, exogenous, len(rows), len(rows) + spare)

    def _fit_effects(self, X: Array, known: Array) -> tuple[Effects | None, Array]:
        """The known inputs' effects, and the factor by which fitting them shrinks the errors."""
        for name in ("exogenous_p_value_", "exogenous_effects_"):
            self.__dict__.pop(name, None)
        if not known.shape[1]:
            return None, np.ones(X.shape[1])
        bent = self.activation == "auto"
        effects, self.exogenous_p_value_, optimism = fit_effects(X, known, bent=bent)
        self.exogenous_effects_ = effects.slopes(known)
        return effects, optimism

    def _fit_rest(
        self, X: Array, known: Array, effects: Effects | None, optimism: Array
    ) -> tuple[Fitted, Scale]:
        """Fit the network to what the effects leave. Its targets are then put back to X's."""
        rest, scale = X, self._scale
        if effects:
            rest = X - effects(known)
            own = Scale.of(rest)
            scale = Scale(own.mean, np.maximum(own.spread, _LEAST_REST * scale.spread))
        ahead = futures(rest, self.horizon)
        fitted = self._fit_network(
            rest, scale, len(ahead), lambda rows: _flat(scale.apply(ahead[rows])), own_future=True
        )
        if not effects:
            return fitted, scale
        targets = _flat(scale.apply(futures(X, self.horizon)[-len(fitted.stretch) :]))
        factor = np.tile(optimism, self.horizon)
        return replace(
            fitted,
            stretch=Stretch(fitted.stretch.inputs, targets),
            residuals=factor * fitted.residuals,
            linear_residuals=factor * fitted.linear_residuals,
        ), scale

    def _judge_forecasts(self, fitted: Fitted, scale: Scale, X: Array) -> None:
        horizon, stretch = self.horizon, fitted.stretch
        unit, spread = scale.tiled(horizon).spread, self._scale.tiled(horizon).spread
        self._judge(fitted, unit, spread, tested=slice(X.shape[1]))
        origins = scale.apply(X[-horizon - len(stretch) : -horizon])
        moves = stretch.targets - np.tile(origins, horizon)
        self.last_value_p_value_ = p_value_of_gain(fitted.residuals, moves)
        self._errors["last value"] = self._relative_error(moves)


def _check_length(n_rows: int, horizon: int) -> None:
    if n_rows < LEAST_EXAMPLES + horizon:
        raise ValueError(
            f"Too few rows: a horizon of {horizon:,} needs at least {LEAST_EXAMPLES + horizon:,}, "
            f"and the series has {n_rows:,} (n_samples = {n_rows})."
        )


def _floor(X: Array) -> Array:
    """Zero for a series that has come down to it repeatedly and never crossed it, as counts do."""
    return np.where((X.min(axis=0) == 0) & (np.sum(X == 0, axis=0) > 1), 0, -np.inf)


def _flat(ahead: Array) -> Array:
    return ahead.reshape(len(ahead), -1)


def _unpacked(result: Array) -> Forecast:
    return result[0] if len(result) == 1 else (result[0], result[1], result[2])
