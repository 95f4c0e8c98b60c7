"""Choose a view, a width and a ridge by exact leave-one-out on a sample of the rows."""

from dataclasses import dataclass
from fractions import Fraction
from operator import attrgetter

import numpy as np

from rmtlearn._core.assess.permutation import is_overwhelming, permutation_p_value
from rmtlearn._core.assess.supervised import TuningPath
from rmtlearn._core.data.blocks import sample_rows
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.ridge.path import RidgePath
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.svm._views import View

# A third of the rows ranks the kernels as all of them would, for a twenty-seventh of the work.
_SAMPLE_SHARE, _MAX_SAMPLE = 1 / 3, 1200
_MIN_ROWS_PER_OUTPUT = 8
# On this few rows a kernel costs little, so every view gets its own width.
_FEW_ROWS = 200
# In units of the centered kernel's mean eigenvalue, descending. Single precision is twice as fast,
# and can resolve the first of the two lists.
_SINGLE_RIDGES, _DOUBLE_RIDGES = 10 ** np.arange(2, -3.6, -0.5), 10 ** np.arange(2, -7.1, -0.5)
_MIN_SINGLE_EIGENVALUE = 0.01
# Of two ridges whose losses differ by less than this, the larger is safer.
_TIE = 1e-3
# gamma = 2^octave / median squared distance. Wide kernels all tend to the linear one, so the walk
# that way takes longer steps.
_OCTAVE_STEPS, _MAX_OCTAVE, _MIN_GAIN = (1, -2), 6, 5e-3
# In few dimensions, a kernel of the median width is too wide to see a wavy target at all.
_NARROW_OCTAVE, _NARROWED_VIEWS = 4, ("rbf", "scaled")
# Embedded rows have distances of order 1; below this, two of them differ only by rounding.
_SAME_ROW = 1e-12


@dataclass(frozen=True)
class Candidate:
    """One kernel along its ridges. A loss is the share of variance left unexplained."""

    name: str
    octave: int
    gamma: float
    path: RidgePath
    alphas: Array
    losses: Array
    choice: int
    predictions: Array

    @property
    def loss(self) -> float:
        return float(self.losses[self.choice])

    @property
    def alpha(self) -> float:
        return float(self.alphas[self.choice])

    @property
    def suits_single_precision(self) -> bool:
        """Whether rounding the kernel to 7 digits would leave its predictions about 4."""
        return self.path.eigenvalues[-1] + self.alpha > _MIN_SINGLE_EIGENVALUE


@dataclass(frozen=True)
class Search:
    """Every kernel tried, and the targets and groups of the rows it was tried on."""

    starts: list[Candidate]
    refinements: list[Candidate]
    targets: Array
    groups: Array | None

    @property
    def candidates(self) -> list[Candidate]:
        return list({(c.name, c.octave): c for c in self.starts + self.refinements}.values())

    @property
    def best(self) -> Candidate:
        return min(self.candidates, key=attrgetter("loss"))

    def rivals(self, n_assessed: int) -> list[Array]:
        """Each kernel's left-out predictions. A choice made on a mere sample hardly flatters."""
        return [c.predictions for c in self.candidates] if n_assessed == len(self.targets) else []

    def p_value(self, rng: np.random.Generator) -> float:
        """Test with the starting kernels only: the targets led to the others."""
        paths = [candidate.path for candidate in self.starts]
        return permutation_p_value(paths, self.targets, rng, self.groups)

    def tuning_path(self) -> TuningPath:
        names = [f"{c.name}, gamma × {Fraction(2) ** c.octave}" for c in self.candidates]
        return TuningPath(
            setting=np.repeat(names, [len(c.alphas) for c in self.candidates]),
            alpha=np.concatenate([c.alphas for c in self.candidates]),
            loss=np.concatenate([c.losses for c in self.candidates]),
        )


def search_kernels(
    X: Matrix,
    targets: Array,
    groups: Array | None,
    views: dict[str, View],
    *,
    gamma: float | None,
    alpha: float | None,
    min_rows: int,
    rng: np.random.Generator,
) -> Search:
    """Search a small sample, then a large one if the signal was too faint to choose by."""
    n, k = targets.shape
    small = min(max(int(n * _SAMPLE_SHARE), min_rows, _MIN_ROWS_PER_OUTPUT * k), _MAX_SAMPLE)
    for size in sorted({min(small, n), min(_MAX_SAMPLE, n)}):
        rows = sample_rows(n, size, rng)
        if groups is not None:  # leaving a group out needs another
            rows = np.union1d(rows, [groups.argmin(), groups.argmax()])
        sampled_groups = None if groups is None else np.unique_inverse(groups[rows])[1]
        trial = _Trial(targets[rows], sampled_groups, gamma, alpha)
        search = trial.run(X if len(rows) == n else X[rows], views)
        if is_overwhelming(1 - search.best.loss, len(rows)):
            break
    return search


@dataclass(frozen=True)
class _Trial:
    """The search on one sample. A `gamma` or `alpha` of None is to be chosen."""

    targets: Array
    groups: Array | None
    gamma: float | None
    alpha: float | None

    def run(self, sample: Matrix, views: dict[str, View]) -> Search:
        distances, firsts = {}, []
        for name, view in views.items():
            progress(f"Trying the {name} kernel on {len(self.targets):,} rows")
            distances[name] = view.distances(view.embed(sample, np.float64, seen=True))
            gamma = self.gamma / view.gamma_unit if self.gamma else 1 / _typical(distances[name])
            firsts.append(self._evaluate(name, distances[name], gamma, 0))
        if self.gamma is not None:
            return Search(firsts, [], self.targets, self.groups)
        narrow = []
        if not is_overwhelming(1 - min(first.loss for first in firsts), self._n_independent):
            narrow = [
                self._evaluate(
                    c.name, distances[c.name], c.gamma * 2**_NARROW_OCTAVE, _NARROW_OCTAVE
                )
                for c in firsts
                if c.name in _NARROWED_VIEWS
            ]
        best = min(firsts + narrow, key=attrgetter("loss"))
        origins = {c.name: c for c in [*(firsts if len(self.targets) <= _FEW_ROWS else []), best]}
        walked = [step for name, c in origins.items() for step in self._walk(c, distances[name])]
        return Search(firsts + narrow, walked, self.targets, self.groups)

    @property
    def _n_independent(self) -> int:
        return len(self.targets) if self.groups is None else self.groups.max() + 1

    def _walk(self, first: Candidate, distances: Array) -> list[Candidate]:
        """Narrow the kernel while that pays; if it does not, widen it."""
        progress(f"Choosing the width of the {first.name} kernel")
        tried, best = [], first
        for step in _OCTAVE_STEPS:
            while abs(octave := best.octave + step) <= _MAX_OCTAVE:
                tried.append(self._evaluate(first.name, distances, best.gamma * 2**step, octave))
                if tried[-1].loss >= best.loss * (1 - _MIN_GAIN):
                    break
                best = tried[-1]
            if best is not first:
                break
        return tried

    def _evaluate(self, name: str, distances: Array, gamma: float, octave: int) -> Candidate:
        if self.alpha is None and len(distances) > _FEW_ROWS:
            quick = self._along_ridges(name, distances.astype(np.float32), gamma, octave)
            if quick.suits_single_precision and quick.choice < len(quick.alphas) - 1:
                return quick
        return self._along_ridges(name, distances, gamma, octave)

    def _along_ridges(self, name: str, distances: Array, gamma: float, octave: int) -> Candidate:
        # The intercept absorbs the −1, and a wide kernel keeps its digits.
        path = RidgePath.of_kernel(np.expm1(-gamma * distances))
        ridges = _SINGLE_RIDGES if distances.dtype == np.float32 else _DOUBLE_RIDGES
        unit = path.trace / len(distances) or 1.0
        alphas = unit * ridges if self.alpha is None else np.array([self.alpha])
        centered = self.targets - self.targets.mean(axis=0)
        spread = np.sqrt(np.vdot(centered, centered)) or 1.0
        residuals = path.loo_residuals(centered / spread, alphas, self.groups)
        losses = np.einsum("aik,aik->a", residuals, residuals).astype(float)
        choice = int(np.argmax(losses <= losses.min() * (1 + _TIE)))
        predictions = self.targets - spread * residuals[choice]
        return Candidate(name, octave, gamma, path, alphas, losses, choice, predictions)


def _typical(distances: Array) -> float:
    """The median over pairs of distinct rows."""
    apart = distances[distances > _SAME_ROW]
    return float(np.partition(apart, len(apart) // 2)[len(apart) // 2]) if len(apart) else 1.0
