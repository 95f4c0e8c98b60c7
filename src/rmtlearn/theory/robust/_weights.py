"""The weight functions of Maronna, Huber and Tyler."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rmtlearn._core.data.validation import check_choice, check_fraction, check_positive
from rmtlearn._core.typing import Array


@dataclass(frozen=True)
class WeightFunction:
    """The weight u(d) that an M-estimator gives a row at squared distance d per feature.

    With m = `max_influence`, u is m/(m − 1 + d) for "maronna" (Student's weight, with (m − 1)·p
    degrees of freedom), m/max(d, m) for "huber", and 1/d for "tyler".

    Parameters
    ----------
    kind : {"maronna", "huber", "tyler"}, default="maronna"
        The family.
    max_influence : float, default=1.1
        The limit of d·u(d): the pull of a very far row, where the mean pull is 1. It must lie
        between 1 and n/p. Tyler's weight does not use it.

    Examples
    --------
    >>> from rmtlearn.theory.robust import WeightFunction
    >>> WeightFunction("huber", max_influence=1.5)([1, 3])
    array([1. , 0.5])
    """

    kind: str = "maronna"
    max_influence: float = 1.1

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, ("maronna", "huber", "tyler"))
        check_positive("max_influence", self.max_influence)
        if self.kind != "tyler" and self.max_influence <= 1:
            raise ValueError(f"max_influence must exceed 1; got {self.max_influence!r}.")

    def __call__(self, distance: ArrayLike) -> Array:
        """Return u(d), the weight at a distance measured with the row in the fit."""
        distance, limit = np.asarray(distance, dtype=float), self.max_influence
        if self.kind == "maronna":
            return limit / (limit - 1 + distance)
        return limit / np.maximum(distance, limit) if self.kind == "huber" else 1 / distance

    def left_out(self, distance: ArrayLike, ratio: float) -> Array:
        """Return v(y), the same weight from the distance measured with the row left out.

        The two distances are tied by y = d/(1 − ratio·d·u(d)).

        Parameters
        ----------
        distance : array
            The left-out distances y.
        ratio : float
            Features over samples, below 1/`max_influence`.

        Returns
        -------
        array of the shape of `distance`
        """
        check_fraction("ratio", ratio)
        distance = np.asarray(distance, dtype=float)
        if self.kind == "tyler":
            return 1 / ((1 - ratio) * distance)
        slack, excess = 1 - ratio * self.max_influence, self.max_influence - 1
        if slack <= 0:
            raise ValueError(
                f"max_influence must be below n/p = {1 / ratio:.4g}; got {self.max_influence!r}."
            )
        if self.kind == "huber":
            return self(slack * distance)
        # d solves d² − b·d − excess·y = 0. Only excess + d is needed, and that loses no digits.
        linear = slack * distance - excess
        return self((linear + np.sqrt(linear**2 + 4 * excess * distance)) / 2)
