"""`rmtlearn risk`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from rmtlearn.cli._output import Output
from rmtlearn.cli._returns import Returns, oldest_first, read_ragged, with_named_columns, with_notes
from rmtlearn.cli._saving import Save
from rmtlearn.cli._table_file import TableFile

if TYPE_CHECKING:
    from rmtlearn.covariance import RiskForecaster
    from rmtlearn.io import Table
    from rmtlearn.io._write import Columns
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
    from rmtlearn.covariance._risk.forecaster import check_level, weights_in_order

    check_level(level)
    output.check(*source.paths, weights)
    saving.check(output, *source.paths, weights)
    table = oldest_first(read_ragged(source, output, returns=returns, in_time_order=True))
    held = None
    if weights:
        held = weights_in_order(_read_weights(weights), table.feature_names)
        table = with_notes(
            table,
            f"{weights.name} holds {(held != 0).sum():,} of the {len(held):,} columns. The weights "
            f"sum to {held.sum():,.6g}, and are used as they are.",
        )
    model = RiskForecaster(horizon).fit(with_named_columns(table))
    saving.write(model, source, table, returns=returns, level=level)
    output.deliver(
        model.summary(held, level),
        title=f"Risk of {source.file.name}",
        notes=table.notes,
        columns=lambda: [
            ("id", table.feature_names),
            ("minimum_variance_weight", model.minimum_variance_weights_),
            ("volatility", model._predictor.diagonal**0.5),
        ],
        sections=lambda: risk_sections(model, table),
    )


def breach_columns(model: "RiskForecaster", table: "Table", level: float) -> "Columns":
    """How the portfolio of least variance fared on later rows. An empty cell counts as no move."""
    import numpy as np

    from rmtlearn._core.data.blocks import dense, gather

    weights = model.minimum_variance_weights_
    returns = np.nan_to_num(dense(gather(table.X))) @ weights
    loss = np.full(len(returns), model.value_at_risk(weights, level))
    return [("return", returns), ("value_at_risk", loss), ("breach", (-returns > loss).astype(int))]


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


def _read_weights(path: Path) -> Any:
    """Weights by name, from a column or a row of them; or, with no names, a plain list."""
    import pandas as pd

    from rmtlearn._core.data.blocks import dense
    from rmtlearn.io import read_table

    table = read_table(path, missing="keep")
    is_numbered = list(table.ids) == [str(row + 1) for row in range(len(table.ids))]
    if is_numbered and len(table.ids) == 1:
        row = dense(table.X)[0]
        return row if table.n_unnamed_columns else pd.Series(row, table.feature_names)
    if is_numbered and table.X.shape[1] == 2:  # tickers may be numbers
        table, is_numbered = (
            read_table(path, missing="keep", id_column=table.feature_names[0]),
            False,
        )
    names = list(table.feature_names)
    wanted = names if len(names) == 1 else [name for name in names if "weight" in name.casefold()]
    if len(wanted) != 1:
        raise ValueError(
            f"--weights: {path.name} has {len(names)} columns of numbers. Keep one, or call one "
            '"weight".'
        )
    column = dense(table.X)[:, names.index(wanted[0])]
    return column if is_numbered else pd.Series(column, table.ids)
