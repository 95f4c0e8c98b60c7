"""`rmtlearn regress`."""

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


Method = Literal["kernel", "linear", "random-features"]

_ESTIMATORS = {
    "kernel": "rmtlearn.svm:LSSVMRegressor",
    "linear": "rmtlearn.linear_model:RobustRidge",
    "random-features": "rmtlearn.neural_network:RandomFeatureRegressor",
}


def regress(
    source: TableFile,
    output: Output,
    method: Annotated[
        Method,
        Option(
            help="kernel is usually the most accurate; linear resists wrong targets and names the "
            "columns that matter; random-features suits very many rows."
        ),
    ] = "kernel",
    predict: Predict = None,
    groups: Groups = None,
    level: Annotated[float, Option(help="The coverage of each prediction's interval.")] = 0.9,
) -> None:
    """Learn the numbers in --target, fill in the rows where it is empty, and predict the error."""
    from rmtlearn._core.data.validation import check_fraction

    check_fraction("--level", level)
    output.check(*source.paths, predict)
    task = Task.read(source, predict, groups=groups, lazy=method != "linear", numeric=True)
    model = resolve_name(_ESTIMATORS[method])(random_state=output.seed).fit(*task.training())
    values = task.answers(model, model.predict, model.loo_predictions_)
    output.deliver(
        _scored(task.summary(model, method), task, values),
        title=f"Predictions for {source.file.name}",
        notes=task.notes,
        columns=lambda: task.columns(model, _results(model, values, level)),
        sections=lambda: supervised_sections(model, level),
    )


def _results(model: Any, values: "Array", level: float) -> "Columns":
    from rmtlearn._core.assess.predicted_error import residual_bound

    bound = residual_bound(model.loo_targets_ - model.loo_predictions_, level)
    return [("predicted", values), ("lower", values - bound), ("upper", values + bound)]


def _scored(summary: Summary, task: Task, values: "Array") -> Summary:
    from sklearn.metrics import mean_squared_error

    if (truth := task.held_out_truth()) is None:
        return summary
    error = float(mean_squared_error(truth[1], values[truth[0]]))
    text = f"The {len(truth[1]):,} that have a target there were missed by about {error**0.5:.3g}."
    return with_findings(summary, text, measured_error=error)
