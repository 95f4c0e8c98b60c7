"""Pictures of spectra and fitted models. Each function draws on one axes and returns it."""

from rmtlearn.plot._clustering import *  # noqa: F403
from rmtlearn.plot._covariance import *  # noqa: F403
from rmtlearn.plot._forecast import *  # noqa: F403
from rmtlearn.plot._graph import *  # noqa: F403
from rmtlearn.plot._groups import embedding, group_sizes
from rmtlearn.plot._random_features import *  # noqa: F403
from rmtlearn.plot._scree import scree
from rmtlearn.plot._spectra import *  # noqa: F403
from rmtlearn.plot._supervised import *  # noqa: F403

__all__ = ["embedding", "group_sizes", "scree"]
