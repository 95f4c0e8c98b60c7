"""The series in a file, in time order, with the inputs that are known in advance."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rmtlearn._core.data.blocks import dense
from rmtlearn._core.reporting.summary import count_of
from rmtlearn._core.typing import Array
from rmtlearn.cli._table_file import TableFile
from rmtlearn.cli._terminal import note
from rmtlearn.io import Table
from rmtlearn.io._calendar import Timeline, in_time_order

# A column of text with more values than this is a remark or an id, not a kind of step.
_MOST_LEVELS = 30

# For each known input that is text, the values that get a column of 0 and 1.
Levels = dict[str, list[str]]


@dataclass(frozen=True)
class Series:
    """`values` has the steps so far. `known`, like the `timeline`, goes on through future rows."""

    timeline: Timeline
    values: pd.DataFrame
    known: pd.DataFrame
    names: Array
    time_name: str
    notes: tuple[str, ...]

    @classmethod
    def read(cls, source: TableFile, exogenous: list[str]) -> "Series":
        table = read_steps(source, exogenous)
        values, names = series_columns(table, source.target)
        known = known_columns(table, levels_of(table, exogenous))
        if not exogenous:
            _refuse_gaps(values, names, table.ids)
        timeline = in_time_order(np.hstack([values, known]), table.dates, table.ids)
        series = cls.of(timeline, names, list(known), source.missing, _time_name(table))
        own = (*_idle_flags(source, exogenous), *series.notes)
        note("\n".join(own))
        return replace(series, notes=(*table.notes, *own))

    @classmethod
    def of(
        cls,
        timeline: Timeline,
        names: Array,
        inputs: list[str],
        missing: str | None,
        time_name: str,
    ) -> "Series":
        """Part the timeline's columns into series and inputs, and its rows into past and future."""
        observed = np.flatnonzero(~np.isnan(timeline.values[:, : len(names)]).all(axis=1))
        if not len(observed):
            raise ValueError("There is nothing to forecast: the series are empty in every row.")
        n_future = len(timeline.values) - observed[-1] - 1
        timeline = _without_gaps(timeline, n_future, np.array([*names, *inputs]), missing)
        rows, known = np.hsplit(timeline.values, [len(names)])
        values = pd.DataFrame(rows[: len(rows) - n_future], columns=_distinct(names))
        inputs_frame = pd.DataFrame(known, columns=inputs)
        return cls(timeline, values, inputs_frame, names, time_name, timeline.notes)

    @property
    def dates(self) -> pd.DatetimeIndex | None:
        """The dates of the steps so far."""
        return None if self.timeline.dates is None else self.timeline.dates[: len(self.values)]

    def inputs(self, start: int, stop: int) -> pd.DataFrame | None:
        """The known inputs at these steps, if there are any."""
        return self.known[start:stop] if self.known.shape[1] else None

    def horizon(self, asked: int | None) -> int:
        """The number of steps to forecast, for all of which the inputs must be known."""
        future = self.known[len(self.values) :]
        if not future.shape[1]:
            return asked or 1
        horizon = asked or max(len(future), 1)
        if len(future) < horizon:
            raise ValueError(
                f"To forecast {count_of(horizon, 'step')} with --exogenous, end the file with as "
                f"many rows that give the inputs and leave the series empty; it has {len(future)}."
            )
        steps = self.timeline.spelled(self.times_ahead(horizon))
        _refuse_gaps(
            future[:horizon].to_numpy(), future.columns, steps, "Its future must be known."
        )
        return horizon

    def times_ahead(self, horizon: int) -> pd.Index:
        """The dates of the future rows; without any, those that continue the series."""
        dates, count = self.timeline.dates, len(self.values)
        if dates is None or len(dates) == count:
            return self.timeline.following(horizon)
        return dates[count : count + horizon]


def read_steps(source: TableFile, exogenous: list[str]) -> Table:
    """Read the file. With known inputs its last rows are empty, so gaps are treated later."""
    settings = {"set_aside": exogenous, "missing": "keep"} if exogenous else {}
    if source.target in exogenous:
        raise ValueError(f"{source.target!r} cannot be both the --target and --exogenous.")
    return source.read(numeric_target=True, target_only=True, in_time_order=True, **settings)


def series_columns(table: Table, target: str | None) -> tuple[Array, Array]:
    """The columns to forecast, and their names."""
    if table.target is None:
        return dense(table.X), table.feature_names
    return dense(table.target[:, None]), np.array([target or "target"], dtype=object)


def levels_of(table: Table, exogenous: list[str]) -> Levels:
    """No levels for numbers; for text, all but the commonest value, which may be the empty cell."""
    levels: Levels = {}
    for name in exogenous:
        column = pd.Series(table.annotations[name])
        counts = column.fillna("").value_counts() if column.dtype.kind != "f" else pd.Series()
        if len(counts) > _MOST_LEVELS or len(counts) == 1:
            raise ValueError(
                f"--exogenous: {name!r} is text with {count_of(len(counts), 'value')}. An input "
                f"is a number, or one of 2 to {_MOST_LEVELS} kinds."
            )
        levels[name] = sorted(counts.index[1:])
    return levels


def known_columns(table: Table, levels: Levels) -> pd.DataFrame:
    """The known inputs as numbers."""
    columns = {}
    for name, values in levels.items():
        column = pd.Series(table.annotations[name])
        columns |= {f"{name}={value}": column.fillna("") == value for value in values} or {
            name: column
        }
    return pd.DataFrame(columns, index=range(len(table.ids)), dtype=float)


def _without_gaps(timeline: Timeline, n_future: int, names: Array, missing: str | None) -> Timeline:
    """Treat the empty cells of the past as --missing says. Future rows stay as they are."""
    values, dates = timeline.values.copy(), timeline.dates
    past, notes, cautions = values[: len(values) - n_future], timeline.notes, timeline.cautions
    if not (n_gaps := int(np.isnan(past).sum())):
        return timeline
    if missing not in ("mean", "drop-rows"):
        _refuse_gaps(
            past, names, np.arange(1, len(past) + 1) if dates is None else timeline.spelled(dates)
        )
    if missing == "mean":
        past[:] = pd.DataFrame(past).interpolate(limit_area="inside")
        n_filled = n_gaps - int(np.isnan(past).sum())
        notes += (f"Filled {count_of(n_filled, 'missing cell')} from the steps before and after.",)
    whole = ~np.isnan(past).any(axis=1)
    if not whole.all():
        notes += (f"Dropped {count_of(int(np.sum(~whole)), 'row')} with missing cells.",)
    if np.any(np.diff(whole.astype(int)) < 0):
        cautions += (
            "The rows around those dropped were taken as consecutive, which blurs seasons.",
        )
    kept = np.r_[whole, np.ones(n_future, bool)]
    dates = None if dates is None else dates[kept]
    return replace(timeline, values=values[kept], dates=dates, notes=notes, cautions=cautions)


def _refuse_gaps(values: Array, names: Array, ids: Array, advice: str | None = None) -> None:
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        advice = advice or (
            "A forecast needs every step: use --missing mean to fill it from its neighbors. If "
            "the last rows are the future of inputs known in advance, name those with --exogenous."
        )
        raise ValueError(
            f"Column {str(names[column])!r} has a missing or infinite value in row "
            f"{ids[row]}. {advice}"
        )


def _idle_flags(source: TableFile, exogenous: list[str]) -> list[str]:
    """Notes on the flags that choose among columns when none is left to choose."""
    notes = []
    if source.keep and (source.target or source.labels):
        notes.append("--keep has no effect: only the target is forecast.")
    if source.missing == "drop-columns" and (source.target or source.labels or exogenous):
        notes.append("--missing drop-columns has no effect with --target or --exogenous.")
    return notes


def _time_name(table: Table) -> str:
    if table.dates is None:
        return "step"
    return "date" if table.id_name == "id" else table.id_name


def _distinct(names: Array) -> list[str]:
    """Number the names that repeat, which scikit-learn would refuse."""
    repeated = pd.Index(names).duplicated()
    return [f"{name} ({j + 1})" if repeated[j] else str(name) for j, name in enumerate(names)]
