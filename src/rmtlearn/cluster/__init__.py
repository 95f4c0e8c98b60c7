"""Spectral clustering: one estimator that tunes itself, and the textbook method."""

from rmtlearn.cluster._adaptive.estimator import AdaptiveSpectralClustering
from rmtlearn.cluster._counts.estimator import CountClustering
from rmtlearn.cluster._kernel import KernelSpectralClustering

__all__ = ["AdaptiveSpectralClustering", "CountClustering", "KernelSpectralClustering"]
