"""`rmtlearn classify`."""

from pkgutil import resolve_name
from typing import Annotated, Any, Literal

from typer import Option

from rmtlearn.cli._output import Output
from rmtlearn.cli._saving import Save
from rmtlearn.cli._supervised import Task
from rmtlearn.cli._table_file import Categories, Groups, Predict, TableFile

# With more classes than this, and under two rows for each, the target is a number or an id.
_MAX_THIN_CLASSES = 20


Method = Literal["auto", "kernel", "linear", "semi-supervised", "random-features"]

# By name, so that only the one chosen is imported.
_ESTIMATORS = {
    "auto": "rmtlearn.ensemble:AutoClassifier",
    "kernel": "rmtlearn.svm:LSSVMClassifier",
    "linear": "rmtlearn.linear_model:LinearClassifier",
    "semi-supervised": "rmtlearn.semi_supervised:SemiSupervisedClassifier",
    "random-features": "rmtlearn.neural_network:RandomFeatureClassifier",
}


def classify(
    source: TableFile,
    output: Output,
    saving: Save,
    method: Annotated[
        Method,
        Option(
            help="auto blends many models, and is usually the most accurate; kernel is quicker; "
            "linear names the columns that matter; "
            "semi-supervised also learns from the rows with no label; random-features suits very "
            "many rows."
        ),
    ] = "auto",
    predict: Predict = None,
    groups: Groups = None,
    balanced: Annotated[
        bool, Option("--balanced", help="Let a rare class count as much as a common one.")
    ] = False,
    categories: Categories = False,
    level: Annotated[
        float | None,
        Option(help="Add to --out a set of classes that holds the true one with this probability."),
    ] = None,
) -> None:
    """Learn the classes in --target, label the rows where it is empty, and predict the error."""
    from rmtlearn._core.data.validation import check_fraction

    if level is not None:
        check_fraction("--level", level)
        if not output.out:
            raise ValueError("--level adds a column to the result, so it needs --out.")
    output.check(*source.paths, predict)
    saving.check(output, *source.paths, predict)
    lazy = method not in ("linear", "semi-supervised")
    task = Task.read(source, predict, groups=groups, categories=categories, lazy=lazy)
    estimator = resolve_name(_ESTIMATORS[method])(balanced=balanced, random_state=output.seed)
    model = (_fit_on_all if method == "semi-supervised" else _fit_on_known)(task, estimator)
    saving.write(model, source, task.table, ids=task.fitted_ids(model), method=method, level=level)
    task.deliver(output, model, method=method, level=level, title=f"Classes in {source.file.name}")


def _fit_on_known(task: Task, estimator: Any) -> Any:
    assert task.table.target is not None
    labels = task.table.target[task.known]
    if (count := len(set(labels))) > max(_MAX_THIN_CLASSES, len(labels) / 2):
        raise ValueError(
            f"The target has {count:,} different values in {len(labels):,} rows. To predict a "
            "number, use `rmtlearn regress`; for one label a class, --method semi-supervised."
        )
    return task.fit(estimator)


def _fit_on_all(task: Task, estimator: Any) -> Any:
    """The number −1 marks an unlabeled row, so a class may still be called "-1"."""
    import numpy as np

    assert task.table.target is not None
    labels = np.full(len(task.table.ids), -1, dtype=object)
    labels[task.known] = task.table.target[task.known]
    return estimator.fit(task.table.X, labels, task.table.groups)
