"""What the caller has said about a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from rmtlearn.io._source import Source
from rmtlearn.io._tables.table import Table

_CHOICES = {
    "missing": ("drop-rows", "drop-columns", "mean", "keep"),
    "decimal": (".", ","),
    "date_order": ("day-first", "month-first"),
}


@dataclass(frozen=True)
class Options:
    """The arguments of `read_table`, which documents them."""

    target: str | None = None
    numeric_target: bool = False
    target_only: bool = False
    labels: Source | None = None
    id_column: str | None = None
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    groups: str | None = None
    group_pattern: str | None = None
    transpose: bool = False
    missing: str | None = None
    na_values: Sequence[str] = ()
    returns: bool = False
    in_time_order: bool = False
    sheet: str | None = None
    table: int | None = None
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    like: Table | None = None
    lazy: bool = False
    encoding: str | None = None
    categories: bool = False
    set_aside: Sequence[str] = ()
    allow_absent: bool = False
    pivot: str | None = None

    @property
    def has_text(self) -> bool:
        """Whether text may be features, so that a table needs no numbers."""
        return self.categories or bool(self.like and isinstance(self.like.X, pd.DataFrame))

    @property
    def is_series(self) -> bool:
        """Whether the rows are steps in time, so that their dates matter."""
        return self.returns or self.in_time_order

    def mentions(self, column: str) -> bool:
        """Whether an option, or the fitted table, names this column; no layout then drops it."""
        return column.casefold() in self._mentioned

    @cached_property
    def _mentioned(self) -> set[str]:
        lists = [*self.ignore, *self.keep]
        names = [self.target, self.id_column, self.groups, *self.set_aside, *lists]
        names += [*",".join(lists).split(","), *(self.like.feature_names if self.like else ())]
        return {name.strip().casefold() for name in names if name}

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) is None:
                continue
            if (spelling := str(value).replace("_", "-")) not in choices:
                raise ValueError(f"{name} must be one of {choices}; got {value!r}.")
            object.__setattr__(self, name, spelling)
        if self.groups and self.group_pattern:
            raise ValueError("Give the groups by --groups or by --group-pattern, not both.")
        if self.categories and self.is_series:
            raise ValueError("Text columns cannot be part of a series or of returns.")
        if self.table is not None and self.table < 1:
            raise ValueError(f"Tables are numbered from 1; got {self.table}.")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\n\r'):
            raise ValueError(f"The separator must be one character; got {self.separator!r}.")
