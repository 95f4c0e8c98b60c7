"""Give each column of a grid its role: the id, the target, the groups, a feature, or none."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from rmtlearn._core.typing import Array
from rmtlearn.io._names import is_id_name, is_label_name, is_unnamed
from rmtlearn.io._tables.columns import (
    DATES,
    INDEX,
    TEXT,
    Column,
    doubtful_columns,
    refuse_dressed_numbers,
)
from rmtlearn.io._tables.grid import Grid
from rmtlearn.io._tables.lookup import column_named, columns_named, features_like, places_without
from rmtlearn.io._tables.options import Options


@dataclass(frozen=True)
class Roles:
    """The places of the features in the grid, and the columns that have another use or none."""

    features: Array
    id: Column | None
    dates: Column | None
    target: Column | None
    groups: Column | None
    # The text columns that are features, or with --categories would be.
    text: dict[str, Column]
    # The columns that say something else about each row.
    annotations: dict[str, Column]
    # The names of the columns, by the reason.
    left_out: dict[str, list[str]]


def assign_roles(grid: Grid, options: Options) -> Roles:
    """Follow the options, and judge the other columns by their names and their cells.

    In a file read like another, the features are given, and any other column may be absent.
    With a sample sheet, the target, the groups and what is set aside may be there instead.
    """
    like, required = options.like, options.like is None
    only_here = required and not options.labels
    target = column_named(grid, options.target, "--target", only_here)
    groups = column_named(grid, options.groups, "--groups", only_here)
    aside = {
        name: column
        for name in options.set_aside
        if (column := column_named(grid, name, "", only_here))
    }
    id_column = column_named(grid, options.id_column or grid.id_name, "--id", required)
    ignored = columns_named(grid, options.ignore, "--ignore", required)
    named = [target, groups, id_column, *ignored, *aside.values()]
    if like is None:
        kept = columns_named(grid, options.keep, "--keep")
        others = _non_features(grid, {target, *ignored, *kept, *aside.values()})
        if not len(places_without(grid, named + list(others))) and target is None:
            others = [column for column in others if not column.only_counts]
        text = _categories(grid, others, named, options)
        features = places_without(grid, [*named, *others, *text.values()])
    else:
        features, text = features_like(grid, like, options.allow_absent)
        # In a headerless file without the target, its column number belongs to a feature.
        in_use = {Column(grid, grid.names[place], place) for place in features if place >= 0}
        target = None if target in in_use or target in text.values() else target
        others = _non_features(grid, {target, *ignored, *in_use, *aside.values()})
    if options.categories or like:
        others = [column for column in others if column not in text.values()]

    id_column = id_column or choose_id(others, features)
    if options.target_only and target:
        features, others = features[:0], [c for c in others if c.nature == DATES]
    looked_at = [c for c in (*others, *text.values()) if c not in named] if required else []
    _refuse_words(grid, features[features >= 0], looked_at)
    left_out = defaultdict(list)
    for column in others + ignored:
        if column not in (id_column, groups):
            left_out[(column not in ignored and column.nature) or "asked"].append(column.name)
    dated = (column for column in (id_column, *others) if column and column.nature == DATES)
    about = {
        column.name: column
        for column in others
        if column != id_column and (column.nature == TEXT or column.place is None)
    }
    text = {name: column for name, column in text.items() if column != id_column}
    return Roles(
        features, id_column, next(dated, None), target, groups, text, about | aside, dict(left_out)
    )


def choose_id(candidates: list[Column], features: Array) -> Column | None:
    """Prefer a column with no repeats, then one named as an id, then one before the numbers."""

    def rank(column: Column) -> tuple[bool, ...]:
        leads = column.place is None or not len(features) or column.place < features[0]
        repeats = column.n_distinct < len(column.text)
        by_name = not is_id_name(column.name), not is_label_name(column.name)
        return repeats, *by_name, not leads, column.nature == INDEX

    return min(filter(_can_identify, candidates), key=rank, default=None)


def _non_features(grid: Grid, settled: set[Column | None]) -> list[Column]:
    return [column for column in doubtful_columns(grid) if column not in settled and column.nature]


def _categories(
    grid: Grid, others: list[Column], named: list[Column | None], options: Options
) -> dict[str, Column]:
    """The text columns that can be features. Only if they are to be is a mixed one among them."""
    candidates = doubtful_columns(grid) if options.categories else others
    found = [c for c in candidates if c not in named and c.is_category and not _names_rows(c)]
    return {column.name: column for column in found}


def _names_rows(column: Column) -> bool:
    """Whether it is called "patient" or the like, and has too many values to be a category."""
    is_called_so = is_label_name(column.name) or is_unnamed(column.name)
    return is_called_so and column.n_distinct > np.sqrt(len(column.text))


def _can_identify(column: Column) -> bool:
    if column.nature not in (TEXT, DATES, INDEX):
        return False
    if is_label_name(column.name) or (is_unnamed(column.name) and not column.place):
        return True
    n_rows = len(column.text)
    return column.n_distinct == n_rows or (column.place == 0 and 2 * column.n_distinct > n_rows)


def _refuse_words(grid: Grid, features: Array, left_out: list[Column]) -> None:
    for column in left_out:
        if column.nature == TEXT and column.place is not None and not is_label_name(column.name):
            refuse_dressed_numbers(column)
    if grid.words is not None and np.take(grid.words.any(axis=0), features).any():
        row, feature = np.divmod(grid.words[:, features].argmax(), len(features))
        column = Column(grid, grid.names[features[feature]], int(features[feature]))
        raise column.stray_word(int(row), "If the column is no feature, use --ignore or --id.")
