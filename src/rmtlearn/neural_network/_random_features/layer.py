"""The hidden layer as a plain function of a block of rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rmtlearn._core.models.activations import ActivationLike, get_activation
from rmtlearn._core.prepare.maps import Project
from rmtlearn._core.typing import Array, Matrix

# Each draws entries of mean 0 and variance 1.
WEIGHT_LAWS: dict[str, Callable[[np.random.Generator, tuple[int, int]], Array]] = {
    "gaussian": lambda rng, shape: rng.standard_normal(shape),
    "rademacher": lambda rng, shape: rng.choice([-1.0, 1.0], shape),
    "uniform": lambda rng, shape: rng.uniform(-np.sqrt(3), np.sqrt(3), shape),
}


@dataclass(frozen=True)
class Layer:
    """σ(inputs(x))/√width, for the `activation` σ. It is all that a Dask worker is sent."""

    inputs: Project
    activation: ActivationLike

    @property
    def width(self) -> int:
        return self.inputs.matrix.shape[1]

    def __call__(self, block: Matrix) -> Array:
        return get_activation(self.activation).function(self.inputs(block)) / np.sqrt(self.width)
