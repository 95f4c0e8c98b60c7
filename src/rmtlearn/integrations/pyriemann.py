"""Covariance functions for pyRiemann. Install it with `pip install "rmtlearn[pyriemann]"`.

Pass one as the `estimator` of `Covariances`, or of any of pyRiemann's classes that take one.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rmtlearn._core.reporting.messages import caution, collect_cautions
from rmtlearn._core.typing import Array
from rmtlearn.covariance import NonlinearShrinkage, RobustCovariance
from rmtlearn.covariance._hazards import LEFT_OUT_IN_RUNS

__all__ = ["nonlinear_shrinkage", "robust_covariance"]


def nonlinear_shrinkage(X: ArrayLike, **settings: Any) -> Array:
    """Return the covariance of one epoch's channels, by `NonlinearShrinkage`.

    Parameters
    ----------
    X : array of shape (n_channels, n_times)
        One epoch. Its samples may be autocorrelated, as they are after a filter.
    **settings
        Those of `NonlinearShrinkage`.

    Returns
    -------
    array of shape (n_channels, n_channels)

    Examples
    --------
    >>> import numpy as np
    >>> from pyriemann.estimation import Covariances
    >>> from rmtlearn.integrations.pyriemann import nonlinear_shrinkage
    >>> epochs = np.random.default_rng(0).standard_normal((3, 32, 20))
    >>> Covariances(estimator=nonlinear_shrinkage).transform(epochs).shape
    (3, 32, 32)
    """
    return _of_epoch(NonlinearShrinkage(**settings), X)


def robust_covariance(X: ArrayLike, **settings: Any) -> Array:
    """Return the covariance of one epoch's channels, by `RobustCovariance`, which resists spikes.

    Parameters
    ----------
    X : array of shape (n_channels, n_times)
        One epoch, real or complex.
    **settings
        Those of `RobustCovariance`.

    Returns
    -------
    array of shape (n_channels, n_channels)

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.integrations.pyriemann import robust_covariance
    >>> robust_covariance(np.random.default_rng(0).standard_normal((8, 100))).shape
    (8, 8)
    """
    return _of_epoch(RobustCovariance(**settings), X)


def _of_epoch(estimator: NonlinearShrinkage | RobustCovariance, epoch: ArrayLike) -> Array:
    with collect_cautions() as cautions:
        estimator.fit(np.transpose(epoch))
    # That a signal is autocorrelated is no news, and would be said for every epoch.
    for message in cautions:
        if not message.endswith(LEFT_OUT_IN_RUNS):
            caution(message)
    return estimator.covariance_
