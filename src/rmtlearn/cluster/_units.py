"""Columns that vary so much more than the rest that they may be in other units."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rmtlearn._core.data.blocks import dense
from rmtlearn._core.linalg.partitions import k_means, one_hot
from rmtlearn._core.prepare.rows import squared_norms
from rmtlearn._core.reporting.messages import caution
from rmtlearn._core.reporting.summary import count_of
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.cluster._gaps import GapTest

# The sorted spreads of columns in one unit do not drop by this factor from one to the next.
_BREAK = 3
# Nor does one column hold this share of the variance at this many times the median spread.
_DOMINANT_SHARE, _DOMINANT_RATIO = 0.5, 5
# Up to this many columns above a smaller drop are searched for groups of their own, from this many
# pieces each.
_MOST_SEARCHED, _SMALLER_BREAK, _PIECES = 10, 2, 6
# A spread this small beside the largest is only rounding.
_CONSTANT = 1e-12
# A smaller share of quiet columns may be rare indicators, or the border of an image.
_GOOD_PART = 0.2


@dataclass(frozen=True)
class Outsized:
    """The columns, the widest first, their spreads, and the largest spread that is ordinary."""

    columns: Array
    spreads: Array
    ordinary: float

    @classmethod
    def among(cls, rows: Matrix, threshold: float, rng: np.random.Generator) -> "Outsized | None":
        """Find them, if there are any. `threshold` is that of a gap."""
        spreads = column_spreads(rows, np.zeros(rows.shape[0], dtype=int))
        columns, ordinary = _above_break(spreads, _SMALLER_BREAK)
        for column in columns[:_MOST_SEARCHED]:
            # A column that is wide because it holds groups is judged by its spread within them,
            # unless they have next to none, as codes do.
            values = dense(rows[:, [column]])
            values = values - values.mean()
            groups = GapTest(values, None, threshold).join(k_means(values, _PIECES, rng, 1))
            if (within := column_spreads(values, groups)[0]) > ordinary / _BREAK**2:
                spreads[column] = within
        columns, ordinary = _above_break(spreads, _BREAK)
        return cls(columns, spreads[columns], ordinary) if len(columns) else None

    def are_explained_by(self, rows: Matrix, groups: Array) -> bool:
        """Whether the columns are wide only because the groups lie far apart in them."""
        ratios = column_spreads(rows[:, self.columns], groups) / self.ordinary
        return bool(np.all((ratios > 1 / _BREAK) & (ratios < _BREAK)))

    def shrinking(self, n_features: int) -> Array:
        """The factor on each column that brings these down to the ordinary spread."""
        factors = np.ones(n_features)
        factors[self.columns] = self.ordinary / self.spreads
        return factors

    def warning(self, *, were_shrunk: bool) -> str:
        outcome = "were scaled down to match" if were_shrunk else "largely decide the clusters"
        ratio = self.spreads[0] / self.ordinary
        return (
            f"Some columns, which the summary names, vary up to {ratio:,.0f} times more than the "
            f"rest, and {outcome}; standardize the columns if they are in different units."
        )


def caution_if_two_scales(rows: Matrix, labels: Array) -> None:
    """Warn if, within the clusters, a good part of the columns vary far less than the others."""
    spreads = -np.sort(-column_spreads(rows, labels))
    spreads = spreads[spreads > _CONSTANT * spreads[0]]
    drops = spreads[:-1] / spreads[1:]
    if np.any(is_break := drops[: int(len(spreads) * (1 - _GOOD_PART))] > _BREAK):
        caution(
            f"{count_of(int(is_break.argmax()) + 1, 'column varies', 'columns vary')} at least "
            f"{drops[is_break.argmax()]:,.0f} times more than the rest, and can hide their groups; "
            "standardize the columns if they are in different units."
        )


def _above_break(spreads: Array, drop: float) -> tuple[Array, float]:
    """The columns above the last such drop in the wider half, and the spread that follows it."""
    order = np.argsort(-spreads)[: np.count_nonzero(spreads > _CONSTANT * spreads.max())]
    ordered, half = spreads[order], len(order) // 2
    breaks = np.flatnonzero(ordered[:half] > drop * ordered[1 : half + 1])
    ordinary = ordered[breaks.max(initial=-1) + 1]
    share = 1 / np.sum(np.minimum(ordered / ordinary, 1) ** 2)
    if share > _DOMINANT_SHARE and ordinary > _DOMINANT_RATIO * ordered[half]:
        ordinary = ordered[half]
    return order[ordered > ordinary], float(ordinary)


def column_spreads(rows: Matrix, groups: Array) -> Array:
    """Each column's standard deviation within the groups."""
    members = one_hot(groups, groups.max() + 1, rows.dtype.type)
    sizes = members.sum(axis=0)
    means = members.T @ rows / sizes[:, None]
    if sparse.issparse(rows):
        squares = np.maximum(squared_norms(rows.T) - sizes @ means**2, 0)
    else:
        squares = squared_norms((rows - (means if len(means) == 1 else means[groups])).T)
    return np.sqrt(squares / len(groups))
