"""All the rows of a file, of whatever length, with each cell's value and kind."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib.stride_tricks import sliding_window_view

from rmtlearn._core.typing import Array
from rmtlearn.io._numbers import EMPTY, NUMBER, WORD, parse_cells
from rmtlearn.io._tables.cells.split import Block
from rmtlearn.io._tables.options import Options


@dataclass(frozen=True)
class Spelling:
    """The text of every cell, kept in the blocks in which it was split."""

    blocks: list[pa.Array]

    @cached_property
    def _starts(self) -> Array:
        return np.cumsum([0, *map(len, self.blocks)])

    def at(self, places: Array) -> Array:
        """The cells at these increasing places, as an array of str."""
        shares = np.split(places, np.searchsorted(places, self._starts[1:-1]))
        parts = [
            cells.take(share - start)
            for cells, share, start in zip(self.blocks, shares, self._starts, strict=False)
            if len(share)
        ]
        return pa.chunked_array(parts, pa.large_string()).to_numpy()


@dataclass(frozen=True)
class Rows:
    """Cells lie end to end; row i has `sizes[i]` of them, at least one, from `starts[i]`."""

    spelling: Spelling
    values: Array
    kinds: Array
    sizes: Array
    lines: Array
    has_hash: Array

    @classmethod
    def of(cls, blocks: list[Block], decimal: str, options: Options) -> "Rows":
        n_cells = sum(len(block.cells) for block in blocks)
        values, kinds, end = np.empty(n_cells), np.empty(n_cells, np.uint8), 0
        hashes = []
        for cells, sizes, _ in blocks:
            span, end = slice(end, end + len(cells)), end + len(cells)
            likely = _like_last_row(cells, sizes, decimal)
            values[span], kinds[span] = parse_cells(cells, decimal, options.na_values, likely)
            hashes.append(pc.starts_with(cells.take(np.cumsum(sizes) - sizes), "#"))
        return cls(
            Spelling([block.cells for block in blocks]),
            values,
            kinds,
            np.concatenate([block.sizes for block in blocks]),
            np.concatenate([block.lines for block in blocks]),
            pa.chunked_array(hashes).to_numpy(),
        )

    @cached_property
    def starts(self) -> Array:
        return np.cumsum(self.sizes, dtype=np.int64) - self.sizes

    @cached_property
    def n_numbers(self) -> Array:
        return self._count(self.kinds == NUMBER)

    @cached_property
    def n_words(self) -> Array:
        return self._count(self.kinds == WORD)

    @cached_property
    def n_filled(self) -> Array:
        return self._count(self.kinds != EMPTY)

    @cached_property
    def extents(self) -> Array:
        """The length of each row without its trailing empty cells."""
        empty, last = self.kinds == EMPTY, self.starts + self.sizes - 1
        if not empty[last].any():
            return self.sizes
        run_starts = np.flatnonzero(empty & ~np.r_[False, empty[:-1]])
        run_start = run_starts[np.searchsorted(run_starts, last, side="right") - 1]
        return np.where(empty[last], np.maximum(run_start - self.starts, 0), self.sizes)

    def text(self, row: int) -> list[str]:
        """The cells of a row, without the trailing empty ones."""
        return self.spelling.at(self.starts[row] + np.arange(self.extents[row])).tolist()

    def rectangle(self, rows: Array, width: int) -> tuple[Array, Array]:
        """The values and kinds of the first cells of these rows, which must be that long."""
        starts: Array | slice
        starts = self.starts[rows]
        values, kinds = (sliding_window_view(flat, width) for flat in (self.values, self.kinds))
        steps = np.diff(starts)
        if len(steps) and (steps == steps[0]).all():  # the usual case, which needs no copy
            starts = slice(starts[0], starts[-1] + 1, steps[0])
        return values[starts], kinds[starts]

    def _count(self, cells: Array) -> Array:
        return np.add.reduceat(cells, self.starts, dtype=np.int32)


def _like_last_row(cells: pa.Array, sizes: Array, decimal: str) -> Array | None:
    """Mark the columns in which the block's last row has a number, if the block is a rectangle."""
    if (sizes != sizes[-1]).any():
        return np.ones(len(cells), bool)
    plain = rf"^[+-]?[0-9]*[{decimal}]?[0-9]+([eE].*)?$|^$"
    last = pc.match_substring_regex(cells.slice(len(cells) - sizes[-1]), plain)
    return np.tile(last.to_numpy(zero_copy_only=False), len(sizes))
