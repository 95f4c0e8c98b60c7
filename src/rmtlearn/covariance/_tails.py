"""What the rows' squared distances say of their tail: how heavy it is, and where it ends."""

import numpy as np
from scipy import optimize, special

from rmtlearn._core.typing import Array

# Rows nearer than this quantile all weigh the same, so that none can draw the center onto itself.
_NEAREST = 0.1
# The tail is read between the median and this quantile, which outliers seldom reach.
TAIL_START = 0.85
# A tiny sample's tail is taken to hold this many rows, so that the cut lies well past its start.
_FEWEST_IN_TAIL = 1.5
# The degrees of freedom run from Cauchy's tail to one that cannot be told from Gaussian.
_DOF_BOUNDS = (1.0, 1e4)


def student_weights(
    distances: Array, rows: Array, typical: Array | slice = slice(None)
) -> tuple[Array, float]:
    """Fit a Student law to squared distances; return its weights and its degrees of freedom ν.

    Over a scale s, such distances follow Fisher's F(dimension, ν). Only the `typical` rows that are
    not gross are fitted.
    """
    dimension = rows.shape[1] * (2 if np.iscomplexobj(rows) else 1)
    positive = distances[typical][distances[typical] > 0]
    relative = np.maximum(distances, np.quantile(positive, _NEAREST)) / np.median(positive)
    fitted = positive[positive <= gross_cut(positive)] / np.median(positive)

    def loss(logs: Array) -> tuple[float, Array]:
        dof, spread = np.exp(logs[0]), np.exp(logs.sum())
        half_total, ratios = (dof + dimension) / 2, dimension * fitted / spread
        mean_log = np.log1p(ratios).mean()
        value = special.betaln(dof / 2, dimension / 2) + dimension / 2 * logs.sum()
        by_scale = dimension / 2 - half_total * np.mean(ratios / (1 + ratios))
        by_dof = dof / 2 * (special.digamma(dof / 2) - special.digamma(half_total) + mean_log)
        return value + half_total * mean_log, np.array([by_dof + by_scale, by_scale])

    bounds = [np.log(_DOF_BOUNDS), np.log([fitted.min(), fitted.max()]) + np.array([-1, 1])]
    dof, scale = np.exp(optimize.minimize(loss, [2.0, 0.0], jac=True, bounds=bounds).x)
    return 1 / (dof / dimension + relative / scale), float(dof)


def gross_cut(distances: Array, chance: float = 0.5) -> float:
    """The distance that a power-law tail like this sample's passes `chance` times a sample."""
    median, start = np.quantile(distances[distances > 0], [0.5, TAIL_START])
    beyond_start = max((1 - TAIL_START) * len(distances), _FEWEST_IN_TAIL) / chance
    return start * (start / median) ** (np.log(beyond_start) / np.log(0.5 / (1 - TAIL_START)))
