"""Ways to compare two rows, chosen without labels: a chain of row maps, and a kind of kernel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from rmtlearn._core.data.blocks import dense
from rmtlearn._core.data.moments import column_moments
from rmtlearn._core.linalg.eigen import top_eigenpairs
from rmtlearn._core.prepare.maps import CenterRows, Chain, Rescale, RowMap, SignedRoot, UnitRows
from rmtlearn._core.prepare.rows import signed_root, unit_rows
from rmtlearn._core.sizes import FEW_FEATURES
from rmtlearn._core.typing import Array, Matrix

# The energy view needs a covariance that its own rows hardly sway.
_ROWS_PER_ENERGY_COLUMN, _MAX_ENERGY_COLUMNS = 4, 512
_N_ENERGY_BANDS = 12

DESCRIPTIONS = {
    "rbf": "their plain distance",
    "scaled": "their distance once every column has the same spread",
    "root": "the direction of their square roots, which suits counts, pixels and intensities",
    "even": "their squared correlation, which sees how the columns vary together",
    "energy": "their energy in the strong and the weak directions, which suits signals",
    "linear": "their inner product, which makes it linear",
    "scaled-linear": "their inner product once every column has the same spread",
}
# The views whose Gaussian kernel, as it widens, tends to a linear kernel with a name.
LINEAR_LIMITS = {"rbf": "linear", "scaled": "scaled-linear"}


@dataclass(frozen=True)
class View:
    """`rows` maps a block to what a `Kernel` of this `kind` compares."""

    rows: RowMap
    kind: str = "gaussian"
    gamma_unit: float = 1.0  # what a gamma of 1 on the mapped rows is to the user

    def of_seen(self, block: Matrix) -> Matrix:
        """Map rows that the view was built on, as if they were new."""
        return self.rows.of_seen(block) if isinstance(self.rows, BandEnergy) else self.rows(block)


@dataclass(frozen=True)
class BandEnergy:
    """A row's log energy in bands of the covariance's spectrum: for windows of a signal."""

    center: Array
    axes: Array
    resolvents: Array
    n_seen: int

    @classmethod
    def of(cls, sample: Matrix) -> "BandEnergy":
        if sample.shape[1] >= sample.shape[0] - 1:
            raise ValueError('kernel="energy" needs more rows than columns.')
        moments = column_moments(sample)
        variances, axes = top_eigenpairs(moments.scatter / moments.count)
        top = variances[0] or 1.0
        variances = np.maximum(variances / top, 1e-9)
        shifts = np.geomspace(variances[-1] / 2, 2, _N_ENERGY_BANDS)
        resolvents = 1 / (variances[:, None] + shifts)
        return cls(moments.mean, axes / np.sqrt(top), resolvents, moments.count)

    def __call__(self, block: Matrix) -> Array:
        return _log_bands(self._quadratic_forms(block))

    def of_seen(self, block: Matrix) -> Array:
        """By Sherman–Morrison, the energies if the covariance had not included the row."""
        forms = self._quadratic_forms(block)
        return _log_bands(forms / (1 - forms / self.n_seen))

    def _quadratic_forms(self, block: Matrix) -> Array:
        return np.square((dense(block) - self.center) @ self.axes) @ self.resolvents


def suitable_views(sample: Matrix) -> list[str]:
    """The names of the views worth trying with a Gaussian kernel, the plainest first."""
    n, p = sample.shape
    if p < FEW_FEATURES:
        return ["rbf", "scaled"]
    filled = sample.count_nonzero() if sparse.issparse(sample) else np.count_nonzero(sample)
    if 2 * filled < n * p:  # mostly zeros: counts, not a signal, and not to be made dense
        return ["rbf", "scaled", "root"]
    has_energy = p <= min(n // _ROWS_PER_ENERGY_COLUMN, _MAX_ENERGY_COLUMNS)
    return ["rbf", "scaled", "root", "even", "energy"][: 5 if has_energy else 4]


def build_views(
    names: Sequence[str], sample: Matrix, least_spreads: Array | float = 0.0
) -> dict[str, View]:
    """The views with these names, adapted to the rows of `sample`."""
    moments = column_moments(sample, diagonal=True)
    spreads, length = np.sqrt(moments.variance), float(np.sqrt(moments.variance.sum()))
    if not length:
        raise ValueError("All rows of X are equal, so there is nothing to learn from.")
    # A shift changes no distance, and would fill in sparse rows.
    center = np.zeros_like(moments.mean) if sparse.issparse(sample) else moments.mean
    spreads = np.where(spreads > 0, np.maximum(spreads, least_spreads), np.inf)
    plain = View(Rescale(center, 1 / length), gamma_unit=length**-2)
    scaled = View(Rescale(center, 1 / spreads))
    root_center = Rescale(unit_rows(signed_root(center[None]))[0])
    views = {
        "rbf": plain,
        "scaled": scaled,
        "root": View(Chain.of(Rescale(scale=1 / length), SignedRoot(), UnitRows(), root_center)),
        "even": View(Chain.of(CenterRows(), UnitRows()), "even"),
        "linear": replace(plain, kind="linear"),
        "scaled-linear": replace(scaled, kind="linear"),
    }
    return {name: views.get(name) or View(BandEnergy.of(sample)) for name in names}


def _log_bands(forms: Array) -> Array:
    return np.log(np.maximum(-np.diff(forms, axis=1, append=0), 1e-12))
