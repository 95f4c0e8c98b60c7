"""What `rmtlearn forecast` fits, and how it presents that."""

import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from rmtlearn._core.reporting.messages import collect_cautions, progress
from rmtlearn._core.reporting.summary import Listing, Summary, count_of, format_value
from rmtlearn._core.typing import Array
from rmtlearn.cli._output import with_findings
from rmtlearn.cli._series_file import Series
from rmtlearn.io._write import Columns
from rmtlearn.neural_network import BacktestScores, EchoStateForecaster
from rmtlearn.neural_network._echo_state.forecaster import LEAST_EXAMPLES

if TYPE_CHECKING:
    from rmtlearn.cli._saved_run import SavedRun
    from rmtlearn.report import Section

_HELD_OUT_SHARE = 0.2
_LISTED_ROWS, _DRAWN_SERIES = 24, 4
_HEADINGS = ("forecast", "lower", "upper")


@dataclass(frozen=True)
class Rehearsal:
    """A model fitted without the last rows, and its scores on them."""

    model: EchoStateForecaster
    rows: pd.DataFrame
    known: pd.DataFrame | None
    scores: BacktestScores

    @classmethod
    def of(cls, model: EchoStateForecaster, series: Series, level: float) -> "Rehearsal | None":
        """None if the rows are too few to spare any."""
        count = len(series.values)
        split = count - max(round(_HELD_OUT_SHARE * count), 2 * model.horizon)
        if split < LEAST_EXAMPLES + model.horizon:
            return None
        progress("Backtesting on the last rows")
        rows, known = series.values[split:], series.inputs(split, count)
        earlier = clone(model).fit(series.values[:split], exogenous=series.inputs(0, split))
        return cls(earlier, rows, known, earlier.backtest_scores(rows, level, exogenous=known))


@dataclass(frozen=True)
class ForecastRun:
    """The forecast of a file's series."""

    series: Series
    level: float
    model: EchoStateForecaster
    rehearsal: Rehearsal | None = None

    @classmethod
    def of(cls, series: Series, horizon: int, *, level: float, seed: int) -> "ForecastRun":
        model = EchoStateForecaster(horizon, random_state=seed)
        model.fit(series.values, exogenous=series.inputs(0, len(series.values)))
        return cls(series, level, model, Rehearsal.of(model, series, level))

    @classmethod
    def continued(cls, run: "SavedRun", level: float) -> "ForecastRun":
        """Give a saved model the file's rows that came after its own, and forecast from there."""
        series, start = Series.continuing(run)
        series.horizon(run.model.horizon)
        model, rehearsal = copy.copy(run.model), None
        rows, known = series.values[start:], series.inputs(start, len(series.values))
        model.feature_names_in_ = run.model.feature_names_in_ = np.array(rows.columns, object)
        if len(rows) >= model.horizon:
            scores = run.model.backtest_scores(rows, level, exogenous=known)
            rehearsal = Rehearsal(run.model, rows, known, scores)
        return cls(
            series, level, model.update(rows, exogenous=known) if len(rows) else model, rehearsal
        )

    def columns(self) -> Columns:
        """The date, then the forecast and its bounds for each series."""
        headings, names = [_HEADINGS], self.series.names
        if len(names) > 1:
            headings = [(name, f"{name}_lower", f"{name}_upper") for name in names]
        results = self._results.transpose(2, 0, 1).reshape(-1, self.model.horizon)
        named = zip(np.ravel(headings), results, strict=True)
        return [(self.series.time_name, self._times_ahead()), *named]

    def summary(self) -> Summary:
        summary = self.model.summary()
        with collect_cautions() as about_inputs:
            self.model.forecast(exogenous=self._ahead)
        summary = replace(
            summary,
            cautions=[*self.series.timeline.cautions, *about_inputs, *summary.cautions],
            listings=[self._listing(), *summary.listings],
        )
        if self.rehearsal is None:
            return with_findings(summary, "The rows are too few for a backtest.", level=self.level)
        scores = self.rehearsal.scores
        typical = {name: np.sqrt(np.mean(e**2)) for name, e in scores.typical_errors().items()}
        text = {name: format_value(error) for name, error in typical.items()}
        unit = " times that of guessing the mean" if len(self.series.names) > 1 else ""
        return with_findings(
            summary,
            f"In a backtest on the last {count_of(scores.n_samples, 'row')}, by a model that never "
            f"saw them, the typical error was {text['model']}{unit}, against {text['linear']} for "
            f"a linear model and {text['last_value']} for the last value. The "
            f"{100 * self.level:g}% intervals held {scores.coverage.mean():.0%} of the values.",
            level=self.level,
            backtest={
                "n_samples": scores.n_samples,
                "typical_error": typical,
                "coverage": scores.coverage.mean(),
            },
        )

    def sections(self) -> list["Section"]:
        from rmtlearn import plot
        from rmtlearn.report import Section

        model, dates, names = self.model, self.series.dates, self.series.names
        times = None if dates is None else dates.append(self.series.times_ahead(model.horizon))
        levels = (min(0.5, self.level), self.level)
        fan = partial(plot.forecast, model, levels=levels, times=times, exogenous=self._ahead)
        caption = "The latest values, and the forecast within its intervals."
        if len(names) > _DRAWN_SERIES:
            caption += f" The first {_DRAWN_SERIES} of {len(names):,} series are drawn."
        fans = [
            Section(f"Forecast of {name}", caption, lambda ax, j=j: fan(series=j, ax=ax))  # type: ignore[misc]
            for j, name in enumerate(names[:_DRAWN_SERIES])
        ]
        memory = Section(
            "Memory curve",
            "How much the linear model listens to each past step. A slow fall is a long memory. "
            "If the series cannot be predicted, the shape means nothing.",
            lambda ax: plot.memory_curve(model, ax=ax),
        )
        return [*fans, *self._backtest_sections(), memory]

    def _backtest_sections(self) -> list["Section"]:
        from rmtlearn import plot
        from rmtlearn.report import Section

        if self.rehearsal is None:
            return []
        model, scores = self.rehearsal.model, self.rehearsal.scores
        rows, known = self.rehearsal.rows, self.rehearsal.known
        settings: dict[str, Any] = {
            "level": self.level,
            "times": self.series.dates,
            "exogenous": known,
        }
        return [
            Section(
                "Backtest",
                "The end of the series, as forecast by a model that was fitted before it.",
                lambda ax: plot.backtest(model, rows, ax=ax, **settings),
            ),
            Section(
                "Backtest beside simpler forecasts",
                f"Errors on the last {count_of(scores.n_samples, 'row')}. Lower is better.",
                lambda ax: plot.backtest_errors(scores, ax=ax),
            ),
        ]

    def _listing(self) -> Listing:
        results, times, names = self._results, self._times_ahead(), self.series.names
        cells = list(np.ndindex(results.shape[1:]))
        rows = [
            {"step" if self.series.dates is None else "date": times[step]}
            | ({"series": names[j]} if len(names) > 1 else {})
            | dict(zip(_HEADINGS, results[:, step, j], strict=True))
            for step, j in cells[:_LISTED_ROWS]
        ]
        more = f" (the first {len(rows)}; --out writes all)" if len(cells) > len(rows) else ""
        title = f"Forecast, with {100 * self.level:g}% bounds{more}"
        return Listing("forecast", title, rows, together=_HEADINGS)

    @property
    def _ahead(self) -> pd.DataFrame | None:
        """The known inputs at the steps ahead."""
        count = len(self.series.values)
        return self.series.inputs(count, count + self.model.horizon)

    @cached_property
    def _results(self) -> Array:
        return np.array(self.model.forecast(self.level, exogenous=self._ahead))

    def _times_ahead(self) -> Array:
        return self.series.timeline.spelled(self.series.times_ahead(self.model.horizon))
