"""The `RiskForecaster` estimator."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from scipy import special
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from rmtlearn._core.data.blocks import dense
from rmtlearn._core.data.frames import time_order
from rmtlearn._core.data.validation import check_count, check_matrix, feature_names
from rmtlearn._core.reporting.messages import caution, collect_cautions, narrated, progress
from rmtlearn._core.reporting.summary import Summary, count_of
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.covariance._hazards import (
    NOTHING_VARIES,
    caution_if_one_row_rules,
    caution_if_prices,
    name_some,
    require_room,
)
from rmtlearn.covariance._missing import check_histories, fill_missing
from rmtlearn.covariance._risk.matrix import least_variance, varies, walk_forward
from rmtlearn.covariance._risk.model import RiskModel
from rmtlearn.covariance._risk.summary import (
    TITLES,
    backtest_facts,
    describe_backtest,
    listings,
    verdict,
)
from rmtlearn.covariance._risk.volatility import MONTH, Backtest, VolatilityPaths
from rmtlearn.covariance._wording import describe_missing

# Fewer rows leave no period to test on, and under half a year a forecast gets a caution.
_MIN_ROWS, _FEW_ROWS = 10, 6 * MONTH
# Older rows, beyond twenty years of days, change no forecast.
_MAX_ROWS = 240 * MONTH
# The back-test must hold this many horizons, or a shorter one is tested in its place.
_HORIZONS_TESTED = 4
# The level of the back-test's value at risk.
_LEVEL = 0.99
# A back-test gets a caution if it is off by these factors, and, for breaches, not by chance.
_WRONG_VOLATILITY, _WRONG_BREACHES, _CHANCE = 1.5, 3, 0.01
_UNITS = (
    "Figures are in the unit of the returns: 0.01 is 1% if those are fractions. They are for one "
    "row, and not for the whole horizon. A crash with no warning in the rows is not foreseen."
)


class RiskForecaster(BaseEstimator):
    """Forecast the volatility and the value at risk of portfolios, from returns in time order.

    A covariance matrix understates the risk of a portfolio optimized on it, lags when volatility
    moves, and says nothing of heavy tails. This walks forward through the rows it is given, sizes
    the matrix by the errors of its own past forecasts, and reports how those fared.

    Parameters
    ----------
    horizon : int, default=21
        The number of coming rows for which a forecast must hold. All figures are for the return of
        one row within them, and are not scaled up to the horizon.
    verbose : bool, default=False
        Print each step as it starts.

    Attributes
    ----------
    covariance_ : array of shape (n_features, n_features)
        The covariance of one row's returns over the coming horizon, formed on first use.
    minimum_variance_weights_ : array of shape (n_features,)
        The portfolio of least variance, of sum 1, with short positions allowed. A constant column,
        such as cash, is left out of it.
    backtest_ : dict
        For "minimum_variance" and "equal_weights": the arrays `rows`, `returns`, `volatility`,
        `value_at_risk` (at 99%) and `breaches` for each row tested, and `forecast` and `realized`
        volatility for each `period` of rows. Each forecast uses earlier rows only.
    n_features_in_ : int
    feature_names_in_ : array of str

    See Also
    --------
    NonlinearShrinkage, RobustCovariance : The covariance of rows in no order.

    Notes
    -----
    A fit costs one `NonlinearShrinkage` fit for each year of 252 rows, and about five more. Memory
    is O(n·p). Only the last 5,040 rows are used. The time scales suit daily returns.

    The volatility is a median: the realized one is higher in half of the periods, and in a crash
    several times higher. The value at risk allows for that as far as the rows have shown it.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.covariance import RiskForecaster
    >>> returns = 0.01 * np.random.default_rng(0).standard_normal((500, 25))
    >>> model = RiskForecaster().fit(returns)
    >>> round(model.volatility(np.full(25, 1 / 25)), 3)
    0.002
    >>> round(model.value_at_risk(model.minimum_variance_weights_), 3)
    0.005
    """

    def __init__(self, horizon: int = 21, *, verbose: bool = False) -> None:
        self.horizon = horizon
        self.verbose = verbose

    @narrated
    def fit(self, X: Matrix, y: None = None) -> Self:
        """Forecast the covariance of the rows after the last.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
            Returns, with a column for each asset. NaN marks a missing cell. The rows are oldest
            first, unless the index of a frame gives their dates.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        check_count("horizon", self.horizon)
        order = time_order(X)
        X = check_matrix(self, X, fitting=True, min_rows=_MIN_ROWS, sparse=True, finite="allow-nan")
        rows, returns, observed = self._complete_returns(X if order is None else X[order])
        rows = rows if order is None else order[rows]
        risky = self._risky_columns(returns)
        returns, observed = returns[:, risky], observed[:, risky]
        step = int(np.clip(len(returns) // 12, 2, MONTH))
        least, _, best = walk_forward(returns, observed, step).T
        horizon = self._testable_horizon(len(least))
        paths = VolatilityPaths.of([least, returns.mean(axis=1)], horizon, step)
        progress("Forecasting from all rows")
        self._predictor = RiskModel.of(returns, risky, paths, best)
        weights = least_variance(self._predictor.shape)
        self.minimum_variance_weights_ = self._predictor.on_risky(weights)
        names = ["minimum_variance", "equal_weights"]
        self.backtest_ = dict(zip(names, paths.backtests(rows, _LEVEL), strict=True))
        for name, backtest in self.backtest_.items():
            _caution_if_wrong(backtest, TITLES[name])
        return self

    @property
    def covariance_(self) -> Array:
        """The covariance of one row's returns over the coming horizon, formed on first use."""
        check_is_fitted(self)
        return self._predictor.covariance

    def volatility(self, weights: Any) -> float:
        """Return the standard deviation of a portfolio's return, for one row.

        Parameters
        ----------
        weights : array of shape (n_features,), or a dict or Series by column name
            The positions, as fractions or as amounts of money. An absent name has weight 0.

        Returns
        -------
        float
            √(wᵀ·covariance_·w), in the unit of the returns times that of the weights.
        """
        check_is_fitted(self)
        numbers = self._column_numbers
        weights = weights_in_order(weights, feature_names(self) if numbers is None else numbers)
        return float(np.sqrt(max(self._predictor.variance(weights), 0)))

    def value_at_risk(self, weights: Any, level: float = 0.99) -> float:
        """Return the loss in one row that is passed with probability 1 − `level`.

        Parameters
        ----------
        weights : array of shape (n_features,), or a dict or Series by column name
            As for `volatility`.
        level : float, default=0.99
            Between 0.5 and 1. A level too high for the rows to show raises a `TrustWarning`.

        Returns
        -------
        float
            A loss is positive.
        """
        check_level(level)
        volatility, tail = self.volatility(weights), self._predictor.tail
        if (1 - level) * tail.n_rows < 1:
            caution(
                f"{tail.n_rows:,} rows cannot show a loss that comes once in {1 / (1 - level):,.0f}"
                ". The value at risk is extended by Student's law, and is a rough guess."
            )
        return volatility * tail.multiple(level)

    def summary(self, weights: Any = None, level: float = 0.99) -> Summary:
        """Give the forecasts, for your own `weights` too, and say how past ones came true."""
        check_is_fitted(self)
        risky, least = self._predictor.risky, self.minimum_variance_weights_
        portfolios = {} if weights is None else {"given": weights}
        portfolios |= {"minimum_variance": least, "equal_weights": risky / risky.sum()}
        with collect_cautions() as cautions:
            forecasts = {
                name: (self.volatility(held), self.value_at_risk(held, level))
                for name, held in portfolios.items()
            }
        volatility, loss = next(iter(forecasts.values()))
        facts = {"n_samples": self._n_samples, "n_features": self.n_features_in_}
        facts |= {"n_missing": self._n_missing, "horizon": self.horizon, "level": level}
        facts |= {"volatility": volatility, "value_at_risk": loss}
        facts["backtest"] = {name: backtest_facts(test) for name, test in self.backtest_.items()}
        details = [describe_backtest(self.backtest_), _UNITS]
        if self._n_samples > _MAX_ROWS:
            details.append(f"Only the last {_MAX_ROWS:,} rows were used.")
        if self._n_missing:
            details.append(f"{describe_missing(self._n_missing)} The back-test includes them.")
        tables = listings(forecasts, level, least, feature_names(self))
        opening = verdict(forecasts, level, self.horizon)
        return Summary(opening, details, [*self._cautions, *cautions], facts, tables)

    def _complete_returns(self, X: Matrix) -> tuple[Array, Array, Array]:
        """The numbers of the rows used, their returns with no NaN, and the cells that had none."""
        self._n_samples, start = X.shape[0], max(X.shape[0] - _MAX_ROWS, 0)
        require_room(X.shape[0] - start, X.shape[1])
        returns = dense(X[start:])
        rows = np.flatnonzero(~np.isnan(returns).all(axis=1))
        if len(rows) < _MIN_ROWS:
            raise ValueError(f"X has {len(rows)} rows with a value; {_MIN_ROWS} are needed.")
        returns, names = returns[rows], feature_names(self)
        missing = np.isnan(returns)
        self._n_missing = int(missing.sum())
        caution_if_prices(returns)
        if self._n_missing:
            check_histories(missing, names)
            returns = fill_missing(returns, None)
        if np.any(is_gone := missing[-MONTH:].all(axis=0)):
            caution(
                f"The last rows have no value for {name_some(names[is_gone])}. "
                "Leave out what can no longer be traded, or the portfolios will hold it."
            )
        _caution_if_unfit(returns)
        return start + rows, returns, ~missing

    def _risky_columns(self, returns: Array) -> Array:
        risky = varies(returns)
        if not risky.any():
            raise ValueError(NOTHING_VARIES)
        if not risky.all():
            names = name_some(feature_names(self)[~risky])
            caution(
                "These columns are all but constant, so they carry no risk and were left out of "
                f"the portfolios of least variance and equal weights: {names}."
            )
        is_flat = ~returns[:MONTH].any(axis=0) | ~returns[-MONTH:].any(axis=0)
        if np.any(is_flat & risky):
            caution(
                f"The returns of {name_some(feature_names(self)[is_flat & risky])} start or end "
                f"with {MONTH} zeros or more, which looks safe. If prices were filled in before a "
                "listing or after a delisting, leave those cells empty."
            )
        return risky

    def _testable_horizon(self, n_tested: int) -> int:
        longest = n_tested // _HORIZONS_TESTED
        if self.horizon > longest:
            caution(
                f"These rows can test a horizon of {count_of(longest, 'row')}, and not "
                f"{self.horizon:,}, so the forecast is for that. Use more rows."
            )
        return min(self.horizon, longest)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


def check_level(level: float) -> None:
    """Refuse a level at which a value at risk is no loss."""
    if not 0.5 < level < 1:
        raise ValueError(f"level must be between 0.5 and 1, such as 0.99; got {level!r}.")


def weights_in_order(weights: Any, names: Array) -> Array:
    """One weight for each column. A dict or Series is matched by name, and repeats add up."""
    is_series = hasattr(weights, "items") and not isinstance(weights, Mapping)
    if isinstance(weights, Mapping) or (is_series and list(weights.index) != [*range(len(names))]):
        totals = dict.fromkeys(names, 0.0)
        if unknown := [name for name, _ in weights.items() if name not in totals]:
            raise ValueError(
                f"The weights name columns that the returns lack: {name_some(unknown)}."
            )
        for name, weight in weights.items():
            totals[name] += weight
        weights = [totals[name] for name in names]
    weights = np.asarray(weights, dtype=float)
    if weights.shape != (len(names),):
        raise ValueError(
            f"weights needs a number for each of the {len(names)} columns, or their names; got "
            f"shape {weights.shape}."
        )
    if not np.isfinite(weights).all():
        raise ValueError(
            f"These weights are not numbers: {name_some(names[~np.isfinite(weights)])}."
        )
    return weights


def _caution_if_unfit(returns: Array) -> None:
    caution_if_one_row_rules(returns, returns.mean(axis=0), None)
    if len(returns) < _FEW_ROWS:
        caution(
            f"{len(returns)} rows hold too few bad days to measure risk by. Use a year of daily "
            "returns or more."
        )
    if np.mean(np.abs(returns.mean(axis=0)) > returns.std(axis=0)) > 0.5:
        caution(
            "Most columns lie far from 0 for their spread, which returns do not. Give changes, "
            "such as 0.01 for a rise of 1%; the figures here are otherwise meaningless."
        )


def _caution_if_wrong(backtest: Backtest, title: str) -> None:
    ratio, n_breaches, n_rows = backtest.ratio, backtest.breaches.sum(), len(backtest.rows)
    too_many = n_breaches > _WRONG_BREACHES * (1 - _LEVEL) * n_rows
    too_many &= special.bdtrc(n_breaches - 1, n_rows, 1 - _LEVEL) < _CHANCE
    if too_many or not 1 / _WRONG_VOLATILITY < ratio < _WRONG_VOLATILITY:
        caution(
            f"Past forecasts for the portfolio of {title} were off: the realized volatility was "
            f"{ratio:.2g} times the forecast, and {n_breaches} of {n_rows:,} losses passed the 99% "
            "value at risk. A crash does that, and so does a wrong price; trust the forecast less."
        )
