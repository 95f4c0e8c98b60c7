"""Principal components that know how many of them are real."""

from rmtlearn.decomposition._spiked_pca import SpikedPCA

__all__ = ["SpikedPCA"]
