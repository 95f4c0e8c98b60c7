"""The data sets of a run: real ones from a folder, or bundled and generated stand-ins."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits


@dataclass(frozen=True)
class Data:
    folder: Path | None

    def path(self, name):
        """The path of a file in the folder, or None if it is absent."""
        return self.folder / name if self.folder and (self.folder / name).exists() else None

    def arrays(self, name):
        """The arrays of NAME.npz, or None if it is absent."""
        path = self.path(f"{name}.npz")
        return dict(np.load(path)) if path else None

    def labeled(self, *names):
        """Yield (name, X, y) for each set that is present; if none is, for the stand-ins."""
        present = [name for name in names if self.path(f"{name}.npz")]
        for name in present:
            arrays = self.arrays(name)
            y = np.unique(arrays["y"], return_inverse=True)[1]
            yield Path(name).name, arrays["X"].astype(float), y
        if not present:
            yield from stand_ins()

    def names_in(self, subfolder):
        """The names of the .npz sets in a subfolder."""
        paths = sorted(self.folder.glob(f"{subfolder}/*.npz")) if self.folder else []
        return [f"{subfolder}/{path.stem}" for path in paths]


def stand_ins():
    yield "digits 8x8", *load_digits(return_X_y=True)
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=1500)
    yield "Gaussian mixture", rng.standard_normal((1500, 300)) + 3 * np.eye(3, 300)[y], y
