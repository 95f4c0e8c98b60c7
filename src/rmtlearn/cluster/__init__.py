"""Spectral clustering: one estimator that tunes itself, and the textbook method."""

from rmtlearn.cluster._adaptive.estimator import AdaptiveSpectralClustering

__all__ = ["AdaptiveSpectralClustering"]
