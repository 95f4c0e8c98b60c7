"""The hidden layer as a plain function of a block of rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rmtlearn._core.typing import Array, Matrix

# Each draws entries of mean 0 and variance 1.
WEIGHT_LAWS: dict[str, Callable[[np.random.Generator, tuple[int, int]], Array]] = {
    "gaussian": lambda rng, shape: rng.standard_normal(shape),
    "rademacher": lambda rng, shape: rng.choice([-1.0, 1.0], shape),
    "uniform": lambda rng, shape: rng.uniform(-np.sqrt(3), np.sqrt(3), shape),
}


@dataclass(frozen=True)
class Layer:
    """σ((x − mean)·weights + offsets)/√width. It is all that a Dask worker is sent."""

    mean: Array
    weights: Array
    offsets: Array
    function: Callable[[Array], Array]

    @property
    def width(self) -> int:
        return len(self.offsets)

    def __call__(self, block: Matrix) -> Array:
        inputs = project(block, self.mean, self.weights)
        inputs += self.offsets
        return self.function(inputs) / np.sqrt(self.width)


def project(block: Matrix, mean: Array, weights: Array) -> Array:
    """(block − mean)·weights. Dense rows are centered first, in case the mean dwarfs the spread."""
    if sparse.issparse(block):
        return block @ weights - mean @ weights
    return (block - mean) @ weights
