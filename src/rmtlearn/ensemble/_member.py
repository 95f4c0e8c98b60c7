"""What the blend needs to know of a member, whatever its kind."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rmtlearn._core.prepare.maps import RowMap
from rmtlearn._core.typing import Array
from rmtlearn.ensemble._stage import Fit, Stage


@dataclass(frozen=True)
class Probe:
    """A model of the stage's table that never saw the `held` rows, and its use of each column."""

    held: Array
    model: RowMap
    relevance: Array


@dataclass(frozen=True)
class KernelSetting:
    """One setting of a kernel. `gamma` is in the user's units, and `label` names it in a plot."""

    label: str
    gamma: float
    alpha: float


@dataclass(frozen=True)
class Member:
    """One kind of model, and its left-out `scores` at each setting, the simplest first.

    Given a setting, `fit` fits it to all the rows of its stage, `move` builds the same member on
    another stage, and `probes` yields a model for each fold. `words` go into the summary.
    `kernels` has an entry for each setting, or none for trees.
    """

    name: str
    words: str
    scores: Array
    kernels: Sequence[KernelSetting]
    fit: Callable[[int], Fit]
    move: Callable[[Stage, int], "Member"]
    probes: Callable[[int], Iterator[Probe]] | None = None

    def least_loss(self, stage: Stage) -> float:
        """The weighted sum of squared errors at the best setting."""
        misses = self.scores - stage.truth.targets
        return float(np.min(np.vecdot(misses, misses) @ stage.truth.row_weights))
