"""The portfolio that `rmtlearn risk --weights` is given."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rmtlearn._core.reporting.messages import caution
from rmtlearn.cli._output import heeding_cautions
from rmtlearn.cli._table_file import TableFile

if TYPE_CHECKING:
    from rmtlearn._core.typing import Array
    from rmtlearn.io import Table

_NOT_MONEY = re.compile(r"(?i)(n\w*[ _.])?(shares|units|qty|quantity|lots|contracts)")
_SHORT = {"short", "sell"}


def read_weights(path: Path, source: TableFile, names: "Array") -> tuple["Array", list[str]]:
    """A weight for each of `names`, and notes on how the file was read."""
    from rmtlearn._core.data.blocks import dense
    from rmtlearn.covariance._risk.forecaster import weights_in_order

    table = _read(path, source)
    is_numbered = list(table.ids) == [str(row + 1) for row in range(len(table.ids))]
    if len(table.ids) == 1 and (is_numbered or set(table.feature_names) <= set(names)):
        found = _by_name(
            dense(table.X)[0], None if table.n_unnamed_columns else table.feature_names
        )
    else:
        if is_numbered and table.X.shape[1] == 2:  # tickers may be numbers
            table, is_numbered = _read(path, source, id_column=table.feature_names[0]), False
        texts = [table.ids, *table.annotations.values()]
        tickers = max(texts, key=lambda text: len(set(text) & set(names)))
        is_plain = is_numbered and tickers is table.ids
        found = _by_name(_weight_column(table, path), None if is_plain else tickers)
    held = weights_in_order(found, names)
    return held, [
        *(f"In {path.name}: {text}" for text in table.notes if text.startswith("Skipped")),
        f"{path.name} holds {(held != 0).sum():,} of the {len(held):,} columns. The weights sum to "
        f"{held.sum():,.6g}, and are used as they are.",
    ]


def _read(path: Path, source: TableFile, **settings: Any) -> "Table":
    from rmtlearn.io import read_table

    try:
        return read_table(path, missing="keep", decimal=source.decimal, **settings)
    except ValueError as error:
        raise ValueError(f"--weights takes plain numbers, such as 0.5 for 50%. {error}") from error


def _weight_column(table: "Table", path: Path) -> "Array":
    from rmtlearn._core.data.blocks import dense

    names = list(table.feature_names)
    wanted = names if len(names) == 1 else [name for name in names if "weight" in name.casefold()]
    if len(wanted) != 1:
        raise ValueError(
            f"--weights: {path.name} has {len(names)} columns of numbers. Keep one, or call one "
            '"weight".'
        )
    weights = dense(table.X)[:, names.index(wanted[0])]
    for name, sides in table.annotations.items():
        if any(str(side).lower() in _SHORT for side in sides[weights > 0]):
            raise ValueError(
                f"--weights: in {path.name}, {name!r} marks short positions. Give those negative "
                "weights."
            )
    if _NOT_MONEY.fullmatch(wanted[0]):
        with heeding_cautions():
            caution(
                f"The weights are {wanted[0]!r} of {path.name}, taken as amounts of money. "
                "If they are numbers of shares, multiply them by the prices."
            )
    return weights


def _by_name(weights: "Array", names: "Array | None") -> Any:
    import pandas as pd

    return weights if names is None else pd.Series(weights, names)
