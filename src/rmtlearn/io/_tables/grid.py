"""What every format is read into: named columns, before any is given a role."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from rmtlearn._core.data.blocks import dense, gather
from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.io._names import quoted


@dataclass(frozen=True, eq=False)
class Grid:
    """A rectangle of cells, with the columns of text that some formats keep beside it."""

    file_name: str
    # NaN where a cell is empty or holds a word.
    numbers: Matrix
    # None if the file has no header.
    header: Sequence[str] | None = None
    # Which cells hold words; None if the format allows none.
    words: Array | None = None
    # The cells of a column and of a row as the file spells them, if `numbers` has lost that.
    spell_column: Callable[[int], Array] | None = None
    spell_row: Callable[[int], Array] | None = None
    # Columns that are never features, by name. Of these, `id_name` is known to hold the ids.
    annotations: Mapping[str, Array] = field(default_factory=dict)
    id_name: str | None = None
    # Whether an index or a date may hide among the numbers, as it cannot in a bare matrix.
    is_table: bool = False
    # The line of the file on which each row stands or, once transposed, each column.
    lines: Array | None = None
    transposed: bool = False
    decimal: str = "."
    notes: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    # All the names in the file's order, if the annotations are columns among the others.
    order: Sequence[str] = ()
    # Columns that hold a list of numbers in each cell.
    lists: Mapping[str, pa.ChunkedArray] = field(default_factory=dict)
    # The options about a file's form that this format has a use for.
    heeds: tuple[str, ...] = ()

    @cached_property
    def names(self) -> list[str]:
        """The header, or the columns' numbers from 0."""
        return list(self.header or map(str, range(self.numbers.shape[1])))

    def column_text(self, column: int) -> Array:
        if self.spell_column:
            return self.spell_column(column)
        return as_text(dense(gather(self.numbers[:, [column]]), self.numbers.dtype).ravel())

    def row_text(self, row: int) -> Array:
        if self.spell_row:
            return self.spell_row(row)
        return as_text(dense(gather(self.numbers[[row]]), self.numbers.dtype).ravel())

    def place(self, row: int, name: str, column: int | None = None) -> str:
        """Say where a cell is, in the file's own terms."""
        if self.lines is None:
            key = f" (for {quoted(self.annotations[self.id_name][row])})" if self.id_name else ""
            return f"row {row + 1}, column {quoted(name)}{key}"
        if not self.transposed:
            return f"row {row + 1} (line {self.lines[row]}), column {quoted(name)}"
        line = "" if column is None else f" (line {self.lines[column]})"
        sample = self.annotations[self.id_name][row] if self.id_name else row + 1
        return f"row {quoted(name)}{line}, column {quoted(sample)}"

    def with_rows(self, rows: Array) -> "Grid":
        """Only these rows, given in increasing order."""
        return replace(
            self,
            numbers=self.numbers[rows],
            words=None if self.words is None else self.words[rows],
            spell_column=lambda column: self.column_text(column)[rows],
            spell_row=lambda row: self.row_text(rows[row]),
            annotations={name: text[rows] for name, text in self.annotations.items()},
            lines=None if self.lines is None else self.lines[rows],
        )

    def with_columns(self, places: Sequence[int], names: Sequence[str] | None = None) -> "Grid":
        """Only these columns, perhaps under new names."""
        return replace(
            self,
            numbers=take_columns(self.numbers, np.array(places, int)),
            header=names or [self.names[place] for place in places],
            words=None if self.words is None else self.words[:, places],
            spell_column=lambda column: self.column_text(places[column]),
            spell_row=lambda row: self.row_text(row)[places],
        )

    def noting(self, *notes: str) -> "Grid":
        return replace(self, notes=(*self.notes, *notes))


def take_columns(matrix: Matrix, places: Array) -> Matrix:
    """These columns; a view if they are adjacent, so that a memory map stays on disk."""
    if len(places) and (np.diff(places) == 1).all():
        return matrix if len(places) == matrix.shape[1] else matrix[:, places[0] : places[-1] + 1]
    if isinstance(matrix, np.memmap):
        require_memory(matrix.nbytes, "Taking columns out of the middle of this array")
    return matrix[:, places]


def as_text(values: Any) -> Array:
    """Spell a typed column as an array of str, in which a missing value is empty."""
    column = values if isinstance(values, pa.ChunkedArray) else pa.array(values, from_pandas=True)
    try:
        text = column.cast(pa.large_string()).fill_null("").to_numpy(zero_copy_only=False)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, records and raw bytes
        text = np.array(["" if cell is None else str(cell) for cell in column.to_pylist()], object)
    return text
