"""What the maths predicts: model parameters in, numbers out. Nothing here is fitted to data.

The limit laws are SciPy distributions. The rest is one module a topic.
"""

from rmtlearn.theory import (
    clustering,
    echo_state,
    erm,
    graphs,
    random_features,
    robust,
    semi_supervised,
    spectra,
    svm,
)
from rmtlearn.theory._laws import *  # noqa: F403

__all__ = [
    "clustering",
    "echo_state",
    "erm",
    "graphs",
    "random_features",
    "robust",
    "semi_supervised",
    "spectra",
    "svm",
]
