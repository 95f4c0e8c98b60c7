"""The group of each row, from a column or from a pattern on its id."""

import re

import numpy as np

from rmtlearn._core.typing import Array
from rmtlearn.io._names import quoted
from rmtlearn.io._tables.columns import Column


def groups_in_column(column: Column) -> Array:
    """The column's cells, none of which may be empty."""
    if (empty := column.text == "").any():
        place = column.grid.place(int(empty.argmax()), column.name, column.place)
        raise ValueError(f"--groups: {column.grid.file_name} gives no group in {place}.")
    return column.text


def groups_in_ids(ids: Array, pattern: str) -> Array:
    """What the pattern finds in each id: the part in its first brackets, or else all of it."""
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise ValueError(f"--group-pattern is not a regular expression: {error}.") from error
    groups = [(match := expression.search(key)) and match[min(expression.groups, 1)] for key in ids]
    if not all(groups):
        key = next(key for key, group in zip(ids, groups, strict=True) if not group)
        raise ValueError(f"--group-pattern {pattern!r} finds nothing in the id {quoted(key)}.")
    return np.array(groups, object)
