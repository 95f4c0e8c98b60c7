"""Classification from a few labeled rows; −1 marks a row that has no label."""

from rmtlearn.semi_supervised._classifier import SemiSupervisedClassifier
from rmtlearn.semi_supervised._propagation import centered_kernel_scores, laplacian_scores

__all__ = ["SemiSupervisedClassifier", "centered_kernel_scores", "laplacian_scores"]
