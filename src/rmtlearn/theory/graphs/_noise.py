"""The two equations that fix the spectrum of a dense random graph with given propensities.

With a = q¹⁻²ᵅ and b = q²⁻²ᵅ, entry (i, j) of the noise has the variance (aᵢaⱼ − bᵢbⱼ)/n. The
resolvent's diagonal is g = 1/(−z − a·e₁ + b·e₂), where e₁ = E[a·g] and e₂ = E[b·g].
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rmtlearn._core.data.validation import check_unit_interval
from rmtlearn._core.linalg.solvers import find_root
from rmtlearn._core.typing import Array

# A law with more values is binned, which moves the results by about one part in 10⁴.
_MAX_VALUES = 200
_BISECTIONS = 36
_BRACKET_POINTS = 50
# Heights above the real axis, as shares of the edge, down which Newton's method is led.
_HEIGHTS = np.geomspace(1, 1e-7, 30)
_NEWTON_STEPS = 3


class RealSolution(NamedTuple):
    """The solution at a real z = `eigenvalue` beyond the noise, where g = −`gains`/z.

    A class contrast of this `strength`, which is −1/e₂, puts its outlier there.
    """

    load: float
    gains: Array
    eigenvalue: float
    strength: float


@dataclass(frozen=True)
class GraphNoise:
    """The law of the propensities, as values and weights, and their powers a and b."""

    propensities: Array
    weights: Array
    powers: Array

    @classmethod
    def of(cls, propensities: ArrayLike, degree_exponent: float) -> "GraphNoise":
        check_unit_interval("degree_exponent", degree_exponent)
        sample = np.asarray(propensities, dtype=float).ravel()
        if not (len(sample) and ((sample > 0) & (sample < 1)).all()):
            raise ValueError("propensities must lie strictly between 0 and 1.")
        values, counts = np.unique(sample, return_counts=True)
        if len(values) > _MAX_VALUES:
            cuts = np.geomspace(values[0], values[-1], _MAX_VALUES + 1)[:-1]
            starts = np.unique(np.searchsorted(values, cuts))
            totals, counts = (np.add.reduceat(x, starts) for x in (values * counts, counts))
            values = totals / counts
        powers = values ** (np.array([[1], [2]]) - 2 * degree_exponent)
        return cls(values, counts / counts.sum(), powers)

    @cached_property
    def edge(self) -> RealSolution:
        """The last stable solution as the load grows, which is at the edge of the spectrum."""
        a, b = self.powers
        low, high = 0.0, 1 / np.max(a - self.propensities[-1] * b)
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            solution = self._solve(middle)
            if solution and np.linalg.det(self._stability(solution)[0]) > 0:
                low, edge = middle, solution
            else:
                high = middle
        return edge

    def outlier(self, strength: float) -> RealSolution:
        """The solution for a strength above the edge's."""

        def solution(load: float) -> RealSolution:
            return self._solve(load) or self.edge

        load = find_root(
            lambda load: solution(load).strength - strength,
            1e-30 * self.edge.load,
            self.edge.load,
            name="The place of the outlier",
        )
        return solution(load)

    def entry_variances(self, solution: RealSolution) -> Array:
        """For each propensity, the variance of the eigenvector's entries over the classes'."""
        stability, moments = self._stability(solution)
        first, second = np.linalg.solve(stability, moments[:, 1])
        return first / self.propensities - second

    def density(self, points: Array) -> Array:
        """Im E[g]/π, just above each point."""
        signed = self.powers * [[-1], [1]]
        products = np.einsum("iq,jq,q->qij", self.powers, signed, self.weights)
        sums = np.zeros((len(points), 2), complex)
        for height in np.repeat(_HEIGHTS * self.edge.eigenvalue, _NEWTON_STEPS):
            resolvent = 1 / (sums @ signed - (points + 1j * height)[:, None])
            residual = sums - resolvent * self.weights @ self.powers.T
            jacobian = np.eye(2) + np.tensordot(resolvent**2, products, 1)
            sums -= np.linalg.solve(jacobian, residual[..., None])[..., 0]
        inside = np.abs(points) < self.edge.eigenvalue
        return inside * np.maximum(resolvent.imag @ self.weights, 0) / np.pi

    def _solve(self, load: float) -> RealSolution | None:
        """Solve on the real axis, by the load −e₁/z. There is no solution if it is too large.

        The one unknown is then e₂/e₁, a mean of the propensities: the largest root is the true one.
        """
        a, b = self.powers

        def imbalance(ratio: Array | float) -> Array:
            scaled = np.multiply.outer(ratio, b)
            return (b - np.multiply.outer(ratio, a)) / (1 - load * (a - scaled)) @ self.weights

        ratio = self.propensities[-1]
        if len(self.propensities) > 1:
            pole = np.max((a - 1 / load) / b)
            grid = np.linspace(ratio, max(self.propensities[0], pole + 1e-12), _BRACKET_POINTS)
            crossing = np.argmax(imbalance(grid) > 0)
            if crossing == 0:
                return None
            bracket = grid[crossing], grid[crossing - 1]
            ratio = find_root(lambda x: float(imbalance(x)), *bracket, name="The graph's spectrum")
        gains = 1 / (1 - load * (a - ratio * b))
        first, second = self.powers @ (self.weights * gains)
        eigenvalue = float(np.sqrt(first / load))
        return RealSolution(load, gains, eigenvalue, float(eigenvalue / second))

    def _stability(self, solution: RealSolution) -> tuple[Array, Array]:
        """The Jacobian of the two equations, and the moments E[g²·(a, b)ᵀ(a, b)] in it."""
        weights = self.weights * (solution.gains / solution.eigenvalue) ** 2
        moments = self.powers * weights @ self.powers.T
        return np.eye(2) + moments * [-1, 1], moments
