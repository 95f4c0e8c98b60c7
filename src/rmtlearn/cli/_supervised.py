"""What `classify` and `regress` share: which rows teach, which need an answer, and the figures."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rmtlearn.cli._answers import Answers, select_rows
from rmtlearn.cli._output import SEE_OUT, Output, with_feature_names, with_row_ids
from rmtlearn.cli._table_file import TableFile

if TYPE_CHECKING:
    from rmtlearn import Summary
    from rmtlearn._core.typing import Array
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
    def read(cls, source: TableFile, predict: Path | None, **settings: Any) -> "Task":
        """`settings` are those of `TableFile.read`."""
        import numpy as np
        import pandas as pd

        table = source.read(keep_missing=True, **settings)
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
        wanted = source.read_like(table, predict, keep_missing=True, allow_absent=True)
        return cls(table, known, wanted, np.arange(wanted.X.shape[0]))

    @property
    def has_new_rows(self) -> bool:
        """If not, the answers are the left-out predictions of the known rows."""
        return self.rows is not self.known

    def fit(self, estimator: Any) -> Any:
        """Fit on the known rows."""
        groups, target = self.table.groups, self.table.target
        assert target is not None
        owners = None if groups is None else groups[self.known]
        return estimator.fit(select_rows(self.table.X, self.known), target[self.known], owners)

    def fitted_ids(self, model: Any) -> "Array":
        """The ids of the rows that the model was given."""
        fitted_on_all = hasattr(model, "label_distributions_")
        return self.table.ids if fitted_on_all else self.table.ids[self.known]

    def deliver(
        self, output: Output, model: Any, *, method: str, level: float | None, title: str
    ) -> None:
        """Answer the wanted rows, and write the results."""
        answers, named = self._answers(model, level), with_feature_names(model, self.table)
        output.deliver(
            self._summary(named, answers, method),
            title=title,
            notes=self.table.notes + (() if self.wanted is self.table else self.wanted.notes),
            columns=lambda: self._columns(model, answers),
            sections=lambda: [] if answers.are_doubted else supervised_sections(named, level),
        )

    def _answers(self, model: Any, level: float | None) -> Answers:
        if not self.has_new_rows:
            return Answers.of_fitted_rows(model, self.table, level)
        if self.wanted is self.table and hasattr(model, "label_distributions_"):
            return Answers.of_probabilities(model, model.label_distributions_[self.rows], level)
        return Answers.of_new_rows(model, self.wanted, self.rows, level)

    def _columns(self, model: Any, answers: Answers) -> "Columns":
        """The ids, the results and, if only some known rows were left out, which ones."""
        import numpy as np

        columns = [(self.wanted.id_name, self.wanted.ids[self.rows]), *answers.columns]
        if not self.has_new_rows and len(model.loo_rows_) < len(self.rows):
            columns.append(("left_out", np.isin(self.rows, model.loo_rows_)))
        return [*columns, *answers.later]

    def _summary(self, model: Any, answers: Answers, method: str) -> "Summary":
        """The model's summary in the file's names, with a word on which rows are answered."""
        from rmtlearn._core.reporting.summary import count_of

        ids = self.fitted_ids(model)
        summary = with_row_ids(model.summary(), ids)
        count = len(self.rows) if self.has_new_rows else 0
        if not count:
            text = "Every row has a target, so --out gives each its prediction while left out."
        elif self.wanted is self.table:
            text = f"Predicted the {count_of(count, 'row')} with an empty target{SEE_OUT}"
        else:
            text = f"Predicted the {count_of(count, 'row')} of the other file{SEE_OUT}"
        return answers.told_in(summary, text, method=method, n_predicted=count)


def supervised_sections(
    model: Any, level: float | None = None, *, saved: bool = False
) -> list["Section"]:
    """The figures of a report on any classifier or regressor. A `saved` one has lost its rows."""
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
                "Each row was predicted by a model that had not seen it. The band holds the chosen "
                "share of all rows. If the points fan out, each row's own interval follows them.",
                lambda ax: plot.residuals(model, level=level or 0.9, ax=ax),
            )
        )
    if hasattr(model, "member_weights_"):
        sections += [
            Section(
                "Which columns matter",
                "How much worse left-out rows are predicted when a column is shuffled. Columns "
                "that say the same thing share their importance.",
                lambda ax: plot.feature_importances(model, ax=ax),
            ),
            Section(
                "What the blend is made of",
                "Each member's weight, chosen by how well it predicts left-out rows.",
                lambda ax: plot.member_weights(model, ax=ax),
            ),
        ]
    if hasattr(model, "path_"):
        sections.append(
            Section(
                "Settings tried",
                "Lower is better, and the dot marks the best. A larger ridge gives a smoother "
                "model. Where a curve is flat, the choice hardly matters.",
                lambda ax: plot.tuning_path(model, ax=ax),
            )
        )
    if hasattr(model, "learning_curve") and not saved:
        sections.append(
            Section(
                "Would a wider network help?",
                "The error that theory predicts at each width. Where the curve is flat, more "
                "neurons only cost time.",
                lambda ax: plot.learning_curve(model, ax=ax),
            )
        )
    return sections
