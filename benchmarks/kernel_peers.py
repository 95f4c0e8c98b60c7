"""Kernel classifiers as a careful user tunes them: the preparation too is chosen by validation."""

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import SVC

METHOD = (
    "The peers choose by 3-fold validation among raw values, standardized ones and the unit rows "
    "of their square roots, 4 widths and 3 penalties"
)


def roots(X):
    return normalize(np.sign(X) * np.sqrt(np.abs(X)))


def svc(kernel, y, new, strength):
    return SVC(kernel="precomputed", C=strength).fit(kernel, y).predict(new)


def kernel_ridge(kernel, y, new, strength):
    targets = np.eye(y.max() + 1)[y]
    mean, model = targets.mean(axis=0), KernelRidge(kernel="precomputed", alpha=strength**-1.5)
    return (model.fit(kernel, targets - mean).predict(new) + mean).argmax(axis=1)


def kernels(X, new):
    for prepare in (np.asarray, StandardScaler().fit(X).transform, roots):
        rows = prepare(X)
        distances = [euclidean_distances(one, rows, squared=True) for one in (rows, prepare(new))]
        for width in distances[0].mean() * np.array([8, 2, 0.5, 0.25]):
            yield [np.exp(-one / width) for one in distances]


def tuned_predictions(X, y, new, groups=None):
    """Each peer's labels for the new rows, and those of the one with the best validation."""
    splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
    folds = list(splitter(3, shuffle=True, random_state=0).split(X, y, groups))
    best = {}
    for kernel, of_new in kernels(X, new):
        parts = [(kernel[np.ix_(a, a)], y[a], kernel[np.ix_(b, a)], y[b]) for a, b in folds]
        for name, peer in {"tuned SVC": svc, "tuned kernel ridge": kernel_ridge}.items():
            for strength in (1, 10, 100):
                wrong = sum(np.sum(peer(*part[:3], strength) != part[3]) for part in parts)
                if name not in best or wrong < best[name][0]:
                    best[name] = wrong, peer, (kernel, y, of_new, strength)
    found = {name: peer(*arguments) for name, (_, peer, arguments) in best.items()}
    return found | {"best peer": found[min(best, key=lambda name: best[name][0])]}
