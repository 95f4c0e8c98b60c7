"""The fits that the figures on convex losses compare with the theory."""

import numpy as np
from scipy import optimize, special

# Each gives the loss of a margin, and its slope. The hinge is smoothed over about 0.01.
LOSSES = {
    "square": lambda t: ((1 - t) ** 2, 2 * (t - 1)),
    "logistic": lambda t: (np.logaddexp(0, -t), -special.expit(-t)),
    "exponential": lambda t: (np.exp(-t), -np.exp(-t)),
    "hinge": lambda t: (np.logaddexp(0, 100 * (1 - t)) / 100, -special.expit(100 * (1 - t))),
    "squared_hinge": lambda t: (np.maximum(1 - t, 0) ** 2, 2 * np.minimum(t - 1, 0)),
}


def minimize(loss, rows, alpha=0.0):
    """The β that minimizes Σ loss(rows·β) + alpha·‖β‖²/2."""

    def objective(coef):
        values, slopes = loss(rows @ coef)
        return values.sum() + alpha * coef @ coef / 2, slopes @ rows + alpha * coef

    return optimize.minimize(objective, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B").x
