"""`rmtlearn classify`."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from rmtlearn import Summary
from rmtlearn.cli._output import Output, with_findings
from rmtlearn.cli._supervised import Task, supervised_sections
from rmtlearn.cli._table_file import Groups, Predict, TableFile

if TYPE_CHECKING:
    from rmtlearn._core.typing import Array
    from rmtlearn.io._write import Columns

# With more classes than this, and under two rows for each, the target is a number or an id.
_MAX_THIN_CLASSES = 20


Method = Literal["kernel", "linear", "semi-supervised", "random-features"]

# By name, so that only the one chosen is imported.
_ESTIMATORS = {
    "kernel": "rmtlearn.svm:LSSVMClassifier",
    "linear": "rmtlearn.linear_model:LinearClassifier",
    "random-features": "rmtlearn.neural_network:RandomFeatureClassifier",
}


def classify(
    source: TableFile,
    output: Output,
    method: Annotated[
        Method,
        Option(
            help="kernel is usually the most accurate; linear names the columns that matter; "
            "semi-supervised also learns from the rows with no label; random-features suits very "
            "many rows."
        ),
    ] = "kernel",
    predict: Predict = None,
    groups: Groups = None,
    balanced: Annotated[
        bool, Option("--balanced", help="Let a rare class count as much as a common one.")
    ] = False,
) -> None:
    """Learn the classes in --target, label the rows where it is empty, and predict the error."""
    output.check(*source.paths, predict)
    lazy = method in ("kernel", "random-features")
    task = Task.read(source, predict, groups=groups, lazy=lazy, numeric=False)
    uses_all = method == "semi-supervised"
    model = (
        _fit_on_all(task, output.seed) if uses_all else _fit(task, method, balanced, output.seed)
    )
    if uses_all and task.has_new_rows and not predict:
        probabilities = model.label_distributions_[task.rows]
    else:
        probabilities = task.answers(model, model.predict_proba, model.loo_probabilities_)
    labels = model.classes_[probabilities.argmax(axis=1)]
    output.deliver(
        _scored(task.summary(model, method, fitted_on_all=uses_all), task, labels),
        title=f"Classes in {source.file.name}",
        notes=task.notes,
        columns=lambda: task.columns(model, _results(model.classes_, labels, probabilities)),
        sections=lambda: supervised_sections(model),
    )


def _fit(task: Task, method: Method, balanced: bool, seed: int) -> Any:
    X, labels, groups = task.training()
    if (count := len(set(labels))) > max(_MAX_THIN_CLASSES, len(labels) / 2):
        raise ValueError(
            f"The target has {count:,} different values in {len(labels):,} rows. To predict a "
            "number, use `rmtlearn regress`; for one label a class, --method semi-supervised."
        )
    estimator = resolve_name(_ESTIMATORS[method])
    return estimator(balanced=balanced, random_state=seed).fit(X, labels, groups)


def _fit_on_all(task: Task, seed: int) -> Any:
    """Fit on numbered classes, so that a class called "-1" is not taken for a missing label."""
    import numpy as np

    from rmtlearn._core.data.targets import encode_labels
    from rmtlearn.semi_supervised import SemiSupervisedClassifier

    codes = np.full(task.table.X.shape[0], -1)
    names, codes[task.known] = encode_labels(task.training()[1], len(task.known))
    model = SemiSupervisedClassifier(random_state=seed).fit(task.table.X, codes, task.table.groups)
    for attribute in ("classes_", "transduction_", "loo_targets_", "loo_predictions_"):
        setattr(model, attribute, names[getattr(model, attribute)])
    return model


def _results(classes: "Array", labels: "Array", probabilities: "Array") -> "Columns":
    by_class = zip((f"probability_{name}" for name in classes), probabilities.T, strict=True)
    return [("predicted", labels), ("confidence", probabilities.max(axis=1)), *by_class]


def _scored(summary: Summary, task: Task, labels: "Array") -> Summary:
    if (truth := task.held_out_truth()) is None:
        return summary
    error = float((labels[truth[0]] != truth[1]).mean())
    text = f"Of the {len(truth[1]):,} that have a label there, {error:.1%} were misclassified."
    return with_findings(summary, text, measured_error=error)
