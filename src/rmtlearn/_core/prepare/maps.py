"""Fitted maps from rows to rows. Each is plain arrays and settings, and is called on a block.

A map treats every row alone, and never writes to its input. Sparse rows stay sparse wherever zeros
stay zeros.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from rmtlearn._core.data.blocks import dense
from rmtlearn._core.prepare.rows import signed_root, squared_norms, unit_rows
from rmtlearn._core.typing import Array, Matrix


class RowMap(Protocol):
    """A frozen dataclass that turns a block of rows into as many other rows."""

    def __call__(self, block: Matrix, /) -> Matrix: ...


@dataclass(frozen=True)
class Chain:
    """Maps applied one after another."""

    steps: tuple[RowMap, ...] = ()

    @classmethod
    def of(cls, *steps: RowMap) -> "Chain":
        return cls(steps)

    def __call__(self, block: Matrix) -> Matrix:
        for step in self.steps:
            block = step(block)
        return block


@dataclass(frozen=True)
class Fill:
    """Replace each NaN by its column's value."""

    values: Array

    def __call__(self, block: Matrix) -> Matrix:
        if not sparse.issparse(block):
            return np.where(np.isnan(block), self.values, block)
        cells = np.where(np.isnan(block.data), self.values[block.indices], block.data)
        return sparse.csr_array((cells, block.indices, block.indptr), shape=block.shape)


@dataclass(frozen=True)
class Rescale:
    """(x − center)·scale, by column or for all, in the precision `dtype`."""

    center: Array | float = 0.0
    scale: Array | float = 1.0
    dtype: str = "float64"

    def __call__(self, block: Matrix) -> Matrix:
        is_shifted = np.any(self.center)
        if sparse.issparse(block) and not is_shifted:
            rows = sparse.csr_array(block)
            cells = rows.data * np.broadcast_to(self.scale, rows.shape[1])[rows.indices]
            return sparse.csr_array(
                (dense(cells, self.dtype), rows.indices, rows.indptr), rows.shape
            )
        # The shift comes first, so that a large mean costs single precision no digits.
        rows = dense(block, block.dtype)
        rows = rows - np.asarray(self.center) if is_shifted else rows
        return np.multiply(rows, np.asarray(self.scale), out=np.empty(rows.shape, self.dtype))


@dataclass(frozen=True)
class Storage:
    """Make the rows sparse or dense, so that a later step need not care how they came."""

    is_sparse: bool

    def __call__(self, block: Matrix) -> Matrix:
        return sparse.csr_array(block) if self.is_sparse else dense(block, block.dtype)


@dataclass(frozen=True)
class SignedRoot:
    """sign(x)·√|x|, which evens out the variance of counts and intensities."""

    def __call__(self, block: Matrix) -> Matrix:
        return signed_root(block)


@dataclass(frozen=True)
class CenterRows:
    """Subtract from each row its own mean."""

    def __call__(self, block: Matrix) -> Array:
        rows = dense(block)
        return rows - rows.mean(axis=1, keepdims=True)


@dataclass(frozen=True)
class UnitRows:
    """Scale each row of floats to length 1."""

    def __call__(self, block: Matrix) -> Matrix:
        return unit_rows(block)


@dataclass(frozen=True)
class DirectionAndLength:
    """Dense rows of length 1, with `weight` times the length they had as one more column."""

    weight: float

    def __call__(self, block: Array) -> Array:
        return np.column_stack([unit_rows(block), self.weight * np.sqrt(squared_norms(block))])


@dataclass(frozen=True)
class Project:
    """(x − center)·matrix + offset: principal coordinates, or the scores of a linear model."""

    matrix: Array
    center: Array | None = None
    offset: Array | float = 0.0

    def __call__(self, block: Matrix) -> Array:
        if self.center is None:
            return block @ self.matrix + self.offset
        if sparse.issparse(block):
            return block @ self.matrix + (self.offset - self.center @ self.matrix)
        # Dense rows are centered first, in case the mean dwarfs the spread.
        projected = (block - self.center) @ self.matrix
        projected += self.offset
        return projected
