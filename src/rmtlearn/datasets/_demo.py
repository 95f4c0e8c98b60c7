"""The three data sets of `rmtlearn demo`; none needs a download."""

import numpy as np
from sklearn.datasets import load_digits

from rmtlearn._core.typing import Array
from rmtlearn.datasets._mixtures import make_gaussian_mixture


def demo_sets(seed: int) -> dict[str, tuple[Array, Array]]:
    """Real images, two classes that differ only in covariance, and noise with no classes."""
    return {
        "handwritten digits": load_digits(return_X_y=True),
        "same mean, other spread": make_gaussian_mixture(
            [200, 200], np.zeros((2, 300)), [1, 1.4], random_state=seed
        ),
        "pure noise": make_gaussian_mixture([400], np.zeros((1, 300)), random_state=seed),
    }
