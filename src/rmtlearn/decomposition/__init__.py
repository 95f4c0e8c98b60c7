"""Principal components that know how many of them are real."""

from rmtlearn.decomposition._count_pca import CountPCA
from rmtlearn.decomposition._spiked_pca import SpikedPCA

__all__ = ["CountPCA", "SpikedPCA"]
