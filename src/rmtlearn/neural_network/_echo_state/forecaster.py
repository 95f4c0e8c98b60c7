"""Forecasts of one or many series, several steps ahead."""

from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.utils.validation import check_is_fitted

from rmtlearn._core.data.validation import check_count, check_matrix
from rmtlearn._core.reporting.messages import narrated
from rmtlearn._core.reporting.summary import Summary
from rmtlearn._core.typing import Array, Matrix, Seed
from rmtlearn.neural_network._echo_state.backtest import BacktestScores, score_backtest
from rmtlearn.neural_network._echo_state.base import EchoStateBase
from rmtlearn.neural_network._echo_state.linear import Candidates, own_past_models
from rmtlearn.neural_network._echo_state.readout import mean_square
from rmtlearn.neural_network._echo_state.steps import REPLAY, Scale, Stretch
from rmtlearn.neural_network._echo_state.summary import forecast_summary
from rmtlearn.neural_network._echo_state.uncertainty import DRIFT_SPAN, p_value_of_gain, roughness

Forecast = Array | tuple[Array, Array, Array]

# With fewer examples of a forecast and its outcome, not even a 90% interval can be placed.
LEAST_EXAMPLES = 30
# Older errors have no more say in the width of an interval.
_REMEMBERED_ERRORS = 10 * DRIFT_SPAN


class EchoStateForecaster(EchoStateBase):
    """Forecast one or many series, with intervals and nothing to tune.

    Every step ahead has its own readout, so errors are not fed back. The model is that of
    `EchoStateRegressor`, with three more linear parts: the last value, and each series' own lags
    and own changes. Those serve series that trend or wander, and sets of hundreds of series.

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
    def fit(self, X: Matrix, y: None = None) -> Self:
        """Learn from X, of shape (n_samples,) or (n_samples, n_series), oldest row first."""
        self._check_settings()
        check_count("horizon", self.horizon)
        _check_order(X)
        X, flat = _as_columns(X)
        X = check_matrix(self, X, fitting=True)
        _check_length(len(X), self.horizon)
        self._shape = (self.horizon,) if flat else (self.horizon, X.shape[1])
        self._input_scale = scale = Scale.of(X)
        self._floor, self._n_unseen = _floor(X), 0
        futures = sliding_window_view(X[1:], self.horizon, axis=0).transpose(0, 2, 1)
        tiled = Scale(np.tile(scale.mean, self.horizon), np.tile(scale.spread, self.horizon))
        self._fit_steps(X, len(futures), lambda rows: _flat(scale.apply(futures[rows])), tiled)
        self.residuals_ = self.residuals_.reshape(-1, *self._shape)
        return self

    def forecast(self, level: float | None = None) -> Forecast:
        """Forecast the steps after the last row seen. The estimator does not change.

        Parameters
        ----------
        level : float, optional
            The probability with which each interval should hold its value.

        Returns
        -------
        forecast : array of shape (horizon,) or (horizon, n_series)
        lower, upper : arrays of the same shape
            Only if `level` is given.
        """
        check_is_fitted(self)
        return _unpacked(self._forecasts_before(self.history_[-1:], level)[:, 0])

    def backtest(self, X: Matrix, level: float | None = None) -> Forecast:
        """Forecast rows that follow those seen, each from its own past, without refitting.

        Parameters
        ----------
        X : array of shape (n_samples,) or (n_samples, n_series)
            The rows that came next. The estimator does not keep them.
        level : float, optional
            The probability with which each interval should hold its value.

        Returns
        -------
        forecasts : array of shape (n_samples, horizon) or (n_samples, horizon, n_series)
            Entry [t, h] forecasts X[t + h] from the rows before t.
        lower, upper : arrays of the same shape
            Only if `level` is given.
        """
        return _unpacked(self._forecasts_before(self._checked(X), level))

    def backtest_scores(self, X: Matrix, level: float = 0.9) -> BacktestScores:
        """Score `backtest(X, level)` beside a linear model, the last value and the mean.

        X needs at least `horizon` rows.

        Returns
        -------
        BacktestScores
        """
        rows = self._checked(X)
        shape = (-1, len(rows), self._shape[0], rows.shape[1])
        return score_backtest(
            np.vstack([self.history_[-1:], rows]),
            self._forecasts_before(rows, level).reshape(shape),
            self._forecasts_before(rows, None, linear=True).reshape(shape)[0],
            self._input_scale.mean,
        )

    def update(self, X: Matrix) -> Self:
        """Append the rows that came next, so that forecasts start after them. Nothing is refit."""
        rows = self._checked(X)
        self._n_unseen = min(self._n_unseen + len(rows), _REMEMBERED_ERRORS)
        self.history_ = np.vstack([self.history_, rows])[-REPLAY - self._n_unseen :].copy()
        return self

    def summary(self) -> Summary:
        """Say in plain words how well the series can be forecast, and how far ahead."""
        check_is_fitted(self)
        return forecast_summary(self)

    def _checked(self, X: Matrix) -> Array:
        _check_order(X)
        return check_matrix(self, _as_columns(X)[0], fitting=False)

    def _forecasts_before(self, X: Array, level: float | None, *, linear: bool = False) -> Array:
        """The forecasts made just before each row of X, then their bounds."""
        # The forecasts since the fit are made again, to see how large their errors have been.
        past, start = self.history_, len(self.history_) - self._n_unseen - 1
        origins = np.vstack([past[start:], X[:-1]])
        outputs, sizes = self._run(past[:start], origins, linear=linear)
        self._follow_errors(self._input_scale.apply(origins), outputs, sizes)
        result = self._in_units(outputs, sizes, level)
        # A series that has since gone below its floor never had one.
        lowest = np.minimum(np.minimum.accumulate(origins), past.min(axis=0))
        floors = np.tile(np.where(lowest < self._floor, -np.inf, self._floor), self._shape[0])
        return np.maximum(result, floors)[:, -len(X) :].reshape(-1, len(X), *self._shape)

    def _follow_errors(self, origins: Array, outputs: Array, sizes: Array) -> None:
        """Rescale each size by the errors of those forecasts whose outcome was known by then."""
        for j, band in enumerate(self._bands):
            step, series = divmod(j, self.n_features_in_)
            truth = origins[step + 1 :, series]
            scores = (truth - outputs[: len(truth), j]) / sizes[: len(truth), j]
            sizes[step:, j] *= band.drift(scores)

    def _own_past(self, stretch: Stretch, n_lags: int) -> Candidates:
        return own_past_models(stretch, n_lags, fixed=self.n_lags != "auto")

    def _judge(self, stretch: Stretch, linear_residuals: Array, residuals: Array) -> None:
        super()._judge(stretch, linear_residuals, residuals)
        moves = stretch.targets - np.tile(stretch.inputs[-len(stretch) :], self.horizon)
        self.last_value_p_value_ = p_value_of_gain(residuals, moves)
        self._errors["last value"] = mean_square(moves)

    def _tested_outputs(self) -> slice:
        return slice(self.n_features_in_)

    def _roughness(self, inputs: Array, count: int) -> Array:
        return roughness(inputs, count)


def _as_columns(X: Matrix) -> tuple[Matrix, bool]:
    """Turn a single series into a column, and say whether it was one."""
    X = X if hasattr(X, "ndim") else np.asarray(X)
    return (np.asarray(X).reshape(-1, 1), True) if X.ndim <= 1 else (X, False)


def _check_order(X: Matrix) -> None:
    index = getattr(X, "index", None)
    if hasattr(index, "year") and not getattr(index, "is_monotonic_increasing", True):
        raise ValueError("The dates of X are not in order, oldest first. Use X.sort_index().")


def _check_length(n_rows: int, horizon: int) -> None:
    if n_rows < LEAST_EXAMPLES + horizon:
        raise ValueError(
            f"Too few rows: a horizon of {horizon:,} needs at least {LEAST_EXAMPLES + horizon:,}, "
            f"and the series has {n_rows:,} (n_samples = {n_rows})."
        )


def _floor(X: Array) -> Array:
    """Zero for a series that has come down to it repeatedly and never crossed it, as counts do."""
    return np.where((X.min(axis=0) == 0) & (np.sum(X == 0, axis=0) > 1), 0, -np.inf)


def _flat(futures: Array) -> Array:
    return futures.reshape(len(futures), -1)


def _unpacked(result: Array) -> Forecast:
    return result[0] if len(result) == 1 else (result[0], result[1], result[2])
