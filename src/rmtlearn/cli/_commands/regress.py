"""`rmtlearn regress`."""

from pkgutil import resolve_name
from typing import Annotated, Literal

from typer import Option

from rmtlearn.cli._output import Output
from rmtlearn.cli._saving import Save
from rmtlearn.cli._supervised import Task
from rmtlearn.cli._table_file import Categories, Groups, Predict, TableFile

Method = Literal["auto", "kernel", "linear", "random-features"]

_ESTIMATORS = {
    "auto": "rmtlearn.ensemble:AutoRegressor",
    "kernel": "rmtlearn.svm:LSSVMRegressor",
    "linear": "rmtlearn.linear_model:RobustRidge",
    "random-features": "rmtlearn.neural_network:RandomFeatureRegressor",
}


def regress(
    source: TableFile,
    output: Output,
    saving: Save,
    method: Annotated[
        Method,
        Option(
            help="auto blends many models, and is usually the most accurate; kernel is quicker; "
            "linear resists wrong targets and names the "
            "columns that matter; random-features suits very many rows."
        ),
    ] = "auto",
    predict: Predict = None,
    groups: Groups = None,
    level: Annotated[float, Option(help="The coverage of each prediction's interval.")] = 0.9,
    categories: Categories = False,
) -> None:
    """Learn the numbers in --target, fill in the rows where it is empty, and predict the error."""
    from rmtlearn._core.data.validation import check_fraction

    check_fraction("--level", level)
    output.check(*source.paths, predict)
    saving.check(output, *source.paths, predict)
    reading = {"groups": groups, "categories": categories, "lazy": method != "linear"}
    task = Task.read(source, predict, numeric_target=True, **reading)
    model = task.fit(resolve_name(_ESTIMATORS[method])(random_state=output.seed))
    title = f"Predictions for {source.file.name}"
    saving.write(model, source, task.table, ids=task.fitted_ids(model), method=method, level=level)
    task.deliver(output, model, method=method, level=level, title=title)
