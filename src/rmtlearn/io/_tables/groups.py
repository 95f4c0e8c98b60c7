"""The group of each row, from a column or from a pattern on its id."""

import re

import numpy as np

from rmtlearn._core.typing import Array
from rmtlearn.io._names import quoted


def whole_groups(text: Array, ids: Array, file_name: str) -> Array:
    """The cells of a column of groups, none of which may be empty."""
    if (empty := text == "").any():
        row = int(empty.argmax())
        raise ValueError(
            f"--groups: {file_name} gives no group for row {row + 1}, {quoted(ids[row])}."
        )
    return text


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
