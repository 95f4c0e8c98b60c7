"""What `rmtlearn forecast` fits, and how it presents that."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from sklearn.base import clone

from rmtlearn._core.data.blocks import dense
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.reporting.summary import Listing, Summary, count_of, format_value
from rmtlearn._core.typing import Array
from rmtlearn.cli._output import with_findings
from rmtlearn.cli._terminal import note
from rmtlearn.io import Table
from rmtlearn.io._calendar import Timeline, in_time_order
from rmtlearn.io._write import Columns
from rmtlearn.neural_network import BacktestScores, EchoStateForecaster
from rmtlearn.neural_network._echo_state.forecaster import LEAST_EXAMPLES

if TYPE_CHECKING:
    from rmtlearn.report import Section

_HELD_OUT_SHARE = 0.2
_LISTED_ROWS, _DRAWN_SERIES = 24, 4


@dataclass(frozen=True)
class Rehearsal:
    """A model fitted without the last rows, and its scores on them."""

    model: EchoStateForecaster
    rows: pd.DataFrame
    scores: BacktestScores

    @classmethod
    def of(
        cls, model: EchoStateForecaster, values: pd.DataFrame, level: float
    ) -> "Rehearsal | None":
        """None if the rows are too few to spare any."""
        split = len(values) - max(round(_HELD_OUT_SHARE * len(values)), 2 * model.horizon)
        if split < LEAST_EXAMPLES + model.horizon:
            return None
        progress("Backtesting on the last rows")
        earlier = clone(model).fit(values[:split])
        return cls(earlier, values[split:], earlier.backtest_scores(values[split:], level))


@dataclass(frozen=True)
class ForecastRun:
    """The forecast of a file's series."""

    timeline: Timeline
    names: Array
    time_name: str
    level: float
    model: EchoStateForecaster
    rehearsal: Rehearsal | None

    @classmethod
    def of(
        cls, table: Table, target: str | None, *, horizon: int, level: float, seed: int
    ) -> "ForecastRun":
        values, names = _series(table, target)
        timeline = in_time_order(values, table.dates, table.ids)
        note("\n".join(timeline.notes))
        frame = pd.DataFrame(timeline.values, columns=_distinct(names))
        model = EchoStateForecaster(horizon, random_state=seed).fit(frame)
        rehearsal = Rehearsal.of(model, frame, level)
        time_name = "step" if table.dates is None else table.id_name
        time_name = "date" if time_name == "id" else time_name
        return cls(timeline, names, time_name, level, model, rehearsal)

    def columns(self) -> Columns:
        """The date, then the forecast and its bounds for each series."""
        headings = [("forecast", "lower", "upper")]
        if len(self.names) > 1:
            headings = [(name, f"{name}_lower", f"{name}_upper") for name in self.names]
        results = np.transpose(self.model.forecast(self.level), (2, 0, 1))
        named = zip(np.ravel(headings), results.reshape(-1, self.model.horizon), strict=True)
        return [(self.time_name, self._times_ahead()), *named]

    def summary(self) -> Summary:
        summary = self.model.summary()
        summary = replace(
            summary,
            cautions=[*self.timeline.cautions, *summary.cautions],
            listings=[self._listing(), *summary.listings],
        )
        if self.rehearsal is None:
            return with_findings(summary, "The rows are too few for a backtest.", level=self.level)
        scores = self.rehearsal.scores
        typical = {name: np.sqrt(np.mean(e**2)) for name, e in scores.typical_errors().items()}
        text = {name: format_value(error) for name, error in typical.items()}
        unit = " times that of guessing the mean" if len(self.names) > 1 else ""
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

        model, dates = self.model, self.timeline.dates
        times = None if dates is None else dates.append(self.timeline.following(model.horizon))
        fan = partial(plot.forecast, model, levels=(min(0.5, self.level), self.level), times=times)
        caption = "The latest values, and the forecast within its intervals."
        if len(self.names) > _DRAWN_SERIES:
            caption += f" The first {_DRAWN_SERIES} of {len(self.names):,} series are drawn."
        fans = [
            Section(f"Forecast of {name}", caption, lambda ax, j=j: fan(series=j, ax=ax))  # type: ignore[misc]
            for j, name in enumerate(self.names[:_DRAWN_SERIES])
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
        rows, dates = self.rehearsal.rows, self.timeline.dates
        return [
            Section(
                "Backtest",
                "The end of the series, as forecast by a model that was fitted before it.",
                lambda ax: plot.backtest(model, rows, level=self.level, times=dates, ax=ax),
            ),
            Section(
                "Backtest beside simpler forecasts",
                f"Errors on the last {count_of(scores.n_samples, 'row')}. Lower is better.",
                lambda ax: plot.backtest_errors(scores, ax=ax),
            ),
        ]

    def _listing(self) -> Listing:
        results, times = np.array(self.model.forecast(self.level)), self._times_ahead()
        cells = list(np.ndindex(results.shape[1:]))
        rows = [
            {"step" if self.timeline.dates is None else "date": times[step]}
            | ({"series": self.names[j]} if len(self.names) > 1 else {})
            | dict(zip(("forecast", "lower", "upper"), results[:, step, j], strict=True))
            for step, j in cells[:_LISTED_ROWS]
        ]
        more = f" (the first {len(rows)}; --out writes all)" if len(cells) > len(rows) else ""
        return Listing("forecast", f"Forecast, with {100 * self.level:g}% bounds{more}", rows)

    def _times_ahead(self) -> Array:
        return self.timeline.spelled(self.timeline.following(self.model.horizon))


def _distinct(names: Array) -> list[str]:
    """Number the names that repeat, which scikit-learn would refuse."""
    repeated = pd.Index(names).duplicated()
    return [f"{name} ({j + 1})" if repeated[j] else str(name) for j, name in enumerate(names)]


def _series(table: Table, target: str | None) -> tuple[Array, Array]:
    """The columns to forecast, and their names."""
    if table.target is None:
        values, names = dense(table.X), table.feature_names
    else:
        values, names = dense(table.target[:, None]), np.array([target or "target"], dtype=object)
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise ValueError(
            f"Column {names[column]!r} has a missing or infinite value in row {table.ids[row]}. "
            "A forecast needs every step: use --missing mean to fill it from its neighbors."
        )
    return values, names
