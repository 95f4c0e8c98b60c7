"""Two ways to label the rows: one starts from the graph, the other from the labeled rows alone."""

import numpy as np

from rmtlearn._core.linalg.neighbors import squared_distances
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.typing import Array
from rmtlearn.semi_supervised._geometry import Geometry
from rmtlearn.semi_supervised._graph import poisson_scores
from rmtlearn.semi_supervised._self_training import SelfTraining

CANDIDATES = ("graph", "labels")

# Self-training rounds, and the weight kept on the first guess: for the graph model, which may drift
# to the clusters, and for the supervised model, which stays close to the labels.
_BOLD_ROUNDS, _BOLD_MEMORY = 8, 0.1
_CAUTIOUS_ROUNDS, _CAUTIOUS_MEMORY = 3, 0.7
# Prior odds of the graph model: n_samples / 200, or 8 if there are few features.
_EVEN_ROWS, _ODDS_ALONG_CURVES = 200, 8
# Labels fade over about 1/√damping edges. Along a curve they must travel a hundred.
_DAMPING, _DAMPING_ALONG_CURVES = 0.02, 1e-4
# Given labels are not noisy, so this ridge only keeps the system well conditioned.
_LABEL_RIDGE = 0.004
# The supervised kernel at the median distance is exp(−reach), with reach = n_labels / 500 in these
# bounds: nearly linear on few labels.
_LABEL_REACHES, _LABELS_A_REACH = (0.02, 0.5), 500
# The first guess from the labels costs the cube of their number; self-training then uses them all.
_MAX_STARTING_LABELS = 1000


def candidate_logits(
    geometry: Geometry, one_hot: Array, weights: Array, shares: Array | None, supervised: Array
) -> Array:
    """The logits of each of `CANDIDATES`, of shape (candidates, label sets, classes, rows)."""
    training = SelfTraining(geometry.smoother, one_hot, shares)
    progress("Spreading the labels over the graph")
    if geometry.has_few_features:
        # The kernel is too wide to follow a curve, so here it would undo the graph's work.
        # Labels that lie close together need not travel far.
        damping = max(_DAMPING_ALONG_CURVES, float(one_hot[0].sum(axis=0).mean()) ** 2)
        bold = training.logits(poisson_scores(geometry.graph, one_hot, weights, damping))
    else:
        start = poisson_scores(geometry.graph, one_hot, weights, _DAMPING)
        bold = training.run(start, rounds=_BOLD_ROUNDS, memory=_BOLD_MEMORY, graph=geometry.graph)
    cautious = training.run(supervised, rounds=_CAUTIOUS_ROUNDS, memory=_CAUTIOUS_MEMORY)
    return np.array([bold, cautious])


def prior_odds(geometry: Geometry) -> Array:
    """The weights of `CANDIDATES` before any label is checked."""
    rows = geometry.rows.shape[0]
    return np.array([_ODDS_ALONG_CURVES if geometry.has_few_features else rows / _EVEN_ROWS, 1])


def supervised_scores(
    geometry: Geometry, one_hot: Array, weights: Array, rng: np.random.Generator
) -> Array:
    """A nearly linear kernel ridge on the labeled rows alone, for each label set."""
    progress("Learning from the labeled rows")
    codes, labeled = np.nonzero(one_hot[0])
    labeled = labeled[np.argsort(codes + rng.random(len(codes)))]
    # The classes take turns, so that the cap drops none of them.
    place_in_class = np.arange(len(codes)) - np.searchsorted(codes, codes)
    labeled = labeled[np.argsort(place_in_class, kind="stable")[:_MAX_STARTING_LABELS]]
    reach = float(np.clip(len(labeled) / _LABELS_A_REACH, *_LABEL_REACHES))
    # The kernel less 1, which keeps its digits; a constant only shifts each class's scores.
    kernel = squared_distances(geometry.rows[labeled], geometry.rows)
    np.expm1(kernel * (-reach / geometry.typical_distance), out=kernel)
    among = 1 + kernel[:, labeled].astype(float)
    dual = np.zeros((*one_hot.shape[:2], len(labeled)), np.float32)
    for labels, found in zip(one_hot[..., labeled], dual, strict=True):
        shown = labels.any(axis=0)
        labels, own = labels[:, shown], weights[labeled[shown]]
        # A larger ridge on the rows of a large class keeps it from taking over.
        class_sizes = labels @ own @ labels
        ridges = _LABEL_RIDGE * reach * class_sizes / class_sizes.mean() / own
        system = among[np.ix_(shown, shown)] + np.diag(ridges)
        found[:, shown] = np.linalg.solve(system, labels.T - 1 / len(labels)).T
    return dual @ kernel
