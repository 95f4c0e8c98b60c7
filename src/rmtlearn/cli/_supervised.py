"""What `classify` and `regress` share: which rows teach, which need an answer, and the figures."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rmtlearn import Summary
from rmtlearn.cli._output import with_feature_names, with_findings, with_row_ids
from rmtlearn.cli._table_file import TableFile

if TYPE_CHECKING:
    from rmtlearn._core.typing import Array, Matrix
    from rmtlearn.io import Table
    from rmtlearn.io._write import Columns
    from rmtlearn.report import Section


@dataclass(frozen=True)
class Task:
    """A table whose `known` rows have a target, and the `rows` of `wanted` that need an answer."""

    table: "Table"
    known: "Array"
    wanted: "Table"
    rows: "Array"

    @classmethod
    def read(
        cls,
        source: TableFile,
        predict: Path | None,
        *,
        groups: str | None,
        lazy: bool,
        numeric: bool,
    ) -> "Task":
        import numpy as np
        import pandas as pd

        table = source.read(groups=groups, lazy=lazy, numeric_target=numeric)
        if table.target is None:
            raise ValueError("Name the column to predict with --target COLUMN.")
        if not table.X.shape[1]:
            raise ValueError("The table has no column of numbers to predict the target from.")
        empty = pd.isna(table.target)
        if empty.all():
            raise ValueError("There is no labeled row: the target is empty in all of them.")
        known = np.flatnonzero(~empty)
        if predict is None:
            return cls(table, known, table, np.flatnonzero(empty) if empty.any() else known)
        wanted = source.read_like(table, predict)
        return cls(table, known, wanted, np.arange(wanted.X.shape[0]))

    @property
    def has_new_rows(self) -> bool:
        """If not, the answers are the left-out predictions of the known rows."""
        return self.rows is not self.known

    @property
    def notes(self) -> tuple[str, ...]:
        return self.table.notes + (() if self.wanted is self.table else self.wanted.notes)

    def training(self) -> tuple["Matrix", "Array", "Array | None"]:
        """X, target and groups of the known rows."""
        groups, target = self.table.groups, self.table.target
        assert target is not None
        owners = None if groups is None else groups[self.known]
        return _select(self.table.X, self.known), target[self.known], owners

    def answers(self, model: Any, predict: Any, left_out: "Array") -> "Array":
        """`predict` of the wanted rows; a known row gets its `left_out` value, where it has one."""
        import numpy as np

        from rmtlearn._core.data.blocks import gather

        if not self.has_new_rows and len(left_out) == len(self.rows):
            return left_out[np.argsort(model.loo_rows_)]
        answers = gather(predict(_select(self.wanted.X, self.rows)))
        if not self.has_new_rows:
            answers[model.loo_rows_] = left_out
        return answers

    def held_out_truth(self) -> "tuple[Array, Array] | None":
        """The rows of the other file that have a target, and those targets."""
        import pandas as pd

        if self.wanted is self.table or self.wanted.target is None:
            return None
        given = pd.notna(self.wanted.target)
        return (given, self.wanted.target[given]) if given.any() else None

    def columns(self, model: Any, results: "Columns") -> "Columns":
        """The ids, the results and, if only some known rows were left out, which ones."""
        import numpy as np

        columns = [(self.wanted.id_name, self.wanted.ids[self.rows]), *results]
        if not self.has_new_rows and len(model.loo_rows_) < len(self.rows):
            columns.append(("left_out", np.isin(self.rows, model.loo_rows_)))
        return columns

    def summary(self, model: Any, method: str, *, fitted_on_all: bool = False) -> Summary:
        """The model's summary in the file's names, with a word on which rows are answered."""
        from rmtlearn._core.reporting.summary import count_of

        ids = self.table.ids if fitted_on_all else self.table.ids[self.known]
        summary = with_row_ids(with_feature_names(model, self.table).summary(), ids)
        count = len(self.rows) if self.has_new_rows else 0
        if not count:
            text = "Every row has a target, so --out gives each its prediction while left out."
        elif self.wanted is self.table:
            text = f"Predicted the {count_of(count, 'row')} with an empty target; see --out."
        else:
            text = f"Predicted the {count_of(count, 'row')} of the other file; see --out."
        return with_findings(summary, text, method=method, n_predicted=count)


def supervised_sections(model: Any, level: float = 0.9) -> list["Section"]:
    """The figures of a report on any classifier or regressor."""
    from rmtlearn import plot
    from rmtlearn.report import Section

    if not len(model.loo_rows_):
        return []
    sections = [
        Section(
            "Error to expect",
            "On new rows, with its 95% interval. The model is of use if the whole interval lies "
            "below the gray bar, which ignores the features.",
            lambda ax: plot.predicted_error(model, ax=ax),
        )
    ]
    if hasattr(model, "classes_"):
        sections += [
            Section(
                "Which classes are confused",
                "Each row was predicted by a model that had not seen it. Right answers lie on the "
                "diagonal.",
                lambda ax: plot.confusion(model, ax=ax),
            ),
            Section(
                "How sure the predictions are",
                "Rows near the black line are close calls. Those far on the wrong side of it may "
                "have a wrong label.",
                lambda ax: plot.score_histograms(model, ax=ax),
            ),
        ]
    else:
        sections.append(
            Section(
                "Residuals",
                "Each row was predicted by a model that had not seen it. If the points fan out, "
                "the interval is too narrow at one end: try the logarithm of the target.",
                lambda ax: plot.residuals(model, level=level, ax=ax),
            )
        )
    if hasattr(model, "path_"):
        sections.append(
            Section(
                "Settings tried",
                "Lower is better, and the dot marks the best. A larger ridge gives a smoother "
                "model. Where a curve is flat, the choice hardly matters.",
                lambda ax: plot.tuning_path(model, ax=ax),
            )
        )
    if hasattr(model, "learning_curve"):
        sections.append(
            Section(
                "Would a wider network help?",
                "The error that theory predicts at each width. Where the curve is flat, more "
                "neurons only cost time.",
                lambda ax: plot.learning_curve(model, ax=ax),
            )
        )
    return sections


def _select(X: "Matrix", rows: "Array") -> "Matrix":
    """Some rows of X, without a copy if that is all of them."""
    return X if len(rows) == X.shape[0] else X[rows]
