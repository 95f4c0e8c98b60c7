"""`rmtlearn forecast`."""

from typing import Annotated

from typer import Option

from rmtlearn.cli._output import Output
from rmtlearn.cli._table_file import TableFile


def forecast(
    source: TableFile,
    output: Output,
    horizon: Annotated[int, Option(min=1, help="The number of steps to forecast.")] = 1,
    level: Annotated[
        float, Option(help="The probability that a value falls within its bounds.")
    ] = 0.9,
) -> None:
    """Forecast the series in --target, or every numeric column, with bounds."""
    from rmtlearn._core.data.validation import check_fraction
    from rmtlearn.cli._forecast_run import ForecastRun

    check_fraction("--level", level)
    output.check(*source.paths)
    table = source.read(numeric_target=True, target_only=True, in_time_order=True)
    run = ForecastRun.of(table, source.target, horizon=horizon, level=level, seed=output.seed)
    output.deliver(
        run.summary(),
        title=f"Forecast of {source.file.name}",
        notes=table.notes + run.timeline.notes,
        columns=run.columns,
        sections=run.sections,
    )
