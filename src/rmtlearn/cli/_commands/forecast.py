"""`rmtlearn forecast`."""

from typing import Annotated

from typer import Context, Option

from rmtlearn.cli._output import Output
from rmtlearn.cli._saving import Save
from rmtlearn.cli._table_file import TableFile


def _if_given(context: Context, horizon: int) -> int | None:
    origin = context.get_parameter_source("horizon")
    return None if origin is None or origin.name == "DEFAULT" else horizon


def forecast(
    source: TableFile,
    output: Output,
    saving: Save,
    horizon: Annotated[
        int | None,
        Option(
            min=1,
            callback=_if_given,
            help="The number of steps to forecast. With --exogenous, all future rows by default.",
        ),
    ] = 1,
    level: Annotated[
        float, Option(help="The probability that a value falls within its bounds.")
    ] = 0.9,
    exogenous: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMNS",
            help="Inputs known in advance, with commas between. The last rows, in which the "
            "series are empty, give their future values.",
        ),
    ] = None,
) -> None:
    """Forecast the series in --target, or every numeric column, with bounds."""
    from rmtlearn._core.data.validation import check_fraction
    from rmtlearn.cli._forecast_run import ForecastRun
    from rmtlearn.cli._series_file import Series

    check_fraction("--level", level)
    output.check(*source.paths)
    saving.check(output, *source.paths)
    series = Series.read(source, [name for names in exogenous or () for name in names.split(",")])
    run = ForecastRun.of(series, series.horizon(horizon), level=level, seed=output.seed)
    saving.write(run.model, source, series.table, level=level, series=series.ending())
    output.deliver(
        run.summary(),
        title=f"Forecast of {source.file.name}",
        notes=series.notes,
        columns=run.columns,
        sections=run.sections,
    )
