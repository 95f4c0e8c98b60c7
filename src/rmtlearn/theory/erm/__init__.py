"""Linear models fitted by a convex loss, with about as many features as samples.

Liao (2019) poses the problem. The results are those of Mai, Liao and Couillet (2019), Mai and Liao
(2019) and, for gradient descent, Liao and Couillet (2018).
"""

from rmtlearn.theory.erm._classifier import ClassifierLaw, classifier_law
from rmtlearn.theory.erm._descent import DescentErrors, best_stopping_time, descent_errors
from rmtlearn.theory.erm._huber import huber_risk
from rmtlearn.theory.erm._limits import (
    least_squares_error,
    mean_difference_error,
    separability_threshold,
)

__all__ = [
    "ClassifierLaw",
    "DescentErrors",
    "best_stopping_time",
    "classifier_law",
    "descent_errors",
    "huber_risk",
    "least_squares_error",
    "mean_difference_error",
    "separability_threshold",
]
