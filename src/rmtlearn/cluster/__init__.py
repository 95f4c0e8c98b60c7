"""Spectral clustering."""

from rmtlearn.cluster._adaptive import *  # noqa: F403
from rmtlearn.cluster._kernel import *  # noqa: F403
