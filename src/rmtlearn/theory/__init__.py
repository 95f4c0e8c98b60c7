"""What the math predicts: model parameters in, numbers out. Nothing here is fitted to data.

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
from rmtlearn.theory._laws import (
    circular_law,
    generalized_marchenko_pastur,
    marchenko_pastur,
    semicircle,
    tracy_widom,
)

__all__ = [
    "circular_law",
    "clustering",
    "echo_state",
    "erm",
    "generalized_marchenko_pastur",
    "graphs",
    "marchenko_pastur",
    "random_features",
    "robust",
    "semi_supervised",
    "semicircle",
    "spectra",
    "svm",
    "tracy_widom",
]
