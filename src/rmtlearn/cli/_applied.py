"""What `rmtlearn predict` does with each kind of model: what its own command's --predict does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import is_classifier, is_clusterer, is_outlier_detector, is_regressor
from sklearn.utils import get_tags

from rmtlearn import Summary
from rmtlearn._core.assess.guard import caution_unlike
from rmtlearn._core.data.blocks import dense, gather
from rmtlearn._core.reporting.messages import collect_cautions
from rmtlearn._core.reporting.summary import count_of, list_of
from rmtlearn.cli._answers import Answers, leaves_of
from rmtlearn.cli._commands.outliers import outlier_columns, outlier_sections
from rmtlearn.cli._known_labels import compared_with_labels
from rmtlearn.cli._output import SEE_OUT, with_cautions, with_findings, with_row_ids
from rmtlearn.cli._saved_run import SavedRun
from rmtlearn.cli._supervised import supervised_sections
from rmtlearn.io import Table
from rmtlearn.io._write import Columns

if TYPE_CHECKING:
    from rmtlearn.report import Section

_USUAL_LEVEL = 0.9
# No crash is this many times the value at risk on most days.
_OTHER_UNITS = 10


@dataclass(frozen=True)
class Applied:
    """The results for a file, as `Output.deliver` takes them."""

    summary: Summary
    notes: Sequence[str]
    columns: Callable[[], Columns]
    sections: Callable[[], Sequence["Section"]] = tuple

    @classmethod
    def to_rows(cls, table: Table, summary: Summary, results: Columns, **others: Any) -> "Applied":
        count, columns = len(table.ids), [(table.id_name, table.ids), *results]
        text = f"Applied the saved model to {count_of(count, 'row')}{SEE_OUT}"
        summary = with_findings(summary, text, n_predicted=count)
        return cls(summary, table.notes, lambda: columns, **others)


def apply(run: SavedRun, level: float | None) -> Applied:
    """Read the file, and answer its rows. Cautions about them come before those of the fit."""
    model, kind = run.model, type(run.model).__name__
    if kind == "EchoStateForecaster":
        return _forecast(run, level or run.settings.get("level", _USUAL_LEVEL))
    if kind == "RiskForecaster":
        return _heeding(lambda: _risk(run, level or run.settings.get("level", 0.99)))
    if is_classifier(model) or is_regressor(model):
        level = (
            level or run.settings.get("level") or (_USUAL_LEVEL if is_regressor(model) else None)
        )
        action = _sequence if kind == "EchoStateRegressor" else _supervised
        return _heeding(lambda: action(run, level))
    if level is not None:
        raise ValueError(f"--level is of no use with a {kind}, which gives no intervals or sets.")
    actions = {
        _clusters: is_clusterer(model),
        _outliers: is_outlier_detector(model),
        _distances: hasattr(model, "mahalanobis"),
        _selected: hasattr(model, "get_support"),
        _transformed: hasattr(model, "transform"),
    }
    if not any(actions.values()):
        raise ValueError(f"A {kind} gives no result for each row; use load_model in Python.")
    return _heeding(lambda: max(actions, key=actions.__getitem__)(run))


def _heeding(action: Callable[[], Applied]) -> Applied:
    with collect_cautions() as cautions:
        found = action()
    return replace(found, summary=with_cautions(found.summary, cautions))


def _summary_of_fit(model: Any) -> Summary:
    """Its tables are titled so that their rows are not taken for those of the new file."""
    summary = model.summary()
    listings = [replace(one, title=f"{one.title} (in the fit)") for one in summary.listings]
    return replace(summary, listings=listings)


def _supervised(run: SavedRun, level: float | None) -> Applied:
    model, numeric = run.model, is_regressor(run.model)
    if numeric and model._predictor.target_shape not in ((), (1,)):
        raise ValueError(
            "The model predicts several targets; apply it in Python, after load_model."
        )
    table = run.read(keep_missing=True, allow_absent=True, numeric_target=numeric, lazy=True)
    count = len(table.ids)
    answers = Answers.of_new_rows(model, table, np.arange(count), level)
    text = f"Predicted the {count_of(count, 'row')} of {run.source.file.name}{SEE_OUT}"
    facts = {key: run.settings[key] for key in run.settings.keys() & {"method"}}
    return Applied(
        answers.told_in(_summary_of_fit(model), text, n_predicted=count, **facts),
        table.notes,
        lambda: [(table.id_name, table.ids), *answers.columns, *answers.later],
        lambda: [] if answers.are_doubted else supervised_sections(model, level, saved=True),
    )


def _sequence(run: SavedRun, level: float | None) -> Applied:
    """The file's rows are the steps that followed the fit's."""
    table, model = run.read(), run.model
    values = np.array([model.predict(table.X), *model.predict_interval(table.X, level)])
    if values[0].size > len(table.ids):
        raise ValueError(
            "The model predicts several targets; apply it in Python, after load_model."
        )
    results = zip(("predicted", "lower", "upper"), values.reshape(3, -1), strict=True)
    return Applied.to_rows(table, model.summary(), list(results))


def _forecast(run: SavedRun, level: float) -> Applied:
    from rmtlearn.cli._forecast_run import ForecastRun

    found = ForecastRun.continued(run, level)
    return Applied(
        found.summary(), (*run.notes, *found.series.notes), found.columns, found.sections
    )


def _clusters(run: SavedRun) -> Applied:
    table, model, batch = _rows(run)
    if hasattr(model, "tree_"):
        leaves = leaves_of(model, table)
        labels = model.tree_[model.n_clusters_ - 1][leaves]
    else:
        labels = gather(model.predict(table.X, **batch))
    summary = compared_with_labels(_summary_of_fit(model), labels, table.target)
    results = [("cluster", labels)]
    if run.settings.get("tree"):
        results += [(f"cluster_of_{k}", x[leaves]) for k, x in enumerate(model.tree_[1:], 2)]
    return Applied.to_rows(table, summary, results)


def _outliers(run: SavedRun) -> Applied:
    table, model, _ = _rows(run)
    distances = gather(-model.score_samples(table.X))
    return Applied.to_rows(
        table,
        with_row_ids(model._summary_of(distances), table.ids),
        outlier_columns(model, distances),
        sections=lambda: outlier_sections(distances, model.threshold_, table.ids),
    )


def _risk(run: SavedRun, level: float) -> Applied:
    """How the saved portfolio fared on later rows. Among known cells, an empty one is no move."""
    table, model, _ = _rows(run)
    given, moves = run.settings.get("weights"), dense(gather(table.X))
    weights = model.minimum_variance_weights_ if given is None else given
    is_known = ~np.isnan(moves[:, weights != 0]).all(axis=1)
    returns = np.where(is_known, np.nan_to_num(moves) @ weights, np.nan)
    loss = model.value_at_risk(weights, level)
    if np.median(np.abs(returns[is_known])) > _OTHER_UNITS * loss:
        finding = "Most are far beyond the value at risk, as prices or percentages would be."
        caution_unlike([finding], "The forecasts")
    breaches = -returns > loss
    text = (
        f"The portfolio lost more than its value at risk in {breaches.sum():,} of the "
        f"{count_of(is_known.sum(), 'new row')}, where {(1 - level) * is_known.sum():.1f} were "
        "expected."
    )
    results = [
        ("return", returns),
        ("value_at_risk", np.full(len(returns), loss)),
        ("breach", breaches.astype(int)),
    ]
    summary = with_findings(model.summary(), text, n_breaches=breaches.sum())
    return Applied.to_rows(table, summary, results)


def _distances(run: SavedRun) -> Applied:
    table, model, _ = _rows(run)
    results = [("squared_distance", gather(model.mahalanobis(table.X)))]
    return Applied.to_rows(table, model.summary(), results)


def _selected(run: SavedRun) -> Applied:
    kept = run.model.get_support(indices=True)
    if not len(kept):
        raise ValueError("The model selected no feature, so there is no column to keep.")
    table = run.read(keep_missing=True, allow_absent=True)
    names = table.feature_names[kept]
    if lacking := [name for name in names if name in table.absent_columns]:
        raise ValueError(f"{run.source.file.name} lacks the selected {list_of(lacking)}.")
    return Applied.to_rows(table, run.model.summary(), [(names, dense(table.X[:, kept]))])


def _transformed(run: SavedRun) -> Applied:
    table, model, batch = _rows(run)
    if hasattr(model, "denoise"):
        names, values = table.feature_names, model.denoise(table.X, **batch)
    else:
        names, values = model.get_feature_names_out(table.feature_names), model.transform(table.X)
    return Applied.to_rows(table, model.summary(), [(names, values)])


def _rows(run: SavedRun) -> tuple[Table, Any, dict[str, Any]]:
    """The table, the model for it, and the keyword that gives the rows' batches if it has any."""
    batch, returns = run.settings.get("batch"), run.settings.get("returns", False)
    keep_missing = get_tags(run.model).input_tags.allow_nan
    table = run.read(lazy=True, returns=returns, set_aside=batch or (), keep_missing=keep_missing)
    if batch and batch not in table.annotations:
        raise ValueError(f"{run.source.file.name} has no column {batch!r}, the fit's --batch.")
    return table, run.model, {"batch": table.annotations[batch]} if batch else {}
