"""Find a grid's columns by the names that options, or another table, give them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from rmtlearn._core.typing import Array
from rmtlearn.io._names import find_column, listed, matching_columns
from rmtlearn.io._tables.columns import TEXT, Column, doubtful_columns
from rmtlearn.io._tables.grid import Grid
from rmtlearn.io._tables.table import Table


def column_named(grid: Grid, name: str | None, option: str, required: bool = True) -> Column | None:
    """The one column that an option names, if it was given."""
    if name is None:
        return None
    if name == grid.id_name:
        return Column(grid, name, None)
    names = [*grid.annotations, *grid.names]
    if not required and not matching_columns(name, names):
        return None
    return _column_at(grid, find_column(name, names, option, grid.file_name))


def columns_named(
    grid: Grid, wanted: Sequence[str], option: str, required: bool = True
) -> list[Column]:
    """Every column with one of these names, each of which may also be a list with commas."""
    found = []
    for name in wanted:
        if indices := matching_columns(name, [*grid.annotations, *grid.names]):
            found += [_column_at(grid, index) for index in indices]
        elif "," in name:
            found += columns_named(grid, name.split(","), option, required)
        else:
            column_named(grid, name, option, required)
    return found


def not_columns(grid: Grid, wanted: Sequence[str]) -> list[str]:
    """Those of these names, which may be lists with commas, that no column has."""

    def is_column(name: str) -> bool:
        return bool(matching_columns(name, [*grid.annotations, *grid.names]))

    rest = (name for name in wanted if not is_column(name))
    parts = ([part for part in name.split(",") if not is_column(part)] for name in rest)
    return [",".join(names) for names in parts if names]


def places_without(grid: Grid, columns: Iterable[Column | None]) -> Array:
    """The places of all the grid's other columns."""
    taken = [column.place for column in columns if column and column.place is not None]
    return np.delete(np.arange(len(grid.names)), taken)


def features_like(grid: Grid, like: Table, allow_absent: bool) -> tuple[Array, dict[str, Column]]:
    """Find another table's features by name, or in order if it had no names.

    Return the place of each numeric one, or -1 if it is absent, and the text ones that are here.
    """
    wanted, is_text = like.feature_names, text_features(like)
    if like.n_unnamed_columns:
        places = _places_in_order(grid, like)
    else:
        places = _places_by_name([*grid.names, *grid.annotations], wanted)
        places[(places >= len(grid.names)) & ~is_text] = -1
    if (places < 0).all() or ((places < 0).any() and not allow_absent):
        absent = listed(wanted[places < 0])
        raise ValueError(f"{grid.file_name} lacks columns that the fit used: {absent}.")
    n_all = len(grid.names) + len(grid.annotations)
    return places[~is_text], {
        name: _column_at(grid, (place + len(grid.annotations)) % n_all)
        for name, place in zip(wanted[is_text], places[is_text].tolist(), strict=True)
        if place >= 0
    }


def repeats_caution(grid: Grid, like: Table) -> Iterator[str]:
    """Warn if a feature's name is on more columns than in the fitted file."""
    fitted = Counter(() if like.n_unnamed_columns else like.feature_names)
    if repeated := [name for name in Counter(grid.names) - fitted if name in fitted]:
        yield (
            f"{grid.file_name} has more columns named {listed(repeated)} than the fitted file. The "
            "first were used; remove those that are not the fitted ones."
        )


def text_features(table: Table) -> Array:
    """Mark the features that are text."""
    if isinstance(table.X, pd.DataFrame):
        return np.array([dtype.kind not in "biuf" for dtype in table.X.dtypes], bool)
    return np.zeros(len(table.feature_names), bool)


def _places_in_order(grid: Grid, like: Table) -> Array:
    if len(grid.names) == like.n_unnamed_columns:
        return like.feature_names.astype(int)
    kept = (None, TEXT) if text_features(like).any() else (None,)
    places = places_without(grid, (c for c in doubtful_columns(grid) if c.nature not in kept))
    if len(places) != len(like.feature_names):
        raise ValueError(
            f"{grid.file_name} has {len(places):,} numeric columns and the fitted file has "
            f"no header to match them by; {len(like.feature_names):,} are needed."
        )
    return places


def _places_by_name(names: Sequence[str], wanted: Array) -> Array:
    exact, folded = _numbered(names), _numbered(map(str.casefold, names))
    keys = zip(_numbered(wanted), _numbered(map(str.casefold, wanted)), strict=True)
    return np.array([exact.get(key, folded.get(folded_key, -1)) for key, folded_key in keys], int)


def _column_at(grid: Grid, index: int) -> Column:
    place = index - len(grid.annotations)
    if place < 0:
        return Column(grid, list(grid.annotations)[index], None)
    return Column(grid, grid.names[place], place)


def _numbered(names: Iterable[str]) -> dict[tuple[str, int], int]:
    """Map each name, with how often it came before, to its place."""
    seen: Counter[str] = Counter()
    places = {}
    for place, name in enumerate(names):
        places[name, seen[name]] = place
        seen[name] += 1
    return places
