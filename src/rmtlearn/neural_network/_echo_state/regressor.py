"""Regression from one sequence to another."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted

from rmtlearn._core.data.validation import check_choice, check_fraction, check_matrix
from rmtlearn._core.reporting.messages import narrated
from rmtlearn._core.reporting.summary import Summary
from rmtlearn._core.typing import Array, Matrix, Seed
from rmtlearn.neural_network._echo_state.base import EchoStateBase
from rmtlearn.neural_network._echo_state.predictor import SequencePredictor
from rmtlearn.neural_network._echo_state.steps import REPLAY, Scale
from rmtlearn.neural_network._echo_state.summary import regression_summary
from rmtlearn.neural_network._echo_state.uncertainty import fit_bands

# Two rows for each fold.
_LEAST_ROWS = 10


class EchoStateRegressor(MultiOutputMixin, RegressorMixin, EchoStateBase):
    """Predict one sequence from the present and the past of another, with nothing to tune.

    Rows are consecutive steps. A linear network with a learned memory curve comes first. Nonlinear
    reservoirs and analogues join it if they do better on stretches of time that they did not see,
    and fade out wherever the input leaves the range of the training rows.

    For n steps and p units, a fit takes O(n p² + p³) time. It holds at most 20,000 steps in
    memory, and reads earlier ones by blocks.

    Parameters
    ----------
    activation : {"auto", "linear"}
        With "linear", nothing nonlinear is tried, and the fit is several times as fast.
    n_units : int
        The size of each reservoir.
    n_reservoirs : int
        The most reservoirs to blend.
    n_lags : int or "auto"
        How far back the linear network looks, counting the present step. "auto" is at most 200,
        and less for few rows or many inputs.
    random_state : int, Generator or None
        The seed of the reservoirs.
    verbose : bool
        Whether to print each step.

    Attributes
    ----------
    predicted_error_ : float
        The mean squared error expected on new steps, if the process stays as it was.
    predicted_error_interval_ : tuple of float
        A 95% interval for it.
    predicted_relative_error_ : float
        The same error over each output's variance, averaged: 0 is exact, and 1 is no use.
    p_value_ : float
        Tests that the model does no better than the mean of y.
    nonlinearity_p_value_ : float
        Tests that it does no better than its linear part.
    memory_curve_ : array of shape (n_features, n_lags_)
        How much each lag of each input matters: the prior variance of its coefficient, in
        standard units and relative to the noise.
    n_lags_ : int
        The number of lags in use.
    weights_ : dict
        The share of each part of the model in a prediction, by name.
    designs_ : dict
        The settings of each nonlinear part, by name.
    residuals_ : array of shape (n_judged,) or (n_judged, n_outputs)
        The out-of-fold residuals of the last steps.
    history_ : array of shape (n_kept, n_features_in_)
        The latest rows seen, from which predictions continue.
    n_features_in_ : int
    feature_names_in_ : array of str

    See Also
    --------
    EchoStateForecaster : Continues a series.

    References
    ----------
    Couillet, Wainrib, Sevi and Tiomoko Ali (2016), "The asymptotic performance of linear echo
    state neural networks".

    Examples
    --------
    >>> from rmtlearn.datasets import make_delay_task
    >>> from rmtlearn.neural_network import EchoStateRegressor
    >>> X, y = make_delay_task(400, delay=3, random_state=0)
    >>> model = EchoStateRegressor(random_state=0).fit(X[:300], y[:300])
    >>> round(model.score(X[300:], y[300:]), 3)
    1.0
    """

    def __init__(
        self,
        activation: str = "auto",
        *,
        n_units: int = 500,
        n_reservoirs: int = 3,
        n_lags: int | str = "auto",
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.activation = activation
        self.n_units = n_units
        self.n_reservoirs = n_reservoirs
        self.n_lags = n_lags
        self.random_state = random_state
        self.verbose = verbose

    @narrated
    def fit(self, X: Matrix, y: ArrayLike) -> Self:
        """Learn to predict each row of y from the rows of X up to the same step."""
        self._check_settings()
        X = check_matrix(self, X, fitting=True, min_rows=_LEAST_ROWS)
        if y is None:
            raise ValueError(
                "EchoStateRegressor requires y to be passed, but the target y is None."
            )
        values = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        check_consistent_length(X, values)
        columns = values.reshape(len(X), -1)
        scale, units = Scale.of(X), Scale.of(columns)
        fitted = self._fit_network(X, scale, len(X), lambda rows: units.apply(columns[rows]))
        self._judge(fitted, units.spread, units.spread, slice(None))
        bands, shape = fit_bands(fitted.stretch, fitted.residuals, False), values.shape[1:]
        self._predictor = SequencePredictor(scale, fitted.network, units, bands, False, shape)
        self.residuals_ = self.residuals_.reshape(-1, *shape)
        self.history_ = np.array(X[-REPLAY:], dtype=float)
        return self

    def predict(self, X: Matrix, *, history: Matrix | str | None = "train") -> Array:
        """Predict y at each step of X. The estimator does not change.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
            Consecutive steps.
        history : "train", array or None
            What came just before X: the training rows, the rows given, or nothing known. With
            None, the first few dozen predictions are poor.

        Returns
        -------
        array of shape (n_samples,) or (n_samples, n_outputs)
        """
        return self._following(history, X, None)[0]

    def predict_interval(
        self, X: Matrix, level: float = 0.9, *, history: Matrix | str | None = "train"
    ) -> tuple[Array, Array]:
        """Return a lower and an upper bound that hold y with probability `level`.

        `X` and `history` are as in `predict`.
        """
        check_fraction("level", level)
        _, lower, upper = self._following(history, X, level)
        return lower, upper

    def summary(self) -> Summary:
        """Say in plain words how well y can be predicted, and with what."""
        check_is_fitted(self)
        return regression_summary(self)

    def _following(self, history: Matrix | str | None, X: Matrix, level: float | None) -> Array:
        X = check_matrix(self, X, fitting=False)
        if isinstance(history, str):
            check_choice("history", history, ["train"])
            before = self.history_
        else:
            before = X[:0] if history is None else check_matrix(self, history, fitting=False)
        outputs, sizes = self._predictor.run(before[-REPLAY:], X)
        return self._predictor.in_units(outputs, sizes, level)
