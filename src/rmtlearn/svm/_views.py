"""Ways to compare two rows: each gives a Gaussian kernel its squared distance, without labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from rmtlearn._core.data.blocks import dense
from rmtlearn._core.data.moments import column_moments
from rmtlearn._core.linalg.eigen import top_eigenpairs
from rmtlearn._core.linalg.neighbors import squared_distances
from rmtlearn._core.prepare.rows import signed_root, unit_rows
from rmtlearn._core.typing import Array, Matrix

# With fewer columns, the direction of a row loses too much of it.
_MIN_COLUMNS_FOR_SHAPE = 10
# The energy view needs a covariance that its own rows hardly sway.
_ROWS_PER_ENERGY_COLUMN, _MAX_ENERGY_COLUMNS = 4, 512
_N_ENERGY_BANDS = 12


@dataclass(frozen=True)
class View:
    """Euclidean distance after a shift and a scaling."""

    center: Array | float = 0.0
    scale: Array | float = 1.0
    gamma_unit: float = 1.0  # what a gamma of 1 on the embedded rows is to the user

    def embed(self, block: Matrix, dtype: DTypeLike, *, seen: bool = False) -> Matrix:
        """The rows to compare. `seen` says that the view was built on these very rows."""
        if sparse.issparse(block) and not np.any(self.center):
            weights = np.broadcast_to(self.scale, block.shape[1])
            return (sparse.csr_array(block) @ sparse.diags_array(weights)).astype(dtype)
        # The shift comes first, so that a large mean costs single precision no digits.
        shifted = dense(block) - self.center if np.any(self.center) else dense(block)
        return np.multiply(shifted, self.scale, out=np.empty(block.shape, dtype))

    def distances(self, rows: Matrix, others: Matrix | None = None) -> Array:
        return squared_distances(rows, others)


class RootView(View):
    """Square roots of the cells, in rows of length 1: for pixels, counts and intensities."""

    def embed(self, block: Matrix, dtype: DTypeLike, *, seen: bool = False) -> Matrix:
        rows = unit_rows(signed_root(View(scale=self.scale).embed(block, dtype)))
        if np.any(self.center):
            rows = dense(rows, dtype)
            rows -= np.asarray(self.center, dtype)
        return rows


class EvenView(View):
    """One less the squared correlation of two rows: blind to the mean, so it sees covariances."""

    def embed(self, block: Matrix, dtype: DTypeLike, *, seen: bool = False) -> Matrix:
        rows = dense(block)
        return unit_rows(rows - rows.mean(axis=1, keepdims=True)).astype(dtype, copy=False)

    def distances(self, rows: Matrix, others: Matrix | None = None) -> Array:
        distances = rows @ (rows if others is None else others).T
        np.subtract(1, np.square(distances, out=distances), out=distances)
        if others is None:
            np.fill_diagonal(distances, 0)
        return np.maximum(distances, 0, out=distances)


@dataclass(frozen=True, kw_only=True)
class EnergyView(View):
    """A row's log energy in bands of the covariance's spectrum: for windows of a signal."""

    axes: Array
    resolvents: Array
    n_seen: int

    @classmethod
    def of(cls, sample: Matrix) -> "EnergyView":
        if sample.shape[1] >= sample.shape[0] - 1:
            raise ValueError('kernel="energy" needs more rows than columns.')
        moments = column_moments(sample)
        variances, axes = top_eigenpairs(moments.scatter / moments.count)
        top = variances[0] or 1.0
        variances = np.maximum(variances / top, 1e-9)
        shifts = np.geomspace(variances[-1] / 2, 2, _N_ENERGY_BANDS)
        resolvents = 1 / (variances[:, None] + shifts)
        return cls(
            moments.mean, axes=axes / np.sqrt(top), resolvents=resolvents, n_seen=moments.count
        )

    def embed(self, block: Matrix, dtype: DTypeLike, *, seen: bool = False) -> Matrix:
        forms = np.square((dense(block) - self.center) @ self.axes) @ self.resolvents
        if seen:  # Sherman–Morrison: the value if the covariance had not included the row
            forms /= 1 - forms / self.n_seen
        return np.log(np.maximum(-np.diff(forms, axis=1, append=0), 1e-12)).astype(dtype)


DESCRIPTIONS = {
    "rbf": "their plain distance",
    "scaled": "their distance once every column has the same spread",
    "root": "the direction of their square roots, which suits counts, pixels and intensities",
    "even": "their squared correlation, which sees how the columns vary together",
    "energy": "their energy in the strong and the weak directions, which suits signals",
}


def suitable_views(sample: Matrix) -> list[str]:
    """The names of the views worth trying, the plainest first."""
    n, p = sample.shape
    if p < _MIN_COLUMNS_FOR_SHAPE:
        return ["rbf", "scaled"]
    filled = sample.count_nonzero() if sparse.issparse(sample) else np.count_nonzero(sample)
    if 2 * filled < n * p:  # mostly zeros: counts, not a signal, and not to be made dense
        return ["rbf", "scaled", "root"]
    has_energy = p <= min(n // _ROWS_PER_ENERGY_COLUMN, _MAX_ENERGY_COLUMNS)
    return ["rbf", "scaled", "root", "even", "energy"][: 5 if has_energy else 4]


def build_views(names: Sequence[str], sample: Matrix) -> dict[str, View]:
    """The views with these names, adapted to the rows of `sample`."""
    moments = column_moments(sample, diagonal=True)
    spreads, length = np.sqrt(moments.variance), float(np.sqrt(moments.variance.sum()))
    if not length:
        raise ValueError("All rows of X are equal, so there is nothing to learn from.")
    # A shift changes no distance, and would fill in sparse rows.
    center = np.zeros_like(moments.mean) if sparse.issparse(sample) else moments.mean
    builders = {
        "rbf": lambda: View(center, 1 / length, gamma_unit=length**-2),
        "scaled": lambda: View(center, 1 / np.where(spreads > 0, spreads, np.inf)),
        "root": lambda: RootView(unit_rows(signed_root(center[None]))[0], 1 / length),
        "even": EvenView,
        "energy": lambda: EnergyView.of(sample),
    }
    return {name: builders[name]() for name in names}
