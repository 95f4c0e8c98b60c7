"""The series in a file, in time order, with the inputs that are known in advance."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rmtlearn._core.data.blocks import dense
from rmtlearn._core.reporting.messages import caution
from rmtlearn._core.reporting.summary import count_of
from rmtlearn._core.typing import Array
from rmtlearn.cli._output import distinct_names, heeding_cautions
from rmtlearn.cli._table_file import TableFile
from rmtlearn.cli._terminal import note
from rmtlearn.io import Table
from rmtlearn.io._calendar import Timeline, in_time_order
from rmtlearn.io._names import lookalike_cautions

if TYPE_CHECKING:
    from rmtlearn.cli._saved_run import SavedRun

# Enough dates to show their rhythm again, holidays included.
_KEPT_STEPS = 100
# A column of text with more values than this is a remark or an id, not a kind of step.
_MOST_LEVELS = 30

# The values of each known input that is text. All but the first get a column of 0 and 1.
Levels = dict[str, list[str]]


@dataclass(frozen=True)
class Series:
    """`values` has the steps so far. `known`, like the `timeline`, goes on through future rows."""

    table: Table
    levels: Levels
    timeline: Timeline
    values: pd.DataFrame
    known: pd.DataFrame
    names: Array
    time_name: str
    notes: tuple[str, ...]

    @classmethod
    def read(cls, source: TableFile, exogenous: list[str]) -> "Series":
        table = _read_steps(source, exogenous)
        values, names = _series_columns(table, source.target)
        levels = _levels_of(table, exogenous)
        if not exogenous:
            _refuse_gaps(values, names, table.ids)
        rows = np.hstack([values, _known_columns(table, levels)])
        timeline = in_time_order(rows, table.dates, table.ids)
        return cls._of(source, table, levels, timeline, names)

    @classmethod
    def continuing(cls, run: "SavedRun") -> tuple["Series", int]:
        """The last steps of a saved model, then the file's later ones, and where those start."""
        model, ending, source = run.model, run.settings.get("series", {}), run.source
        levels = ending.get("levels") or _levels_of_model(model)
        like = None if source.target else run.fitted_table()
        table = _read_steps(source, list(levels), like=like)
        values, names = _series_columns(table, source.target)
        if len(names) != model.n_features_in_ or levels.keys() - table.annotations.keys():
            inputs = f", and the inputs {', '.join(levels)}" if levels else ""
            raise ValueError(f"The model needs {model.n_features_in_:,} series{inputs}.")
        rows = np.hstack([values, _known_columns(table, levels)])
        seen = np.hstack([model.history_, model._predictor.known])[-_KEPT_STEPS:]
        if table.dates is not None and "dates" in ending:
            dates, texts = pd.DatetimeIndex(ending["dates"]), ending["texts"]
            new = ~(table.dates <= dates[-1])
            dates, texts = dates.append(table.dates[new]), np.r_[texts, table.ids[new]]
            timeline = in_time_order(np.vstack([seen, rows[new]]), dates, texts)
        else:
            rows = in_time_order(rows, table.dates, table.ids).values if len(rows) > 1 else rows
            # Without dates, a file that starts with the fitted rows shows it by their values.
            n_fitted = model.summary().facts["n_samples"]
            repeats = np.array_equal(rows[:n_fitted][-len(seen) :], seen)
            timeline = Timeline(np.vstack([seen, rows[n_fitted if repeats else 0 :]]))
        added = f"Steps taken to follow those of the fit: {len(timeline.values) - len(seen):,}."
        timeline = replace(timeline, notes=(*timeline.notes, added))
        return cls._of(source, table, levels, timeline, names), len(seen)

    @classmethod
    def _of(
        cls, source: TableFile, table: Table, levels: Levels, timeline: Timeline, names: Array
    ) -> "Series":
        """Part the timeline's columns into series and inputs, and its rows into past and future."""
        inputs = list(_known_columns(table, levels))
        observed = np.flatnonzero(~np.isnan(timeline.values[:, : len(names)]).all(axis=1))
        if not len(observed):
            raise ValueError("There is nothing to forecast: the series are empty in every row.")
        n_future = len(timeline.values) - observed[-1] - 1
        _refuse_blank_flags(timeline.values[:, len(names) :], inputs)
        timeline = _without_gaps(timeline, n_future, np.array([*names, *inputs]), source.missing)
        rows, known = np.hsplit(timeline.values, [len(names)])
        notes = (*_idle_flags(source, bool(levels)), *timeline.notes)
        note("\n".join(notes))
        return cls(
            table,
            levels,
            timeline,
            pd.DataFrame(rows[: len(rows) - n_future], columns=distinct_names(names)),
            pd.DataFrame(known, columns=inputs),
            names,
            "step" if timeline.dates is None else {"id": "date"}.get(table.id_name, table.id_name),
            (*table.notes, *notes),
        )

    def ending(self) -> dict[str, Any]:
        """What a model file keeps, so that later rows can be joined on."""
        if self.dates is None:
            return {"levels": self.levels}
        dates = self.dates[-_KEPT_STEPS:]
        texts = self.timeline.spelled(dates).astype(object)
        return {"levels": self.levels, "dates": dates.to_numpy(), "texts": texts}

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


def _read_steps(source: TableFile, exogenous: list[str], **settings: Any) -> Table:
    """Read the file. With known inputs its last rows are empty, so gaps are treated later."""
    if source.target in exogenous:
        raise ValueError(f"{source.target!r} cannot be both the --target and --exogenous.")
    settings |= {"set_aside": exogenous, "missing": "keep"} if exogenous else {}
    return source.read(numeric_target=True, target_only=True, in_time_order=True, **settings)


def _series_columns(table: Table, target: str | None) -> tuple[Array, Array]:
    """The columns to forecast, and their names."""
    if table.target is None:
        return dense(table.X), table.feature_names
    return dense(table.target[:, None]), np.array([target or "target"], dtype=object)


def _levels_of(table: Table, exogenous: list[str]) -> Levels:
    """No levels for numbers; for text, the commonest value is first. The empty cell is a value."""
    levels: Levels = {}
    for name in exogenous:
        column = pd.Series(table.annotations[name])
        counts = column.fillna("").value_counts() if column.dtype.kind != "f" else pd.Series()
        if len(counts) > _MOST_LEVELS or len(counts) == 1:
            raise ValueError(
                f"--exogenous: {name!r} is text with {count_of(len(counts), 'value')}. An input "
                f"is a number, or one of 2 to {_MOST_LEVELS} kinds."
            )
        with heeding_cautions():
            for text in lookalike_cautions(counts.index.to_numpy(), f"the column {name!r}"):
                caution(text)
        levels[name] = [*counts.index[:1], *sorted(counts.index[1:])]
    return levels


def _levels_of_model(model: Any) -> Levels:
    """The known inputs of a model that was fitted in Python."""
    names = model._predictor.known_names
    if names is None and model._predictor.effects:
        raise ValueError("The model's known inputs have no names; fit it with a frame of them.")
    return {name: [] for name in (() if names is None else names)}


def _known_columns(table: Table, levels: Levels) -> pd.DataFrame:
    """The known inputs as numbers."""
    columns: dict[str, pd.Series] = {}
    for name, values in levels.items():
        column = pd.Series(table.annotations[name])
        if values:
            texts = column.astype(object).where(column.notna(), "")
            if len(unknown := texts[~texts.isin(values)]):
                raise ValueError(f"The fit never saw {name!r} as {unknown.iloc[0]!r}.")
            columns |= {f"{name}={value}": texts == value for value in values[1:]}
        else:
            columns[name] = column
    return pd.DataFrame(columns, index=range(len(table.ids)), dtype=float)


def _without_gaps(timeline: Timeline, n_future: int, names: Array, missing: str | None) -> Timeline:
    """Treat the empty cells of the past as --missing says. Future rows stay as they are."""
    values, dates = timeline.values.copy(), timeline.dates
    past, notes, cautions = values[: len(values) - n_future], timeline.notes, timeline.cautions
    if not (n_gaps := int(np.isnan(past).sum())):
        return timeline
    if missing not in ("mean", "drop-rows"):
        steps = np.arange(1, len(past) + 1) if dates is None else timeline.spelled(dates)
        _refuse_gaps(past, names, steps)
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


def _refuse_blank_flags(known: Array, names: list[str]) -> None:
    """Filling an input that is one number or empty would make it a constant."""
    for column, name in zip(known.T, names, strict=True):
        if np.isnan(column).any() and len(np.unique(column[~np.isnan(column)])) == 1:
            raise ValueError(
                f"--exogenous: {name!r} has one value and empty cells. If those mean 0, write 0."
            )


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


def _idle_flags(source: TableFile, has_inputs: bool) -> list[str]:
    """Notes on the flags that choose among columns when none is left to choose."""
    notes = []
    if source.keep and (source.target or source.labels):
        notes.append("--keep has no effect: only the target is forecast.")
    if source.missing == "drop-columns" and (source.target or source.labels or has_inputs):
        notes.append("--missing drop-columns has no effect with --target or --exogenous.")
    return notes
