"""A supervised model's answers for the rows of a file: the columns of --out, and words on them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from rmtlearn import Summary
from rmtlearn._core.reporting.messages import collect_cautions
from rmtlearn.cli._measured import scored
from rmtlearn.cli._output import distinct_names, with_cautions, with_feature_names, with_findings

if TYPE_CHECKING:
    from rmtlearn._core.typing import Array, Matrix
    from rmtlearn.io import Table
    from rmtlearn.io._write import Columns

# The guard cannot see a Dask array, so it is shown this many rows.
_GUARDED_ROWS = 500


@dataclass(frozen=True)
class Answers:
    """`later` columns follow any that the command adds. `truth` is the file's own target."""

    columns: "Columns"
    later: "Columns"
    cautions: Sequence[str]
    predicted: "Array"
    truth: "Array | None" = None

    @classmethod
    def of_new_rows(
        cls, model: Any, table: "Table", rows: "Array", level: float | None
    ) -> "Answers":
        """Predict some rows that the model was not fitted on."""
        with collect_cautions() as cautions:
            found = _results(model, _predict(model, table, rows, level), level)
        truth = None if table.target is None else table.target[rows]
        return replace(found, cautions=cautions, truth=truth)

    @classmethod
    def of_fitted_rows(cls, model: Any, table: "Table", level: float | None) -> "Answers":
        """Give each row of the fit its left-out prediction, where it has one."""
        import numpy as np

        from rmtlearn._core.assess.guard import UNLIKE

        n, is_classifier = table.X.shape[0], hasattr(model, "classes_")
        with collect_cautions() as cautions:
            if is_classifier and len(model.loo_rows_) == n:
                numbers = model.loo_probabilities_
            else:
                numbers = _predict(model, table, np.arange(n), level)
                left_out = model.loo_probabilities_ if is_classifier else model.loo_predictions_
                numbers[model.loo_rows_, slice(None) if is_classifier else 0] = left_out
            found = _results(model, numbers, level)
        return replace(found, cautions=[text for text in cautions if not text.startswith(UNLIKE)])

    @classmethod
    def of_probabilities(cls, model: Any, probabilities: "Array", level: float | None) -> "Answers":
        """For rows whose probabilities the fit has given already."""
        with collect_cautions() as cautions:
            return replace(_results(model, probabilities, level), cautions=cautions)

    @property
    def are_doubted(self) -> bool:
        """Whether the rows are unlike the fitted ones."""
        from rmtlearn._core.assess.guard import UNLIKE

        return any(text.startswith(UNLIKE) for text in self.cautions)

    def told_in(self, summary: Summary, *details: str, **facts: Any) -> Summary:
        """Add the cautions and the error measured, and take out a predicted error that is void."""
        summary = with_findings(with_cautions(summary, self.cautions), *details, **facts)
        return summary if self.truth is None else scored(summary, self.truth, self.predicted)


def select_rows(X: "Matrix", rows: "Array") -> "Matrix":
    """Some rows of X, without a copy if that is all of them."""
    return X if len(rows) == X.shape[0] else X.iloc[rows] if hasattr(X, "iloc") else X[rows]


def leaves_of(model: Any, table: "Table") -> "Array":
    """Each row's cluster at the finest level of the tree, from which every other follows."""
    import numpy as np

    from rmtlearn._core.data.blocks import gather

    table = _with_distinct_names(table)
    X = table.X
    if type(X) is np.ndarray:
        X = _named(X, table, np.arange(len(X)))
    return gather(with_feature_names(model, table).labels_at(len(model.tree_), X))


def _predict(model: Any, table: "Table", rows: "Array", level: float | None) -> "Array":
    """A classifier's probabilities, or a regressor's values and half widths."""
    import numpy as np
    from scipy import sparse

    from rmtlearn._core.data.blocks import gather, is_lazy, sample_rows

    table = _with_distinct_names(table)
    model, X = with_feature_names(model, table), select_rows(table.X, rows)
    if is_lazy(X) or (sparse.issparse(X) and table.absent_columns):
        some = sample_rows(len(rows), _GUARDED_ROWS, np.random.default_rng(0))
        model.predict(_named(gather(X[some]), table, rows[some]))
    X = X if is_lazy(X) or sparse.issparse(X) else _named(X, table, rows)
    if hasattr(model, "classes_"):
        return gather(model.predict_proba(X))
    lower, upper = model.predict_interval(X, level)
    return gather(np.stack([model.predict(X), (upper - lower) / 2], axis=1))


def _with_distinct_names(table: "Table") -> "Table":
    """Number the repeats of a name, such as a gene's probes. Those absent are the last ones."""
    import pandas as pd

    names = pd.Series(table.feature_names)
    if names.is_unique:
        return table
    distinct = pd.Series(distinct_names(table.feature_names))
    n_later = names.groupby(names).cumcount(ascending=False)
    is_absent = n_later < names.map(Counter(table.absent_columns))
    return replace(
        table, feature_names=distinct.to_numpy(object), absent_columns=tuple(distinct[is_absent])
    )


def _named(X: "Matrix", table: "Table", rows: "Array") -> Any:
    """A frame, so that cautions call rows and columns as the file does."""
    import pandas as pd

    from rmtlearn._core.data.blocks import dense

    if not isinstance(X, pd.DataFrame):
        X = pd.DataFrame(dense(X, X.dtype), columns=table.feature_names, copy=False)
    X = X.drop(columns=list(table.absent_columns)) if table.absent_columns else X.copy(deep=False)
    X.index = table.ids[rows]
    return X


def _results(model: Any, numbers: "Array", level: float | None) -> Answers:
    import numpy as np

    if not hasattr(model, "classes_"):
        values, halves = numbers.T
        columns = [("predicted", values), ("lower", values - halves), ("upper", values + halves)]
        return Answers(columns, [], [], values)
    classes, later = model.classes_, []
    labels = classes[numbers.argmax(axis=1)]
    by_class = zip((f"probability_{name}" for name in classes), numbers.T, strict=True)
    columns = [("predicted", labels), ("confidence", numbers.max(axis=1)), *by_class]
    if level is not None:
        sets = model._predictor.sets(numbers, level)
        later = [("set", np.array([" | ".join(map(str, classes[row])) for row in sets], object))]
    return Answers(columns, later, [], labels)
