"""Find a grid's columns by the names that options, or another table, give them."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from rmtlearn._core.typing import Array
from rmtlearn.io._names import find_column, listed, matching_columns
from rmtlearn.io._tables.columns import Column, doubtful_columns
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


def places_without(grid: Grid, columns: Iterable[Column | None]) -> Array:
    """The places of all the grid's other columns."""
    taken = [column.place for column in columns if column and column.place is not None]
    return np.delete(np.arange(len(grid.names)), taken)


def features_like(grid: Grid, like: Table) -> Array:
    """The places of another table's features: by name, or in order if it had no names."""
    wanted = like.feature_names
    if like.n_unnamed_columns and len(grid.names) != like.n_unnamed_columns:
        places = places_without(grid, (c for c in doubtful_columns(grid) if c.nature))
        if len(places) != len(wanted):
            raise ValueError(
                f"{grid.file_name} has {len(places):,} numeric columns and the fitted file has "
                f"no header to match them by; {len(wanted):,} are needed."
            )
        return places
    if like.n_unnamed_columns:
        return wanted.astype(int)
    exact, folded = _numbered(grid.names), _numbered(map(str.casefold, grid.names))
    keys = zip(_numbered(wanted), _numbered(map(str.casefold, wanted)), strict=True)
    found = [exact.get(key, folded.get(folded_key)) for key, folded_key in keys]
    if absent := [name for name, place in zip(wanted, found, strict=True) if place is None]:
        raise ValueError(f"{grid.file_name} lacks columns that the fit used: {listed(absent)}.")
    return np.array(found, int)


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
