"""A seeded generator for every model in the theory."""

from rmtlearn.datasets._elliptical import *  # noqa: F403
from rmtlearn.datasets._graphs import *  # noqa: F403
from rmtlearn.datasets._mixtures import *  # noqa: F403
from rmtlearn.datasets._series import *  # noqa: F403
from rmtlearn.datasets._spectra import *  # noqa: F403
from rmtlearn.datasets._supervised import *  # noqa: F403
