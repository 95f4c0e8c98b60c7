"""Where the noise is larger: a gamma regression of the left-out residuals' sizes on a few terms."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from rmtlearn._core.data.blocks import dense, take_rows
from rmtlearn._core.typing import Array, Matrix

# A term is added if chance would offer one as good this seldom.
_SIGNIFICANCE, _MAX_TERMS = 0.05, 6
_ROWS_PER_TERM = 30
# Among more columns a search finds nothing, and only the predictions are tried.
_MAX_COLUMNS = 500
# In standard deviations for terms, and in expected sizes for residuals: wild ones must not steer.
_TERM_CLIP, _SIZE_CLIP = 2.5, 6
_SCORING_STEPS = 4


@dataclass(frozen=True)
class NoiseScale:
    """exp(Σ coefficient·term), where a term is a standardized input or, if `is_even`, its size.

    The inputs are a row's predictions, then its `columns`. With no terms, the scale is 1.
    """

    columns: Array
    center: Array
    spread: Array
    inputs: Array
    is_even: Array
    coefficients: Array

    @classmethod
    def of(
        cls, X: Matrix, rows: Array, predictions: Array, sizes: Array
    ) -> tuple["NoiseScale", Array]:
        """Fit to the residuals' `sizes` at some `rows`; also return their left-out scales."""
        n, p = len(rows), X.shape[1]
        most = min(n // _ROWS_PER_TERM, _MAX_TERMS) if sizes.any() else 0
        columns = np.arange(p if most and p <= _MAX_COLUMNS else 0)
        inputs = (
            np.hstack([predictions, dense(take_rows(X, rows))]) if len(columns) else predictions
        )
        width, spread = inputs.shape[1], inputs.std(axis=0)
        everything = np.tile(np.arange(width), 2), np.repeat([False, True], width), np.zeros(0)
        scale = cls(columns, inputs.mean(axis=0), np.where(spread > 0, spread, 1), *everything)
        candidates = scale._terms(inputs)
        chosen, coefficients, left_out = _forward_selection(candidates, sizes, most)
        kept = {"inputs": scale.inputs[chosen], "is_even": scale.is_even[chosen]}
        return replace(scale, **kept, coefficients=coefficients), np.exp(left_out)

    def __call__(self, X: Matrix, predictions: Array) -> Array:
        if not len(self.inputs):
            return np.ones(len(predictions))
        inputs = np.hstack([predictions, dense(X[:, self.columns])])
        return np.exp(self._terms(inputs) @ self.coefficients)

    def _terms(self, inputs: Array) -> Array:
        used = self.inputs
        terms = (inputs[:, used] - self.center[used]) / self.spread[used]
        terms = np.clip(terms, -_TERM_CLIP, _TERM_CLIP)
        return np.where(self.is_even, np.abs(terms), terms)


def _forward_selection(candidates: Array, sizes: Array, most: int) -> tuple[Array, Array, Array]:
    """Add terms by the score test. Return them, their coefficients and the left-out log scales."""
    chosen: list[int] = []
    coefficients, left_out = np.zeros(0), np.zeros(len(sizes))
    fitted = np.full(len(sizes), np.log(sizes.mean() or 1))
    rest = candidates - candidates.mean(axis=0)
    threshold = special.ndtri(_SIGNIFICANCE / (2 * candidates.shape[1])) ** 2
    while len(chosen) < most:
        excess = _excess(sizes, fitted)
        excess -= excess.mean()
        # The sandwich variance keeps a rare column that meets one wild residual from winning.
        variances = np.einsum("ij,ij,i->j", rest, rest, excess**2)
        evidence = (excess @ rest) ** 2 / (variances + 1e-9 * len(sizes))
        if evidence.max() < threshold:
            break
        chosen.append(int(evidence.argmax()))
        added = rest[:, chosen[-1]] / np.linalg.norm(rest[:, chosen[-1]])
        rest -= np.outer(added, added @ rest)
        design = np.column_stack([candidates[:, chosen], np.ones(len(sizes))])
        inverse = np.linalg.pinv(design)
        for _ in range(_SCORING_STEPS):  # Fisher scoring, whose weights are even for this link
            working = fitted + _excess(sizes, fitted)
            solution = inverse @ working
            fitted = design @ solution
        leverage = np.minimum(np.einsum("ij,ji->i", design, inverse), 0.5)
        coefficients = solution[:-1]
        left_out = fitted - solution[-1] - (working - fitted) * leverage / (1 - leverage)
    return np.array(chosen, int), coefficients, left_out


def _excess(sizes: Array, log_scales: Array) -> Array:
    return np.minimum(sizes * np.exp(-log_scales), _SIZE_CLIP) - 1
