"""The limit laws of eigenvalues, as SciPy-style distributions."""

from rmtlearn.theory._laws.generalized import generalized_marchenko_pastur
from rmtlearn.theory._laws.marchenko_pastur import marchenko_pastur
from rmtlearn.theory._laws.tracy_widom import tracy_widom
from rmtlearn.theory._laws.wigner import circular_law, semicircle

__all__ = [
    "circular_law",
    "generalized_marchenko_pastur",
    "marchenko_pastur",
    "semicircle",
    "tracy_widom",
]
