"""Clustering tasks with known classes, and single clouds that have none."""

from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse
from sklearn.datasets import load_digits
from sklearn.feature_extraction.text import TfidfTransformer

from rmtlearn.datasets import make_gaussian_mixture

MOST_ROWS = 800
# The rows taken from each of some classes, which are drawn at random.
EVEN = [(60, 60), (250, 250), (100,) * 3, (80,) * 5, (60,) * 10]
UNEVEN = [(50, 450), (40, 120, 340)]
# Sets of up to this many classes are used whole; larger ones also give a task of five classes.
FEW_CLASSES = 7

DESIGN_SETS = {
    "genes": "alon_colon golub_leukemia khan_srbct singh_prostate wide/sorlie wide/tox_171",
    "faces and objects": "wide/coil20 wide/yale",
    "curves": "wide/beef wide/fish wide/ham wide/symbols",
}
HELD_OUT_SETS = {
    "genes": "wide/lung_small wide/su wide/west",
    "faces and objects": "wide/orl",
    "curves": "wide/diatomsizereduction wide/facefour wide/fungi wide/oliveoil wide/wine",
}


class Task(NamedTuple):
    family: str
    X: Any
    y: Any

    @property
    def k(self):
        return len(set(self.y))


def design_tasks(data):
    """Fresh draws from the data sets that the method was designed on."""
    rng = np.random.default_rng(1)
    for family, name in [("digits", "mnist"), ("clothes", "fashion_mnist")]:
        for X, y in _read(data, name):
            yield from (_draw(family, X, y, sizes, rng) for sizes in EVEN)
            yield from (_draw("uneven classes", X, y, sizes, rng) for sizes in UNEVEN)
    for family, name in [("spoken letters", "isolet"), ("sentences", "banking77_minilm")]:
        for X, y in _read(data, name):
            yield from (_draw(family, X, y, [40] * k, rng) for k in (2, 4, 8, 16))
    for name in ["news_basehock", "news_pcmac"]:
        for X, y in _read(data, name):
            task = _draw("text", X, y, [300, 300], rng)
            yield task._replace(X=TfidfTransformer().fit_transform(task.X).toarray())
    for X, y in _read(data, "eeg_bonn"):
        windows, sets = X[:, :4000].reshape(-1, 100), y.repeat(40)
        for pair in [(0, 4), (1, 2), (3, 4)]:
            rows = np.isin(sets, pair)
            yield _draw("EEG", windows[rows], sets[rows], [150, 150], rng)
    yield from _whole_sets(data, DESIGN_SETS, rng)


def held_out_tasks(data):
    """Tasks from data sets on which nothing was fitted."""
    rng = np.random.default_rng(2)
    yield from _whole_sets(data, HELD_OUT_SETS, rng)
    labeled = {"small digits": load_digits(return_X_y=True)}
    if stocks := data.arrays("prices_sectors"):
        returns = np.diff(np.log(stocks["X"]), axis=0).T
        labeled["stocks"] = np.where(np.abs(returns) < 0.35, returns, 0), stocks["sector"]  # splits
    for family, (X, y) in labeled.items():
        yield from (_draw(family, X, y, [MOST_ROWS // k] * k, rng) for k in (2, 4, 6, 10))


def synthetic_tasks():
    """Gaussian classes that differ in their means, their spread or their shape."""
    p = 200
    toeplitz = [linalg.toeplitz(correlation ** np.arange(p)) for correlation in (-0.7, 0.4, 0.7)]
    models = [
        ("means", [300, 300], 2.4 * np.eye(2, p), None),
        ("means", [50, 150, 350], 3.5 * np.eye(3, p), None),
        ("means", [50] * 10, 5 * np.eye(10, p), None),
        ("means", [150] * 4, 4 * np.eye(p)[::50], [toeplitz[1]] * 4),
        ("spread", [200, 200], np.zeros((2, p)), [1, 1.5]),
        ("spread", [150] * 3, np.zeros((3, p)), [1, 1.6, 2.5]),
        ("shape", [250, 250], np.zeros((2, p)), [1.0, toeplitz[2]]),
        ("shape", [250] * 3, np.zeros((3, p)), [toeplitz[0], 1.0, toeplitz[2]]),
    ]
    for seed, (family, *model) in enumerate(models):
        yield Task(family, *make_gaussian_mixture(*model, random_state=seed))


def small_classes(data):
    """Tasks of 420 rows of one class and 20 of another."""
    rng = np.random.default_rng(3)
    sets = {"digits": _read(data, "mnist"), "clothes": _read(data, "fashion_mnist")}
    if path := data.path("cells/pbmc_facs.npz"):
        X, y = sparse.load_npz(path).toarray(), np.load(path)["y"]
        kept = np.isin(y, ["B cell", "T cell"])
        sets["B and T cells"] = [(X[kept], y[kept])]
    for family, found in sets.items():
        for X, y in found:
            yield from (_draw(family, X, y, [420, 20], rng) for _ in range(8))
    for p in [5, 20, 100, 300] * 2:
        means = np.outer([0, 9 / np.sqrt(p)], np.ones(p))
        yield Task("Gaussian, 9 apart", *make_gaussian_mixture([420, 20], means, random_state=rng))


def _counts(rng, n, p, dispersion=0.0):
    rates = rng.lognormal(0, 0.5, (n, 1)) * rng.lognormal(0.5, 1, p)
    return rng.poisson(rng.gamma(1 / dispersion, dispersion * rates) if dispersion else rates)


def _mixed(factors, rng, p):
    return rng.normal(factors @ rng.standard_normal((factors.shape[1], p)), 0.3)


def _arc(rng, n, p):
    return rng.normal(np.exp(-20 * (rng.random((n, 1)) - np.linspace(0, 1, p)) ** 2), 0.1)


CLOUDS = {
    "t, 3 degrees of freedom": lambda rng, n, p: (
        rng.standard_normal((n, p)) / np.sqrt(rng.chisquare(3, (n, 1)))
    ),
    "log-normal": lambda rng, n, p: rng.lognormal(size=(n, p)),
    "Poisson, uneven depth": _counts,
    "the same, logged": lambda rng, n, p: np.log1p(_counts(rng, n, p)),
    "negative binomial": lambda rng, n, p: _counts(rng, n, p, dispersion=0.5),
    "uniform sheet": lambda rng, n, p: _mixed(rng.uniform(-1, 1, (n, 2)), rng, p),
    "skewed factors": lambda rng, n, p: _mixed(rng.exponential(size=(n, 3)), rng, p),
    "one wild cell": lambda rng, n, p: rng.standard_normal((n, p)) + 100 * np.eye(n, p, p - 1),
    "a curved band, which has no single peak": _arc,
}


def _read(data, name):
    """A list that holds the set's X and y, or nothing if it is absent."""
    arrays = data.arrays(name)
    return [(arrays["X"], arrays["y"])] if arrays else []


def _draw(family, X, y, sizes, rng):
    classes = rng.choice(np.unique(y), len(sizes), replace=False)
    parts = [
        rng.permutation(np.flatnonzero(y == label))[:size]
        for label, size in zip(classes, sizes, strict=True)
    ]
    rows = rng.permutation(np.concatenate(parts))
    return Task(family, X[rows].astype(np.float32), y[rows])


def _whole_sets(data, families, rng):
    for family, names in families.items():
        for X, y in (found for name in names.split() for found in _read(data, name)):
            k = len(set(y))
            rows = rng.permutation(len(y))[:MOST_ROWS]
            yield Task(family, X[rows].astype(np.float32), y[rows])
            if k > FEW_CLASSES:
                yield _draw(family, X, y, [MOST_ROWS // 5] * 5, rng)
