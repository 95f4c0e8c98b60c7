"""Self-training in which each row is relabeled from all the others, so none confirms itself.

Scores have the shape (label sets, classes, rows): cross-validation runs in the same products.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from rmtlearn._core.ridge.system import FeatureSystem, RidgeSystem
from rmtlearn._core.typing import Array

# Inverse temperature of the pseudo-labels, for scores of unit variance.
_CONFIDENCE = 3
# What a row's neighbors count for, beside the smoother.
_VOTE_WEIGHT = 0.25
# Steps that move the offsets to the class shares, or midway between two classes.
_SHARE_STEPS, _MIDPOINT_STEPS = 20, 3


@dataclass(frozen=True)
class SelfTraining:
    """The smoother, the one-hot label sets, and the class shares if they are known."""

    smoother: RidgeSystem | FeatureSystem
    one_hot: Array
    shares: Array | None

    def run(
        self, start: Array, *, rounds: int, memory: float, graph: sparse.csr_array | None = None
    ) -> Array:
        """Refine the scores `start`, which keep the weight `memory`, and return logits.

        With a `graph`, each row's neighbors vote as well.
        """
        unlabeled = 1 - self.one_hot.sum(axis=1, keepdims=True)
        scores, anchor = start, memory * standardized(start)
        degrees = 1 if graph is None else graph.sum(axis=1)
        for _ in range(rounds):
            guesses = special.softmax(self.logits(scores), axis=1) * unlabeled + self.one_hot
            targets = guesses.reshape(-1, guesses.shape[-1]).T
            left_out = targets - self.smoother.loo_residuals(targets)
            scores = anchor + standardized(left_out.T.reshape(start.shape))
            if graph is not None:
                votes = (graph @ targets).T / degrees
                scores += _VOTE_WEIGHT * standardized(votes.reshape(start.shape))
        return self.logits(scores)

    def logits(self, scores: Array) -> Array:
        """Scale the scores, and shift them to the class shares, or midway between two classes."""
        n_classes = scores.shape[1]
        gain = _CONFIDENCE * np.log(1 + n_classes) / np.sqrt(n_classes - 1)
        logits = float(gain) * standardized(scores)
        if self.shares is not None:
            return logits + _offsets_to_shares(logits, self.shares)
        # With more classes, the same rule lets a large class swallow a small one.
        return logits + _offsets_to_midpoint(logits) if n_classes == 2 else logits


def standardized(scores: Array) -> Array:
    """Center each class's scores, which removes the bias of uneven labels, and scale each set."""
    centered = np.ascontiguousarray(scores - scores.mean(axis=2, keepdims=True))
    spread = np.sqrt(np.einsum("scr,scr->s", centered, centered) / centered[0].size)
    centered /= np.maximum(spread, np.finfo(np.float32).tiny)[:, None, None]
    return centered


def _offsets_to_shares(logits: Array, shares: Array) -> Array:
    odds = special.softmax(logits.astype(float), axis=1)
    factors = np.ones((*logits.shape[:2], 1))
    for _ in range(_SHARE_STEPS):
        totals = factors.mT @ odds
        factors = shares[:, None] * logits.shape[2] / (odds @ (1 / totals).mT)
    return np.log(factors).astype(np.float32)


def _offsets_to_midpoint(logits: Array) -> Array:
    offsets = np.zeros_like(logits[..., :1])
    leads = logits - logits[:, ::-1]
    for _ in range(_MIDPOINT_STEPS):
        members = special.expit(leads + (offsets - offsets[:, ::-1]))
        offsets = -(np.vecdot(members, logits) / members.sum(axis=2))[..., None]
    return offsets
