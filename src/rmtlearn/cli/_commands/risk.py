"""`rmtlearn risk`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from rmtlearn.cli._output import Output
from rmtlearn.cli._returns import Returns, oldest_first, read_ragged, with_named_columns, with_notes
from rmtlearn.cli._saving import Save
from rmtlearn.cli._table_file import TableFile
from rmtlearn.cli._weights_file import read_weights

if TYPE_CHECKING:
    from rmtlearn.covariance import RiskForecaster
    from rmtlearn.io import Table
    from rmtlearn.report import Section


def risk(
    source: TableFile,
    output: Output,
    saving: Save,
    returns: Returns = False,
    weights: Annotated[
        Path | None,
        Option(metavar="FILE", help="Your own portfolio: a column's name and its weight a line."),
    ] = None,
    horizon: Annotated[
        int, Option(min=1, metavar="ROWS", help="For how many coming rows the forecast must hold.")
    ] = 21,
    level: Annotated[
        float, Option("--level", metavar="LEVEL", help="The level of the value at risk.")
    ] = 0.99,
) -> None:
    """Forecast the volatility and value at risk of portfolios, and back-test the forecasts."""
    from rmtlearn.covariance import RiskForecaster
    from rmtlearn.covariance._risk.forecaster import check_level

    check_level(level)
    output.check(*source.paths, weights)
    saving.check(output, *source.paths, weights)
    table = oldest_first(read_ragged(source, output, returns=returns, in_time_order=True))
    held = None
    if weights:
        held, notes = read_weights(weights, source, table.feature_names)
        table = with_notes(table, *notes)
    model = RiskForecaster(horizon).fit(with_named_columns(table))
    summary = model.summary(held, level)
    saving.write(model, source, table, summary=summary, returns=returns, level=level, weights=held)
    output.deliver(
        summary,
        title=f"Risk of {source.file.name}",
        notes=table.notes,
        columns=lambda: [
            ("id", table.feature_names),
            ("minimum_variance_weight", model.minimum_variance_weights_),
            ("volatility", model._predictor.diagonal**0.5),
        ],
        sections=lambda: risk_sections(model, table),
    )


def risk_sections(model: "RiskForecaster", table: "Table") -> list["Section"]:
    """The figures of a risk report."""
    from rmtlearn import plot
    from rmtlearn.covariance._risk.summary import TITLES
    from rmtlearn.report import Section

    def draw(picture: Any, portfolio: str, ax: Any) -> None:
        picture(model, portfolio, times=table.dates, ax=ax)

    figures = {
        "Forecast and realized volatility": (
            plot.volatility_backtest,
            "Each forecast was made from earlier rows only. About half of the dots should lie "
            "above the line. A dot far above it is a shock that earlier rows gave no sign of.",
        ),
        "Losses beyond the 99% value at risk": (
            plot.value_at_risk_backtest,
            "About one row in a hundred should fall below the line. Breaches come in bunches when "
            "volatility jumps before the forecast is renewed.",
        ),
    }
    return [
        Section(f"{title}: {TITLES[portfolio]}", caption, partial(draw, picture, portfolio))
        for portfolio in model.backtest_
        for title, (picture, caption) in figures.items()
    ]
