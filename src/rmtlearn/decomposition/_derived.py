"""Columns that are combinations of others, such as a total or a difference.

They share their sources' noise, which would pass for a component. So they are set aside from the
fit, and rebuilt from the denoised sources.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from rmtlearn._core.linalg.eigen import top_eigenpairs
from rmtlearn._core.linalg.scaled_table import ScaledTable
from rmtlearn._core.typing import Array
from rmtlearn.decomposition._rank import are_few, is_noiseless

# A column rounded after it was computed leaves an eigenvalue this far below all the others.
_ROUNDING_DROP = 100
# With fewer rows to a column, noise alone gives such drops at the bottom of the spectrum.
_ROWS_TO_SEE_ROUNDING = 1.25


@dataclass(frozen=True)
class DerivedColumns:
    """The relation X[:, columns] = X @ coefficients + intercepts."""

    columns: Array
    coefficients: Array
    intercepts: Array

    @classmethod
    def of(cls, table: ScaledTable, *, same_units: bool) -> "DerivedColumns":
        """Find them. A wide table shows none; one in the same units shows them as it is."""
        width = len(table.mean)
        ruled_out = table.wide or (same_units and not _count_relations(table))
        if ruled_out or not (count := _count_relations(table.standardized)):
            return cls(np.empty(0, int), np.empty((width, 0)), np.empty(0))
        standard = table.standardized
        relations = np.zeros((count, width))
        relations[:, standard.varying] = top_eigenpairs(
            -standard.gram[np.ix_(standard.varying, standard.varying)], count
        )[1].T
        # Take the column that weighs most in each relation; of two copies, the later.
        tilted = relations * np.linspace(1, 1.001, width)
        columns = np.sort(linalg.qr(tilted, mode="r", pivoting=True)[1][:count])
        relations *= standard.column_weights
        coefficients = -np.linalg.solve(relations[:, columns], relations).T
        coefficients[columns] = 0
        return cls(columns, coefficients, standard.mean[columns] - standard.mean @ coefficients)

    def removed_from(self, table: ScaledTable) -> ScaledTable:
        if not len(self.columns):
            return table
        return table.rescaled(1.0 - np.isin(np.arange(len(table.mean)), self.columns))


def _count_relations(table: ScaledTable) -> int:
    values = table.eigenvalues
    if len(values) >= table.n or is_noiseless(table):
        return 0
    above = len(values)
    if table.n >= _ROWS_TO_SEE_ROUNDING * table.p:
        drops = (1 + np.flatnonzero(values[:-1] > _ROUNDING_DROP * values[1:])).tolist()
        # Many small eigenvalues are the noise under a strong signal, and are no relations.
        few = (drop for drop in drops if drop > above / 2 and are_few(above - drop, values))
        above = min(few, default=above)
    return int(table.p - above)
