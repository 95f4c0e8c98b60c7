"""Hide some labels, and blend the candidates by how well each gets them back."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from rmtlearn._core.assess.predicted_error import balanced_weights
from rmtlearn._core.typing import Array
from rmtlearn.semi_supervised._labels import PartialLabels

_N_FOLDS = 5


@dataclass(frozen=True)
class Folds:
    """Label sets (1 + folds, classes, rows), the first whole; and the labels hidden in the rest."""

    one_hot: Array
    rows: Array
    codes: Array
    sets: Array

    @classmethod
    def of(cls, labels: PartialLabels, groups: Array | None, rng: np.random.Generator) -> "Folds":
        """Deal the labeled rows, or their groups, class by class. No class is hidden whole."""
        owners = labels.rows if groups is None else groups[labels.rows]
        _, firsts, places = np.unique(owners, return_index=True, return_inverse=True)
        # Dealt in row order, each fold would mirror the others' batches, and flatter the error.
        order = np.argsort(labels.codes[firsts] + rng.random(len(firsts)))
        folds = (np.argsort(order) % _N_FOLDS)[places]
        cells = folds * len(labels.classes) + labels.codes
        hidden = np.bincount(cells)[cells] < labels.counts[labels.codes]
        used, sets = np.unique_inverse(folds[hidden])
        one_hot = np.repeat(labels.one_hot[None], 1 + len(used), axis=0)
        one_hot[1 + sets, :, labels.rows[hidden]] = 0
        return cls(one_hot, labels.rows[hidden], labels.codes[hidden], 1 + sets)

    def row_weights(self, shares: Array | None, weights: Array) -> Array:
        """The hidden rows' weights, scaled to give each class its share, or all the same one."""
        even = balanced_weights(self.codes, weights[self.rows])
        weighted = even if shares is None else even * shares[self.codes]
        return weighted / weighted.sum()


@dataclass(frozen=True)
class Blend:
    """The candidates' weights, the logits of all rows (n, k), and those of the hidden rows."""

    weights: Array
    logits: Array
    hidden_logits: Array

    @classmethod
    def of(cls, candidates: Array, odds: Array, folds: Folds, row_weights: Array) -> "Blend":
        """Each mistake on a hidden label divides a candidate's odds by e."""
        hidden = candidates[:, folds.sets, :, folds.rows].astype(float)
        chances = special.softmax(hidden, axis=2)[np.arange(len(hidden)), :, folds.codes]
        # Uneven weights are worth fewer labels.
        mistakes = row_weights[:, None] / (row_weights @ row_weights) * (1 - chances)
        evidence = np.log(odds) - mistakes.sum(axis=0)
        weights = special.softmax(evidence)
        # A hidden row is judged with the weights that the other hidden rows give.
        without_each = special.softmax(evidence + mistakes, axis=1)
        return cls(
            weights,
            np.einsum("c,ckr->rk", weights, candidates[:, 0]),
            np.einsum("rc,rck->rk", without_each, hidden),
        )
